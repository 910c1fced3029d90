"""The algorithms, one file per family, composed from the tuned kernels in `primitives`."""
