"""Searches from one end, comparisons, binary searches and permutations."""

import bisect
import itertools

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import pycompute as pc
from tests.algorithms.table.searching import first, last_occurrence, occurrences
from tests.support import assert_same, builds, few_values

PAIR = np.dtype([("a", "i2"), ("b", "f4")])
NAN = np.nan


def vector(values, dtype="i4"):
    return pc.asvector(np.array(values, dtype))


def small_lists(most):
    return st.lists(st.integers(0, 2), max_size=most)


def test_the_nearest_hit_wins_wherever_it_lies(strategy, rng):
    n = 1_500_001
    x, one = pc.zeros(n, "u1"), vector([1], "u1")
    for places in ([0], [n - 1], [65535, 65536], *rng.integers(0, n, (6, 3)).tolist()):
        pc.fill(x, 0)
        for place in places:
            x[place] = 1
        assert pc.search(x, one) == min(places)
        assert pc.find_end(x, one) == max(places)
    assert pc.search(pc.fill(x, 1), one) == 0
    assert pc.find_end(x, one) == n - 1


def test_a_search_stops_early_and_counts_in_64_bits(strategy):
    endless = pc.views.counting(2**44)
    assert pc.find(endless, 123_456) == 123_456
    assert pc.find_end(endless, vector([2**44 - 3, 2**44 - 2], "i8")) == 2**44 - 3
    assert pc.lower_bound(endless, 2**43 + 1) == 2**43 + 1


def test_values_compare_as_in_numpy():
    x = vector([7, 44, 255], "u1")
    assert [pc.find(x, value) for value in (300, -1, 2**70, 44.5, 44.0, 255)] == [3, 3, 3, 3, 1, 2]
    floats = vector([NAN, -0.0, 0.1], "f4")
    assert [pc.find(floats, value) for value in (NAN, 0.0, 0.1)] == [3, 1, 2]
    assert pc.find(vector([(1, 2), (1, 3)], PAIR), (1, 3)) == 1
    assert pc.find(vector(["NaT", "2020-01-02"], "M8[D]"), "2020-01-02") == 1
    assert not pc.equal(floats, floats)
    assert pc.equal(vector([7, 44, 255], "f4"), x)


def test_new_values_build_nothing():
    x = pc.arange(100, dtype="i4")

    def ask(value):
        return pc.find(x, value), pc.lower_bound(x, value), pc.search_n(x, 1 + value % 2, value)

    ask(0)
    before = builds()
    assert [ask(value) for value in range(40)] == [(v, v, 100 if v % 2 else v) for v in range(40)]
    assert builds() == before


@settings(max_examples=60)
@given(small_lists(12), small_lists(3))
def test_short_ranges_as_python_lists(a, b):
    x, y = np.array(a, "i4"), np.array(b, "i4")
    assert pc.search(x, y) == first(occurrences(x, y), len(x))
    assert pc.find_end(x, y) == last_occurrence(x, y)
    assert pc.search_n(x, len(b), 1) == first(occurrences(x, np.ones(len(b))), len(x))
    assert pc.equal(x, y) is (a == b)
    assert pc.mismatch(x, y) == first(x[: len(y)] != y[: len(x)], min(len(x), len(y)))
    assert pc.lexicographical_compare(x, y) is (a < b)
    assert pc.lexicographical_compare(y, x) is (b < a)


@pytest.mark.parametrize("run", [33, 5000])
def test_long_runs(run):
    n = 100_000
    for start in (0, 1, 50_000, n - run - 1, n - run, None):
        x = (np.arange(n) % run != 0).astype("i4")
        if start is not None:
            x[start : start + run] = 1
        totals = np.concatenate([[0], np.cumsum(x)])
        assert pc.search_n(x, run, 1) == first(totals[run:] - totals[:-run] == run, n)
    assert pc.search_n(np.ones(run, "i4"), run, 1) == 0
    assert pc.search_n(np.ones(run, "i4"), run + 1, 1) == run


