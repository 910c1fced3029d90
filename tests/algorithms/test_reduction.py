"""What the conformance table leaves out for reductions: whole, by key and by segment."""

import datetime
import functools
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import pycompute as pc
from tests.support import any_bits, assert_same, builds, few_values, keys_in_runs


def compose(f, g):
    """Maps x -> a * x + b, one after the other: associative, and far from commuting."""
    return f[0] * g[0], f[1] * g[0] + g[1]


def maps(rng, n):
    return any_bits(rng, n, "u4") | 1, any_bits(rng, n, "u4")


def running_maps(a, b):
    """Each prefix of the maps, composed."""
    total, found = (1, 0), []
    for step in zip(a.tolist(), b.tolist(), strict=True):
        total = tuple(part % 2**32 for part in compose(total, step))
        found.append(total)
    return found


def test_count_past_32_bits():
    n = 2**32 + 5
    assert pc.count(pc.views.constant(n, 7, "u1"), 7) == n
    with pytest.raises(TypeError, match="result must hold integers"):
        pc.count(pc.views.constant(n, 7, "u1"), 7, result=pc.empty(1, "u4"))


def test_count_compares_as_numpy():
    small, real = np.uint8([44, 255, 1, 1]), np.float32([0.1, np.nan, -0.0, 0.0])
    for x, values in ((small, (300, -1, 255, 1.0, 1.5, True)), (real, (0.1, np.nan, 0.0))):
        for value in values:
            assert pc.count(x, value) == np.count_nonzero(x == value), value
    before = builds()
    assert [pc.count(small, value) for value in range(250, 260)] == [0, 0, 0, 0, 0, 1, 0, 0, 0, 0]
    assert builds() == before


@pytest.mark.parametrize("value", [None, "1", [1, 2]])
def test_count_needs_one_number(value):
    with pytest.raises(TypeError, match="expected one value"):
        pc.count([1, 2], value)


def test_count_times():
    days = np.array(["2024-01-01", "NaT", "2024-01-01"], "M8[D]")
    assert pc.count(days, "2024-01-01") == pc.count(days, datetime.date(2024, 1, 1)) == 2
    with pytest.raises(pc.Error, match="soon"):
        pc.count(days, "soon")


def test_results_stay_on_the_device():
    x, found = pc.asvector(np.int32([3, 1, 4, 1])), pc.zeros(6, "i8")
    first = found[:1]
    assert pc.count(x, 1, result=first) is first
    pc.minmax_element(x, result=found[1:3])
    pc.inner_product(x, x, result=found[3:])
    pc.accumulate(x, np.subtract, result=found[4:])
    assert pc.max_element(x, result=found[5:])[0] == 2
    assert found.to_numpy().tolist() == [2, 1, 2, 27, -3, 2]
    with pytest.raises(ValueError, match="too short"):
        pc.minmax_element(x, result=first)


def test_accumulate_needs_no_associativity(strategy, rng):
    x = any_bits(rng, 5000, "u4")
    expected = functools.reduce(lambda total, a: (total * 31 + a) % 2**32, x.tolist())
    assert_same(pc.accumulate(x, lambda total, a: total * 31 + a), np.uint32(expected))


def test_accumulate_rounds_as_a_loop_does():
    assert_same(pc.accumulate(np.ones(3000, "f2")), np.float16(2048))


def test_accumulate_into_another_type():
    found = pc.accumulate(
        np.int32([5, 9, 2]), lambda s, a: (s[0] + 1, max(s[1], a)), init=(0, 0), dtype="i4,i4"
    )
    assert found.tolist() == (3, 9)


def test_accumulate_of_nothing():
    none = np.zeros(0, "f4")
    assert_same(pc.accumulate(none), np.float32(0))
    assert_same(pc.accumulate(none, np.subtract, init=2), np.float32(2))
    with pytest.raises(ValueError, match="needs init="):
        pc.accumulate(none, np.subtract)


def test_inner_product_widens_before_it_multiplies():
    x = np.full(1000, 200, "u1")
    assert_same(pc.inner_product(x, x), np.uint64(40_000_000))
    assert pc.inner_product(x, np.arange(1000), max, lambda a, b: abs(a - b)) == 799
    with pytest.raises(ValueError, match="lengths"):
        pc.inner_product(x, x[1:])


def test_extremes_take_the_first_tie_and_the_first_nan(strategy, rng):
    x = few_values(rng, 100_000, "f4")
    x[:70_000] = rng.choice([0.0, -0.0], 70_000)
    for nans in ([], [99_999], [80_000, 5001, 5000], [0]):
        x[nans] = np.nan
        assert pc.minmax_element(x) == (x.argmin(), x.argmax())


def test_extremes_of_sorted_input(strategy):
    assert pc.minmax_element(np.arange(100_000, dtype="i4")) == (0, 99_999)


