"""Groups and joins."""

from functools import partial

import numpy as np

import pycompute as pc
from tests.algorithms.entry import Entry, calling
from tests.support import any_bits, few_values

HOWS = ("inner", "left", "semi", "anti")


def scattered(rng, n, dtype, groups=None):
    """Keys of any bits, of which an eighth are distinct."""
    pool = any_bits(rng, groups or n // 8 + 1, dtype)
    return pool[rng.integers(0, len(pool), n)]


def factorized(keys):
    """As `np.unique`, with one zero and one NaN."""
    if keys.dtype.kind == "f":
        keys = np.where(keys != keys, np.nan, np.where(keys == 0, 0, keys)).astype(keys.dtype)
    distinct, codes = np.unique(keys, return_inverse=True)
    return codes, distinct


def folded(keys, values, op=np.add, dtype=None):
    codes, distinct = factorized(keys)
    order = np.argsort(codes, kind="stable")
    starts = np.searchsorted(codes[order], np.arange(len(distinct)))
    dtype = dtype or op.reduce(np.zeros(1, values.dtype)).dtype
    with np.errstate(all="ignore"):
        return distinct, op.reduceat(values[order].astype(dtype), starts).astype(dtype)


def counted(keys):
    codes, distinct = factorized(keys)
    return distinct, np.bincount(codes)


def joined(left, right, how="inner"):
    order = np.argsort(right, kind="stable")
    firsts, ends = (np.searchsorted(right[order], left, side) for side in ("left", "right"))
    counts = (ends - firsts) * (left == left)
    if how in ("semi", "anti"):
        return np.flatnonzero((counts > 0) == (how == "semi"))
    lengths = np.maximum(counts, how == "left")
    lefts = np.repeat(np.arange(len(left)), lengths)
    places = np.arange(len(lefts)) + (firsts - np.cumsum(lengths) + lengths)[lefts]
    return lefts, np.append(order, len(right))[np.where(counts[lefts] > 0, places, -1)]


def sparse(rng, n, dtype):
    return (scattered(rng, n, dtype),)


def sparse_rows(rng, n, dtype):
    return scattered(rng, n, "i4"), few_values(rng, n, dtype)


def dense_rows(rng, n, dtype):
    return rng.integers(0, 50, n, np.int32), few_values(rng, n, dtype)


def distinct_rows(rng, n, dtype):
    return any_bits(rng, n, "i4"), few_values(rng, n, dtype)


def both_sides(rng, n, dtype):
    keys = scattered(rng, n + n // 8, dtype)
    return keys[:n], keys[n:]


def unique_right(rng, n, dtype):
    return rng.integers(-3, n // 2 + 3, n).astype(dtype), rng.permutation(n // 2).astype(dtype)


def with_counts(rng, n, dtype):
    counts = rng.integers(0, 4, n, np.int32)
    counts[n // 2 :][:1] = n
    return any_bits(rng, n, dtype), counts


def extremes(keys, values, **keywords):
    distinct, results = pc.group_reduce(keys, values, ("min", "max", "count"), **keywords)
    return distinct, *results


def expected_extremes(keys, values):
    return *folded(keys, values, np.minimum), folded(keys, values, np.maximum)[1], counted(keys)[1]


Staged = partial(Entry, staged=True)
ENTRIES = [
    Staged("group_reduce", sparse_rows, pc.group_reduce, folded, ("f4", "f8", "i1"), tuned=True),
    Staged("group_reduce-dense", dense_rows, pc.group_reduce, folded, ("f4",)),
    Staged("group_reduce-sorted", distinct_rows, pc.group_reduce, folded, ("f4",)),
    Staged("group_reduce-extremes", sparse_rows, extremes, expected_extremes, ("f4", "i8")),
    Staged("group_count", sparse, pc.group_count, counted, ("i4", "f8")),
    Staged("factorize", sparse, pc.factorize, factorized),
    Staged("isin", both_sides, pc.isin, np.isin, ("i4", "f8"), tuned=True),
    Staged("join", both_sides, pc.join, joined),
    Staged("join-unique", unique_right, pc.join, joined),
    Staged("join-anti", both_sides, calling(pc.join, "anti"), lambda a, b: joined(a, b, "anti")),
    Staged("repeat", with_counts, pc.repeat, np.repeat),
    Staged("bincount", lambda rng, n, dtype: dense_rows(rng, n, dtype)[:1], pc.bincount, np.bincount),
]
