"""Searches, comparisons, histograms and selection by rank. Linear searches have to read nearly everything."""

from dataclasses import replace

import numpy as np

import pycompute as pc
from bench.case import Case
from bench.checks import assert_mapped, assert_permutation, assert_same, require
from bench.data import SCATTERING, derived, floats, load, positions, words
from bench.parallel import CACHED_BLOCK, blocks, each_block
from bench.traffic import once_each

# These also stand in the compiled peers.
MARK = 2**32 - 1
RUN = 8
BINS = 256
TOP = 1000
# Boost.Compute's binary search is wrong further into a long range.
SOUGHT = 1

POSITION = np.int64


def marked_late(size):
    x = load(words, size) >> 1
    x[-2 * RUN : -RUN] = MARK
    return x


def marked_early(size):
    return load(marked_late, size)[::-1].copy()


def unmarked(size):
    return load(words, size) >> 1


def marks(size):
    return np.full(RUN, MARK, np.uint32)


def rising_to_marks(size):
    x = load(positions, size).copy()
    x[-RUN:] = MARK
    return x


def any_positions(size):
    return load(words, size) % np.uint32(size)


# Distinct, which Boost.Compute's nth_element needs.
shuffled = derived(positions, np.uint32, lambda place: place * np.uint32(SCATTERING))


def rising_after_a_fall(size):
    """The previous permutation changes all of it."""
    return np.concatenate([np.uint32([size]), load(positions, size)[1:]])


def falling_after_a_rise(size):
    return ~load(rising_after_a_fall, size)


def first(flags):
    return flags.argmax()


def numpy_matches(x, pattern):
    starts = np.flatnonzero(x[: len(x) - len(pattern) + 1] == pattern[0])
    for k in range(1, len(pattern)):
        starts = starts[x[starts + k] == pattern[k]]
    return starts


def numpy_lexicographical_compare(x, y):
    place = first(x != y)
    return x[place] < y[place]


def numpy_is_partitioned(x):
    small = x < MARK
    return not small[small.argmin() :].any()


def numpy_step(x, before):
    pivot = len(x) - 2 - first(before(x[:-1], x[1:])[::-1])
    other = len(x) - 1 - first(before(x[pivot], x)[::-1])
    x[[pivot, other]] = x[[other, pivot]]
    x[pivot + 1 :] = x[:pivot:-1]
    return True


def numpy_histogram(x, counts, *bins):
    counts[:BINS] = np.histogram(x, *bins)[0]
    return BINS


def numpy_unit_histogram(x, counts):
    """Faster than np.histogram, and exact for a power of two of bins over [0, 1). Blocks stay in cache."""
    parts = blocks(len(x), CACHED_BLOCK)
    counts[:BINS] = sum(np.bincount((x[part] * BINS).astype(np.intp), minlength=BINS) for part in parts)
    return BINS


def assert_counted(x, counts, *bins):
    assert_same(counts, sum(each_block(len(x), lambda part: np.histogram(x[part], *bins)[0])))


def histogram_case(name, *bins):
    return Case(
        name,
        inputs=(floats,),
        outputs=(np.uint32,),
        returns=POSITION,
        trims=True,
        ours=lambda x, counts: len(pc.histogram(x, *bins, out=(counts, None))[0]),
        numpy=lambda x, counts: numpy_histogram(x, counts, *bins),
        verify=lambda x, counts: assert_counted(x, counts, *bins),
        moved=once_each,
    )


def numpy_top_k(x, values, places):
    least = np.partition(x, -TOP)[-TOP]
    found = np.flatnonzero(x >= least)
    places[:TOP] = found[np.argsort(~x[found], kind="stable")[:TOP]]
    values[:TOP] = x[places[:TOP]]
    return TOP


def assert_top(x, values, places):
    """The results fall, earlier ties first; and just TOP elements rank as high as the last of them."""
    require(len(places) == TOP and places.max() < len(x), "impossible positions", places)
    assert_same(values, x[places])
    tied = values[:-1] == values[1:]
    require(np.all((values[:-1] > values[1:]) | (tied & (places[:-1] < places[1:]))), "out of order", values)
    least, end = values[-1], int(places[-1]) + 1
    greater = sum(each_block(len(x), lambda part: np.count_nonzero(x[part] > least)))
    equal = sum(each_block(end, lambda part: np.count_nonzero(x[part] == least)))
    require(greater + equal == TOP, "not the greatest", values)


def assert_top_in_any_order(x, values, places):
    require(
        len(np.unique(places)) == len(places) == TOP and places.max() < len(x), "impossible positions", places
    )
    assert_same(values, x[places])
    least = values.min()
    greater = sum(each_block(len(x), lambda part: np.count_nonzero(x[part] > least)))
    require(greater == np.count_nonzero(values > least), "not the greatest", values)


def assert_first_mark(x, found):
    """A range that has been shortened may have none."""
    marks = np.concatenate(each_block(len(x), lambda part: part.start + np.flatnonzero(x[part] == MARK)))
    assert_same(found, np.append(marks, len(x))[:1])


def assert_split_in_the_middle(x, found):
    middle = len(x) // 2
    require(found[:middle].max() <= found[middle] <= found[middle:].min(), "not split in the middle", found)
    assert_permutation(x, found)


def numpy_lower_bound(x, values, out):
    # In order, the searches stay in cache, which more than pays for the sort.
    order = np.argsort(values)
    out[order] = x.searchsorted(values.take(order))


