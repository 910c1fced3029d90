"""The algorithms that are one primitive each."""

import numpy as np

import pycompute as pc
from tests.algorithms.entry import Entry
from tests.support import NUMBERS, any_bits, few_values, keys_in_runs, stable_order


def bits(rng, n, dtype):
    return (any_bits(rng, n, dtype),)


def summable(rng, n, dtype):
    return ((few_values if dtype.kind == "f" else any_bits)(rng, n, dtype),)


def keys_and_values(rng, n, dtype):
    """Any bits, with ties."""
    return any_bits(rng, n // 3 + 1, dtype)[rng.integers(0, n // 3 + 1, n)], any_bits(rng, n, "u4")


def running_sum(x):
    return np.cumsum(x, dtype="f8").astype(x.dtype) if x.dtype.kind == "f" else np.cumsum(x)


def exclusive_sum(x):
    return running_sum(np.concatenate([np.full(1, 5, x.dtype), x]))[:-1]


def fill(x):
    x[...] = 1
    return x


def sort(keys, *values, reverse=False):
    if keys.dtype.kind in "iu" and not values:  # equal integers are alike, so the quicker sort will do
        keys[:: -1 if reverse else 1].sort()
        return (keys,)
    order = stable_order(keys, reverse)
    for each in (keys, *values):
        each[...] = each[order]
    return (keys, *values)


def heads(keys):
    return np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]])[: len(keys)])


def reduce_by_key(keys, values):
    starts = heads(keys)
    wide = values.astype("f8") if values.dtype.kind == "f" else values
    totals = np.add.reduceat(wide, starts) if len(keys) else wide
    return keys[starts], totals.astype(np.sum(values).dtype)


def starting_with(first):
    return (first, *(dtype for dtype in NUMBERS if dtype != first))


ENTRIES = [
    Entry("copy", bits, pc.copy, np.copy, ("i4", "u1", "f2", "f8"), outputs=1, tuned=True),
    Entry(
        "transform",
        summable,
        lambda x, **k: pc.transform(x, lambda a: a * a + a, **k),
        lambda x: x * x + x,
        starting_with("i4"),
        outputs=1,
    ),
    Entry("fill", bits, lambda x, **k: pc.fill(x, 1, **k), fill, ("i4", "?", "f2", "f8")),
    Entry("reduce", summable, pc.reduce, lambda x: x.sum(), starting_with("i4"), tuned=True),
    Entry("inclusive_scan", summable, pc.inclusive_scan, running_sum, starting_with("i4"), 1, tuned=True),
    Entry(
        "exclusive_scan",
        summable,
        lambda x, **k: pc.exclusive_scan(x, init=5, **k),
        exclusive_sum,
        ("f4", "u1", "i8", "f8"),
        outputs=1,
        tuned=True,
    ),
    Entry(
        "copy_if",
        bits,
        lambda x, **k: pc.copy_if(x, lambda a: a > 0, **k),
        lambda x: x[x > 0],
        starting_with("i4"),
        outputs=1,
        tuned=True,
    ),
    Entry(
        "copy_if-mask",
        lambda rng, n, dtype: (any_bits(rng, n, dtype), keys_in_runs(rng, n, "?")),
        lambda x, mask, **k: pc.copy_if(x, mask=mask, **k),
        lambda x, mask: x[mask],
        ("f8",),
        outputs=1,
    ),
    Entry("sort", bits, pc.sort, sort, starting_with("f4"), tuned=True),
    Entry("sort_by_key", keys_and_values, pc.sort_by_key, sort, ("i4", "?", "f2", "f8", "M8[s]"), tuned=True),
    Entry(
        "sort_by_key-reverse",
        keys_and_values,
        lambda keys, values, **k: pc.sort_by_key(keys, values, reverse=True, **k),
        lambda keys, values: sort(keys, values, reverse=True),
        ("f8", "i1"),
    ),
    Entry("argsort", lambda *a: keys_and_values(*a)[:1], pc.argsort, stable_order, ("i4", "u1"), outputs=1),
    Entry(
        "reduce_by_key",
        lambda rng, n, dtype: (keys_in_runs(rng, n, dtype), *summable(rng, n, dtype)),
        pc.reduce_by_key,
        reduce_by_key,
        starting_with("i4"),
        outputs=2,
        tuned=True,
    ),
]
