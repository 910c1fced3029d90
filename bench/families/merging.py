"""Sorts by comparison and by segment, merges and set operations. Two sorted inputs are the halves of one."""

import numpy as np

import pycompute as pc
from bench.case import Case, assert_stable_order
from bench.data import load, positions, words
from bench.families.reduction import offsets_every, one_segment
from bench.families.spine import numpy_sort_by_key


def halves(x):
    return x[: len(x) // 2], x[len(x) // 2 :]


def sorted_halves(size):
    return np.concatenate([np.sort(half) for half in halves(load(words, size))])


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
    tagged = np.repeat(np.arange(len(offsets) - 1, dtype=np.uint64) << 32, np.diff(offsets))
    tagged |= x
    tagged.sort()
    np.copyto(x, tagged, casting="unsafe")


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


def segmented(name, offsets):
    return Case(
        name, inputs=(words, offsets), in_place=True, ours=pc.segmented_sort, numpy=numpy_segmented_sort
    )


CASES = [
    Case("stable_sort", inputs=(words,), in_place=True, ours=pc.stable_sort, numpy=np.ndarray.sort),
    Case(
        "sort_less",
        inputs=(words,),
        in_place=True,
        ours=lambda x: pc.sort(x, less=descending),
        numpy=numpy_sort_descending,
    ),
    Case(
        "stable_sort_by_key_less",
        inputs=(words, positions),
        in_place=True,
        ours=lambda keys, values: pc.stable_sort_by_key(keys, values, less=lambda a, b: a < b),
        numpy=numpy_sort_by_key,
        verify=lambda keys, _, sorted_keys, order: assert_stable_order(keys, order, sorted_keys),
    ),
    segmented("segmented_sort", offsets_every(4096)),
    segmented("segmented_sort_tiny", offsets_every(16)),
    segmented("segmented_sort_huge", one_segment),
    Case(
        "merge",
        inputs=(sorted_halves,),
        outputs=(np.uint32,),
        ours=lambda x, out: pc.merge(*halves(x), out=out),
        numpy=numpy_merge,
    ),
    Case(
        "merge_by_key",
        inputs=(sorted_halves, positions),
        outputs=(np.uint32, np.uint32),
        ours=lambda keys, values, *out: pc.merge_by_key(*halves(keys), *halves(values), out=out),
        numpy=numpy_merge_by_key,
        verify=lambda keys, _, merged, order: assert_stable_order(keys, order, merged),
    ),
    Case(
        "inplace_merge",
        inputs=(sorted_halves,),
        in_place=True,
        ours=lambda x: pc.inplace_merge(x, len(x) // 2),
        numpy=lambda x: x.sort(kind="stable"),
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
