"""Corners of conversion and of NumPy's protocols."""

import numpy as np
import pytest

import pycompute.array as xp
from tests.support import assert_same


@pytest.mark.parametrize("make", [np.asarray, xp.asarray])
def test_large_integers_beside_floats_keep_their_digits(make):
    parts = [np.array([2**60 + 1]), np.array([2.5], np.float32)]
    assert_same(xp.asarray(list(map(make, parts)), np.int64).to_numpy(), np.asarray(parts, np.int64))


def test_the_imaginary_parts_of_real_numbers_are_read_only():
    a = xp.ones((2, 3), np.float32)
    assert_same(a.imag.to_numpy(), np.zeros((2, 3), np.float32))
    with pytest.raises(ValueError, match="read-only"):
        a.imag[0] = 1


def test_outer_makes_an_array_of_a_python_number():
    small = np.uint8([1, 200])
    assert_same(np.multiply.outer(xp.asarray(small), 2).to_numpy(), np.multiply.outer(small, 2))


def test_round_is_that_of_numpys_scalar():
    value = np.float32(2.675)
    assert round(xp.asarray(value), 2) == round(value, 2)


@pytest.mark.parametrize("among", [2**70, [1, -(2**70)], [2**63, -1], 10**400])
@pytest.mark.parametrize("dtype", [np.int64, np.float64])
def test_isin_takes_integers_beyond_64_bits(dtype, among):
    host = np.array([-1, 0, 1, 2**62], dtype)
    wanted = among if isinstance(among, list) else [among]
    assert xp.isin(xp.asarray(host), among).tolist() == [each in wanted for each in host.tolist()]


@pytest.mark.parametrize("shape", [(), (1,), (3,)])
def test_one_imaginary_zero_is_read_only_too(shape):
    array = xp.ones(shape, np.float32)
    with pytest.raises(ValueError, match="read-only"):
        array.imag[...] = 2
    assert (xp.zeros(shape, np.float32) + 1).tolist() == array.tolist()
