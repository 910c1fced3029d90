"""Sorts and top-k by row."""

import numpy as np
import pytest

import pycompute.array as xp
from tests.primitives import drivers
from tests.primitives.shape_checks import check_sort, check_top, on_device, row_orders, tied_keys
from tests.support import assert_same

SHAPES = [(9, 1), (300, 2), (1001, 16), (50, 17), (37, 100), (19, 257), (33, 1024), (9, 4096), (3, 5000)]


def by_low_bits(x):
    return x & 7


def smaller(a, b):
    return a < b


@pytest.mark.parametrize("payload", [None, "u2"])
def test_sorts_are_stable_and_keep_every_bit(payload, strategy, rng):
    extents = (2 ** rng.uniform([2, 1], [6, 12], (20, 2))).astype(int)
    for shape in [*SHAPES, (2, 8192), (33, 9001), *extents.tolist()]:
        check_sort(rng, shape, payload=payload)


@pytest.mark.parametrize(
    ("dtype", "reverse"),
    [("?", True), ("i1", False), ("f2", True), ("u4", True), ("f8", True), ("m8[s]", False), ("m8[s]", True)],
)
def test_keys_come_back_from_their_radix(dtype, reverse, strategy, rng):
    check_sort(rng, (21, 75), dtype, reverse)


@pytest.mark.parametrize("descending", [False, True])
def test_a_sorted_copy_keeps_every_bit(descending, strategy, rng):
    for shape in SHAPES:
        x = tied_keys(rng, shape, "f4")
        given = xp.asarray(x)
        expected = np.take_along_axis(x, row_orders(x, descending), 1)
        assert xp.sort(given, descending=descending).to_numpy().tobytes() == expected.tobytes()
        assert given.to_numpy().tobytes() == x.tobytes()


def test_a_sorted_copy_of_structs(strategy, rng):
    x = rng.integers(0, 3, (21, 150), "u1").view("u1, u1")
    assert (xp.sort(xp.asarray(x)).to_numpy() == np.sort(x)).all()


@pytest.mark.parametrize("order", [{"key": by_low_bits, "reverse": True}, {"less": smaller}])
def test_orders_of_the_user(order, strategy, rng):
    check_sort(rng, (21, 75), "i4", payload="u8", **order)
    check_top(rng, (21, 375), 5, "i4", **order)


@pytest.mark.parametrize("k", [1, 8, 29])
def test_top_k(k, strategy, rng):
    for rows, n in [*SHAPES, (2, 70_001), (1, 300_000), (20, k)]:
        if k <= n:
            check_top(rng, (rows, n), k, offset=int(rng.integers(2)))


@pytest.mark.parametrize("dtype", ["u1", "f8"])
def test_smallest_of_narrow_and_wide_types(dtype, strategy, rng):
    for shape in [(40, 16), (3, 9001)]:
        check_top(rng, shape, 3, dtype, reverse=True)


@pytest.mark.parametrize("k", [1, 8, 32])
def test_top_k_of_distinct_and_of_sorted_rows(k, strategy, rng):
    x = rng.random((30, 2500), "f4")
    x[:10].sort()
    x[:5] = x[:5, ::-1]
    positions = drivers.top_of_rows(on_device(x), *x.shape, k)[1]
    assert_same(positions, np.argsort(-x, kind="stable")[:, :k].ravel())


def test_a_comparison_that_is_no_order_stays_within_the_row(strategy, rng):
    x = rng.integers(0, 1 << 30, (3, 40_000), "i4")
    found = drivers.top_of_rows(on_device(x), *x.shape, 5, less=lambda a, b: (a ^ b) & 7 == 3)
    assert_same(found[0], np.take_along_axis(x, found[1].to_numpy().reshape(3, 5), 1).ravel())


def test_a_large_k_sorts(strategy, rng):
    for shape, k in [((20, 100), 40), ((20, 100), 100), ((3, 5000), 33), ((3, 50), 50)]:
        check_top(rng, shape, k)
