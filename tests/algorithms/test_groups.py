"""Groups and joins, beyond the conformance table."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import pycompute as pc
from pycompute import views
from pycompute.algorithms.groups import lookups, sizing, tables
from pycompute.containers import FlatSet
from pycompute.primitives.group_table import buckets
from tests.algorithms.table.groups import HOWS, counted, factorized, folded, joined, scattered
from tests.support import any_bits, assert_same, few_values

N = 100_000
LEAST, GREATEST = np.iinfo("i4").min, np.iinfo("i4").max


def same(found, expected):
    for one, wanted in zip(found, expected, strict=True):
        assert_same(one, wanted)


def nearest(values):
    """The float of the values' type that is nearest to their exact sum, with ties to even."""
    kind, limits = values.dtype.type, np.finfo(values.dtype)
    total = sum(map(Fraction, values.tolist()))
    if not total:
        return kind(0)
    exponent = abs(total.numerator).bit_length() - total.denominator.bit_length()
    unit = Fraction(2) ** (max(exponent, limits.minexp) - limits.nmant)
    rounded = round(total / unit) * unit
    if abs(rounded) > Fraction(float(limits.max)):
        return kind(math.inf if total > 0 else -math.inf)
    return kind(rounded)


@pytest.fixture
def attempts(monkeypatch):
    """The shape of each table that is filled."""
    shapes, corrects = [], sizing.Sizing.corrects

    def spy(self, shape, status):
        shapes.append(shape)
        return corrects(self, shape, status)

    monkeypatch.setattr(sizing.Sizing, "corrects", spy)
    return shapes


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_float_sums_are_correctly_rounded(dtype, strategy, rng):
    limits = np.finfo(dtype)
    wild = any_bits(rng, 2000, dtype)
    wild = wild[np.isfinite(wild)]
    groups = [
        *np.array_split(wild, 50),
        *(rng.normal(size=30) * 10.0**k for k in range(-30, 30, 3)),
        [*wild[:99], 1e-30, *-wild[:99]],
        [limits.max, limits.max, -limits.max],
        [-limits.max, -limits.max],
        [limits.smallest_subnormal] * 3,
        [limits.tiny, -limits.smallest_subnormal],
        [1, limits.eps / 2],
        [1 + limits.eps, limits.eps / 2],
        [-1, -limits.eps / 2, -limits.smallest_subnormal],
        [0, 3, -3],
    ]
    groups = [np.array(group, dtype) for group in groups]
    keys = np.repeat(np.arange(len(groups), dtype="i4"), list(map(len, groups)))
    order = rng.permutation(len(keys))
    found = pc.group_reduce(pc.asvector(keys[order]), pc.asvector(np.concatenate(groups)[order]))[1]
    assert_same(found, np.array(list(map(nearest, groups))))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_values_that_the_sample_misses_spoil_no_other_group(dtype, strategy, rng, attempts):
    keys, values = rng.integers(0, 3, N, np.int32), rng.random(N).astype(dtype)
    odd = {
        3: [np.inf, 1],
        4: [-np.inf],
        5: [np.inf, -np.inf],
        6: [np.nan, 2],
        7: [1e30, 5, -1e30],
        8: [1e-35],
    }
    rows = [(key, value) for key, group in odd.items() for value in group]
    keys[1 : len(rows) + 1], values[1 : len(rows) + 1] = zip(*rows, strict=True)
    found = pc.group_reduce(pc.asvector(keys), pc.asvector(values))[1].to_numpy()
    expected = [*(math.fsum(values[keys == k]) for k in range(3)), np.inf, -np.inf, np.nan, np.nan, 5, 1e-35]
    assert_same(found, np.array(expected, dtype))
    assert attempts[-1].cells[0] > attempts[0].cells[0]


