"""The counts and the edges must be NumPy's to the bit, above all for values beside an edge."""

import numpy as np
import pytest
from hypothesis import assume, given, settings, strategies as st

import pycompute as pc
from tests.support import assert_same, builds

NAN, INF = np.nan, np.inf


def check(x, *arguments):
    found = pc.histogram(pc.asvector(x), *arguments)
    for one, expected in zip(found, np.histogram(x, *arguments), strict=True):
        assert_same(one, expected)


def beside(edges):
    """The edges and their neighbours."""
    return np.concatenate([edges, np.nextafter(edges, -INF), np.nextafter(edges, INF)])


@pytest.mark.parametrize("bins", [1, 7, 4096, 4097, 300_000])
def test_values_beside_the_edges(bins, strategy, rng):
    edges = np.histogram_bin_edges(np.empty(0, "f4"), bins, (-0.3, 1.1))
    others = [rng.normal(0, 1, 70_000), np.full(3000, 0.5), [NAN, INF, -INF, 3e38]]
    check(np.concatenate([beside(edges), *others], dtype="f4"), bins, (-0.3, 1.1))


@settings(max_examples=40)
@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e6), st.integers(1, 300), st.sampled_from(["f4", "f8", "i4"]))
def test_any_range(low, width, bins, dtype):
    assume(width / bins > abs(low) * 1e-6)
    edges = np.histogram_bin_edges(np.empty(0, dtype), bins, (low, low + width))
    x = np.concatenate([beside(edges), edges - 1, edges + 1]).astype(dtype)
    check(x, bins, (low, low + width))
    check(x, bins)


@pytest.mark.parametrize("dtype", ["u1", "i8", "f2", "f4"])
def test_range_from_the_data(dtype, rng):
    x = rng.normal(100, 20, 70_000).clip(0, 255).astype(dtype)
    for data in (x, x[:0], x[:1], np.full(9, 3, dtype)):
        check(data, 13)


def test_whole_numbers_on_the_edges(strategy, rng):
    x = rng.integers(0, 256, 70_000).astype("u1")
    for bins, ends in ((256, (0, 256)), (255, (0, 255)), (49, (3, 52)), (1000, (-7, 300)), (3, (5, 5))):
        check(x, bins, ends)


def test_integers_too_large_for_a_float():
    base = 2**60
    x = base + np.arange(-3000, 9000)
    check(x, 4, (base, base + 4096))
    check(x, base + np.array([0, 1, 2, 700, 701]))
    check(np.array([-(2**63), 0, 2**63 - 1]), 2)


def test_types_of_the_range():
    x = np.linspace(0, 1, 1001, dtype="f4")
    check(x, 10, (np.float32(0.1), np.float32(0.7)))
    check(x, 10, np.array([0.1, 0.7]))
    assert list(pc.histogram(np.array([True, False, True]), 2)[0]) == [1, 2]


def test_given_edges(strategy, rng):
    uneven = np.sort(rng.lognormal(0, 2, 5000))
    for edges in ([-INF, 0, 1, INF], [0.0, 1, 1, 2, 2], [1.0, 1], [0.5], np.linspace(0, 3, 40), uneven):
        x = np.concatenate([beside(np.array(edges)), rng.lognormal(0, 2, 70_000), [NAN]])
        check(x, edges)
        assert_same(pc.histogram(x, pc.asvector(edges))[0], np.histogram(x, edges)[0])


def test_given_edges_keep_their_type(strategy):
    check(np.int16([-32768, -1, 0, 5, 6, 32767]), [-(2**40), -1, 6, 32767])
    check(np.uint16([0, 1, 2, 65535]), np.float32([0.5, 1, 65535]))
    check(np.float32([0.5, 1, 2.5, 3, 4]), [0, 1, 3])
    check(np.uint8([0, 1, 255]), range(-1, 300, 2))


def test_wide_counts(device):
    # A CPU gets only as many elements as it takes to use 64-bit counters.
    n = 2**30 if device._is_cpu else 2**32 + 5
    assert list(pc.histogram(pc.views.constant(n, 0.7, "f4"), 2, (0, 1))[0]) == [0, n]


def test_new_bins_and_ranges_build_nothing():
    x = np.arange(100, dtype="f4")
    check(x, 2, (0, 1))
    before = builds()
    for bins in range(3, 20):
        check(x, bins, (-bins, 7.5 * bins))
    assert builds() == before


def test_result_takes_the_check_without_blocking(context):
    x, bad, status = pc.asvector(np.float32([1, 2, 2])), pc.asvector(np.float32([1, NAN])), pc.zeros(2, "i8")
    gate = pc.UserEvent(context)
    try:
        counts, _ = pc.histogram(x, 2, result=status, wait_for=gate)
        pc.histogram(bad, 2, result=status[1:])
        ranged, _ = pc.histogram(x, 2, (0, 3))
    finally:
        gate.set_status(0)
    assert (list(counts), list(ranged)) == ([1, 2], [1, 2])
    assert [code != 0 for code in status] == [False, True]


@pytest.mark.parametrize(
    ("values", "arguments", "error", "words"),
    [
        ([1, NAN], (3,), ValueError, "not finite"),
        ([1, INF], (3,), ValueError, "not finite"),
        ([1e30, 1e30], (3,), ValueError, "too narrow"),
        ([1], (0,), ValueError, "1 to 2"),
        ([1], (2**40,), ValueError, "1 to 2"),
        ([1], (2.5,), TypeError, "integer"),
        ([1], ("auto",), pc.UnsupportedError, "auto"),
        ([1], (3, (1, 0)), ValueError, "from 1 to 0"),
        ([1], (3, (0, INF)), ValueError, "not finite"),
        ([1], (3, (0, 1, 2)), TypeError, "two real numbers"),
        ([1], ([0, 2, 1],), ValueError, "must not decrease"),
        ([1], ([0, NAN],), ValueError, "NaN"),
        ([1], (pc.views.counting(4, 3, -1, "f4"),), ValueError, "must not decrease"),
        ([1], ([1j, 2j],), TypeError, "real numbers"),
    ],
)
def test_bad_input_changes_nothing(values, arguments, error, words):
    out = pc.full(4, 7, "i8"), pc.full(4, 7, "f4")
    with pytest.raises(error, match=words) as caught:
        pc.histogram(pc.asvector(np.float32(values)), *arguments, out=out)
    assert isinstance(caught.value, pc.Error)
    assert [list(each) for each in out] == [[7] * 4] * 2


@pytest.mark.parametrize("dtype", ["i1", "i2"])
def test_small_integers(dtype, strategy, rng):
    """Bytes are counted by value, and two bytes are estimated in float32."""
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    x = np.concatenate([np.arange(least, most + 1), rng.integers(least, most, 30_000)]).astype(dtype)
    ranges = ((least, most), (least, most + 1), (-100, 100), (-1e-9, 1 + 1e-9), (1 + 1e-9, 3), (-1e12, 1e12))
    for ends in ranges:
        for bins in (1, 200, 256, 70_000):
            check(x, bins, ends)
