"""Algorithms that keep or group some elements. Each keeps about half."""

from functools import partial

import numpy as np

import pycompute as pc
from bench.case import Case
from bench.checks import assert_selected, changes
from bench.data import derived, words
from bench.families.spine import heads
from bench.traffic import once_each

# In place, these are checked up to the length that they return.
Selection = partial(Case, returns=np.int64, trims=True)

bits = derived(words, np.uint32, lambda word: word >> 31)


def in_lower_half(a):
    return a < 2**31


def take(x, places, out):
    x.take(places, out=out[: len(places)], mode="clip")
    return len(places)


def assert_unique(x, result):
    assert_selected(x, changes(x), result)


def numpy_transform_if(x, out):
    kept = take(x, np.flatnonzero(in_lower_half(x)), out)
    out[:kept] *= 3
    return kept


def numpy_partition_copy(x, passed, failed):
    mask = in_lower_half(x)
    return min(take(x, np.flatnonzero(mask), passed), take(x, np.flatnonzero(~mask), failed))


def numpy_partition(x):
    old, mask = x.copy(), in_lower_half(x)
    split = take(old, np.flatnonzero(mask), x)
    take(old, np.flatnonzero(~mask), x[split:])
    return split


def partitioning(algorithm):
    return Case(
        algorithm.__name__,
        inputs=(words,),
        in_place=True,
        returns=np.int64,
        ours=lambda x: algorithm(x, in_lower_half),
        numpy=numpy_partition,
    )


CASES = [
    Selection(
        "transform_if",
        inputs=(words,),
        outputs=(np.uint32,),
        ours=lambda x, out: len(pc.transform_if(x, lambda a: a * 3, in_lower_half, out=out)),
        numpy=numpy_transform_if,
    ),
    Selection(
        "unique_copy",
        inputs=(bits,),
        outputs=(np.uint32,),
        ours=lambda x, out: len(pc.unique_copy(x, out=out)),
        numpy=lambda x, out: take(x, heads(x), out),
        verify=assert_unique,
        moved=once_each,
    ),
    Selection(
        "unique",
        inputs=(bits,),
        in_place=True,
        ours=lambda x: len(pc.unique(x)),
        numpy=lambda x: take(x, heads(x), x),
        verify=assert_unique,
    ),
    Selection(
        "remove",
        inputs=(bits,),
        in_place=True,
        ours=lambda x: len(pc.remove(x, 0)),
        numpy=lambda x: take(x, np.flatnonzero(x != 0), x),
    ),
    Selection(
        "remove_if",
        inputs=(words,),
        in_place=True,
        ours=lambda x: len(pc.remove_if(x, in_lower_half)),
        numpy=lambda x: take(x, np.flatnonzero(x >= 2**31), x),
    ),
    Selection(
        "partition_copy",
        inputs=(words,),
        outputs=(np.uint32, np.uint32),
        ours=lambda x, *out: min(map(len, pc.partition_copy(x, in_lower_half, out=out))),
        numpy=numpy_partition_copy,
    ),
    partitioning(pc.partition),
    partitioning(pc.stable_partition),
]