def test_extremes_by_key_less_and_reverse(rng):
    x = any_bits(rng, 70_000, "i4")
    least, most = int((x % 1000).argmin()), int((x % 1000).argmax())
    assert pc.minmax_element(x, key=lambda a: a % 1000, reverse=True) == (most, least)
    assert pc.minmax_element(x, less=lambda a, b: a % 1000 < b % 1000) == (least, most)
    assert 0 <= pc.min_element(x, less=lambda a, b: a != b) < len(x)


@pytest.mark.parametrize(
    "x",
    [
        np.array([5, 9, "NaT", 1, "NaT"], "m8[s]"),
        np.complex64([1 + 2j, 1 + 1j, 3, complex(0, np.nan), np.nan]),
    ],
    ids=["times", "complex"],
)
def test_extremes_of_other_types(x):
    for part in (x, x[:2]):
        assert pc.minmax_element(part) == (part.argmin(), part.argmax())


def test_extremes_of_a_zip():
    assert pc.minmax_element(pc.views.zip(np.int8([1, 0, 1, 0]), np.float32([2, 5, 3, 4]))) == (3, 2)


def test_an_empty_range_has_no_extreme():
    with pytest.raises(ValueError, match="empty"):
        pc.min_element([])


def test_scans_by_key_keep_the_order_of_operands(strategy, rng):
    keys, (a, b) = keys_in_runs(rng, 70_000, "i4"), maps(rng, 70_000)
    edges = [0, *(np.flatnonzero(np.diff(keys)) + 1), len(keys)]
    expected = [total for i, j in pairwise(edges) for total in running_maps(a[i:j], b[i:j])]
    assert pc.inclusive_scan_by_key(keys, pc.views.zip(a, b), compose).tolist() == expected


def test_scans_by_key_start_each_run_from_init():
    keys, values = np.float32([1, 1, np.nan, np.nan, 2, 2]), np.int32([1, 9, 3, 8, 7, 2])
    assert pc.inclusive_scan_by_key(keys, values, max, init=5).tolist() == [5, 9, 5, 8, 7, 7]
    assert pc.exclusive_scan_by_key(keys, values).tolist() == [0, 1, 0, 0, 0, 7]
    with pytest.raises(ValueError, match="needs init="):
        pc.exclusive_scan_by_key(keys, values, max)
    with pytest.raises(ValueError, match="lengths"):
        pc.inclusive_scan_by_key(keys[1:], values)


def test_run_lengths_never_wrap():
    with pytest.raises(TypeError, match="must hold integers up to 300"):
        pc.run_length_encode(np.zeros(300, "i4"), out=(np.zeros(1, "i4"), np.zeros(1, "u1")))


def test_segments_keep_the_order_of_operands(strategy, rng):
    a, b = maps(rng, 150_000)
    offsets = np.sort([3, 3, 140_000, 150_000, 150_000, *rng.integers(0, 5000, 900)])
    expected = [
        running_maps(np.insert(a[i:j], 0, 3), np.insert(b[i:j], 0, 4))[-1] for i, j in pairwise(offsets)
    ]
    assert pc.segmented_reduce(pc.views.zip(a, b), offsets, compose, init=(3, 4)).tolist() == expected


def test_segments_that_end_on_every_edge(strategy):
    x = few_values(np.random.default_rng(0), 3 << 15, "f4")
    sums, resident = np.concatenate([[0], np.cumsum(x)]).astype("f4"), pc.asvector(x)
    # Multiples of a tile on a CPU, of one on a GPU, and of a chunk.
    edge = st.builds(
        lambda step, count, near: min(max(step * count + near, 0), len(x)),
        st.sampled_from([768, 2048, 1 << 15]),
        st.integers(0, 4),
        st.integers(-1, 1),
    )

    @settings(max_examples=60)
    @given(st.lists(edge, min_size=1).map(sorted))
    def check(offsets):
        assert_same(pc.segmented_reduce(resident, offsets), np.diff(sums[offsets]))

    check()