def test_a_table_grows_for_keys_that_the_sample_misses(strategy, rng, attempts):
    keys, values = rng.integers(0, 9, 4 * N, np.int32), few_values(rng, 4 * N, "f4")
    keys[1] = GREATEST
    same(pc.group_reduce(pc.asvector(keys), pc.asvector(values)), folded(keys, values))
    assert [shape.bits > 0 for shape in attempts] == [False, True]
    attempts.clear()
    keys[::40] = scattered(rng, N // 10, "i4", 4000)
    keys[1::4] = scattered(rng, N, "i4", 300)
    same(pc.group_reduce(pc.asvector(keys), pc.asvector(values)), folded(keys, values))
    assert attempts[-1].slots > attempts[0].slots


def test_a_long_direct_table_lists_only_its_keys(strategy, rng, attempts):
    keys, values = rng.integers(0, 3 * N, 4 * N, np.int32), few_values(rng, 4 * N, "f4")
    keys, values = np.tile(keys, 2), np.append(values, -values)
    distinct, sums = pc.group_reduce(pc.asvector(keys), pc.asvector(values))
    assert_same(distinct, np.unique(keys))
    assert not sums.to_numpy().any()
    assert [shape.bits for shape in attempts] == [0]


def exact_sums(keys, values):
    """For values whose sums a float64 holds exactly."""
    distinct, codes = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(codes, values).astype(values.dtype)


def awkward_rows(rng, n, groups, dtype):
    """Even keys with gaps. The first few have only zeros, values that cancel, tiny ones or infinities."""
    keys, values = rng.integers(9, groups, n, np.int32), rng.integers(-999, 999, n) / 8
    keys[keys % 7 == 0] += 1
    values[::50] /= 1 << 20
    rows = [(0, 0), (1, 5), (1, -5), (2, 2**-30), (3, 2**-30), (3, -(2**-30)), (4, np.inf), (5, np.nan)]
    keys[1 : len(rows) + 1], values[1 : len(rows) + 1] = zip(*rows, strict=True)
    return keys, values.astype(dtype)


@pytest.fixture
def long_methods(strategy, monkeypatch):
    """A GPU's methods for many rows, on few."""
    if strategy == "chunked":
        pytest.skip("a chunk has one method")
    monkeypatch.setattr(sizing, "_MANY_ROWS", 0)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_slices_and_buckets(dtype, long_methods, rng, attempts):
    for n, groups in (N, 1800), (N, 3000), (N + 1, 7000), (3 * N + 5, 14_000), (12 * N, 150_000):
        keys, values = awkward_rows(rng, n, groups, dtype)
        same(
            pc.group_reduce(pc.asvector(keys)[1:], pc.asvector(values)[1:]), exact_sums(keys[1:], values[1:])
        )
    assert {min(shape.slices, 3) for shape in attempts} >= {1, 2, 3}


@pytest.mark.parametrize("scale", [1, 1e-306, 1e305])
def test_slices_keep_every_bit_of_a_double(scale, long_methods, rng, attempts):
    for groups in 3000, 20_000:
        keys, values = rng.permutation(2 * N).astype("i4") % groups, rng.normal(size=2 * N) * scale
        values[5] = scale * 700
        sums = list(map(math.fsum, np.split(values[np.argsort(keys)], np.cumsum(np.bincount(keys))[:-1])))
        assert_same(pc.group_reduce(pc.asvector(keys), pc.asvector(values))[1], sums)
        assert attempts[-1].slices
        assert attempts[-1].spare == (1,) or scale < 1  # the lowest window has room above


def test_slices_of_several_columns(long_methods, rng, attempts):
    """The least int32 is the word 0, which an unused entry holds too."""
    for groups in 3000, 30_000:
        keys, values = rng.integers(0, groups, N, np.int32), rng.choice(np.int32([LEAST, LEAST, -5, 5]), N)
        distinct, found = pc.group_reduce(pc.asvector(keys), pc.asvector(values), ("max", "count", "sum"))
        same(
            (distinct, *found), (*folded(keys, values, np.maximum), counted(keys)[1], folded(keys, values)[1])
        )
        assert attempts[-1].slices


def test_buckets_in_batches_with_keys_and_values_that_the_sample_misses(
    long_methods, rng, attempts, monkeypatch
):
    monkeypatch.setattr(buckets, "_MEMORY_SHARE", pc.default_queue().device.global_mem_size >> 19)
    keys, values = awkward_rows(rng, 4 * N, 30_000, "f4")
    keys[20], values[21:23], keys[21:23] = -9000, [2.0**40, 2.0**41], 6
    same(pc.group_reduce(pc.asvector(keys), pc.asvector(values)), exact_sums(keys, values))
    assert [shape.is_partitioned for shape in attempts] == [True] * 3


def test_uneven_keys_have_a_long_table_without_slices(long_methods, rng, attempts, monkeypatch):
    monkeypatch.setattr(sizing, "_LARGEST_TABLE", 1 << 20)
    monkeypatch.setattr(sizing, "_has_large_cache", lambda device: True)
    keys, values = rng.integers(0, N, 8 * N, np.int32), few_values(rng, 8 * N, "f4")
    for uneven in np.sort(keys), np.where(rng.random(8 * N) < 0.3, 77, keys).astype("i4"):
        same(pc.group_reduce(pc.asvector(uneven), pc.asvector(values)), folded(uneven, values))
    assert [(shape.bits, shape.slices) for shape in attempts] == [(0, 0)] * 2


def test_a_direct_table_widens_for_keys_that_the_sample_misses(strategy, rng, attempts):
    keys, values = rng.integers(0, 20_000, N, np.int32), few_values(rng, N, "f4")
    keys[1] = -9000
    same(pc.group_reduce(pc.asvector(keys), pc.asvector(values)), folded(keys, values))
    assert [shape.bits for shape in attempts] == [0, 0]


def test_hashed_keys_come_in_order(strategy, rng):
    for groups in 256, 257, 512, 513, 2049, 17_000:
        keys, values = scattered(rng, 2 * N, "i4", groups), few_values(rng, 2 * N, "f4")
        same(pc.group_reduce(pc.asvector(keys), pc.asvector(values)), folded(keys, values))


def test_no_result_depends_on_the_hash(strategy, rng, monkeypatch):
    keys, values = pc.asvector(scattered(rng, N, "i4", 3000)), pc.asvector(rng.normal(size=N).astype("f4"))
    before = *pc.group_reduce(keys, values), *pc.join(keys[:999], keys[999:])
    for module in (tables, sizing, lookups):
        monkeypatch.setattr(module, "SEED", 12345)
    same((*pc.group_reduce(keys, values), *pc.join(keys[:999], keys[999:])), before)


def test_few_groups_take_little_memory(rng, fresh_queue):
    keys, values = (
        pc.asvector(x, on=fresh_queue) for x in (scattered(rng, 1 << 22, "i4", 100), np.ones(1 << 22, "f4"))
    )
    pool, allocate = fresh_queue.context.pool, type(fresh_queue.context.pool)._new_block
    sizes = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(type(pool), "_new_block", lambda *args: sizes.append(args[2]) or allocate(*args))
        assert pc.group_reduce(keys, values)[1].to_numpy().sum() == 1 << 22
    assert 0 < sum(sizes) < (1 << 19) + (fresh_queue.device.max_compute_units << 18)


keys_near_the_ends = st.lists(
    st.sampled_from([LEAST, -1, 0, GREATEST - 1, GREATEST]) | st.integers(GREATEST - 40, GREATEST),
    max_size=40,
).map(np.int32)


@settings(max_examples=40)
@given(keys_near_the_ends, keys_near_the_ends)
def test_no_key_is_reserved(left, right):
    left, right = (np.asarray(each, "i4") for each in (left, right))
    vectors = pc.asvector(left), pc.asvector(right)
    same(pc.group_count(vectors[0]), counted(left))
    same(pc.factorize(vectors[0]), factorized(left))
    assert_same(pc.isin(*vectors), np.isin(left, right))
    for how in HOWS:
        found, expected = pc.join(*vectors, how), joined(left, right, how)
        same(*[each if isinstance(each, tuple) else (each,) for each in (found, expected)])


def test_zeros_and_nans():
    keys = np.array([np.nan, -0.0, np.inf, 0.0, -np.nan, -np.inf, 5e-324])
    same(pc.group_count(keys), (np.array([-np.inf, 0, 5e-324, np.inf, np.nan]), [1, 2, 1, 1, 2]))
    assert pc.isin(keys, [np.nan, 0.0]).tolist() == [False, True, False, True, False, False, False]
    assert [each.tolist() for each in pc.join(keys[:3], keys, "left")] == [[0, 1, 1, 2], [7, 1, 3, 2]]


def test_extremes_keep_nans_and_the_sign_of_zero():
    keys, values = np.int32([0, 0, 1, 1, 2]), np.float32([1, np.nan, -np.inf, np.inf, -0.0])
    least, greatest, _ = pc.group_reduce(keys, values, ("min", "max", "count"))[1]
    same((least, greatest), np.float32([[np.nan, -np.inf, -0.0], [np.nan, np.inf, -0.0]]))


def test_times():
    times = np.array(["NaT", 5, LEAST, 5, "NaT", -(2**63) + 1], "m8[s]")
    distinct, (least, greatest) = pc.group_reduce(times, np.roll(times, 1), ("min", "max"))
    assert_same(distinct, times[[5, 2, 1, 0]])
    assert_same(least, np.array(["NaT", 5, "NaT", -(2**63) + 1], "m8[s]"))
    assert_same(greatest, np.array(["NaT", 5, "NaT", 5], "m8[s]"))


def test_a_mean_of_timedeltas_does_not_wrap(rng):
    most = 2**63 - 1
    groups = [[365 * 86400 * 10**9] * 400, [most] * 3, [-most] * 3, [-1, -2], [1, 2], [-1, 0], [most, -most]]
    groups += rng.integers(-most, most, (20, 7)).tolist()
    expected = [int(Fraction(sum(group), len(group))) for group in groups]
    groups.append([5, -most - 1])  # NaT
    keys = np.repeat(np.arange(len(groups), dtype="i4"), list(map(len, groups)))
    means = pc.group_reduce(keys, np.concatenate(groups).view("m8[ns]"), "mean")[1]
    assert_same(means, np.array([*expected, "NaT"], "m8[ns]"))


def test_a_time_that_the_finer_unit_cannot_hold_matches_nothing():
    seconds = np.array([2**55, -(2**55), 1], "M8[s]")  # in nanoseconds, the first two wrap to 0
    nanoseconds = np.array([2**63 - 1, 1 - 2**63, 0, 10**9], "M8[ns]")
    assert pc.isin(seconds, nanoseconds).tolist() == [False, False, True]
    left, right = (views.zip(np.zeros(len(each), "i4"), each) for each in (seconds, nanoseconds))
    assert [each.tolist() for each in pc.join(left, right)] == [[2], [3]]
    assert pc.lexicographical_compare(right[3:], left[:1])


def test_uint64_keys_match_a_list():
    keys = np.uint64([5, 2**64 - 1])
    assert pc.isin(keys, [5]).tolist() == [True, False]
    assert pc.join([4, 5], keys, "semi").tolist() == [1]
    with pytest.raises(TypeError, match="no type holds both"):
        pc.isin(keys, [-1])


def test_keys_of_several_words(rng):
    columns = few_values(rng, 3000, "i1"), few_values(rng, 3000, "f2"), scattered(rng, 3000, "i8", 9)
    columns[1][::50] = np.nan
    keys = views.zip(*map(pc.asvector, columns))
    ranks = np.unique(np.stack([factorized(each)[0] for each in columns], 1), axis=0, return_inverse=True)[1]
    codes, distinct = pc.factorize(keys)
    assert_same(codes, ranks.ravel())
    assert_same(distinct.to_numpy()[codes.to_numpy()], keys.to_numpy())
    names = np.where(np.isnan(columns[1]), np.nan, ranks.ravel())
    same(pc.join(keys[:2000], keys[2000:], "left"), joined(names[:2000], names[2000:], "left"))


def test_any_operator_folds_in_order(rng):
    keys, values = scattered(rng, 5000, "i4", 40), few_values(rng, 5000, "f4")
    distinct, (last, sums) = pc.group_reduce(keys, (np.arange(5000), values), (lambda a, b: b, "sum"))
    assert_same(last, [np.flatnonzero(keys == key)[-1] for key in distinct])
    same((distinct, sums), folded(keys, values))


def test_means_and_more_columns_than_one_pass_takes(rng):
    keys, large = rng.integers(0, 4, 999, np.int32), rng.integers(2**61, 2**62, 999)
    columns = [few_values(rng, 999, "i1") for _ in range(7)]
    halves = np.full(999, 300, "f2")
    means = pc.group_reduce(keys, (large, halves, *columns), "mean")[1]
    for found, column in zip(means, (large, halves, *columns), strict=True):
        expected = np.array([column[keys == key].mean() for key in range(4)])
        assert found.dtype == expected.dtype
        np.testing.assert_allclose(found, expected, 1e-14)


def test_results_share_no_memory():
    keys = pc.asvector(np.int32([1, 1]))
    first, second = pc.group_reduce(keys, keys, ("count", "count"))[1]
    first[0] = 9
    assert second[0] == 2


def test_repeat_and_bincount_as_numpy(rng):
    x, weights = np.int32([3, 0, 3, 7]), rng.random(4)
    for counts in (0, 3, np.int32([2]), np.int32([0, 0, 0, 0])):
        assert_same(pc.repeat(x, counts), np.repeat(x, counts))
    assert_same(pc.bincount(x, weights, 9), np.bincount(x, weights, 9))
    assert_same(pc.bincount([], minlength=2), np.zeros(2, int))
    for pixels, least in itertools.product(([3, 0, 3, 7], [255, 254], []), (0, 5, 256, 300)):
        assert_same(
            pc.bincount(np.uint8(pixels), minlength=least), np.bincount(np.uint8(pixels), minlength=least)
        )


@pytest.mark.parametrize("spread", [1, 1 << 20], ids=["direct", "hashed"])
def test_groups_of_rows_that_a_permutation_picks(spread, rng):
    keys, values = rng.integers(0, 9, 5000, np.int32) * spread, rng.integers(0, 99, 5000).astype("f4")
    rows = rng.integers(0, 5000, 3001)
    picked = [pc.views.permutation(pc.asvector(each), pc.asvector(rows)) for each in (keys, values)]
    distinct, sums = pc.group_reduce(*picked)
    assert_same(distinct, np.unique(keys))
    assert_same(sums, np.bincount(keys[rows] // spread, values[rows]).astype("f4"))


def test_a_result_that_cannot_fit_gives_its_size():
    keys = pc.zeros(1 << 20, "i4")
    with pytest.raises(pc.OutOfMemoryError, match=f"join would have {1 << 40:,} rows and take {1 << 44:,}"):
        pc.join(keys, keys)
    with pytest.raises(pc.OutOfMemoryError, match="at least"):  # the sum wraps to 0
        pc.repeat(keys[:4], np.full(4, 1 << 62))


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda x: pc.repeat(x, -1), ValueError, "negative"),
        (lambda x: pc.repeat(x, x), ValueError, "negative"),
        (lambda x: pc.repeat(x, x[:2]), ValueError, "lengths"),
        (lambda x: pc.repeat(x, [0.5] * 3), TypeError, "integers"),
        (lambda x: pc.bincount(x), ValueError, "negative"),
        (lambda x: pc.bincount([0.5]), TypeError, "integers"),
        (lambda x: pc.join(x, x, "outer"), ValueError, "how"),
        (lambda x: pc.isin(np.ones(1, "M8[s]"), np.ones(1, "m8[s]")), TypeError, "cannot compare"),
        (lambda x: pc.group_reduce(x, x, np.mean), TypeError, 'pass "mean"'),
        (lambda x: pc.group_reduce(x, x[1:]), ValueError, "lengths"),
        (lambda x: pc.group_reduce(x, x, "median"), ValueError, "median"),
        (lambda x: pc.group_reduce(x, x, np.subtract), ValueError, "associative"),
        (lambda x: pc.group_reduce(x, (x, x), ("sum",)), ValueError, "operator"),
    ],
)
def test_bad_input(call, error, text):
    with pytest.raises(error, match=text) as caught:
        call(pc.asvector(np.int32([1, -2, 3])))
    assert isinstance(caught.value, pc.Error)


def test_a_graph_refuses_them():
    keys = pc.asvector(np.int32([2, 1, 2]))
    with pytest.raises(pc.UnsupportedError, match="graph cannot record group_count"), pc.Graph():
        pc.group_count(keys)


def test_sets_of_many_keys(rng):
    keys = scattered(rng, N, "i4", 500)
    held = FlatSet(keys)
    assert list(held) == np.unique(keys).tolist()
    assert held.issuperset(keys)
    assert not held.isdisjoint(keys)
    assert list(held.difference(keys[keys != keys[0]])) == [keys[0]]
