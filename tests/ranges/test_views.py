import numpy as np
import pytest

import pycompute as pc
from pycompute import views
from tests.support import assert_same


@pytest.mark.parametrize(
    ("start", "step", "dtype"), [(5, -3, "i8"), (250, 7, "u1"), (0.5, 0.1, "f4"), (3, 2, "M8[s]")]
)
def test_counting_and_its_slices(start, step, dtype):
    if dtype == "f4":
        expected = np.float32(start) + np.arange(1000, dtype="f4") * np.float32(step)
    else:
        expected = (start + np.arange(1000) * step).astype(dtype)
    view = views.counting(1000, start, step, dtype)
    assert_same(view, expected)
    assert_same(view[900:10:-7][3:], expected[900:10:-7][3:])
    assert view[-1] == expected[-1]


def test_views_nest_and_slice(strategy, rng):
    x, order = rng.integers(-99, 99, 5000, "i2"), rng.integers(-5000, 5000, 7001, "i4")
    picked = views.permutation(views.transform(pc.asvector(x), abs), order)
    members = views.zip(picked, views.counting(7001), views.constant(7001, 3, "u1"))
    view = views.transform(members, lambda a, i, c: a * i + c)
    expected = abs(x)[order] * np.arange(7001) + 3
    assert (len(view), view.dtype) == (7001, expected.dtype)
    assert_same(pc.copy(view), expected)
    assert_same(pc.copy(view[40:]), expected[40:])


def test_views_are_lazy_but_numbers_are_read_at_once():
    x, factor = pc.asvector([1, 2]), 10
    view = views.transform(x, lambda a: a * factor)
    factor = 0
    x[0] = 5
    assert list(view) == [50, 20]


def test_writing_to_a_zip():
    low, high = pc.empty(300, "u1"), np.zeros(301, "f8")
    pc.transform(
        views.counting(300),
        lambda i: (i % 256, i, i // 256),
        out=views.zip(low, views.discard(300), high[1:]),
    )
    assert_same(low, np.arange(300).astype("u1"))
    assert_same(high, np.concatenate([[0.0], np.arange(300) // 256]))


def test_writing_to_a_permutation():
    def store_outside(target):
        pc.copy([3, 4], out=views.permutation(target, [5, -6]))
        return list(target)

    for target in (pc.zeros(5, "i8"), np.zeros(5, "i8"), [0] * 5):
        pc.copy([1, 2], out=views.permutation(target, [-1, 0]))
        assert list(target) == [2, 0, 0, 0, 1]
        with pytest.raises(IndexError, match="out of range"):
            store_outside(target)
        assert list(target) == [2, 0, 0, 0, 1]


def test_an_index_out_of_range_is_a_fault():
    x = pc.asvector([10, 20, 30])
    for indices in ([3], [-4], [2**62], [-(2**63)], np.array([2**64 - 1], "u8")):
        with pytest.raises(IndexError, match="out of range"):
            list(views.permutation(x, indices))


def test_a_permutation_of_its_own_output(rng):
    order = rng.permutation(100_000)
    x = pc.asvector(order)
    pc.copy(views.permutation(x, x), out=x)
    assert_same(x, order[order])
    x = pc.asvector(order)
    pc.copy(views.counting(len(x)), out=views.permutation(x, x))
    assert_same(x, np.argsort(order))


def test_discard_takes_any_type():
    keys, totals = pc.reduce_by_key([1, 1, 2], [0.5, 1.0, 2.0], out=(views.discard(3), None))
    assert (len(keys), totals.tolist()) == (2, [1.5, 2.0])


def test_refusals():
    with pytest.raises(ValueError, match="member 0 has 1, member 1 has 2"):
        views.zip([1], [1, 2])
    with pytest.raises(TypeError, match="must be integers"):
        views.permutation([1], [0.0])
    with pytest.raises(IndexError, match="empty"):
        views.permutation([], [0])
    with pytest.raises(ValueError, match="between 0 and"):
        views.counting(-1)
    with pytest.raises(ValueError, match="truth"):
        bool(views.counting(1))
    view = views.counting(1)
    with pytest.raises(ValueError, match="64 deep"):
        for _ in range(65):
            view = views.transform(view, abs)