def test_predicates_zips_and_captures():
    x, y, table = vector([3, 1, 2, 0]), vector([0, 0, 2, 5]), vector([0, 0, 1, 0])
    assert pc.find_if(pc.views.zip(x, y), lambda a, b: a < b) == 3
    assert pc.find_if(x, lambda a: table[a]) == 2
    assert pc.adjacent_find(x, lambda a, b: a < b) == 1
    assert pc.mismatch(x, y, lambda a, b: a > b) == 2
    assert pc.search(x, vector([2, 3]), lambda a, b: a + 1 == b) == 1
    assert (pc.all_of(x), pc.any_of(x), pc.none_of(x)) == (False, True, False)


def test_orders():
    assert pc.is_sorted(vector([0.0, -0.0, 1, NAN, NAN], "f4"))
    assert not pc.is_sorted(vector([NAN, 1], "f4"))
    assert pc.is_sorted(vector([2, 1, NAN], "f4"), reverse=True)
    assert pc.is_sorted(vector([1, -2, 2, -3]), key=abs)
    assert pc.is_sorted(vector([(1, 5), (2, 3), (2, 4)], PAIR))
    assert pc.lexicographical_compare(vector([NAN, 1], "f4"), vector([NAN, 2], "f4"))
    assert pc.lexicographical_compare(vector([13, 1]), vector([3, 2]), less=lambda a, b: a % 10 < b % 10)
    assert pc.lexicographical_compare(vector([1, 2]), vector([1, 2.5], "f4"))


def test_results_stay_on_the_device(context):
    x, places, truths = vector([1, 2, 2, 5]), pc.zeros(5, "i8"), pc.zeros(4, "?")
    gate = pc.UserEvent(context)
    try:
        slot = places[:1]
        assert pc.find(x, 2, result=slot, wait_for=gate) is slot
        pc.upper_bound(x, 2, result=places[1:])
        pc.equal_range(x, 5, result=places[2:])
        pc.partition_point(x, lambda a: a < 5, result=places[4:])
        pc.is_sorted(x, result=truths)
        pc.binary_search(x, 3, result=truths[1:])
        pc.equal(x, x[1:], result=truths[2:])
        pc.next_permutation(x, result=truths[3:])
    finally:
        gate.set_status(0)
    assert list(places) == [1, 3, 3, 4, 3]
    assert list(truths) == [True, False, False, True]
    assert list(x) == [1, 2, 5, 2]


@pytest.mark.parametrize(
    ("dtype", "values"),
    [("u1", (-1, 0, 7, 7.5, 255, 300, 2**70, np.int64(9), NAN)), ("f4", (0.1, 0.5, -0.0, NAN, np.inf, 7))],
)
def test_one_value_is_promoted_as_by_searchsorted(dtype, values):
    x = np.array([0, 0.1, 0.5, 7, 7, 9, 255]).astype(dtype)
    for value in values:
        bounds = tuple(int(np.searchsorted(x, value, side)) for side in ("left", "right"))
        assert pc.equal_range(x, value) == bounds
        assert_same(pc.binary_search(x, value), bounds[0] < bounds[1])


def test_bounds_of_large_integers_times_and_structs():
    assert list(pc.lower_bound(vector([2**60, 2**60 + 1, 2**60 + 2], "u8"), [2**60 + 1, 0])) == [1, 0]
    days = vector(["2020-01-01", "2020-01-03", "NaT"], "M8[D]")
    assert pc.lower_bound(days, "2020-01-02") == 1
    assert pc.upper_bound(days, np.datetime64("2020-01-03T12")) == 2
    pairs = vector([(1, 5), (2, 3), (2, 4)], PAIR)
    assert pc.lower_bound(pairs, (2, 4)) == 2
    assert list(pc.lower_bound(pairs, [(0, 0), (2, 3.5)])) == [0, 2]
    assert pc.equal_range(pairs, 2, key=lambda pair: pair.a) == (1, 3)
    assert pc.lower_bound(pc.views.zip(pairs["a"], pairs["b"]), (2, 4)) == 2


