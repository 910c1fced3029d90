"""What `int` and `math` give behaves as Python's numbers do, or faults past 64 bits."""

import math

import numpy as np
import pytest

from tests.compiler.support import assert_as_python, run


def test_a_test_from_math_is_a_python_bool():
    assert_as_python(lambda x: math.isfinite(x) + math.isfinite(x) + math.isnan(x), np.float32([1, np.nan]))


@pytest.mark.parametrize("f", [lambda x: int(x) // -1, lambda x: abs(int(x)), lambda x: math.lcm(x, 6)])
def test_an_integer_past_64_bits_is_a_fault(f):
    assert_as_python(f, np.int64([-9, 0, 4, 2**60]))
    with pytest.raises(OverflowError, match="past 64 bits"):
        run(f, np.int64([-(2**63)]))
