"""Plain loops that a driver's vectoriser has miscompiled or crashed on."""

import numpy as np
import pytest

import pycompute as pc
from tests.compiler.support import assert_as_python

# The last elements fill no vector, so Intel's driver runs them one by one.
ROUNDS = np.arange(135, dtype="i4") * 7 % 20


def last_but_one(n):
    now = before = np.float32(0)
    for _ in range(n):
        before, now = now * 3, now + 1
    return before


def fibonacci(n):
    a, b = np.int32(0), np.int32(1)
    for _ in range(n):
        a, b = b, a + b
    return a


def fibonacci_in_an_array(n):
    pair = np.arange(2, dtype="i4")
    while n > 0:
        pair[0], pair[1], n = pair[1], pair[0] + pair[1], n - 1
    return pair[0]


@pytest.mark.parametrize("f", [last_but_one, fibonacci, fibonacci_in_an_array])
def test_a_value_from_an_earlier_round(f):
    assert_as_python(f, ROUNDS)
    assert pc.transform_reduce(ROUNDS, f) == sum(map(f, ROUNDS))
