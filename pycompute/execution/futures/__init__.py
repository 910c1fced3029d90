"""Calls whose final read is put off."""
