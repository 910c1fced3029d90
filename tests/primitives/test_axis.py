"""Reductions and scans along an axis."""

import numpy as np
import pytest

import pycompute as pc
from tests.primitives import drivers
from tests.primitives.shape_checks import (
    check_ordered_folds,
    check_ordered_scans,
    check_running_sums,
    check_sums,
    on_device,
)
from tests.support import assert_same

ROWS = [(2, 1, 1), (5001, 2, 1), (700, 16, 1), (77, 63, 1), (9, 64, 1), (130, 1024, 1), (7, 1055, 1)]
COLUMNS = [(1, 1, 7), (301, 3, 2), (40, 5, 16), (3, 100, 3), (2, 67, 1024), (1, 9, 4099), (2, 1100, 33)]
LONG = [(1, 5000, 1), (3, 70_001, 1), (2, 1 << 17, 1), (1, 70_001, 2), (1, 9000, 16), (1, 1100, 260)]
SHAPES = ROWS + COLUMNS + LONG


def random_shapes(rng, count):
    extents = (2 ** rng.uniform(-3, [8, 13, 9], (20 * count, 3))).astype(int) + 1
    return [tuple(shape) for shape in extents.tolist() if np.prod(shape) < 200_000][:count]


def test_sums(strategy, rng):
    for shape in SHAPES + random_shapes(rng, 60):
        check_sums(rng, shape, offset=int(rng.integers(2)))


def test_running_sums_in_place(strategy, rng):
    for shape in SHAPES + random_shapes(rng, 60):
        check_running_sums(rng, shape, offset=int(rng.integers(2)))


def test_folds_keep_the_order(strategy, rng):
    for shape in SHAPES + random_shapes(rng, 20):
        check_ordered_folds(rng, shape)


@pytest.mark.parametrize("exclusive", [False, True])
def test_scans_keep_the_order(exclusive, strategy, rng):
    for shape in SHAPES + random_shapes(rng, 20):
        check_ordered_scans(rng, shape, exclusive)


@pytest.mark.parametrize("dtype", ["i1", "c16"])
def test_narrow_and_wide_types(dtype, strategy, rng):
    for shape in [(33, 160, 1), (3, 70, 48)]:
        check_sums(rng, shape, dtype)
        check_running_sums(rng, shape, dtype)


def test_a_computed_source_and_a_strided_target(strategy, rng):
    shape = 3, 50, 12
    x = rng.integers(-9, 9, (2, *shape)).astype("i4")
    products = pc.views.transform(pc.views.zip(on_device(x[0]), on_device(x[1])), lambda a, b: a * b)
    out = pc.zeros(2 * x[0].size, "i4")
    drivers.scan_lines(products, *shape, np.maximum, out=out[::2])
    assert_same(out[::2], np.maximum.accumulate(x[0] * x[1], 1).ravel())
    assert_same(drivers.reduce_lines(products, *shape, np.minimum), (x[0] * x[1]).min(1).ravel())


@pytest.mark.parametrize("shape", [(2, 1_200_000, 1), (1, 1_200_000, 2), (1, 40_000, 64)])
def test_float_sums_are_accurate_and_ignore_alignment(shape, strategy, rng):
    """Equal terms round the same way each time, so a plain loop is off by parts in ten thousand or more."""
    x = np.full(shape, 0.1, "f4")
    x[:, ::7] = rng.random(x[:, ::7].shape)
    exact = np.cumsum(x, 1, "f8")
    for driver, expected in ((drivers.reduce_lines, exact[:, -1]), (drivers.scan_lines, exact)):
        found = driver(on_device(x), *shape).to_numpy()
        np.testing.assert_allclose(found, expected.ravel(), rtol=2e-6)
        assert_same(driver(on_device(x, 1), *shape), found)


@pytest.mark.parametrize("strategy", ["chunked"], indirect=True)
def test_a_costly_source_whose_calls_are_vectorised(strategy, rng):
    for shape in [(90, 20, 1), (7, 1055, 1), (3, 70, 50)]:
        x = rng.random(shape, "f4")
        source, expected = drivers.StraightLine(on_device(x), np.exp), np.exp(x)
        for driver, result in [
            (drivers.reduce_lines, expected.sum(1)),
            (drivers.scan_lines, expected.cumsum(1, "f8")),
            (drivers.transpose, expected.mT),
        ]:
            np.testing.assert_allclose(driver(source, *shape).to_numpy(), result.ravel(), rtol=2e-6)
