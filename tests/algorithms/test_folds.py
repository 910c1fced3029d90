"""What reductions and scans promise of operators, accumulators and floats."""

import operator

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import pycompute as pc
from pycompute.primitives import common
from tests.support import any_bits, assert_same, few_values, keys_in_runs

N = 100_000


def matrix_product(a, b):
    return (
        a[0] * b[0] + a[1] * b[2],
        a[0] * b[1] + a[1] * b[3],
        a[2] * b[0] + a[3] * b[2],
        a[2] * b[1] + a[3] * b[3],
    )


def shears(rng, n):
    """Matrices of determinant 1, so that no product collapses to zero."""
    upper, amount = rng.random(n) < 0.5, rng.integers(1, 1000, n, np.uint32)
    return [np.ones(n, np.uint32), amount * upper, amount * ~upper, np.ones(n, np.uint32)]


def running_products(members, heads=()):
    products, product = [], None
    for place, matrix in enumerate(zip(*(member.tolist() for member in members), strict=True)):
        fresh = product is None or place in heads
        product = matrix if fresh else tuple(x % 2**32 for x in matrix_product(product, matrix))
        products.append(product)
    return products


def test_operands_keep_their_order(strategy):
    x = pc.arange(1, N + 1)
    assert pc.reduce(x, lambda a, b: a) == 1
    assert pc.reduce(x, lambda a, b: b) == N


def test_matrix_products(strategy, rng):
    members = shears(rng, N)
    matrices = pc.views.zip(*map(pc.asvector, members))
    products = running_products(members)
    assert pc.reduce(matrices, matrix_product).item() == products[-1]
    assert pc.inclusive_scan(matrices, matrix_product).to_numpy().tolist() == products

    keys = keys_in_runs(rng, N, "i4")
    heads = np.flatnonzero(np.diff(keys)) + 1
    by_key = running_products(members, set(heads.tolist()))
    totals = pc.reduce_by_key(keys, matrices, matrix_product)[1]
    assert totals.to_numpy().tolist() == [by_key[end - 1] for end in (*heads, N)]


def test_operators_never_see_padding(strategy):
    def join(a, b):
        """Joins two spans, and remembers for good if they did not touch."""
        return a[0], b[1], a[2] & b[2] & (a[1] == b[0])

    for n in (1, 2, 5, 67, 1001, N + 1):
        counted = [pc.views.counting(n, start, dtype="i4") for start in (0, 1)]
        spans = pc.views.zip(*counted, pc.views.constant(n, 1, "i4"))
        assert pc.reduce(spans, join, init=(-7, 0, 1)).item() == (-7, n, 1)
        scanned = pc.exclusive_scan(spans, join, init=(-7, 0, 1)).to_numpy()
        assert scanned.tolist() == [(-7, end, 1) for end in range(n)]


def test_accumulators_do_not_wrap():
    assert_same(pc.exclusive_scan([2**63 - 2, 1, 0], init=0), np.array([0, 2**63 - 2, 2**63 - 1]))
    assert_same(pc.reduce(pc.full(2**20, True)), np.int64(2**20))
    assert_same(pc.reduce(pc.full(5000, 1, "f2")), np.float16(5000))


def test_the_accumulator_is_dtype_else_the_outputs():
    x = pc.full(300, 1, "u1")
    assert_same(pc.reduce(x, dtype="u1"), np.uint8(44))
    result = pc.zeros(2, "u1")
    assert pc.reduce(x, result=result) is result
    assert_same(result, np.array([44, 0], "u1"))
    assert pc.inclusive_scan(x, out=pc.empty(300, "u1"))[-1] == 44
    assert pc.inclusive_scan(x, dtype="u1", out=pc.empty(300, "i4"))[-1] == 44


@pytest.mark.parametrize(
    ("op", "ufunc"),
    [
        (min, np.minimum),
        (np.maximum, np.maximum),
        (operator.xor, np.bitwise_xor),
        (operator.mul, np.multiply),
    ],
)
def test_other_operators(op, ufunc, rng):
    x = rng.integers(-(2**62), 2**62, N) | 1
    assert_same(pc.reduce(x, op), ufunc.reduce(x))
    assert_same(pc.inclusive_scan(x, op), ufunc.accumulate(x))


def test_a_maximum_passes_nan_on(rng):
    x = rng.random(N, np.float32)
    assert pc.reduce(x, max) == x.max()
    x[70_000] = np.nan
    assert np.isnan(pc.reduce(x, max))


def test_float_results_repeat_and_are_accurate(strategy):
    n = 250_000
    values, keys = pc.full(n + 1, 0.1, "f4"), pc.zeros(n + 1, "i4")

    def run(part):
        by_key = pc.reduce_by_key(keys[part], values[part])[1]
        return pc.reduce(values[part]), pc.inclusive_scan(values[part]).to_numpy(), by_key.to_numpy()

    total, running, by_key = first = run(slice(n))
    exact = np.arange(1, n + 1) * np.float64(np.float32(0.1))
    np.testing.assert_allclose([total, by_key[0]], exact[-1], rtol=1e-6)
    np.testing.assert_allclose(running, exact, rtol=2e-6)
    # Where the data lies must not show either.
    for part in [slice(n), slice(1, None)] * 10:
        for found, expected in zip(run(part), first, strict=True):
            assert_same(found, expected)
    assert_same(pc.inclusive_scan(values[1:], out=values[1:]), running)


