"""Matrix products."""

import itertools

import numpy as np
import pytest

from tests.primitives import drivers
from tests.primitives.shape_checks import check_product, on_device
from tests.support import assert_same

BOTH_WAYS = list(itertools.product([False, True], repeat=2))
# As batch, m, k and n.
SQUARE = [(1, 256, 128, 256), (2, 131, 301, 135)]
VECTORS = [(1, 70, 333, 1), (1, 1, 333, 70), (3, 21, 20, 1), (3, 1, 20, 21), (5, 1, 9, 1), (1, 1, 70_001, 1)]
THIN = [(1, 5, 20_001, 7), (1, 9001, 20, 3), (1, 3, 20, 2001), (1, 20, 70_000, 20), (1, 50, 1, 60)]
BATCHES = [(3001, 3, 3, 3), (301, 2, 5, 40), (41, 16, 16, 16), (9, 40, 50, 60)]


@pytest.mark.parametrize("transposed", BOTH_WAYS)
def test_transposes(transposed, strategy, rng):
    for shape in [*SQUARE, *VECTORS, THIN[0], BATCHES[0]]:
        for offset in (0, 1):
            check_product(rng, shape, transposed=transposed, offset=offset)


def test_thin_matrices(strategy, rng):
    for shape in THIN:
        check_product(rng, shape)


@pytest.mark.parametrize("shared", BOTH_WAYS)
def test_batches(shared, strategy, rng):
    for shape in BATCHES + VECTORS[2:5]:
        check_product(rng, shape, shared=shared)


def test_random_shapes(strategy, rng):
    for shape in (2 ** rng.uniform([0, 5.1, 0, 5.1], [2, 7.5, 11, 7.5], (30, 4))).astype(int).tolist():
        check_product(rng, shape)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "f2", "f8", "c8", "c16"])
def test_types(dtype, strategy, rng):
    for shape in [(1, 67, 300, 70), (1, 9, 100, 1), (7, 3, 3, 3)]:
        check_product(rng, shape, dtype)


def test_float16_sums_in_float32(strategy):
    ones = on_device(np.ones(70 * 6000, "f2"))
    assert_same(drivers.matmul(ones, ones, 1, 67, 6000, 70, 0, 0), np.full(67 * 70, 6000, "f2"))


def test_an_infinity_stays_in_its_row_and_column(strategy, rng):
    a, b = rng.integers(1, 4, (2, 67, 67)).astype("f4")
    a[66, 66] = b[0, 66] = np.inf
    expected = (a[:, :, None] * b).sum(1)
    assert_same(drivers.matmul(on_device(a), on_device(b), 1, 67, 67, 67, 0, 0), expected.ravel())


def test_long_float_sums_are_accurate_and_repeat(strategy, rng):
    x = rng.random((1_000_000, 5), "f4")
    found = [drivers.matmul(on_device(x), on_device(x), 1, 5, len(x), 5, 0, 0, True) for _ in range(2)]
    np.testing.assert_allclose(found[0].to_numpy(), (x.T.astype("f8") @ x).ravel(), rtol=5e-6)
    assert_same(*found)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_enough_tiles_to_fill_a_gpu(dtype, strategy, rng, device):
    check_product(rng, (device.max_compute_units // 2 + 1, 250, 72, 132), dtype, shared=(True, False))


def test_enough_narrow_tiles_to_fill_a_gpu(strategy, rng, device):
    for m, n in (64, 64), (61, 53):
        check_product(rng, (2 * device.max_compute_units + 1, m, 40, n), shared=(True, False))
