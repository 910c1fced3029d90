"""Data and comparisons that many tests share."""

import contextlib

import numpy as np

import pycompute as pc

INTEGERS = ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8")
FLOATS = ("f2", "f4", "f8")
NUMBERS = ("?", *INTEGERS, *FLOATS)


def any_bits(rng, n, dtype):
    """Uniform over all bit patterns, so with extremes, NaN payloads and padding."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(n) < 0.5
    return rng.integers(0, 256, n * dtype.itemsize, np.uint8).view(dtype)


def few_values(rng, n, dtype, count=7):
    """Small whole numbers: many ties, and float sums that are exact in any order."""
    dtype = np.dtype(dtype)
    if dtype.names:
        values = np.zeros(n, dtype)
        for name in dtype.names:
            values[name] = few_values(rng, n, dtype[name], 3)
        return values
    low = 0 if dtype.kind in "bu" else -(count // 2)
    return rng.integers(low, low + (2 if dtype.kind == "b" else count), n).astype(dtype)


def keys_in_runs(rng, n, dtype):
    """Keys in keys_in_runs: of one element, of a few, and over many tiles."""
    chance = np.repeat(rng.choice([1.0, 0.2, 0.02, 0.0], n // 5000 + 1), 5000)[:n]
    chance[:100] = 0.3
    return (np.cumsum(rng.random(n) < chance) % (2 if np.dtype(dtype).kind == "b" else 101)).astype(dtype)


def stable_order(keys, reverse=False):
    """The positions of a stable sort, with NaN and NaT last in both directions."""
    if not reverse:
        return np.argsort(keys, kind="stable")
    missing = keys != keys
    ranks = np.unique(keys, return_inverse=True)[1]
    return np.lexsort((-ranks * ~missing, missing))


def assert_same(found, expected):
    """The same type and the same bits; structs field by field."""
    if isinstance(expected, int | bool):
        assert type(found) is type(expected)
        assert found == expected
        return
    found = np.asarray(found.get() if hasattr(found, "base_data") else found)
    expected = np.asarray(expected)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    if expected.dtype.names:
        for name in expected.dtype.names:
            assert_same(found[name], expected[name])
    elif found.tobytes() != expected.tobytes():
        np.testing.assert_array_equal(found, expected)
        raise AssertionError("the values are equal but their bits differ")


def with_one_nan(values):
    """Arithmetic on a NaN keeps its payload on a CPU, and gives a fixed one on a GPU."""
    values = np.asarray(values)
    return (
        np.where(np.isnan(values), np.nan, values).astype(values.dtype)
        if values.dtype.kind == "f"
        else values
    )


def builds():
    """Programs that this process has built or read from disk."""
    stats = pc.cache.stats()
    return stats.builds + stats.disk_hits


def read_past_fault(vector):
    """The elements of a vector that was changed in place, which reports a fault at most once."""
    with contextlib.suppress(pc.Error):
        return vector.to_numpy()
    return vector.to_numpy()
