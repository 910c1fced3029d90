"""Searches, comparisons, histograms and selection by rank."""

import numpy as np

import pycompute as pc
from tests.algorithms.entry import Entry, calling
from tests.support import any_bits, few_values, stable_order

MARK = 100


def first(flags, none):
    return int(flags.argmax()) if flags.any() else none


def marked(rng, n, dtype):
    """Small values, with MARK in a few places or none."""
    x = few_values(rng, n, dtype)
    if n:
        x[rng.integers(n // 2, n, rng.integers(0, 4))] = MARK
    return (x,)


def nearly_equal(rng, n, dtype):
    (x,) = marked(rng, n, dtype)
    return x, np.where(x == MARK, rng.choice([MARK - 1, MARK + 1]), x).astype(dtype)


def nearly_rising(rng, n, dtype):
    (x,) = marked(rng, n, dtype)
    return (np.where(x == MARK, -1, np.arange(n)).astype(dtype),)


def one_repeat(rng, n, dtype):
    return (np.cumsum(marked(rng, n, dtype)[0] != MARK).astype(dtype),)


def with_pattern(rng, n, dtype):
    x = few_values(rng, n, dtype)
    return x, x[n // 2 :][:5].copy()


def occurrences(x, pattern):
    starts = len(x) - len(pattern) + 1
    flags = np.ones(max(starts, 0), bool)
    for k, item in enumerate(pattern if starts > 0 else ()):
        flags &= x[k : k + starts] == item
    return flags


def last_occurrence(x, pattern):
    places = np.flatnonzero(occurrences(x, pattern))
    return int(places[-1]) if len(places) and len(pattern) else len(x)


def long_runs(rng, n, dtype):
    return ((rng.random(n) < 0.8).astype(dtype),)


def sorted_and_sought(rng, n, dtype):
    pool = any_bits(rng, n // 2 + 1, dtype)
    return np.sort(rng.choice(pool, n)), rng.choice(pool, n + n // 3)


def both_bounds(x, values):
    return np.searchsorted(x, values), np.searchsorted(x, values, "right")


def with_ordered_tail(descending):
    def inputs(rng, n, dtype):
        x = few_values(rng, n, dtype)
        x[n // 3 :] = np.sort(x[n // 3 :])[:: -1 if descending else 1]
        return (x,)

    return inputs


def step_permutation(x, before=np.less):
    rises = np.flatnonzero(before(x[:-1], x[1:]))
    pivot = rises[-1] if len(rises) else -1
    if len(rises):
        other = np.flatnonzero(before(x[pivot], x))[-1]
        x[[pivot, other]] = x[[other, pivot]]
    x[pivot + 1 :] = x[pivot + 1 :][::-1].copy()
    return bool(len(rises))


def spread(rng, n, dtype):
    return ((rng.normal(60, 20, n).round(1) % 127).astype(dtype),)


def with_ties(rng, n, dtype):
    return (rng.choice(any_bits(rng, n // 3 + 1, dtype), n),)


def top(x):
    places = stable_order(x, reverse=True)[: len(x) // 9 + 1]
    return x[places], places


def split_and_sort_sides(x, **keywords):
    """Any split will do, and exactly the right ones give a sorted range."""
    rank = len(x) // 3
    split = pc.nth_element(x, rank, **keywords)
    pc.sort(x[:rank], **keywords)
    pc.sort(x[min(rank + 1, len(x)) :], **keywords)
    return split


def sort_in_place(x):
    x.sort()
    return x


def is_mark(a):
    return a == MARK


def is_small(a):
    return a < MARK


ENTRIES = [
    Entry(
        "find",
        marked,
        calling(pc.find, MARK),
        lambda x: first(x == MARK, len(x)),
        ("i4", "u1", "f2", "f8", "c8"),
        tuned=True,
    ),
    Entry("find_if", marked, calling(pc.find_if, is_small), lambda x: first(x < MARK, len(x))),
    Entry("find_if_not", marked, calling(pc.find_if_not, is_small), lambda x: first(x == MARK, len(x))),
    Entry("adjacent_find", one_repeat, pc.adjacent_find, lambda x: first(x[1:] == x[:-1], len(x))),
    Entry("search", with_pattern, pc.search, lambda x, p: first(occurrences(x, p), len(x)), ("u1",)),
    Entry("find_end", with_pattern, pc.find_end, last_occurrence, ("u1",), tuned=True),
    Entry(
        "search_n",
        long_runs,
        calling(pc.search_n, 20, 1),
        lambda x: first(occurrences(x, np.ones(20)), len(x)),
    ),
    Entry("all_of", marked, calling(pc.all_of, is_small), lambda x: bool(np.all(x < MARK))),
    Entry("any_of", marked, calling(pc.any_of, is_mark), lambda x: bool(np.any(x == MARK))),
    Entry("none_of", marked, calling(pc.none_of, is_mark), lambda x: not np.any(x == MARK)),
    Entry("equal", nearly_equal, pc.equal, np.array_equal),
    Entry("mismatch", nearly_equal, pc.mismatch, lambda x, y: first(x != y, len(x))),
    Entry(
        "lexicographical_compare", nearly_equal, pc.lexicographical_compare, lambda x, y: list(x) < list(y)
    ),
    Entry("is_sorted", nearly_rising, pc.is_sorted, lambda x: bool(np.all(x[:-1] <= x[1:]))),
    Entry(
        "is_partitioned",
        marked,
        calling(pc.is_partitioned, is_small),
        lambda x: bool(np.all(x[first(x == MARK, len(x)) :] == MARK)),
    ),
    Entry(
        "partition_point",
        lambda rng, n, dtype: (np.sort(rng.integers(0, 2 * MARK, n)).astype(dtype),),
        calling(pc.partition_point, is_small),
        lambda x: int(np.sum(x < MARK)),
    ),
    Entry(
        "lower_bound",
        sorted_and_sought,
        pc.lower_bound,
        np.searchsorted,
        ("i8", "u1", "f2", "f4"),
        1,
        tuned=True,
    ),
    Entry("upper_bound", sorted_and_sought, pc.upper_bound, lambda *a: both_bounds(*a)[1], ("i8", "f4"), 1),
    Entry("equal_range", sorted_and_sought, pc.equal_range, both_bounds, ("i8",), outputs=2),
    Entry("binary_search", sorted_and_sought, pc.binary_search, lambda x, v: np.isin(v, x), outputs=1),
    Entry("next_permutation", with_ordered_tail(True), pc.next_permutation, step_permutation),
    Entry(
        "prev_permutation",
        with_ordered_tail(False),
        pc.prev_permutation,
        lambda x: step_permutation(x, np.greater),
    ),
    Entry(
        "histogram",
        spread,
        calling(pc.histogram, 50, (10, 110)),
        lambda x: np.histogram(x, 50, (10, 110)),
        ("f4", "u1", "i8", "f2", "f8"),
        outputs=2,
        tuned=True,
    ),
    Entry(
        "top_k",
        with_ties,
        lambda x, **k: pc.top_k(x, len(x) // 9 + 1, **k),
        top,
        ("i4", "u1", "f8"),
        outputs=2,
        tuned=True,
    ),
    Entry(
        "nth_element",
        with_ties,
        split_and_sort_sides,
        sort_in_place,
        ("i4", "i2"),
        tuned=True,
    ),
]