def test_a_long_float_sum_is_accurate(strategy):
    n = 2**24 + 1
    total = pc.reduce(pc.views.constant(n, 0.1, "f4"))
    np.testing.assert_allclose(total, n * np.float64(np.float32(0.1)), rtol=1e-6)


def test_empty_ranges():
    nothing = pc.empty(0, "i4")
    assert_same(pc.reduce(nothing), np.int64(0))
    assert_same(pc.reduce(nothing, np.multiply), np.int64(1))
    assert_same(pc.reduce(nothing, min, init=7), np.int32(7))
    with pytest.raises(ValueError, match="empty range needs init="):
        pc.reduce(nothing, min)


def test_init_comes_first(strategy, rng):
    x = few_values(rng, N, "i4")
    assert_same(pc.inclusive_scan(x, init=10), np.cumsum(x) + 10)


def test_each_nan_key_is_its_own_run():
    keys, totals = pc.reduce_by_key(np.array([-0.0, 0.0, np.nan, np.nan, 1.0]), np.arange(5.0))
    assert_same(keys, np.array([-0.0, np.nan, np.nan, 1.0]))
    assert_same(totals, np.array([1.0, 2.0, 3.0, 4.0]))


def test_lengths_can_stay_on_the_device(strategy):
    x, length = pc.asvector([4, 4, -1, 5], "i4"), pc.zeros(1, "i8")
    out = pc.full(4, 9, "i4")
    assert pc.copy_if(x, lambda a: a > 0, out=out, result=length) is out
    assert (length[0], list(out)) == (3, [4, 4, 5, 9])
    keys, totals = pc.reduce_by_key(x, x, result=length)
    assert (length[0], len(keys), list(totals[:3])) == (3, 4, [8, -1, 5])
    # A short output is left alone, and the length says why.
    short = pc.full(2, 9, "i4")
    pc.copy_if(x, lambda a: a > 0, out=short, result=length)
    assert (length[0], list(short)) == (3, [9, 9])


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(-(2**31), 2**31 - 1)), max_size=300))
def test_group_by_matches_a_loop(pairs):
    keys, values = (pc.asvector([pair[k] for pair in pairs], "i4") for k in (0, 1))
    totals = {}
    for key, value in sorted(pairs):
        totals[key] = totals.get(key, 0) + value
    found = pc.reduce_by_key(*pc.sort_by_key(keys, values))
    assert dict(zip(*found, strict=True)) == totals


@pytest.mark.parametrize(("dtype", "total"), [("i1", "u8"), ("u2", "i8"), ("i2", "i4"), ("?", "i8")])
def test_small_integers_are_summed_exactly(dtype, total, rng):
    ends = [False, True] if dtype == "?" else [np.iinfo(dtype).min, np.iinfo(dtype).max]
    for n in (16_387, 16_388, 16_389, 1_000_003):
        for x in (any_bits(rng, n, dtype), *(np.full(n, end, dtype) for end in ends)):
            assert pc.reduce(pc.asvector(x)[1:], dtype=total) == x[1:].sum(dtype=total)


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4"])
def test_scans_that_stay_small(dtype, rng):
    for n in (127, 128, 129, 143, 144, 145, 272, 70_001, 1_100_003):
        x = any_bits(rng, n + 1, dtype)
        for start in (0, 1):
            sums = np.cumsum(x[start:], dtype=dtype)
            assert_same(pc.inclusive_scan(pc.asvector(x)[start:], dtype=dtype), sums)
            place = pc.asvector(x)[start:]
            assert_same(pc.exclusive_scan(place, init=5, out=place), sums - x[start:] + 5)


@pytest.mark.parametrize("dtype", ["u1", "i4", "u8", "f4"])
def test_streamed_scans_at_any_offset(dtype, rng, monkeypatch):
    monkeypatch.setattr(common, "STREAMED_BYTES", 0)
    for n in (1, 17, 30, 161, 2 * common.SMALLEST_CHUNK + 65):
        x = rng.integers(0, 100, n).astype(dtype)
        for start in range(18):
            whole, expected = pc.full(n + 20, 7, dtype), np.full(n + 20, 7, dtype)
            pc.inclusive_scan(pc.asvector(x), out=whole[start : start + n])
            expected[start : start + n] = np.cumsum(x, dtype=dtype)
            assert_same(whole, expected)


@pytest.mark.parametrize("output", ["apart", "in place", "mapped twice"])
def test_a_scan_passes_a_slow_block(output, rng, tmp_path):
    """On a CPU, other cores reach their blocks long before the first block has a total."""
    slow = pc.function(
        "uint slow(uint x) { for (uint k = x ? 0 : 1000000; k; k--) x = (x * 5 + 1) % 1001; return x; }"
    )
    x = rng.integers(1, 2**32, 300_000, np.uint32)
    x[12_300] = 0
    expected = np.cumsum(pc.transform(x, slow), dtype="u4")
    for turn in range(5):
        x.tofile(path := tmp_path / str(turn))
        values, twin = np.memmap(path, "u4"), np.memmap(path, "u4")
        out = {"apart": np.empty_like(x), "in place": values, "mapped twice": twin}[output]
        pc.inclusive_scan(pc.views.transform(values, slow), out=out)
        assert_same(np.array(out), expected)


def test_a_float_sum_that_cannot_be_vectorised_builds_quietly(capfd):
    halved = pc.function("float halved(float x) { while (x > 1) x /= 2; return x; }")
    assert pc.transform_reduce(pc.asvector(np.full(5000, 6, "f4")), halved) == 3750
    assert not capfd.readouterr().err
