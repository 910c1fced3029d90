"""Computed indices, `in` and lookups, for all that a function can capture."""

import types

import numpy as np
import pytest

import pycompute as pc
from pycompute.containers import Bitset, FlatMap, FlatSet
from tests.compiler.support import assert_as_python, run

N = np.int32([-3, 0, 1, 2, 3, 40, 41, 1000])
MANY = list(range(-6, 120, 3))


@pytest.mark.parametrize(
    "make",
    [tuple, list, set, frozenset, dict.fromkeys, np.array, pc.asvector, FlatSet, lambda x: FlatMap(x, x)],
)
def test_membership(make):
    def f(a):
        return a in allowed, a not in allowed

    for items in ([2, 3], MANY):
        allowed = make(items)
        assert run(f, N).tolist() == [(n in items, n not in items) for n in N]


def test_membership_is_exact():
    odd, window = {2.5, 2**70, "text", None, 3.0, 2**32 + 1}, range(-3, 50, 4)
    assert_as_python(lambda a: (a in odd) + 2 * (a in window) + 4 * ((a, 1) in {(2, 1), (3, 0)}), N)
    tenths = np.float32([0.1, 0.5])
    assert_as_python(lambda a: (a in {0.1, 0.5}) + 2 * (a in [0.1, 0.7]), tenths)
    small = FlatSet(np.int8([-24, 2]))
    assert run(lambda a: a in small, N).tolist() == [n == 2 for n in N]


@pytest.mark.parametrize("make", [dict, FlatMap])
@pytest.mark.parametrize("keys", [[], [2, 3, 40], MANY], ids=len)
def test_maps(make, keys):
    plain = {key: key * 10 for key in keys}
    prices = make(plain) if keys or make is dict else FlatMap(key_dtype="i8", value_dtype="i8")
    assert run(lambda a: prices.get(a, -1), N).tolist() == [plain.get(n, -1) for n in N]
    assert run(lambda a: 7 if a not in prices else prices[a] + 0, N).tolist() == [plain.get(n, 7) for n in N]
    assert run(lambda a: -1 if prices.get(a) is None else 1, N).tolist() == [
        1 if n in plain else -1 for n in N
    ]
    if keys:
        with pytest.raises(KeyError, match="a key is missing") as caught:
            run(lambda a: prices[a], N)
        assert isinstance(caught.value, IndexError)


def test_a_changed_container_is_read_afresh():
    prices, allowed = {1: 10}, FlatSet([1])
    for key in (2, 3):
        prices[key] = key
        allowed.add(key)
        assert run(lambda a: prices.get(a, 0) + (a in allowed), N).tolist() == [
            prices.get(n, 0) + (n in allowed) for n in N
        ]


def test_a_container_that_cannot_be_searched_is_refused():
    bits = Bitset(8)
    for f in (lambda a: a in bits, lambda a: bits[a]):
        with pytest.raises(pc.Error):
            run(f, N)


def theirs(array):
    arrays = pytest.importorskip("pyopencl.array")
    return arrays.to_device(pc.default_queue().to_pyopencl(), array)


@pytest.mark.parametrize("place", [np.array, theirs])
@pytest.mark.parametrize(
    "view", [lambda a: a, lambda a: a.T, lambda a: a[1:, ::2]], ids=["whole", "turned", "part"]
)
def test_arrays_of_two_dimensions(place, view):
    plain = view(np.arange(35, dtype="i2").reshape(5, 7))
    box = types.SimpleNamespace(grid=view(place(np.arange(35, dtype="i2").reshape(5, 7))))

    def f(i):
        grid = box.grid
        return grid[i % 3, -1] + grid[-2][i % 4] + sum(grid[i % 4]) + grid.shape[1] + max(grid[1:, i % 2])

    found = run(f, N)
    box.grid = plain
    assert found.tolist() == [f(n) for n in N]


def test_slices_with_traced_bounds():
    values, weights = np.arange(10, dtype="i4"), np.arange(10, dtype="i4") % 3

    def f(n):
        total = len(values[n:]) + len(values[:n:-2])
        for value, weight in zip(values[n : n + 4], weights[n:], strict=False):
            total += value * weight
        return total

    expected = [f(n) for n in N]
    values, weights = pc.asvector(values), pc.asvector(weights)
    assert run(f, N).tolist() == expected


def test_a_captured_array_does_not_change_the_kind_of_result():
    table = np.int32([4, 5, 6])
    assert type(pc.transform(pc.views.counting(3), lambda i: table[i])) is pc.Vector
    assert type(pc.transform(np.arange(3), lambda i: table[i])) is np.ndarray


def test_what_the_host_can_read_it_still_reads():
    table, shape = pc.asvector([3, 1, 2]), np.int32([2, 5])
    assert_as_python(
        lambda a: a + int(f"{table[0]}") + int(pc.reduce(table)) + shape.sum() + len([0] * shape[1]), N
    )


def test_a_fixed_column_is_checked_for_each_width():
    def fourth_column(table):
        return pc.transform(pc.arange(2), lambda i: table[i, 3]).to_numpy().tolist()

    assert fourth_column(pc.arange(8).reshape(2, 4)) == [3, 7]
    assert fourth_column(pc.arange(80).reshape(2, 40)) == [3, 43]
    assert fourth_column(pc.arange(100).reshape(2, 50)) == [3, 53]
    with pytest.raises(IndexError):
        fourth_column(pc.arange(6).reshape(2, 3))