def test_skewed_segments_of_gathered_elements(strategy, rng):
    """Indices outside the segments are out of range, and must not fault."""
    n, table = 300_000, few_values(rng, 1000, "i4")
    indices = rng.integers(0, len(table), n, "i4")
    sums = np.concatenate([[0], np.cumsum(table[indices])])
    indices[:3] = indices[-2:] = len(table)
    resident = pc.asvector(indices)
    view = pc.views.permutation(pc.asvector(table), resident)
    for scale in (0.01, 3, 300, 3000):
        cuts = 3 + np.int64(scale * rng.pareto(1.1, 8000)).cumsum()
        offsets = np.array([3, *cuts[cuts < n - 2], n - 2])
        assert_same(pc.segmented_reduce(view, offsets), np.diff(sums[offsets]))
    resident[n // 2] = len(table)
    for offsets in (np.arange(3, n - 2, 40), np.array([3, n - 2])):
        with pytest.raises(IndexError):
            pc.segmented_reduce(view, offsets)


def test_a_million_tiny_segments_and_one_huge(strategy, rng):
    offsets = np.concatenate([[0], rng.integers(0, 3, 1_000_000).cumsum()])
    tenths = pc.full(offsets[-1], 0.1, "f4")
    assert_same(pc.segmented_reduce(tenths, offsets), np.diff(offsets).astype("f4") * np.float32(0.1))
    totals = {pc.segmented_reduce(tenths, offsets[[0, -1]])[0] for _ in range(5)}
    assert len(totals) == 1
    assert totals.pop() == pytest.approx(offsets[-1] * 0.1, rel=2e-6)


@pytest.mark.parametrize("wrap", [pc.asvector, np.copy])
def test_bad_offsets_change_nothing(wrap, strategy):
    x, out = np.ones(70_000, "f4"), wrap(np.float32([7, 7]))
    for offsets in ([0, 9, 8], [-1, 0, 5], [0, 5, 70_001], [0, 2**62, 5], [-(2**63), 0, 2**63 - 1]):
        with pytest.raises(ValueError, match="between 0 and 70000 and must not fall"):
            pc.segmented_reduce(x, offsets, out=out)
    with pytest.raises(ValueError, match="between 0 and 0"):
        pc.segmented_reduce(x[:0], [0, 0, 1], out=out)
    for faults in (pc.full(1, 99, "i8"), pc.full(1, 99, "i4")):
        assert pc.segmented_reduce(x, [9, 8, 7], out=out, result=faults) is out
        assert faults[0] == 2
        pc.segmented_reduce(x, [7, 8, 9], result=faults)
        assert faults[0] == 0
    assert_same(out, np.float32([7, 7]))


def test_bad_offsets_are_counted_among_many(strategy, rng):
    x, out, faults = pc.full(900_000, 1, "f4"), pc.full(299_999, 7, "f4"), pc.empty(1, "i8")
    for places in ([0], [299_999], rng.choice(149_999, 5000, replace=False) * 2 + 1):
        offsets = np.arange(0, 900_000, 3)
        offsets[places] = -1
        pc.segmented_reduce(x, offsets, out=out, result=faults)
        assert faults[0] == len(places)
    assert pc.count(out, 7) == len(out)


def test_an_empty_segment_needs_a_value():
    x = np.int32([4, 2, 8])
    assert pc.segmented_reduce(x, [0, 2, 3], np.minimum).tolist() == [2, 8]
    assert pc.segmented_reduce(x, [0, 0, 1, 3], np.minimum, init=3).tolist() == [3, 3, 2]
    with pytest.raises(ValueError, match="empty segment would need init="):
        pc.segmented_reduce(x, [0, 0, 3], np.minimum)
    with pytest.raises(ValueError, match="at least one"):
        pc.segmented_reduce(x, [])
    with pytest.raises(TypeError, match="integers"):
        pc.segmented_reduce(x, [0.0, 3.0])


@pytest.mark.parametrize(("dtype", "total"), [("u1", "u1"), ("i2", "i8")])
def test_segments_of_mixed_lengths(dtype, total, strategy, rng):
    """Short and long ones in every order, on aligned and unaligned memory that ends in part of a run."""
    x = any_bits(rng, (1 << 24) + 13, dtype)
    resident = pc.asvector(x)
    for start, n in ((0, len(x)), (1, len(x) - 1), (0, 70_001), (3, 15), (0, 17)):
        sums = np.concatenate([[0], np.cumsum(x[start : start + n], dtype="i8")])
        for longest in (4, 300, 9000, n):
            cuts = np.int64((longest + 1) ** rng.random(60_000) - 1).cumsum()
            offsets = np.append(cuts[cuts < n], [n - 2, n])
            offsets.sort()
            found = pc.segmented_reduce(resident[start : start + n], offsets, dtype=total)
            assert_same(found, np.diff(sums[offsets]).astype(total))


@pytest.mark.parametrize(("dtype", "total"), [("i4", "i4"), ("i1", "i8"), ("f4", "f4"), ("f4", "f8")])
def test_short_segments_take_nothing_from_their_neighbours(dtype, total, rng):
    offsets = np.cumsum([3, *rng.permutation(np.tile(np.arange(1, 40), 100))])
    x = few_values(rng, offsets[-1] + 3, dtype, 200)
    if x.dtype.kind == "f":
        x[::97], x[offsets[7] : offsets[20]] = np.inf, -0.0
    expected = np.add.reduceat(x[:-3], offsets[:-1], dtype=total)
    assert_same(pc.segmented_reduce(pc.asvector(x), offsets, dtype=total), expected)


def test_sums_of_short_segments_do_not_depend_on_strides(rng):
    x, offsets = rng.random(20_000, np.float32), np.arange(0, 10_001, 20)
    packed = pc.segmented_reduce(pc.asvector(x[::2]), offsets).to_numpy()
    assert_same(pc.segmented_reduce(pc.asvector(x)[::2], offsets), packed)
