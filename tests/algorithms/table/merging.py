"""Sorts by comparison, merges and set operations."""

import operator

import numpy as np

import pycompute as pc
from tests.algorithms.entry import Entry
from tests.algorithms.table.spine import keys_and_values, sort
from tests.support import any_bits, stable_order


def tied(rng, n, dtype):
    """Any bits: distinct ones, short runs of ties, and one run over many tiles."""
    x = keys_and_values(rng, n, dtype)[0]
    x[: n // 5] = x[:1]
    x[n // 2 :] = any_bits(rng, n - n // 2, dtype)
    return rng.permutation(x)


def two_sorted(rng, n, dtype):
    """Of n elements in all."""
    x = tied(rng, n, dtype)
    return tuple(part[stable_order(part)] for part in (x[: n * 3 // 5], x[n * 3 // 5 :]))


def two_sorted_with_values(rng, n, dtype):
    x, y = two_sorted(rng, n, dtype)
    return x, y, any_bits(rng, len(x), "u4"), any_bits(rng, len(y), "u4")


def merged(x, y, *values):
    order = stable_order(np.concatenate([x, y]))
    keys = np.concatenate([x, y])[order]
    return (keys, np.concatenate(values)[order]) if values else keys


def set_operation(x, y, paired=False, only_x=False, only_y=False):
    """An element has a partner if fewer equal ones precede it than the other range has."""

    def has_partner(own, other):
        rank = np.arange(len(own)) - np.searchsorted(own, own)
        return rank < np.searchsorted(other, own, "right") - np.searchsorted(other, own)

    return merged(x[np.where(has_partner(x, y), paired, only_x)], y[~has_partner(y, x) & only_y])


def set_entry(call, dtypes=("i4",), tuned=False, **kinds):
    return Entry(call.__name__, two_sorted, call, lambda x, y: set_operation(x, y, **kinds), dtypes, 1, tuned)


def with_subset(rng, n, dtype):
    """For odd n, the second has one element too many."""
    x = np.sort(tied(rng, n, dtype))
    last = x == x[-1:]
    return x, np.concatenate([x[(rng.random(n) < 0.5) | last], x[n - n % 2 :]])


def with_shuffle(rng, n, dtype):
    """For odd n, the second differs in one element."""
    x = tied(rng, n, dtype)
    y = x.copy()
    y[: n % 2] ^= 1
    return x, rng.permutation(y)


def with_offsets(rng, n, dtype):
    """Segments that are empty, tiny, about a tile and far longer, with a margin at both ends."""
    lengths = np.concatenate([rng.integers(0, 9, n // 40), rng.integers(0, 2000, n // 5000), [n // 2]])
    offsets = np.cumsum([n // 100, *lengths[: n // 80], *rng.permutation(lengths[n // 80 :])])
    return tied(rng, n, dtype), np.minimum(offsets, n)


def sort_segments(x, offsets, reverse=False):
    part = x[offsets[0] : offsets[-1]]
    segments = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    order = stable_order(part, reverse)
    part[...] = part[order[np.argsort(segments[order], kind="stable")]]
    return x


def one_tied(rng, n, dtype):
    return (tied(rng, n, dtype),)


ENTRIES = [
    Entry(
        "sort-less",
        one_tied,
        lambda x, **k: pc.sort(x, less=operator.gt, **k),
        lambda x: sort(x, reverse=True),
        ("i4", "u1", "f8"),
        tuned=True,
    ),
    Entry(
        "stable_sort_by_key",
        keys_and_values,
        lambda keys, values, **k: pc.stable_sort_by_key(keys, values, less=operator.lt, **k),
        sort,
    ),
    Entry(
        "argsort-less", one_tied, lambda x, **k: pc.argsort(x, less=operator.lt, **k), stable_order, outputs=1
    ),
    Entry("stable_sort", one_tied, pc.stable_sort, sort, ("f4",)),
    Entry("segmented_sort", with_offsets, pc.segmented_sort, sort_segments, ("f4", "u1"), tuned=True),
    Entry("merge", two_sorted, pc.merge, merged, ("i4", "u1", "f2", "f8"), outputs=1, tuned=True),
    Entry("merge_by_key", two_sorted_with_values, pc.merge_by_key, merged, outputs=2),
    Entry(
        "inplace_merge",
        lambda *a: (np.concatenate(two_sorted(*a)),),
        lambda x, **k: pc.inplace_merge(x, len(x) * 3 // 5, **k),
        sort,
    ),
    set_entry(pc.set_union, ("i4", "u1", "f8"), tuned=True, paired=True, only_x=True, only_y=True),
    set_entry(pc.set_intersection, paired=True),
    set_entry(pc.set_difference, only_x=True),
    set_entry(pc.set_symmetric_difference, only_x=True, only_y=True),
    Entry("includes", with_subset, pc.includes, lambda x, y: not len(set_operation(x, y, only_y=True))),
    Entry(
        "is_permutation", with_shuffle, pc.is_permutation, lambda x, y: np.array_equal(np.sort(x), np.sort(y))
    ),
]
