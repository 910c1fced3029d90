"""Comparisons that are no order, input that is not sorted, and operators that are not associative."""

import numpy as np
import pytest

import pycompute as pc
from pycompute.primitives.common import SMALLEST_CHUNK
from tests.support import assert_same, read_past_fault

LONG = 5 * SMALLEST_CHUNK + 77
LENGTHS = (2, 3, 9, 100, 1000, 7001, 20_000, LONG)
ALWAYS, NEVER, HASHED, EITHER_HALF, RARELY_WRONG, FAULTING, PROPER = range(7)


def comparison(number):
    """One program serves all kinds, since the device looks the kind up."""
    kinds = np.int32([number])

    def less(a, b):
        kind = kinds[a & 0]
        mixed = ((a * 40503 ^ b) * 1664525 >> 12) & 0xFFFF
        assert kind != FAULTING or mixed > 9000
        if kind <= NEVER:
            return kind == ALWAYS
        if kind == HASHED:
            return mixed & 1 == 1
        if kind == EITHER_HALF:
            return a >> 9 < b >> 9 or a & 511 < b & 511
        return (a < b) != (kind == RARELY_WRONG and mixed < 9)

    return less


@pytest.mark.parametrize("kind", range(7))
def test_a_sort_keeps_its_elements_whatever_less_does(kind, strategy, rng):
    less = comparison(kind)
    for n in LENGTHS:
        x = rng.permutation(n).astype("i4")
        keys, values = pc.asvector(x), pc.arange(n, dtype="i4")
        pc.sort_by_key(keys, values, less=less)
        order = read_past_fault(values)
        assert_same(np.sort(order), np.arange(n, dtype="i4"))
        assert_same(read_past_fault(keys), np.sort(x) if kind == PROPER else x[order])

        offsets = np.sort([1, n // 3, n // 2, n - 1, *rng.integers(1, n // 3 + 2, 9)])
        keys = pc.asvector(x)
        pc.segmented_sort(keys, pc.asvector(offsets), less=less, result=pc.empty(1, "i8"))
        for found, part in zip(
            np.split(read_past_fault(keys), offsets)[1:-1], np.split(x, offsets)[1:-1], strict=True
        ):
            assert_same(found if kind == PROPER else np.sort(found), np.sort(part))
    if kind == FAULTING:
        with pytest.raises(pc.Error, match="assert"):
            pc.sort_by_key(x, x.copy(), less=less)
    try:
        pc.default_queue().finish()
    except pc.Error:
        assert kind == FAULTING


def test_a_late_pass_that_loses_elements_is_undone(strategy, rng):
    """Elements from different blocks compare at random, so only the merges of long runs go wrong."""

    def less(a, b):
        return a < b if a >> bits == b >> bits else (a * 40503 ^ b) * 1664525 < 0

    for bits in np.int32([12, 13, 14, 15, 16]):  # noqa: B007
        x = np.arange(LONG, dtype="i4") ^ 1023
        found = pc.sort(x.copy(), less=less)
        assert_same(np.sort(found), np.sort(x))


def test_what_is_built_on_sorts_keeps_its_elements(rng, queue):
    x, less = rng.permutation(LONG).astype("i4"), comparison(HASHED)
    assert_same(np.sort(pc.argsort(x, less=less)), np.arange(LONG))
    assert_same(np.sort(pc.nth_element(x.copy(), 99, less=less)), np.sort(x))
    values, places = pc.top_k(x, 999, less=less)
    assert len(set(places.tolist())) == 999
    assert_same(values, x[places])
    for group in (pc.DeviceGroup([queue] * 3), pc.DeviceGroup([queue] * 2, memory=1 << 20)):
        keys, values = pc.sort_by_key(x.copy(), np.arange(LONG, dtype="i4"), less=less, on=group)
        assert_same(np.sort(values), np.sort(x))
        assert_same(keys, x[values])


@pytest.mark.parametrize("call", [pc.merge, pc.set_intersection, pc.includes])
def test_one_fall_anywhere_is_found(call, strategy, rng, tiles):
    for n in (2, 40, 9000, LONG):
        inputs = [np.sort(rng.integers(0, spread * n, n)).astype("i4") for spread in (1, 2)]
        vectors = [pc.asvector(each) for each in inputs]
        np.asarray(call(*vectors))
        edges = {(tile // 2 + near) % (n - 1) for tile in tiles for near in range(-2, 2)}
        for place in {0, n - 2, *edges, *rng.integers(0, n - 1, 40).tolist()}:
            for x, vector in zip(inputs, vectors, strict=True):
                vector[place + 1] = x[place] - 1
                with pytest.raises(ValueError, match=f"{call.__name__}: an input is not sorted"):
                    np.asarray(call(*vectors))
                vector[place + 1] = x[place + 1]
        if n > 2:
            with pytest.raises(ValueError, match="not sorted"):
                call(rng.permutation(inputs[0]), rng.permutation(inputs[1]))


def test_unsorted_input_is_kept_in_place(strategy, rng):
    for n in (30, LONG):
        x = rng.permutation(n).astype("i4")
        for change in (
            lambda v: pc.inplace_merge(v, 9),
            lambda v: pc.merge(v[:9], v[9:], out=v),
            lambda v: pc.set_union(v[:9], v[9:], out=v),
        ):
            vector, array = pc.asvector(x), x.copy()
            with pytest.raises(ValueError, match="not sorted"):
                change(vector).to_numpy()
            with pytest.raises(ValueError, match="not sorted"):
                change(array)
            assert_same(read_past_fault(vector), x)
            assert_same(array, x)


def test_unsorted_keys_are_found():
    with pytest.raises(ValueError, match="merge_by_key: an input is not sorted"):
        pc.merge_by_key([1, 2], [4, 3], [0, 0], [0, 0])


def squares(total, value):
    return total + value * value


def zeros_like(x):
    return np.zeros(len(x), "i4")


FOLDS = {
    "reduce": pc.reduce,
    "inclusive_scan": pc.inclusive_scan,
    "reduce_by_key": lambda x, op, **k: pc.reduce_by_key(zeros_like(x), x, op, **k),
    "inclusive_scan_by_key": lambda x, op: pc.inclusive_scan_by_key(zeros_like(x), x, op),
    "segmented_reduce": lambda x, op: pc.segmented_reduce(x, [0, len(x)], op),
    "segmented_inclusive_scan": lambda x, op: pc.segmented_inclusive_scan(x, [0, len(x)], op),
}


@pytest.mark.parametrize("name", FOLDS)
def test_an_operator_that_is_not_associative(name, strategy):
    for n in (3, 4, 300, LONG):
        with pytest.raises(ValueError, match=f"{name}: .*associative.*transform_reduce.*accumulate"):
            FOLDS[name](np.arange(n), squares)
    FOLDS[name](np.arange(2), squares)
    FOLDS[name](np.zeros(LONG, "i8"), squares)


@pytest.mark.parametrize("name", ["reduce", "inclusive_scan", "reduce_by_key"])
def test_an_operator_is_checked_across_devices(name, queue):
    for members in (2, 3):
        for n in (*range(3, 10), LONG):
            with pytest.raises(ValueError, match="associative"):
                FOLDS[name](np.arange(1, n + 1), squares, on=pc.DeviceGroup([queue] * members))


def test_init_is_a_term():
    with pytest.raises(ValueError, match="associative"):
        pc.reduce(np.arange(1, 3), squares, init=0)


def test_an_operator_is_checked_only_within_a_run(strategy):
    x, offsets = np.arange(1000), np.arange(0, 1001, 2)
    expected = squares(x[::2], x[1::2])
    assert_same(pc.reduce_by_key((x // 2).astype("i4"), x, squares)[1], expected)
    assert_same(pc.inclusive_scan_by_key((x // 2).astype("i4"), x, squares)[1::2].copy(), expected)
    assert_same(pc.segmented_reduce(x, offsets, squares), expected)
    with pytest.raises(ValueError, match="associative"):
        pc.segmented_reduce(np.arange(9000), [*range(1000), 9000], squares)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_floats_differ_beyond_rounding(dtype, rng):
    with pytest.raises(ValueError, match="associative"):
        pc.reduce(rng.random(1000).astype(dtype), lambda a, b: (a + b) / 2)


def hard_floats(rng, dtype, shape):
    """Arrays that cancel, overflow, underflow and hold NaN."""
    limit = np.finfo(dtype).maxexp
    with np.errstate(all="ignore"):
        for _ in range(20):
            normal = rng.normal(size=shape)
            for x in (
                normal * 2.0 ** rng.integers(-limit, limit),
                normal * 2.0 ** rng.integers(-limit, limit, shape),
                normal * 2.0 ** rng.integers(-12, 12, shape),
                normal * 10.0 ** -rng.integers(6) + rng.choice([-1, 1, 1000]),
                rng.choice([-1, 1e4, -1e4, 0.1, 0.2, 0.3, 0, np.inf, np.nan], shape),
            ):
                yield x.astype(dtype)


def product(a, b):
    return (
        a[0] * b[0] + a[1] * b[2],
        a[0] * b[1] + a[1] * b[3],
        a[2] * b[0] + a[3] * b[2],
        a[2] * b[1] + a[3] * b[3],
    )


def welford(a, b):
    n, step = a[0] + b[0], b[1] - a[1]
    return n, a[1] + step * b[0] / n, a[2] + b[2] + step * step * a[0] * b[0] / n


def best_prefix(a, b):
    """A total, the greatest sum of a prefix, and that prefix's end. Rounding settles near ties."""
    later = a[0] + b[1]
    return a[0] + b[0], max(a[1], later), b[2] if later > a[1] else a[2]


@pytest.mark.parametrize(
    ("op", "dtype"),
    [
        (lambda a, b: a + b + a * b, "f2"),
        (lambda a, b: a + b + a * b, "f8"),
        (lambda a, b: (1 + a) * (1 + b) - 1, "f4"),
        (lambda a, b: np.sqrt(a * a + b * b), "f4"),
        (lambda a, b: (a + b) % 1, "f4"),
    ],
)
def test_rounding_is_no_fault(op, dtype, rng):
    for x in hard_floats(rng, dtype, 258):
        assert pc.reduce(x, op).dtype == dtype


def test_rounding_in_structs_is_no_fault(rng):
    for x in hard_floats(rng, "f4", (4, 258)):
        pc.reduce(pc.views.zip(*x), product)
        pc.reduce(pc.views.zip(x[0], x[0], np.arange(258)), best_prefix)
        assert pc.reduce(pc.views.zip(np.ones(258, "f4"), x[0], np.zeros(258, "f4")), welford)[0] == 258
