"""Stores and updates in `for_each`."""

import numpy as np
import pytest

import pycompute as pc
from pycompute.views import counting
from tests.support import assert_same


def test_a_sparse_product(rng):
    lengths = rng.integers(0, 9, 300)
    offsets, columns = np.concatenate([[0], lengths.cumsum()]), rng.integers(0, 50, lengths.sum(), "i4")
    weights, x = rng.integers(-9, 9, len(columns)).astype("f4"), rng.integers(-9, 9, 50).astype("f4")
    start, column, weight, v, y = map(pc.asvector, (offsets, columns, weights, x, np.ones(300, "f4")))

    def row(i):
        total = 0
        for j in range(start[i], start[i + 1]):
            total += weight[j] * v[column[j]]
        y[i] = total

    pc.for_each(counting(len(y)), row)
    assert_same(y, np.bincount(np.repeat(np.arange(300), lengths), weights * x[columns], 300).astype("f4"))


def test_updates_are_atomic(rng):
    keys = rng.integers(0, 5, 20_000, "i4")
    counts, sums, bits, products = (
        pc.zeros(5, "u4"),
        pc.zeros(5, "f4"),
        pc.zeros(5, "i4"),
        pc.full(5, 1, "i4"),
    )

    def tally(k):
        counts[k] += 1
        counts[-1] -= k == 0
        sums[k] += 0.5
        bits[k % 2] |= 1 << k
        products[k] *= 3

    pc.for_each(pc.asvector(keys), tally)
    each = np.bincount(keys)
    assert counts.to_numpy().tolist() == [*each[:4], (each[4] - each[0]) % 2**32]
    assert_same(sums, (each / 2).astype("f4"))
    assert bits.to_numpy().tolist() == [21, 10, 0, 0, 0]
    assert_same(products, np.int32(3) ** each.astype("i4"))


def test_one_of_several_stores_wins():
    last = pc.zeros(2, "i8")

    def keep(i):
        last[i % 2] = i

    pc.for_each(counting(1000, 2), keep)
    even, odd = last.to_numpy()
    assert (even % 2, odd % 2) == (0, 1)
    assert 2 <= min(even, odd) <= max(even, odd) < 1002


@pytest.mark.parametrize("place", [pc.asvector, np.array])
def test_a_work_item_reads_and_writes_its_own(place):
    small, rows, flat, width = place(np.int8([1, 2, 3])), np.zeros((3, 4), "i2"), place(np.zeros(12, "i4")), 4

    def f(i):
        small[i] = small[i] * 2
        small[i] += 1
        for k in range(width):
            rows[i, k] += small[i] + k
            flat[i * width + k] = flat[i * width + k] - rows[i, k]

    pc.for_each(counting(3), f)
    expected = np.int16([[3], [5], [7]]) + np.arange(4, dtype="i2")
    assert_same(small, np.int8([3, 5, 7]))
    assert_same(rows, expected)
    assert_same(flat, -expected.ravel().astype("i4"))


def neighbour(v, i):
    v[i] = v[i - 1]


def unshared(v, i):
    v[i // 2] = v[i // 2] + 1


def through_a_helper(v, i):
    v[i] = (lambda: v[0])()


def mixed(v, i):
    v[0] += 1
    v[i] = 3


def overlapping_rows(v, i):
    v[2 * i] = v[2 * i + 2]


def whole(v, i):
    v[i] = pc.reduce(v)


@pytest.mark.parametrize("f", [neighbour, unshared, through_a_helper, mixed, overlapping_rows, whole])
def test_a_race_is_refused_with_its_line(f):
    v = pc.arange(8)
    with pytest.raises(pc.Error, match=r"stor(ing|es) to.*line \d+"):
        pc.for_each(counting(3), lambda i: f(v, i))
    assert_same(v, np.arange(8))


@pytest.mark.parametrize(
    "indices", [lambda: pc.asvector([0, 0]), lambda: counting(2, 1, 0), lambda: counting(8, -4)]
)
def test_indices_that_may_repeat_are_not_a_work_items_own(indices):
    v = pc.arange(4)

    def double(i):
        v[i] = v[i] * 2

    pc.for_each(counting(4), double)
    with pytest.raises(pc.Error, match="may be storing"):
        pc.for_each(indices(), double)
    assert_same(v, np.arange(4) * 2)


def test_an_input_that_overlaps_is_copied_first():
    v = pc.arange(100_000)
    earlier = v[:-1]

    def shift(i, old):
        v[i + 1] = earlier[i] + old

    pc.for_each(pc.views.zip(counting(len(earlier)), earlier), shift)
    assert_same(v[1:], np.arange(99_999) * 2)


def test_only_for_each_stores():
    v, fixed = pc.zeros(3, "i4"), np.zeros(3, "i4")
    fixed.flags.writeable = False

    def store(target, i):
        target[i] = 1
        return i

    with pytest.raises(pc.Error, match=r"pc\.for_each"):
        pc.transform(counting(3), lambda i: store(v, i))
    with pytest.raises(pc.Error, match="writable"):
        pc.for_each(counting(3), lambda i: store(fixed, i))


def stored_between(v, i):
    t = v[i]
    t += 1
    v[i] = 5
    v[i] = t


def stored_by_the_operand(v, i):
    def operand():
        v[i] = 100
        return 1

    v[i] += operand()


def stored_in_a_loop(v, i):
    t = v[i]
    t += 1
    for _ in range(i):
        v[i] = t


@pytest.mark.parametrize("f", [stored_between, stored_by_the_operand, stored_in_a_loop])
def test_a_stale_sum_is_stored_and_not_added_again(f):
    found, expected = np.arange(6), np.arange(6)
    pc.for_each(counting(6), lambda i: f(found, i))
    for i in range(6):
        f(expected, i)
    assert_same(found, expected)


@pytest.mark.parametrize(
    "change", [lambda v: np.add.at(v, 0, 1), lambda v: np.copyto(v, 1), lambda v: np.add(v, 1, out=v)]
)
def test_a_library_cannot_store_to_a_capture(change):
    v = np.zeros(3, "i4")
    with pytest.raises(pc.Error, match=r"np\.add\.at|read-only"):
        pc.for_each(counting(3), lambda _: change(v))
    assert not v.any()


@pytest.mark.parametrize("change", [lambda v: pc.fill(v, 1), lambda v: pc.copy(counting(3), out=v)])
def test_an_algorithm_cannot_store_to_a_capture(change):
    v = pc.zeros(3, "i8")
    with pytest.raises(pc.Error, match="would change a captured range once"):
        pc.transform(counting(3), lambda i: i + len(change(v)))
    assert not v.to_numpy().any()
