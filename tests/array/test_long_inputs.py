"""The paths that only long rows and lines take."""

import numpy as np
import pytest

import pycompute as pc
import pycompute.array as xp
from pycompute.array import ordering
from pycompute.ranges.shaped import LONG_ROW
from tests.array.support import assert_same, numbers


@pytest.mark.parametrize("width", [LONG_ROW + 3, 3 * LONG_ROW + 1])
def test_expressions_over_long_rows(width, rng):
    def results(u, column, few):
        inner = u[1:, 1:-1] + u[:-1, :-2] * column - u[:-1, :1:-1]
        new = u.copy()
        new[1:, 2:] = inner
        mixed = u[:, 1:].reshape(7, 1, width - 1) + few  # `few` has short rows in another order
        return new, inner.sum(axis=0), inner.sum(axis=1), inner.cumsum(axis=1), mixed.sum()

    arrays = numbers(rng, (7, width)), numbers(rng, (6, 1)), numbers(rng, (3, 1))
    assert_same(results(*map(xp.asarray, arrays)), results(*arrays))


@pytest.mark.parametrize("dtype", ["f4", "i4"])
def test_extremes_of_long_rows(dtype, rng):
    for shape in (2, 63), (2, 64), (3, 5, 129), (701, 257), (9, 2**15 + 1), (0, 64):
        host = numbers(rng, shape, dtype)
        rows = host.reshape(-1, shape[-1])
        rows[::2, -1], rows[1::4] = 50, np.sort(rows[1::4])
        if dtype == "f4":
            rows[::3, [40, -2]], rows[::7, 0] = np.nan, np.nan
        array = xp.asarray(host)
        assert_same((array.argmax(-1), array.argmin(-1)), (host.argmax(-1), host.argmin(-1)))


def test_extremes_of_long_rows_of_a_view_by_a_key_and_by_less(rng):
    host = numbers(rng, (33, 600))
    view, expected = xp.asarray(host)[::-1, 1::2], abs(host[::-1, 1::2]).argmax(1)
    assert_same(pc.max_element(view, key=abs, axis=1), expected)
    assert_same(pc.min_element(view, less=lambda a, b: abs(a) > abs(b), axis=1), expected)


def periodic(rng, n):
    """Every sampled element is an outlier."""
    values = rng.random(n, np.float32)
    values[:: n // round(n ** (2 / 3)) | 1] = 9
    return values


LINES = {
    "uniform": lambda rng, n: rng.random(n, np.float32),
    "two values": lambda rng, n: np.float32(np.arange(n) % 2),
    "a NaN": lambda rng, n: np.where(np.arange(n) == 5, np.nan, rng.random(n, np.float32)),
    "mostly NaN": lambda rng, n: np.where(np.arange(n) % 8, np.nan, rng.random(n, np.float32)),
    "periodic": periodic,
}


@pytest.mark.parametrize("kind", LINES)
def test_the_median_of_one_long_line(kind, rng):
    for n in (ordering._SHORTEST_SELECTED, ordering._SHORTEST_SELECTED + 1):
        line = LINES[kind](rng, n)
        assert_same(xp.median(xp.asarray(line)), np.median(line))
    assert_same(xp.median(xp.asarray(line[None]), 1, keepdims=True), np.median(line[None], 1, keepdims=True))


def test_byte_indices_are_checked_unless_all_fit(rng):
    table, pixels = numbers(rng, 256), np.uint8([[0, 255], [7, 128]])
    assert_same(xp.asarray(table)[xp.asarray(pixels)], table[pixels])
    assert_same(xp.asarray(table)[xp.asarray(pixels.view("i1"))], table[pixels.view("i1")])
    with pytest.raises(IndexError, match="255"):
        xp.asarray(table)[:255][xp.asarray(pixels)]


@pytest.mark.parametrize(
    ("dtype", "extent", "good", "bad"),
    [
        (np.int8, 127, [-127, 126], [-128, 127]),
        (np.int8, 300, [-128, 127], []),
        (np.uint64, 300, [0, 299], [300, 2**63, 2**64 - 1]),
        (np.int64, 300, [-300, 299], [-301, 300, -(2**63), 2**63 - 1]),
    ],
)
@pytest.mark.parametrize("place", [np.asarray, xp.asarray])
def test_indices_at_the_ends_of_their_types(place, dtype, extent, good, bad):
    host = np.arange(extent, dtype=np.float32)
    array = xp.asarray(host)
    assert np.array_equal(array[place(np.array(good, dtype))].to_numpy(), host[good])
    for index in bad:
        with pytest.raises(IndexError, match=f"index {index} is out of range"):
            array[place(np.array([0, index], dtype))]
