"""Benchmarks of pycompute beside its peers. Run them with `python -m bench`."""
