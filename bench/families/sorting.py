"""Radix sorts."""

from dataclasses import replace

import numpy as np

import pycompute as pc
from bench.case import Case
from bench.checks import assert_sorted, assert_sorted_by_key, assert_stable_order
from bench.data import SCATTERING, derived, floats, load, long_words, positions, words
from bench.parallel import assembled
from bench.traffic import argsort_passes, once_each, radix_passes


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


# Enough of them tie that the second column matters.
signed_keys = derived(words, np.int32, lambda word: (word >> 8) * np.uint32(SCATTERING))


def zip_words(major, minor):
    """For floats that are not negative."""

    def block(part):
        return (major[part].view(np.uint32) ^ np.uint32(1 << 31)).astype(np.uint64) << 32 | minor[part].view(
            "u4"
        )

    return assembled(len(major), np.uint64, block)


def numpy_sort_zip(major, minor):
    packed = zip_words(major, minor)
    packed.sort()
    major[:], minor.view(np.uint32)[:] = (packed >> 32) ^ (1 << 31), packed & (2**32 - 1)


def halves_swapped(x):
    return assembled(len(x), np.uint64, lambda part: x[part] << 32 | x[part] >> 32)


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
    Case(
        "sort_zip",
        inputs=(signed_keys, floats),
        in_place=True,
        ours=lambda major, minor: pc.sort(pc.views.zip(major, minor)),
        numpy=numpy_sort_zip,
        verify=lambda a, b, *found: assert_sorted(zip_words(a, b), zip_words(*found)),
        moved=once_each,
    ),
    Case(
        "sort_tuple_key",
        inputs=(long_words,),
        in_place=True,
        ours=lambda x: pc.sort(x, key=lambda a: (np.uint32(a & 0xFFFFFFFF), np.uint32(a >> 32))),
        numpy=lambda x: np.copyto(x, halves_swapped(np.sort(halves_swapped(x)))),
        verify=lambda x, found: assert_sorted(halves_swapped(x), halves_swapped(found)),
        moved=radix_passes,
    ),
    SORT_BY_KEY,
    replace(SORT_BY_KEY, name="sort_by_key_beside_packing", numpy=numpy_packed_sort_by_key),
    ARGSORT,
    replace(ARGSORT, name="argsort_beside_packing", numpy=numpy_packed_argsort),
]
