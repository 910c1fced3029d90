"""Radix sorts."""

from dataclasses import replace

import numpy as np

import pycompute as pc
from bench.case import Case
from bench.checks import assert_sorted, assert_sorted_by_key, assert_stable_order
from bench.data import floats, load, long_words, positions, words
from bench.traffic import argsort_passes, radix_passes


def sorting(name, keys, ours=pc.sort):
    return Case(
        name,
        inputs=(keys,),
        in_place=True,
        ours=ours,
        numpy=np.ndarray.sort,
        verify=assert_sorted,
        moved=radix_passes,
    )


def numpy_sort_by_key(keys, values):
    order = np.argsort(keys, kind="stable")
    keys[:] = keys.take(order)
    values[:] = values.take(order)


def sort_packed(keys, packed):
    """Keys of at most 32 bits fit in one word with their positions, and NumPy's plain sort is far quicker."""
    np.left_shift(keys, 32, out=packed, dtype=np.uint64)
    packed |= load(positions, len(keys))
    packed.sort()


def numpy_packed_argsort(x, out):
    sort_packed(x, out.view(np.uint64))
    out &= 2**32 - 1


def numpy_packed_sort_by_key(keys, values):
    packed = np.empty(len(keys), np.uint64)
    sort_packed(keys, packed)
    np.right_shift(packed, 32, out=keys, casting="unsafe")
    packed &= 2**32 - 1
    values[:] = values.take(packed.view(np.int64))


SORT_BY_KEY = Case(
    "sort_by_key",
    inputs=(words, positions),
    in_place=True,
    ours=pc.sort_by_key,
    numpy=numpy_sort_by_key,
    verify=assert_sorted_by_key,
    moved=radix_passes,
)
ARGSORT = Case(
    "argsort",
    inputs=(words,),
    outputs=(np.int64,),
    ours=lambda x, out: pc.argsort(x, out=out),
    numpy=lambda x, out: np.copyto(out, np.argsort(x, kind="stable")),
    verify=assert_stable_order,
    moved=argsort_passes,
)

CASES = [
    sorting("sort", words),
    sorting("sort_float32", floats),
    sorting("sort_uint64", long_words),
    SORT_BY_KEY,
    replace(SORT_BY_KEY, name="sort_by_key_beside_packing", numpy=numpy_packed_sort_by_key),
    ARGSORT,
    replace(ARGSORT, name="argsort_beside_packing", numpy=numpy_packed_argsort),
]
