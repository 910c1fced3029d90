"""How each algorithm is split into blocks and combined again, for device groups, streaming and Dask alike."""
