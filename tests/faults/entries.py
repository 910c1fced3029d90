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


def down_columns(algorithm):
    return lambda x: algorithm(x.reshape((-1, COLUMNS)), axis=0)


ENTRIES = [
    Entry("loop", values, windows, expected_windows),
    Entry("reduce-axis", values, down_columns(pc.reduce), down_columns(np.sum)),
]
