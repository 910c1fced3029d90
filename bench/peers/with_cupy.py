"""CuPy as a peer for groups and joins. As for PyTorch, int32 keys are known to be dense."""

import cupy as cp
import numpy as np

import pycompute as pc
from bench.build import AbsentError
from bench.device import nvidia_capability


def _codes(keys):
    """Codes from 0 up, and the key of each, or None if the keys are their own codes."""
    if keys.dtype == np.int32:
        return keys, None
    distinct, codes = cp.unique(keys, return_inverse=True)
    return codes, distinct


class CuPy:
    def __init__(self, queue: pc.Queue) -> None:
        if not nvidia_capability(queue.device):
            raise AbsentError("it cannot use this device")

    upload = staticmethod(cp.asarray)
    download = staticmethod(cp.asnumpy)

    def finish(self) -> None:
        cp.cuda.Device().synchronize()

    def job_sum(self, keys, values):
        codes, distinct = _codes(keys)
        return distinct, cp.bincount(codes, values)

    def job_four_aggregates(self, keys, values):
        codes, distinct = _codes(keys)
        sums, counts = cp.bincount(codes, values), cp.bincount(codes)
        least, greatest = (cp.full(len(sums), start, values.dtype) for start in (np.inf, -np.inf))
        cp.minimum.at(least, codes, values)
        cp.maximum.at(greatest, codes, values)
        return distinct, sums, sums / counts, least, greatest

    def job_count(self, keys):
        return cp.unique(keys, return_counts=True)

    def job_factorize(self, keys):
        return cp.unique(keys, return_inverse=True)[::-1]

    def job_join(self, left, right):
        order = cp.argsort(right)
        ordered = right[order]
        places = cp.minimum(cp.searchsorted(ordered, left), len(right) - 1)
        rows = cp.flatnonzero(ordered[places] == left)
        return rows, order[places[rows]]

    def job_isin(self, keys, values):
        return [cp.isin(keys, values)]

    def job_atomic_add(self, keys, values, bins):
        bins.fill(0)
        cp.add.at(bins, keys, values)
        return [bins]
