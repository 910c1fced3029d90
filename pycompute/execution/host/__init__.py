"""The targets "host" and "auto"."""
