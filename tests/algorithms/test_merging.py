"""Orders, sorts by comparison, merges and set operations, beyond the conformance table."""

import functools
import operator
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import pycompute as pc
from tests.algorithms.table.merging import sort_segments
from tests.algorithms.test_conformance import MEDIUM, Guarded
from tests.support import any_bits, assert_same, builds, few_values, read_past_fault, stable_order

SET_OPERATIONS = {
    pc.set_union: operator.or_,
    pc.set_intersection: operator.and_,
    pc.set_difference: operator.sub,
    pc.set_symmetric_difference: lambda x, y: (x - y) + (y - x),
}
SPECIAL = np.array([0.77, 0.0, np.nan, 0.5, -np.nan, -2, -0.0, np.inf, -np.inf], "f4")


def top_half(x):
    return x >> 32


def tagged(keys, first=0):
    """Keys in the top half, and in the bottom half where each came from."""
    return np.asarray(keys, "u8") << 32 | np.arange(first, first + len(keys), dtype="u8")


@pytest.mark.parametrize("n", [1000, MEDIUM])
def test_ties_lose_no_elements(strategy, n):
    x = tagged(np.arange(n) % 3)
    assert_same(pc.sort(pc.asvector(x), less=lambda a, b: a >> 32 < b >> 32), np.sort(x))


def test_sorted_reversed_and_equal_input(strategy):
    for x in (np.arange(MEDIUM, dtype="i4"), -np.arange(MEDIUM, dtype="i4"), np.zeros(MEDIUM, "i4")):
        assert_same(pc.sort(pc.asvector(x), less=operator.gt), np.sort(x)[::-1])


def test_past_two_to_the_24(rng):
    x = any_bits(rng, 2**24 + 1, "i4")
    assert_same(pc.sort(pc.asvector(x), less=operator.gt), np.sort(x)[::-1])


def test_key_then_less_then_reverse_with_captures(rng):
    x, table = rng.integers(0, 50, 5000, "i4"), rng.integers(0, 90, 50, "i4")
    ranks, counts = pc.asvector(table), []
    for modulus in (7, 11):
        found = pc.sort(
            x.copy(), key=lambda a: ranks[a], less=lambda a, b, m=modulus: a % m < b % m, reverse=True
        )
        assert_same(found, x[stable_order(table[x] % modulus, reverse=True)])
        counts.append(builds())
    assert counts[0] == counts[1]


@pytest.mark.parametrize("reverse", [False, True])
def test_nan_goes_last_when_less_does_not_place_it(rng, reverse):
    x = rng.choice(SPECIAL, 3000)
    assert_same(pc.sort(x.copy(), less=operator.lt, reverse=reverse), x[stable_order(x, reverse)])


def test_less_may_put_nan_first(rng):
    x = rng.choice(SPECIAL, 3000)
    found = pc.sort(x.copy(), less=lambda a, b: (a < b) | (np.isnan(a) & ~np.isnan(b)))
    assert_same(found, np.roll(x[stable_order(x)], np.isnan(x).sum()))


@pytest.mark.parametrize("reverse", [False, True])
def test_structs_go_field_by_field(rng, reverse):
    x = np.zeros(4000, [("flag", "?"), ("pair", "f4", 2), ("time", "M8[s]")])
    x["flag"], x["pair"] = few_values(rng, len(x), "?"), rng.choice(SPECIAL, (len(x), 2))
    x["time"] = rng.choice(np.array([5, "NaT", -3], "M8[s]"), len(x))
    order = np.arange(len(x))
    for field in (x["time"], x["pair"][:, 1], x["pair"][:, 0], x["flag"]):
        order = order[stable_order(field[order], reverse)]
    assert_same(pc.argsort(x, reverse=reverse), order)


def test_complex_as_numpy(rng):
    x = rng.choice(SPECIAL, 6000).view("c8")
    assert_same(pc.sort(x.copy()), np.sort(x, kind="stable"))


def test_zips_and_tuple_keys(strategy, rng):
    a, b, c = few_values(rng, MEDIUM, "i1"), few_values(rng, MEDIUM, "f8"), any_bits(rng, MEDIUM, "u2")
    vectors, order = [pc.asvector(each) for each in (a, b, c)], np.lexsort((a, -b))
    pc.sort_by_key(pc.views.zip(*vectors[:2]), vectors[2], key=lambda a, b: (-b, a))
    for found, before in zip(vectors, (a, b, c), strict=True):
        assert_same(found, before[order])


