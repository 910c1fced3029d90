"""A sort by several numbers goes by radix, and gives what comparing them gives."""

import numpy as np
import pytest

import pycompute as pc
from pycompute.algorithms.ordered import sorting
from pycompute.primitives import radix_sort
from tests.support import any_bits, assert_same

N = 70_001


@pytest.fixture(autouse=True)
def _never_by_merging(monkeypatch):
    monkeypatch.setattr(radix_sort, "_UNMERGED_BITS", -100)
    monkeypatch.delattr(sorting, "merge_sort")


def awkward(rng, dtype, n=N):
    """Many ties, among values that include the extremes, both zeros, and NaNs of both signs or NaT."""
    dtype = np.dtype(dtype)
    if dtype.kind == "c":
        return awkward(rng, f"f{dtype.itemsize // 2}", 2 * n).view(dtype)
    if dtype.kind == "f":
        special = np.array([0, -0.0, np.nan, -np.nan, np.inf, -np.inf], dtype)
    else:
        top = 1 << (8 * dtype.itemsize - 1)
        special = np.array([0, 1, top - 1, top, top + 1, 2 * top - 1], f"u{dtype.itemsize}").astype(
            "?" if dtype.kind == "b" else f"u{dtype.itemsize}"
        )
    return rng.choice(np.concatenate([special.view(dtype), any_bits(rng, 6, dtype)]), n)


def ranks(column, reverse):
    if column.dtype.kind == "c":
        halves = column.real, column.imag
        return [*map(np.isnan, halves), *(rank for half in halves for rank in ranks(half, reverse))]
    rising = np.unique(column, return_inverse=True)[1]
    return [np.where(column != column, len(column), -rising if reverse else rising)]


def tuple_order(columns, reverse):
    return np.lexsort([rank for column in columns for rank in ranks(column, reverse)][::-1])


def check_zip(rng, dtypes, reverse):
    columns = [awkward(rng, dtype) for dtype in dtypes]
    vectors, order = list(map(pc.asvector, columns)), tuple_order(columns, reverse)
    places = pc.sort_by_key(pc.views.zip(*vectors), pc.arange(N), reverse=reverse)[1]
    assert_same(places, order)
    for vector, column in zip(vectors, columns, strict=True):
        assert_same(vector, column[order])


def test_a_zip_of_two_words(strategy, rng):
    """The float has bytes in both."""
    check_zip(rng, ("i2", "f8", "?"), reverse=True)


@pytest.mark.parametrize(
    ("dtypes", "reverse"),
    [(("f4", "i4"), False), (("?", "f2"), True), (("m8[s]", "c8"), False), (("m8[s]", "c8"), True)],
)
def test_argsort_of_a_zip(dtypes, reverse, rng):
    columns = [awkward(rng, dtype) for dtype in dtypes]
    assert_same(pc.argsort(pc.views.zip(*columns), reverse=reverse), tuple_order(columns, reverse))


def test_records_with_padding_and_an_array(rng):
    records = any_bits(rng, N, np.dtype([("tag", "i1"), ("pair", "i2", 2)], align=True))
    columns = [awkward(rng, dtype) for dtype in ("i1", "i2", "i2")]
    records["tag"], records["pair"] = columns[0], np.stack(columns[1:], axis=1)
    assert_same(pc.sort(pc.asvector(records)), records[tuple_order(columns, False)])


def test_a_key_that_returns_a_tuple_and_captures_a_vector(rng):
    table, x = awkward(rng, "f4", 256), any_bits(rng, N, "u4")
    resident = pc.asvector(table)
    order = tuple_order([table[x & 255], x >> 30], True)
    assert_same(pc.sort(pc.asvector(x), key=lambda a: (resident[a & 255], a >> 30), reverse=True), x[order])
