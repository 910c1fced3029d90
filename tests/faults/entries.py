"""Rows for the sweep that the conformance table lacks: loops, and calls along an axis."""

import numpy as np

import pycompute as pc
from tests.algorithms.entry import Entry
from tests.support import few_values

COLUMNS = 4


def values(rng, n, dtype):
    return (few_values(rng, n, dtype),)


def windows(x):
    """A loop with checked indices, so the call takes a fault word."""

    def window(i):
        total = 0
        for j in range(max(i - 3, 0), i):
            total += x[j]
        return total

    return pc.transform(pc.views.counting(len(x)), window, dtype=np.int64)


def expected_windows(x):
    return np.convolve(x.astype(np.int64), [0, 1, 1, 1])[: len(x)]


def on_rows(algorithm, *args, axis):
    return lambda x: algorithm(x.reshape((-1, COLUMNS)), *args, axis=axis)


ENTRIES = [
    Entry("loop", values, windows, expected_windows),
    Entry("reduce-axis", values, on_rows(pc.reduce, axis=0), on_rows(np.sum, axis=0)),
    Entry("inclusive_scan-axis", values, on_rows(pc.inclusive_scan, axis=1), on_rows(np.cumsum, axis=1)),
]