def test_large_elements(strategy, rng):
    x = any_bits(rng, 700, [("key", "u1"), ("rest", "u1", 200)])
    found = pc.sort(x.copy(), less=lambda a, b: a["key"] < b["key"])
    assert_same(found, x[stable_order(x["key"])])


def test_extra_memory_of_a_sort(strategy, context):
    x = pc.arange(1 << 18, dtype="i4")
    context.pool.trim()
    context.pool._peak = 0
    pc.empty(1, "i4")  # Raises the mark to what is in use now.
    before = context.pool._peak
    pc.sort(x, less=operator.gt)
    assert 0.99 <= (context.pool._peak - before) / (4 * len(x)) <= 1.15


runs = st.lists(st.tuples(st.integers(0, 5), st.sampled_from([1, 1, 2, 3, 380, 900])), max_size=5)


def from_runs(runs):
    return np.sort(np.array([key for key, count in runs for _ in range(count)], "u8"))


def test_multiset_rules_and_which_elements_are_kept(strategy):
    @settings(max_examples=40)
    @given(runs.map(from_runs), runs.map(from_runs))
    def check(x_keys, y_keys):
        x, y = tagged(x_keys), tagged(y_keys, len(x_keys))
        assert_same(pc.merge(x, y, key=top_half), np.sort(np.concatenate([x, y])))
        x_counts, y_counts = Counter(x_keys.tolist()), Counter(y_keys.tolist())
        assert pc.includes(x, y, key=top_half) is (x_counts >= y_counts)
        for call, rule in SET_OPERATIONS.items():
            expected = []
            for key, count in sorted(rule(x_counts, y_counts).items()):
                of_x, of_y = x[x_keys == key].tolist(), y[y_keys == key].tolist()
                union = of_x + of_y[len(of_x) :]
                expected += union[:count] if call is pc.set_intersection else union[-count:]
            assert_same(call(x, y, key=top_half), np.array(expected, "u8"))

    check()


def test_reversed_inputs_with_nan():
    x, y = np.array([3, 0.0, np.nan], "f4"), np.array([4, -0.0, np.nan, np.nan], "f4")
    assert_same(pc.merge(x, y, reverse=True), np.array([4, 3, 0.0, -0.0, np.nan, np.nan, np.nan], "f4"))
    assert_same(pc.set_symmetric_difference(x, y, reverse=True), np.array([4, 3, np.nan], "f4"))


def test_different_types_are_promoted():
    assert_same(pc.merge(np.array([1, 200], "u1"), np.array([-1, 5], "i1")), np.array([-1, 1, 5, 200], "i2"))


def test_is_permutation():
    x = np.array([0.0, 1, 1, 2], "f4")
    assert pc.is_permutation(x, np.array([1, 2, -0.0, 1], "f4"))
    assert not pc.is_permutation(x, np.array([0, 1, 2, 2], "f4"))
    assert not pc.is_permutation(x, x[1:])
    assert not pc.is_permutation(SPECIAL, SPECIAL)
    assert pc.is_permutation(x, -x[::-1], key=abs)


def test_results_stay_on_the_device():
    x, y = pc.asvector([1, 2, 2, 5], "i4"), pc.asvector([2, 5], "i4")
    length, flag = pc.zeros(1, "i8"), pc.zeros(1, "?")
    whole = pc.set_difference(x, y, result=length)
    assert (len(whole), length[0], whole[:2].to_numpy().tolist()) == (4, 2, [1, 2])
    assert pc.includes(x, y, result=flag) is flag
    assert flag[0]
    assert not pc.is_permutation(x, y, result=flag)[0]
    pc.segmented_sort(x, [0, 3, 2, 9], result=length)
    assert length[0] == 2


