"""Calls on Dask arrays. Importing these files needs Dask."""
