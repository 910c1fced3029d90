"""Whatever needs no float64 works on a device that has none. Other devices run these with it hidden."""

import math

import numpy as np
import pytest

import pycompute as pc
from pycompute.primitives.histogram.float64_keys import float64_keys
from tests.random.support import assert_frequencies
from tests.support import any_bits, assert_same

NAN, INF = np.nan, np.inf


@pytest.fixture(autouse=True)
def _lacking(monkeypatch, queue):
    supports = pc.Device.supports
    monkeypatch.setattr(
        pc.Device, "supports", lambda d, name: name not in ("fp64", "int64_atomics") and supports(d, name)
    )
    monkeypatch.setattr(queue._state, "modules", {})


def check_histogram(x, *arguments):
    found = pc.histogram(pc.asvector(x), *arguments)
    for one, expected in zip(found, np.histogram(x, *arguments), strict=True):
        assert_same(one, expected)


def around(values, dtype):
    """The whole numbers beside each value, as far as the type has them."""
    limits = np.iinfo(dtype)
    near = [int(v) + step for v in values if math.isfinite(v) for step in range(-2, 3)]
    return np.array([limits.min, limits.max, *(v for v in near if limits.min <= v <= limits.max)], dtype)


@pytest.mark.parametrize(
    ("dtype", "edges"),
    [
        ("i4", np.int32([-(2**31), -5, 0, 0, 1, 2**24 + 1, 2**24 + 2, 2**31 - 2])),
        ("i4", np.arange(2**30, 2**30 + 300, dtype="i4")),
        ("i4", np.arange(-50, 5000, dtype="i4")),
        ("i4", np.float32([-INF, -0.5, 0, 1e-40, 0.7, 2**24, 2**24 + 2, 2**30])),
        ("i4", np.float32([0.2, 0.7])),
        ("i4", np.float64([-1.5, 0, 2**24 + 0.5, 2**24 + 1, 1e300])),
        ("i8", np.int64([-(2**62), 2**60, 2**60 + 1, 2**60 + 3])),
        ("i8", np.float32([-(2**60), 0, 2**60, 2**63])),
        ("u1", np.int32([-1, 3, 4, 255])),
        ("i2", np.uint64([0, 7, 2**64 - 1])),
    ],
)
def test_histogram_of_integers(dtype, edges):
    x = np.tile(around(edges.tolist(), dtype), 3)
    check_histogram(x, edges)
    assert_same(pc.histogram(x, pc.asvector(edges))[0], np.histogram(x, edges)[0])


def test_histogram_of_integers_in_equal_bins(rng):
    x = rng.integers(-20, 130, 70_000, "i4")
    for bins, ends in ((10, (0, 100)), (7, (-0.5, 99)), (3, (5, 5))):
        check_histogram(x, bins, ends)
    with pytest.raises(pc.UnsupportedError, match="range="):
        pc.histogram(x, 10)


def test_histogram_of_float32():
    x = np.float32([NAN, -NAN, -INF, INF, -0.0, 0.1, 0.3, 1, 2**24, 2**24 + 2])
    for edges in ([0, 1, 2**24 + 1], [0.0, 0.1, 0.3, 1e300], [-INF, 0.1, INF]):
        check_histogram(x, edges)
    check_histogram(x, 10, (0.1, 0.7))
    check_histogram(x[4:], 5)


@pytest.mark.parametrize("edges", [[NAN, 1, 2], [0, NAN, 2], [0, 1, NAN], [0.7, 0.2, 1]])
def test_bad_edges_on_the_device(edges):
    with pytest.raises(ValueError, match="must not decrease"):
        pc.histogram(pc.asvector(np.int32([1])), pc.asvector(np.float32(edges)))


def test_edges_are_not_converted_without_float64():
    with pytest.raises(pc.UnsupportedError, match="float64"):
        pc.histogram(np.int32([1]), [0.5, 1.5], out=(pc.zeros(1, "i8"), pc.zeros(2, "f4")))


@pytest.mark.parametrize("dtype", ["i8", "u8", "f4", "f8"])
def test_keys_are_the_bits_of_float64(dtype, rng):
    x = any_bits(rng, 20_000, dtype)
    if x.dtype.kind != "f":
        x = np.concatenate(
            [x, x >> rng.integers(0, 64, len(x)).astype(dtype), around([0, 2**53, 2**54], dtype)]
        )
    with np.errstate(invalid="ignore"):
        wide = x.astype("f8")
    magnitudes = abs(wide).view("i8")
    expected = np.where(np.isnan(wide), -(2**63), np.where(wide < 0, -magnitudes, magnitudes))
    assert_same(pc.copy(float64_keys(pc.asvector(x))), expected)


@pytest.mark.parametrize("dtype", ["i8", "u8"])
def test_wide_atomics_are_refused(dtype):
    counts = pc.zeros(3, dtype)
    with pytest.raises(pc.UnsupportedError, match="int64_atomics"):
        pc.for_each(pc.arange(3, dtype="i4"), lambda i: pc.atomic.add(counts, i, 1))
    assert_same(counts, np.zeros(3, dtype))


@pytest.mark.parametrize("dtype", ["i4", "u4"])
def test_search_for_an_integer_that_the_keys_cannot_hold(dtype):
    keys = around([0], dtype)
    keys.sort()
    for value, place in ((2**32, len(keys)), (2**70, len(keys)), (-(2**31) - 1, 0)):
        assert pc.equal_range(keys, value) == (place, place)


def test_python_floats_take_the_type_of_float32():
    x = np.float32([3, 1.5, 0.1, 2, 7])

    def f(a):
        return np.maximum(a * 0.1 + math.pi, 3.3) - np.where(a > 0.1, a, 0.5)

    assert_same(pc.transform(x, f), f(x))
    assert_same(pc.exclusive_scan(x[:2], init=0.5), np.float32([0.5, 3.5]))
    assert_same(pc.asvector(x) * 0.1, x * 0.1)
    assert pc.count(x, 0.1) == 1


def test_random_parameters_in_lists():
    def generator():
        return pc.random.default_rng(1)

    lows, chances = [0.5, 1.25, 8.0] * 20, [0.25, 0.0, 0.5, 1.0] * 20
    assert_same(
        generator().uniform(lows, 9, dtype="f4"), generator().uniform(np.float32(lows), 9, dtype="f4")
    )
    assert_same(generator().bernoulli(chances), generator().bernoulli(np.float32(chances)))
    assert_same(generator().bernoulli(np.int32([0, 1, 1])), np.array([False, True, True]))
    assert_frequencies(generator().choice(3, 5000, p=[0.1, 0.0, 0.9]), [0.1, 0.0, 0.9])
    with pytest.raises(ValueError, match="0 <= p <= 1"):
        generator().bernoulli([0.5, 1.5])
