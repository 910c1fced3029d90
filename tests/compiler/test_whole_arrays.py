"""Arithmetic on private arrays, rows and slices is NumPy's."""

import numpy as np
import pytest

import pycompute as pc
from pycompute.views import counting
from tests.compiler.support import assert_as_python
from tests.support import assert_same

ROWS = np.arange(6, dtype="i4")
M = np.arange(24, dtype="i4").reshape(6, 4)
WEIGHTS = np.int32([3, 1, 4, 1])


def compared(i):
    clipped = np.where(M[i] < 6, M[i], -1)
    flags = (M[i] > 9).any() + 2 * np.all(M[i] > 9)
    return np.sum(M[i] > 9) + 10 * (M[i] == M[1]).sum() + 100 * flags + 1000 * clipped.sum()


def changed_in_place(i):
    def bump(array):
        array += 1

    a = M[i] * 2
    same, middle = a, a[1:3]
    a[0] = 5
    a *= 3
    bump(a)
    a[1:] += a[:-1]
    return same[0] + 100 * middle[1]


def broadcast(i):
    square = np.zeros((2, 2), np.int32)
    square[:] = [[i, 1], [2, 3]]
    total = square * M[i, :2] + M[i, 2:4] - (1, 2)
    return total[0, 1] + 100 * total[1, 0] + 10_000 * (M[i] @ WEIGHTS)


def types(i):
    small = np.full(2, 100, np.int8) + np.int8(i)
    small += np.ones(2, np.int8) * 100
    return small[0] + np.add(small, [100, 1])[0] * 1000


def accumulated(i):
    total, best = np.zeros(4, np.int32), np.array(M[0])
    for k in range(i):
        apart = M[k] - M[i] // 2
        total = total + apart * apart
        if apart.sum() > best.sum():
            best[:] = apart
    return total.sum() + best[1]


@pytest.mark.parametrize("on", [None, "host"])
@pytest.mark.parametrize("f", [compared, changed_in_place, broadcast, types, accumulated])
def test_as_numpy(f, on):
    assert_as_python(f, ROWS, on)


def test_an_update_of_a_shared_row_is_atomic():
    sums = np.zeros((2, 4), "i4")

    def add(i):
        sums[i % 2] += M[i % 6]

    pc.for_each(counting(6000), add)
    assert_same(sums, 1000 * M.reshape(3, 2, 4).sum(0, dtype="i4"))