def question(name, inputs, returns, ours, numpy):
    return Case(name, inputs=inputs, returns=returns, ours=ours, numpy=numpy)


def is_mark(a):
    return a == MARK


def is_small(a):
    return a < MARK


LATE, BOTH, SORTED = (marked_late,), (unmarked, marked_late), (positions,)

CASES = [
    replace(
        question("find", LATE, POSITION, lambda x: pc.find(x, MARK), lambda x: first(x == MARK)),
        verify=assert_first_mark,
        moved=once_each,
    ),
    question("find_early", (marked_early,), POSITION, lambda x: pc.find(x, MARK), lambda x: first(x == MARK)),
    question("find_if", LATE, POSITION, lambda x: pc.find_if(x, is_mark), lambda x: first(x == MARK)),
    question(
        "find_if_not", LATE, POSITION, lambda x: pc.find_if_not(x, is_small), lambda x: first(x == MARK)
    ),
    question(
        "adjacent_find", (rising_to_marks,), POSITION, pc.adjacent_find, lambda x: first(x[1:] == x[:-1])
    ),
    question("search", (marked_late, marks), POSITION, pc.search, lambda *a: numpy_matches(*a)[0]),
    question("find_end", (marked_early, marks), POSITION, pc.find_end, lambda *a: numpy_matches(*a)[-1]),
    question(
        "search_n",
        LATE,
        POSITION,
        lambda x: pc.search_n(x, RUN, MARK),
        lambda x: numpy_matches(x, marks(0))[0],
    ),
    question("all_of", LATE, np.bool_, lambda x: pc.all_of(x, is_small), lambda x: np.all(x < MARK)),
    question("any_of", LATE, np.bool_, lambda x: pc.any_of(x, is_mark), lambda x: np.any(x == MARK)),
    question("none_of", LATE, np.bool_, lambda x: pc.none_of(x, is_mark), lambda x: not np.any(x == MARK)),
    question("equal", BOTH, np.bool_, pc.equal, np.array_equal),
    question("mismatch", BOTH, POSITION, pc.mismatch, lambda x, y: first(x != y)),
    question(
        "lexicographical_compare", BOTH, np.bool_, pc.lexicographical_compare, numpy_lexicographical_compare
    ),
    question("is_sorted", SORTED, np.bool_, pc.is_sorted, lambda x: np.all(x[:-1] <= x[1:])),
    question(
        "is_partitioned",
        (rising_to_marks,),
        np.bool_,
        lambda x: pc.is_partitioned(x, is_small),
        numpy_is_partitioned,
    ),
    question(
        "partition_point",
        SORTED,
        POSITION,
        lambda x: pc.partition_point(x, lambda a: a < SOUGHT),
        lambda x: x.searchsorted(np.uint32(SOUGHT)),
    ),
    question(
        "lower_bound",
        SORTED,
        POSITION,
        lambda x: pc.lower_bound(x, SOUGHT),
        lambda x: x.searchsorted(np.uint32(SOUGHT)),
    ),
    question(
        "upper_bound",
        SORTED,
        POSITION,
        lambda x: pc.upper_bound(x, SOUGHT),
        lambda x: x.searchsorted(np.uint32(SOUGHT), "right"),
    ),
    question(
        "equal_range",
        SORTED,
        POSITION,
        lambda x: sum(pc.equal_range(x, SOUGHT)),
        lambda x: sum(x.searchsorted(np.uint32(SOUGHT), side) for side in ("left", "right")),
    ),
    question(
        "binary_search",
        SORTED,
        np.bool_,
        lambda x: pc.binary_search(x, SOUGHT),
        lambda x: x[x.searchsorted(np.uint32(SOUGHT))] == SOUGHT,
    ),
    Case(
        "lower_bound_batched",
        inputs=(positions, any_positions),
        outputs=(np.int64,),
        ours=lambda x, values, out: pc.lower_bound(x, values, out=out),
        numpy=numpy_lower_bound,
        # Position i holds i.
        verify=lambda x, values, found: assert_mapped(values, found, lambda a: np.minimum(a, len(x))),
        moved=once_each,
    ),
    Case(
        "next_permutation",
        inputs=(falling_after_a_rise,),
        in_place=True,
        returns=np.bool_,
        ours=pc.next_permutation,
        numpy=lambda x: numpy_step(x, np.less),
    ),
    Case(
        "prev_permutation",
        inputs=(rising_after_a_fall,),
        in_place=True,
        returns=np.bool_,
        ours=pc.prev_permutation,
        numpy=lambda x: numpy_step(x, np.greater),
    ),
    replace(histogram_case("histogram", BINS, (0, 1)), numpy=numpy_unit_histogram),
    replace(histogram_case("histogram_any_range", BINS), verify=None),  # A block has another range.
    histogram_case("histogram_uneven", np.linspace(0, 1, BINS + 1, dtype=np.float32) ** 2),
    Case(
        "top_k",
        inputs=(words,),
        outputs=(np.uint32, np.uint32),
        returns=POSITION,
        trims=True,
        ours=lambda x, *out: len(pc.top_k(x, TOP, out=out)[0]),
        numpy=numpy_top_k,
        verify=assert_top,
        verify_unordered=assert_top_in_any_order,
        moved=once_each,
    ),
    Case(
        "nth_element",
        inputs=(shuffled,),
        in_place=True,
        ours=lambda x: pc.nth_element(x, len(x) // 2),
        numpy=lambda x: x.partition(len(x) // 2),
        verify=assert_split_in_the_middle,
    ),
]