@pytest.mark.parametrize("order", [{}, {"less": operator.lt, "reverse": True}], ids=["plain", "less"])
def test_segments_of_every_length(strategy, rng, order):
    n = 1 << 18
    x = rng.choice(np.concatenate([SPECIAL, any_bits(rng, 999, "f4")]), n)
    scattered = [np.sort(rng.integers(0, n + 1, count)) for count in (2, 9, 300, n // 3)]
    aligned = [np.arange(0, n + 1, step) for step in (1, 704, 3840, 1 << 15)]
    for offsets in map(np.array, ([0, n], [7], [n, n], [5] * 5000 + [n - 1], *scattered, *aligned)):
        found = pc.segmented_sort(pc.asvector(x), offsets, **order)
        assert_same(found, sort_segments(x.copy(), offsets, bool(order)))


@pytest.mark.parametrize(("dtype", "reverse"), [("i2", True), ("f4", False), ("u8", True)])
def test_short_segments_are_sorted_stably(dtype, reverse, rng):
    offsets = np.cumsum([0, *rng.permutation(np.tile(np.arange(70), 30))])
    n = offsets[-1]
    for values in (any_bits(rng, n, dtype), rng.choice(any_bits(rng, 5, dtype), n)):
        keys, places = pc.asvector(values), pc.asvector(np.arange(n))
        pc.segmented_sort(pc.views.zip(keys, places), offsets, key=lambda key, _: key, reverse=reverse)
        order = np.concatenate([a + stable_order(values[a:b], reverse) for a, b in pairwise(offsets)])
        assert_same(places, order)
        assert_same(keys, values[order])


def test_one_fall_is_found_anywhere_in_a_sorted_segment():
    length = 300
    expected = np.tile(np.arange(length, dtype="i4"), (length, 1))
    x = np.array([np.roll(row, shift) for shift, row in enumerate(expected)])
    assert_same(pc.segmented_sort(x.ravel(), np.arange(length + 1) * length), expected.ravel())


def test_one_fall_among_sorted_segments(strategy, tiles, rng):
    offsets = np.unique([7, MEDIUM - 7, *rng.integers(7, MEDIUM - 7, 40)])
    # Each segment rises, and starts below the end of the last. The keys outside them fall.
    rising = np.arange(MEDIUM, 0, -1, dtype="f4")
    for start, end in pairwise(offsets):
        rising[start:end] = np.arange(end - start)
    assert_same(pc.segmented_sort(pc.asvector(rising), offsets), rising)
    edges = np.concatenate([offsets[[0, 1, 20, -1]], max(tiles) * np.array([1, 2, 5])])
    for place in np.add.outer(edges, [-1, 0, 1]).ravel() % MEDIUM:
        x = rising.copy()
        x[place] = -1
        assert_same(pc.segmented_sort(pc.asvector(x), offsets), sort_segments(x.copy(), offsets, False))


@pytest.mark.parametrize("values", [2, 5, 40, 300])
def test_long_ties_are_merged_stably(values, rng):
    for sizes in ((MEDIUM, MEDIUM + 1), (3000, MEDIUM), (MEDIUM, 700)):
        # The low bits tell the elements apart.
        keys = np.concatenate([np.sort(rng.integers(0, values, size)) for size in sizes])
        both = keys << 32 | np.arange(len(keys))
        assert_same(pc.merge(both[: sizes[0]], both[sizes[0] :], key=lambda a: a >> 32), np.sort(both))


@pytest.mark.parametrize("longest", [20, 70, 3000])
def test_inputs_that_take_long_turns(longest, rng):
    turns = rng.integers(1, longest, 2 * MEDIUM // longest)
    of_y = np.repeat(np.arange(len(turns)) % 2 == 1, turns)
    for tied in (1, 16, 50):
        keys = np.arange(len(of_y)) // tied
        both = np.concatenate([keys[~of_y], keys[of_y]]) << 32 | np.arange(len(keys))
        x, y = np.split(both, [np.count_nonzero(~of_y)])
        assert_same(pc.merge(x, y, key=lambda a: a >> 32), np.sort(both))


@pytest.mark.parametrize(("dtype", "reverse", "step"), [("i1", False, 1), ("u1", True, -2), ("?", True, 1)])
def test_segments_of_bytes(dtype, reverse, step, rng):
    offsets = np.cumsum([3, 511, 512, 513, 0, 70_000, *rng.integers(0, 3000, 40)])
    every = any_bits(rng, offsets[-1] + 5, dtype)
    for x in (every, rng.choice(every[:3], len(every)), np.full_like(every, 1)):
        guarded = Guarded(rng, x, 1, step)
        pc.segmented_sort(guarded.range, offsets, reverse=reverse)
        guarded.assert_holds(sort_segments(x.copy(), offsets, reverse))


def test_segments_of_bytes_with_a_key_keep_their_order(rng):
    x = any_bits(rng, 3000, "u1")
    found = pc.segmented_sort(pc.asvector(x), [0, len(x)], key=lambda a: a >> 6)
    assert_same(found, x[stable_order(x >> 6)])


def test_segments_of_zips_with_narrow_offsets():
    keys, values = np.array([2, 1, 2, 0, 0] * 60, "i4"), np.arange(300, dtype="i4")
    pc.segmented_sort(pc.views.zip(keys, values), np.array([0, 3, 5], "u1"), key=lambda k, v: k, reverse=True)
    assert (keys[:6].tolist(), values[:6].tolist()) == ([2, 2, 1, 0, 0, 2], [0, 2, 1, 3, 4, 5])


def test_bad_offsets_change_nothing(strategy, rng):
    x = any_bits(rng, MEDIUM, "f4")
    guarded = Guarded(rng, x, 0, 1)
    few = [-1, 5], [0, MEDIUM + 1], [0, 9000, 8999, MEDIUM], [2**62], any_bits(rng, 999, "i8")
    for offsets in (*few, [*range(0, 18_000, 2), 0]):
        with pytest.raises(pc.Error, match="offsets"):
            pc.segmented_sort(guarded.range, offsets)
        guarded.assert_holds(x)


def test_unsorted_input_stays_within_the_ranges(strategy, rng):
    for values in (any_bits(rng, MEDIUM, "i4") | 1, few_values(rng, MEDIUM, "i4") | 1):
        # The guards are even and not zero, so an element that was read from beyond an input shows.
        memory = pc.asvector(np.concatenate([[2] * 9, values[:999], [2] * 9, values[999:], [2] * 9]), "i4")
        x, y = memory[9:1008], memory[1017:-9]
        for call in (pc.merge, *SET_OPERATIONS):
            for inputs in ((x, y), (y, x), (y, y[1:])):
                out = Guarded(rng, np.zeros(2 * MEDIUM, "i4"), 0, 1)
                with pytest.raises(ValueError, match="not sorted"):
                    call(*inputs, out=out.range).to_numpy()
                found = read_past_fault(out.range)
                assert np.all((found & 1) | (found == 0))
                out.assert_holds(found)


def test_a_comparison_that_is_no_order_stays_within_the_range(strategy, rng):
    x, offsets = any_bits(rng, MEDIUM, "i4") | 1, [0, 3, 700, 40_000, MEDIUM]
    for call in (pc.sort, functools.partial(pc.segmented_sort, offsets=offsets)):
        for mask, chance in ((0, 1), (0xFF, 128)):
            guarded = Guarded(rng, x, 0, 1)
            found = call(guarded.range, less=lambda a, b, m=mask, c=chance: (a * 77 + b) >> 9 & m < c)
            assert_same(np.sort(found.to_numpy()), np.sort(x))
            guarded.assert_holds(found.to_numpy())


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: pc.sort(x, less=3), TypeError, "expected a function"),
        (lambda x: pc.sort(x, less=lambda a: a), TypeError, "takes 1"),
        (lambda x: pc.sort_by_key(x, x[1:], less=operator.lt), ValueError, "lengths must be equal"),
        (lambda x: pc.merge_by_key(x, x, x, x[1:]), ValueError, "y_values has 2"),
        (lambda x: pc.merge(x, np.zeros(1, "u8")), TypeError, "no type holds both"),
        (lambda x: pc.set_union(x, np.zeros(1, "i4,i4")), TypeError, "no type holds both"),
        (lambda x: pc.inplace_merge(x, 4), IndexError, "middle must be between"),
        (lambda x: pc.inplace_merge(x, -1), IndexError, "middle must be between"),
        (lambda x: pc.inplace_merge(x, 1.0), TypeError, "middle must be an integer"),
        (lambda x: pc.segmented_sort(x, [0.0, 3.0]), TypeError, "offsets must be integers"),
        (lambda x: pc.segmented_sort(x, np.zeros(0, "i8")), ValueError, "more"),
    ],
)
def test_bad_arguments(call, error, message):
    x = pc.asvector([3, 1, 2], "i4")
    with pytest.raises(error, match=message) as caught:
        call(x)
    assert isinstance(caught.value, pc.Error)
    assert x.to_numpy().tolist() == [3, 1, 2]
