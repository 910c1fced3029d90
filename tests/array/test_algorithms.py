"""The algorithms, functions and random draws on arrays."""

import numpy as np
import pyopencl.array as cl_array
import pytest

import pycompute as pc
import pycompute.array as xp
from tests.array.support import assert_same, numbers


@pytest.fixture
def host(rng):
    return numbers(rng, (5, 7))


def test_an_array_of_one_dimension_is_a_range(host):
    a = xp.asarray(host)
    column = a[:, 2]
    assert pc.sort(column) is column
    host[:, 2].sort()
    assert_same(a, host)
    assert_same(pc.copy_if(a[0] + 1, lambda x: x > 0), (host[0] + 1)[host[0] >= 0])
    assert_same(pc.top_k(a[1], 2)[0], np.sort(host[1])[:-3:-1])
    assert pc.reduce(pc.views.transform(a[0], abs), init=a[0, 0]) == abs(host[0]).sum() + host[0, 0]
    with pytest.raises(ValueError, match="pass axis="):
        pc.sort(a)


def test_elementwise_algorithms_take_any_shape(host, queue):
    def double(x):
        return 2 * x

    a, theirs = xp.asarray(host), cl_array.to_device(queue.to_pyopencl(), host)
    assert_same(pc.transform(a.T, double), 2 * host.T)
    assert_same(pc.transform(theirs, double), 2 * host)
    np.testing.assert_array_equal(pc.transform(host.T, double), 2 * host.T, strict=True)
    assert pc.reduce(a + 1) == pc.reduce(host + 1) == (host + 1).sum()
    assert pc.max_element(a.T) == host.T.argmax()
    expected = host.copy()
    expected[1:, ::2] = np.arange(16).reshape(4, 4)
    for each in (a, theirs, host):
        pc.iota(each[1:, ::2])
    np.testing.assert_array_equal([a.to_numpy(), theirs.get(), host], [expected] * 3)
    with pytest.raises(ValueError, match="shapes must be equal"):
        pc.copy(a, out=a.T)


@pytest.mark.parametrize("axis", [0, -1])
def test_along_an_axis(host, axis):
    a = xp.asarray(host)
    assert_same(pc.reduce(a, lambda x, y: y, axis=axis), host.take(-1, axis))
    assert_same(pc.transform_reduce(a, abs, np.maximum, init=30, axis=axis), abs(host).max(axis, initial=30))
    assert_same(pc.count_if(a, lambda x: x % 3, axis=axis), np.count_nonzero(host % 3, axis))
    assert_same(pc.minmax_element(a, key=abs, axis=axis), (abs(host).argmin(axis), abs(host).argmax(axis)))
    assert_same(pc.inclusive_scan(a, lambda x, y: max(x, y), axis=axis), np.maximum.accumulate(host, axis))
    assert_same(pc.exclusive_scan(a, axis=axis), host.cumsum(axis) - host)
    order = np.argsort(-abs(host), axis, stable=True)
    assert_same(pc.argsort(a, key=abs, reverse=True, axis=axis), order)
    top = order.take([0, 1], axis)
    assert_same(pc.top_k(a, 2, key=abs, axis=axis), (np.take_along_axis(host, top, axis), top))
    values = a + 1
    pc.sort_by_key(a, values, less=lambda x, y: abs(x) > abs(y), axis=axis)
    assert_same((a, values - 1), (np.take_along_axis(host, order, axis),) * 2)


def test_host_data_along_an_axis(host):
    np.testing.assert_array_equal(pc.reduce(host, axis=0), host.sum(0), strict=True)
    expected = np.sort(host, 0)
    assert pc.sort(host, axis=0) is host
    np.testing.assert_array_equal(host, expected)
    with pytest.raises(np.exceptions.AxisError):
        pc.reduce(pc.asvector(host[0]), axis=1)


def test_a_place_that_cannot_reach_the_array_is_refused(host, queue):
    a, elsewhere = xp.asarray(host), pc.Context(queue.device)
    for call in (pc.sort, pc.reduce, pc.random.default_rng(1).shuffle):
        with pytest.raises(ValueError, match="another context"):
            call(a, axis=1, on=elsewhere)
    with pytest.raises(pc.Error, match="does not take an Array"):
        pc.reduce(a.T, on="host")
    with pytest.raises(TypeError, match="not this list"):
        pc.inclusive_scan(a[0], axis=0, out=[0] * 7)


def test_an_operator_that_is_not_associative_is_a_fault(host):
    for call in (pc.reduce, pc.inclusive_scan):
        with pytest.raises(ValueError, match="associative"):
            call(xp.asarray(host), lambda a, b: a - 2 * b, axis=1).to_numpy()


def test_outputs_and_futures(host):
    a, out = xp.asarray(host), xp.zeros((7, 5), np.int64).T
    assert pc.inclusive_scan(a, axis=1, out=out) is out
    assert_same(out, host.cumsum(1))
    assert_same(pc.submit(pc.reduce, a, axis=0).result(), host.sum(0))
    assert pc.submit(pc.reduce, a + 1).result() == (host + 1).sum()
    assert_same(pc.submit(pc.copy_if, a[0], lambda x: x > 0).result(), host[0][host[0] > 0])


def test_functions_capture_arrays(host):
    a = xp.asarray(host)
    flipped, out, least = (a + 1).T[::-1], xp.zeros((2, 7), np.int32), a.min()

    def pick(i):
        out[1, i] = flipped[i, -1] - least

    pc.for_each(pc.views.counting(7), pick)
    assert_same(out[1], (host + 1).T[::-1, -1] - host.min())
    with pytest.raises(IndexError):
        pc.transform(xp.arange(6), lambda i: a[i, 0]).to_numpy()


def test_draws_take_a_shape():
    def rng():
        return pc.random.default_rng(3)

    flat = rng().normal(size=6).to_numpy()
    assert_same(rng().normal(size=(2, 3)), flat.reshape(2, 3))
    assert_same(
        rng().normal(xp.asarray([[0.0], [5.0]]), 1.0, (2, 3)), flat.reshape(2, 3) + np.c_[[0, 5]], 1e-15
    )
    assert_same(rng().choice(9, (3, 3), replace=False).reshape(-1).sum(), 36)
    rows = xp.arange(40).reshape(20, 2)
    shuffled = rng().shuffle(rows).tolist()
    assert sorted(shuffled) == np.arange(40).reshape(20, 2).tolist() != shuffled


def test_keys_and_values_may_interleave_but_not_overlap(host):
    a = xp.asarray(host)
    with pytest.raises(ValueError, match="overlap"):
        pc.sort_by_key(a, a[::-1], axis=1)
    pc.sort_by_key(a[:, 0:6:2], a[:, 1::2], axis=1)
    assert_same(a[:, 0:6:2], np.sort(host[:, 0:6:2]))
