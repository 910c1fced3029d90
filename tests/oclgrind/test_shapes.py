"""The primitives over shapes, at sizes that a simulator can afford."""

import pytest

import pycompute.array as xp
from tests.array.support import assert_same, numbers
from tests.primitives import shape_checks as checks

LINES = [(70, 2, 1), (5, 16, 1), (3, 67, 1), (2, 2052, 1), (9, 3, 2), (2, 37, 12), (1, 300, 5), (1, 3, 130)]


@pytest.mark.parametrize("shape", LINES)
def test_along_an_axis(shape, strategy, rng):
    checks.check_sums(rng, shape)
    checks.check_running_sums(rng, shape, offset=shape[0] % 2)


@pytest.mark.parametrize("shape", [(3, 67, 1), (1, 300, 5)])
def test_in_order_along_an_axis(shape, strategy, rng):
    checks.check_ordered_folds(rng, shape)
    checks.check_ordered_scans(rng, shape, exclusive=True)


def test_extremes_of_rows(strategy, rng):
    host = numbers(rng, (3, 300))
    assert_same(xp.asarray(host).argmax(1), host.argmax(1))


def test_transposes(strategy, rng):
    for shape in [(1, 80, 67), (2, 3, 150), (2, 150, 2), (31, 3, 5)]:
        checks.check_transpose(rng, shape)


@pytest.mark.parametrize("shape", [(300, 3), (9, 16), (3, 100)])
def test_fused_rows(shape, strategy, rng):
    def scaled(x):
        y = x - x.max(1, keepdims=True)
        return y * y.min(1, keepdims=True) + x[0]

    host = numbers(rng, shape)
    assert_same(scaled(xp.asarray(host)), scaled(host))


def test_row_orders(strategy, rng):
    checks.check_sort(rng, (9, 37))
    checks.check_sort(rng, (9, 13), payload="u2")
    checks.check_sort(rng, (2, 2048))
    for shape, k in [((9, 16), 8), ((3, 71), 5), ((1, 1100), 5), ((2, 50), 40)]:
        checks.check_top(rng, shape, k)


@pytest.mark.parametrize("transposed", [(False, False), (True, True)])
def test_products(transposed, strategy, rng):
    for shape in [
        (1, 16, 32, 16),
        (2, 13, 19, 18),
        (1, 5, 600, 6),
        (9, 2, 3, 3),
        (2, 5, 20, 1),
        (2, 1, 70, 5),
    ]:
        checks.check_product(rng, shape, transposed=transposed)


@pytest.mark.parametrize("shape", [(5, 3), (9, 36)])
def test_strides_and_broadcasts(shape, strategy, rng):
    host = numbers(rng, shape)
    ours = xp.asarray(host)
    for each in (host, ours):
        each[::-1, 1:] = each[:, :-1] * each[0, 1:] - each[:, :1]
    assert_same(ours, host)
    assert_same((ours - ours[0]).sum(1), (host - host[0]).sum(1))
