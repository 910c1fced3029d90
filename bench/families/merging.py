"""Sorts by comparison and by segment, merges and set operations. Two sorted inputs are the halves of one."""

import numpy as np

import pycompute as pc
from bench.case import Case
from bench.checks import assert_same, assert_sorted, assert_sorted_by_key, starts
from bench.data import (
    few_huge_segments,
    halves,
    load,
    middling_segments,
    one_segment,
    positions,
    sorted_halves,
    tiny_segments,
    words,
)
from bench.families.sorting import numpy_sort_by_key, sorting
from bench.traffic import once_each, radix_passes


def two_sets(size):
    """Each half rises strictly, and shares about half of its elements with the other."""
    steps = load(words, size) % np.uint32(3) + np.uint32(1)
    return np.concatenate([np.cumsum(half, dtype=np.uint32) for half in halves(steps)])


def every_other(size):
    return load(positions, size)[::2].copy()


def backwards(size):
    return load(words, size)[::-1].copy()


def descending(a, b):
    return a > b


def numpy_sort_descending(x):
    np.invert(x, out=x).sort()
    np.invert(x, out=x)


def numpy_merge(x, out):
    # The stable sort finds the two runs and merges them.
    np.copyto(out, x)
    out.sort(kind="stable")


def numpy_merge_by_key(keys, values, out_keys, out_values):
    order = np.argsort(keys, kind="stable")
    keys.take(order, out=out_keys, mode="clip")
    values.take(order, out=out_values, mode="clip")


def numpy_segmented_sort(x, offsets):
    if len(offsets) == 2:
        x.sort()
        return
    segments = np.repeat(np.arange(len(offsets) - 1, dtype=np.uint64), np.diff(offsets))
    if x.itemsize == 8:
        x[:] = x[np.lexsort((x, segments))]
        return
    segments <<= 32
    segments |= x
    segments.sort()
    np.copyto(x, segments, casting="unsafe")


def numpy_union(x, y):
    merged = np.sort(np.concatenate([x, y]), kind="stable")
    return merged.take(np.flatnonzero(np.concatenate([[True], merged[1:] != merged[:-1]])))


def numpy_intersection(x, y):
    return x.take(np.flatnonzero(np.isin(x, y, kind="table")))


def numpy_difference(x, y):
    return x.take(np.flatnonzero(np.isin(x, y, invert=True, kind="table")))


def numpy_symmetric_difference(x, y):
    return np.sort(np.concatenate([numpy_difference(x, y), numpy_difference(y, x)]), kind="stable")


def set_case(ours, numpy):
    def into_out(x, out):
        kept = numpy(*halves(x))
        out[: len(kept)] = kept
        return len(kept)

    return Case(
        ours.__name__,
        inputs=(two_sets,),
        outputs=(np.uint32,),
        returns=np.int64,
        trims=True,
        ours=lambda x, out: len(ours(*halves(x), out=out)),
        numpy=into_out,
    )


def assert_segments_sorted(x, offsets, result, offsets_after):
    assert_same(offsets_after, offsets)
    assert_sorted(x, result, starts(offsets))


def segmented(name, offsets):
    return Case(
        name,
        inputs=(words, offsets),
        in_place=True,
        ours=pc.segmented_sort,
        numpy=numpy_segmented_sort,
        verify=assert_segments_sorted,
        moved=radix_passes,
    )


CASES = [
    sorting("stable_sort", words, pc.stable_sort),
    Case(
        "sort_less",
        inputs=(words,),
        in_place=True,
        ours=lambda x: pc.sort(x, less=descending),
        numpy=numpy_sort_descending,
        verify=lambda x, result: assert_sorted(x, result, ordered=np.greater_equal),
        moved=once_each,
    ),
    Case(
        "stable_sort_by_key_less",
        inputs=(words, positions),
        in_place=True,
        ours=lambda keys, values: pc.stable_sort_by_key(keys, values, less=lambda a, b: a < b),
        numpy=numpy_sort_by_key,
        verify=assert_sorted_by_key,
    ),
    segmented("segmented_sort", middling_segments),
    segmented("segmented_sort_tiny", tiny_segments),
    segmented("segmented_sort_huge", one_segment),
    segmented("segmented_sort_few_huge", few_huge_segments),
    Case(
        "merge",
        inputs=(sorted_halves,),
        outputs=(np.uint32,),
        ours=lambda x, out: pc.merge(*halves(x), out=out),
        numpy=numpy_merge,
        in_halves=True,
        verify=assert_sorted,
        moved=once_each,
    ),
    Case(
        "merge_by_key",
        inputs=(sorted_halves, positions),
        outputs=(np.uint32, np.uint32),
        ours=lambda keys, values, *out: pc.merge_by_key(*halves(keys), *halves(values), out=out),
        numpy=numpy_merge_by_key,
        verify=assert_sorted_by_key,
    ),
    Case(
        "inplace_merge",
        inputs=(sorted_halves,),
        in_place=True,
        ours=lambda x: pc.inplace_merge(x, len(x) // 2),
        numpy=lambda x: x.sort(kind="stable"),
        verify=assert_sorted,
    ),
    set_case(pc.set_union, numpy_union),
    set_case(pc.set_intersection, numpy_intersection),
    set_case(pc.set_difference, numpy_difference),
    set_case(pc.set_symmetric_difference, numpy_symmetric_difference),
    Case(
        "includes",
        inputs=(positions, every_other),
        returns=np.bool_,
        ours=pc.includes,
        numpy=lambda x, y: np.isin(y, x, kind="table").all(),
    ),
    Case(
        "is_permutation",
        inputs=(words, backwards),
        returns=np.bool_,
        ours=pc.is_permutation,
        numpy=lambda x, y: np.array_equal(np.sort(x), np.sort(y)),
    ),
]
