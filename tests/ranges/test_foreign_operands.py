"""Operators and ufuncs, where the other side is not a number or a vector."""

import array
import collections
import datetime
import decimal
import operator

import numpy as np
import pytest

import pycompute as pc
from pycompute.containers import Bitset, FlatMap, FlatSet, Stack, String
from tests.support import assert_same

DAYS = np.array(["2020-01-01", "2020-01-02", "NaT"], "M8[D]")


@pytest.mark.parametrize(
    "value", [datetime.date(2020, 1, 2), datetime.datetime(2020, 1, 2), "2020-01-02", [DAYS[1]]]
)
def test_dates_compare_element_by_element(value):
    days = pc.asvector(DAYS)
    for source in (days, pc.views.permutation(days, [0, 1, 2])):
        for found in (source == value, operator.eq(value, source), ~(source != value)):
            assert_same(found, DAYS == DAYS[1])  # noqa: SIM300


def test_a_view_has_a_vectors_operators():
    x = pc.asvector([1, 2, 3])
    doubled = pc.views.transform(x, lambda a: 2 * a)
    assert (list(doubled == 4), list(doubled != x + 1)) == ([False, True, False], [False, True, True])
    assert (list(10 - doubled), 4 in doubled, 5 in doubled) == ([8, 6, 4], True, False)
    assert list(pc.views.counting(3) == array.array("q", [0, 5, 2])) == [True, False, True]
    some = pc.views.permutation(x, [2, 0])
    some += pc.asvector([10, 20])
    assert list(x) == [21, 2, 13]
    with pytest.raises(TypeError, match="cannot be written"):
        doubled += x


@pytest.mark.parametrize("other", ["1", decimal.Decimal(1), {1}, object(), datetime.time(1)])
def test_what_cannot_be_compared_is_an_error(other):
    x = pc.asvector([1, 2])
    for source in (x, pc.views.counting(2), pc.DeviceGroup(x.queue).shard(x)):
        for compare in (operator.eq, operator.ne):
            with pytest.raises(TypeError):
                compare(source, other)
            with pytest.raises(TypeError):
                compare(other, source)


def test_a_container_does_not_call_data_unequal():
    containers = (Stack([1]), Bitset([1]), FlatSet([1]), FlatMap([1], [1]), String(b"\1"))
    for container in containers:
        for other in (
            [1],
            (1,),
            1,
            pc.asvector([1]),
            *(each for each in containers if each is not container),
        ):
            for compare in (operator.eq, operator.ne):
                with pytest.raises(TypeError, match="cannot compare"):
                    compare(container, other)
        assert operator.eq(container, None) is False
    assert list(Stack([1, 2]) == np.array([1, 3])) == [True, False]
    assert String("ab") == memoryview(b"ab")
    assert FlatMap(DAYS[:1], [5]) == {datetime.date(2020, 1, 1): 5} != FlatMap(DAYS[:1], [6])


class Quantity(np.ndarray):
    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        return ufunc.__name__, method


class Aloof:
    __array_ufunc__ = None

    def __radd__(self, left):
        return "theirs"

    __eq__ = __radd__


def test_another_override_is_asked():
    x, q = pc.asvector([1, 2, 3]), np.arange(3).view(Quantity)
    assert np.add(x, q) == x + q == np.add(x, 1, out=q) == pc.views.counting(3) + q == ("add", "__call__")
    assert np.add.outer(x, q) == ("add", "outer")
    assert x + Aloof() == (x == Aloof()) == "theirs"
    assert_same(x + np.arange(3).view(np.recarray), np.array([1, 3, 5]))


@pytest.mark.parametrize("bounds", [(1, 2), (None, 2), (np.int32([2, 0, 0]), 2), (2, 2**40)])
def test_clip_into_a_vector(bounds):
    values = np.int32([0, 2, 3])
    x = pc.asvector(values)
    assert np.clip(x, *bounds, out=x) is x
    assert_same(x, np.clip(values, *bounds))


@pytest.mark.parametrize("name", ["add", "sub", "mul", "and", "or", "xor", "truediv", "mod"])
def test_an_update_of_a_pyopencl_array_is_not_dropped(name, queue):
    arrays = pytest.importorskip("pyopencl.array")
    values = np.array([6, 12], "f4" if name == "truediv" else "i4")
    theirs, update = arrays.to_device(queue.to_pyopencl(), values), getattr(operator, f"__i{name}__")
    for other in (pc.asvector(values // 3), pc.views.constant(2, values[0])):
        with pytest.raises(TypeError, match=r"pc.asvector\(array\)"):
            update(theirs, other)
    update(pc.asvector(theirs), pc.asvector(values // 3))
    assert_same(theirs, update(values.copy(), values // 3))


def test_a_pyopencl_array_must_lie_within_its_buffer(queue):
    arrays = pytest.importorskip("pyopencl.array")
    a = arrays.to_device(queue.to_pyopencl(), np.arange(100))

    def over(**place):
        return arrays.Array(a.queue, (100,), a.dtype, data=a.base_data, **place)

    for outside in (a[98:0], over(offset=8), over(strides=(-8,)), over(strides=(16,))):
        for use in (lambda x: pc.fill(x, 7), pc.asvector, lambda x: queue.read(x, np.empty(98, a.dtype))):
            with pytest.raises(ValueError, match=r"of a buffer of 800|only contiguous"):
                use(outside)
    assert_same(a, np.arange(100))
    with pytest.raises(ValueError, match=r"use reshape\(-1\)"):
        pc.unique(a.reshape(10, 10))
    assert pc.reduce(a.reshape(10, 10)) == 4950


def test_a_sequence_is_still_extended():
    items, line = [7], collections.deque([7])
    items += pc.views.counting(1)
    line += pc.asvector([0])
    assert items == list(line) == [7, 0]