@pytest.mark.parametrize("n", [127, 128, 129, 20_011])
def test_bounds_of_many_values_written_over_them(n, rng):
    x, values = np.sort(rng.integers(0, 9000, 5000)), rng.integers(-5, 9005, n)
    found = pc.asvector(values.copy())
    assert_same(pc.upper_bound(x, found, out=found), np.searchsorted(x, values, "right"))


def test_bounds_of_large_elements(rng):
    rows = np.zeros(50, [("key", "i4"), ("rest", "u2", 40)])
    rows["key"] = np.arange(50)
    order = rng.permutation(50)
    assert_same(pc.lower_bound(rows, rows[order], less=lambda a, b: a["key"] < b["key"]), order)


def test_bounds_under_other_orders(rng):
    x, values = sorted(few_values(rng, 500, "i4", 99).tolist(), key=abs), list(range(-2, 55))
    expected = [bisect.bisect_right(x, value, key=abs) for value in values]
    assert list(pc.upper_bound(vector(x), values, key=abs)) == expected
    falling = vector([9, 4, 4, 1, NAN], "f4")
    assert list(pc.lower_bound(falling, [10, 4, 0, NAN], reverse=True)) == [0, 1, 4, 4]
    assert pc.equal_range(falling[:4], 4, less=lambda a, b: a > b) == (1, 3)
    assert list(pc.binary_search(vector([]), [1, 2])) == [False, False]


def test_no_ordering_stays_in_range(strategy, rng):
    x = rng.integers(0, 1000, 5000).astype("i4")
    found = pc.lower_bound(x, x, less=lambda a, b: (a ^ b) % 3 == 0)
    assert found.min() >= 0
    assert found.max() <= len(x)


def test_permutations_cycle_through_all_arrangements():
    arrangements = sorted(set(itertools.permutations([1, 2, 2, 3])))
    x = vector(arrangements[0])
    for step, order in ((pc.next_permutation, arrangements[1:]), (pc.prev_permutation, arrangements[-2::-1])):
        assert [(step(x), tuple(x)) for _ in order] == [(True, each) for each in order]
    assert (pc.prev_permutation(x), tuple(x)) == (False, arrangements[-1])
    assert (pc.next_permutation(x), tuple(x)) == (False, arrangements[0])
    items = [3, 2, 1]
    assert pc.next_permutation(items, reverse=True)
    assert items == [3, 1, 2]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: pc.find(x, [1, 2]), TypeError, "list"),
        (lambda x: pc.find(x, 1, result=pc.zeros(1, "i1")), TypeError, "up to 200"),
        (lambda x: pc.search(x, 3), TypeError, "expected a range"),
        (lambda x: pc.search_n(x, -1, 0), ValueError, "between 0"),
        (lambda x: pc.lower_bound(x, "one"), TypeError, "str"),
        (lambda x: pc.lower_bound(x, None), TypeError, "None"),
        (lambda x: pc.lower_bound(x, [1, None]), ValueError, "null"),
        (lambda x: pc.lower_bound(x, np.zeros(2, "M8[s]")), TypeError, "cannot compare"),
        (lambda x: pc.lower_bound(x, 1, out=x), TypeError, "result="),
        (lambda x: pc.lower_bound(x, x, result=x), TypeError, "out="),
        (lambda x: pc.lower_bound(x, x, out=pc.zeros(200, "i1")), TypeError, "up to 200"),
        (lambda x: pc.equal_range(x, 1, result=x[:1]), ValueError, "too short"),
        (lambda x: pc.next_permutation(pc.views.counting(3)), TypeError, "cannot be written"),
    ],
)
def test_bad_input(call, error, words):
    x = pc.arange(200, dtype="i4")
    with pytest.raises(error, match=words) as caught:
        call(x)
    assert isinstance(caught.value, pc.Error)
    assert_same(x, np.arange(200, dtype="i4"))
