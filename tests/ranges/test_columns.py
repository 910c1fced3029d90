"""Columns of pandas, Polars and Arrow, in and out."""

import datetime
import decimal

import numpy as np
import pytest

import pycompute as pc
from pycompute.containers import Bitset, FlatMap, FlatSet
from tests.support import assert_same

pd = pytest.importorskip("pandas")
pa = pytest.importorskip("pyarrow")
pl = pytest.importorskip("polars")

BIG = 2**53


def arrow(values, kind):
    return pa.array(values, pa.from_numpy_dtype(np.dtype(kind)))


class OnlyCapsules:
    def __init__(self, array):
        self.array = array

    def __len__(self):
        return len(self.array)

    def __arrow_c_array__(self, requested_schema=None):
        return self.array.__arrow_c_array__(requested_schema)


def masked(values, kind):
    name = {"i8": "Int64", "u1": "UInt8", "?": "boolean", "f4": "Float32"}[kind]
    return pd.array(values, name)


FORMS = {
    "pandas": lambda *a: pd.Series(masked(*a)),
    "pandas array": masked,
    "pandas index": lambda *a: pd.Index(masked(*a)),
    "pandas over Arrow": lambda *a: pd.Series(pd.arrays.ArrowExtensionArray(arrow(*a))),
    "pandas categories": lambda values, kind: pd.Series(
        pd.Categorical(values, np.unique(np.array([v for v in values if v is not None], kind)))
    ),
    "Polars": lambda *a: pl.Series(arrow(*a)),
    "Arrow": arrow,
    "Arrow chunks": lambda values, kind: pa.chunked_array([arrow(values[:1], kind), arrow(values[1:], kind)]),
    "Arrow dictionary": lambda *a: arrow(*a).dictionary_encode(),
    "Arrow runs": lambda *a: pytest.importorskip("pyarrow.compute").run_end_encode(arrow(*a)),
    "capsules": lambda *a: OnlyCapsules(arrow(*a)),
}


@pytest.fixture(params=FORMS)
def column(request):
    return FORMS[request.param]


def test_values_keep_their_type(column):
    for values, kind in (([BIG + 1, 7, BIG], "i8"), ([3, 255], "u1"), ([True, False], "?")):
        assert_same(pc.asvector(column(values, kind)), np.array(values, kind))
    big = column([BIG + 1, 7, BIG], "i8")
    assert pc.count(big, BIG) == 1
    assert_same(pc.asvector([BIG, 7, BIG]) == big, np.array([False, True, True]))
    assert_same(FlatSet([BIG]).contains(big), np.array([False, False, True]))


USES = {
    "count": lambda c: pc.count(c, BIG),
    "host": lambda c: pc.reduce(c, on="host"),
    "auto": lambda c: pc.reduce(c, on="auto"),
    "asvector": pc.asvector,
    "as int32": lambda c: pc.asvector(c, "i4"),
    "zip": lambda c: pc.views.zip(c, c),
    "search": lambda c: pc.lower_bound([1, 2], c),
    "operator": lambda c: pc.arange(3) + c,
    "extend": lambda c: pc.arange(3).extend(c),
    "set": lambda c: FlatSet([1]).contains(c),
    "map": lambda c: FlatMap([1, 2, 3], c),
    "bits": Bitset,
}


def test_nulls_in_integers_and_bools_are_refused(column):
    for data in (column([BIG + 1, None, BIG], "i8"), column([True, None, False], "?")):
        for use in USES.values():
            with pytest.raises(ValueError, match=r"nulls.*fill") as raised:
                use(data)
            assert isinstance(raised.value, pc.Error)


def test_nulls_in_floats_are_nan(column):
    floats = column([1.5, None, 2.5], "f4")
    np.testing.assert_array_equal(pc.asvector(floats), np.float32([1.5, np.nan, 2.5]), strict=True)
    np.testing.assert_array_equal(pc.asvector(column([1, None], "i8"), float), [1, np.nan])
    with pytest.raises(ValueError, match="nulls"):
        pc.asvector(floats, "i4")


def test_other_columns_with_nulls():
    for data in (
        pd.Series([BIG + 1, None], dtype=object),
        pd.Series([True, np.nan], dtype=object),
        pl.Series([BIG + 1, None], dtype=pl.Int128),
    ):
        with pytest.raises(ValueError, match="nulls"):
            pc.asvector(data)
    for rows in (
        pd.DataFrame({"x": masked([1, None], "i8"), "y": [1, 2]}),
        pl.Series([[1, None], [1, 2]], dtype=pl.Array(pl.Int64, 2)),
    ):
        with pytest.raises(ValueError, match="nulls"):
            pc.asvector(rows, pc.types.long2)
    assert_same(pc.asvector(pl.Series([BIG + 1], dtype=pl.Int128)), np.array([BIG + 1]))
    mixed = pd.DataFrame({"x": [BIG + 1], "y": [2.0]})
    assert pc.asvector(mixed, pc.types.long2)[0].item() == (BIG + 1, 2)


TIMES = np.array(["2020-01-01T00:00:00.000000001", "NaT", "1999-05-05"], "M8[ns]")
DATES = [datetime.date(2020, 1, 1), None, datetime.date(9999, 12, 31)]


def test_times_keep_their_nanoseconds_and_nulls():
    zoned = pd.Series(TIMES).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    for data in (
        pd.Series(TIMES),
        pd.Series(TIMES).astype(object),
        list(pd.Series(TIMES)),
        zoned,
        pd.Index(zoned),
        pl.Series(zoned),
        pa.array(zoned),
        zoned.convert_dtypes(dtype_backend="pyarrow"),
    ):
        assert_same(pc.asvector(data), TIMES)
    for data in (pd.Series(DATES), pl.Series(DATES), pa.array(DATES), DATES):
        assert_same(pc.asvector(data), np.array(DATES, "M8[D]"))
    assert pc.find(zoned, zoned[2]) == pc.find(zoned, zoned[2].to_pydatetime()) == 2


@pytest.mark.parametrize("n", [5, 50_000])
@pytest.mark.parametrize("on", [None, "host"])
def test_immutable_data_is_not_written(n, on):
    labels = np.arange(n)[::-1]
    frame = pd.DataFrame({"a": labels}, index=labels.copy())
    ranged = pd.RangeIndex(n - 1, -1, -1)
    for data in (frame.index, ranged, pd.Index(masked(labels, "i8")), pl.Series(labels), pa.array(labels)):
        for write in (
            pc.sort,
            lambda x, on: pc.fill(x, 1, on=on),
            lambda x, on: pc.copy(labels, out=x, on=on),
        ):
            with pytest.raises(ValueError, match="read-only"):
                write(data, on=on)
        with pytest.raises(ValueError, match="read-only"):
            pc.sort(pc.mapped_view(data[:1]))
        np.testing.assert_array_equal(data, labels)


def test_a_writable_column_is_written():
    values = masked([3, 1, 2], "i8")
    assert pc.sort(values) is values
    assert list(values) == [1, 2, 3]


TABLE = {"a": [1, 2], "b": [3, 4]}
CURES = {
    "frame": (lambda: pd.DataFrame(TABLE), "column.*views.zip"),
    "Polars frame": (lambda: pl.DataFrame(TABLE), "column.*views.zip"),
    "lazy frame": (lambda: pl.LazyFrame(TABLE), "column.*views.zip"),
    "table": (lambda: pa.table(TABLE), "column.*views.zip"),
    "batch": (lambda: pa.record_batch(TABLE), "column.*views.zip"),
    "structs": (lambda: pl.DataFrame(TABLE).to_struct(), "column.*views.zip"),
    "levels": (lambda: pd.MultiIndex.from_frame(pd.DataFrame(TABLE)), "column.*views.zip"),
    "tuple": (lambda: (pd.Series([1, 2]), np.array([3.0, 4.0])), "column.*views.zip"),
    "vectors": (lambda: (pc.arange(2), pc.arange(2)), "column.*views.zip"),
    "dict": (lambda: TABLE, "column.*views.zip"),
    "text": (lambda: pd.Series(["a", None]), "codes"),
    "objects": (lambda: pd.Series(["a"], dtype=object), "codes"),
    "categories": (lambda: pd.Series(["a"], dtype="category"), "codes"),
    "own order": (lambda: pd.Categorical([1, 2], [2, 1], ordered=True), "codes"),
    "Polars text": (lambda: pl.Series(["a"]), "codes"),
    "enum": (lambda: pl.Series(["a"], dtype=pl.Enum(["a"])), "codes"),
    "Arrow text": (lambda: pa.array(["a"]), "codes"),
    "dictionary": (lambda: pa.array(["a"]).dictionary_encode(), "codes"),
    "array": (lambda: np.array(["a"]), "codes"),
    "decimals": (lambda: pa.array([decimal.Decimal("1.10")]), "Decimal.*float"),
}


@pytest.mark.parametrize("name", CURES)
def test_an_error_names_the_cure(name):
    make, words = CURES[name]
    for use in (pc.reduce, pc.asvector):
        with pytest.raises(pc.Error, match=words):
            use(make())
    if name != "dict":  # a set takes a dict's keys
        with pytest.raises(pc.Error):
            FlatSet(make())


@pytest.mark.parametrize("kind", ["?", "u1", "i8", "f4", "M8[ns]", "M8[D]", "m8[us]"])
def test_arrow_and_polars_take_a_vector_in_one_read(kind, monkeypatch):
    values = (np.arange(9) % 4).astype(kind)
    if values.dtype.kind in "fmM":
        values[2] = None
    vector = pc.asvector(values)
    monkeypatch.setattr(pc.Vector, "__iter__", None)
    monkeypatch.setattr(pc.Vector, "get", None)
    for source, expected in ((vector, values), (vector[::-2], values[::-2]), (vector[:0], values[:0])):
        for made in (pa.array(source), pl.Series(source)):
            np.testing.assert_array_equal(np.asarray(made), expected, strict=True)
    assert pa.array(vector).null_count == (values.dtype.kind in "mM")


def test_an_array_goes_to_arrow_by_rows():
    values = np.arange(6, dtype="i4").reshape(3, 2)
    array = pc.Array(values)
    assert pa.array(array).to_pylist() == values.tolist()
    assert pl.Series(array[1]).to_list() == [2, 3]
    assert type(pc.asvector(values[0]) + array) is pc.Array
    with pytest.raises(ValueError, match="reshape"):
        pa.array(array[0, 0])


def test_views_structs_and_requested_types_go_to_arrow():
    vector = pc.asvector([1, 2])
    pairs = pc.views.zip(vector, pc.asvector([0.5, 1.5]))
    assert pl.Series(pairs).to_list() == [{"f0": 1, "f1": 0.5}, {"f0": 2, "f1": 1.5}]
    assert pa.array(vector, pa.float32()).equals(pa.array([1, 2], pa.float32()))
    assert pl.DataFrame({"a": vector})["a"].to_list() == pd.DataFrame({"a": vector})["a"].tolist() == [1, 2]
    assert pa.array(pc.asvector(np.array([1], "m8[10s]")))[0].as_py().seconds == 10
    with pytest.raises(ValueError, match="mask"):
        pa.array(vector, mask=np.array([True, False]))
    rows = np.array([([1, 2],), ([3, 4],)], [("row", "i4", 2)])
    assert pa.array(pc.asvector(rows)).to_pylist() == [{"row": [1, 2]}, {"row": [3, 4]}]
    with pytest.raises(TypeError, match="Arrow has no type for complex"):
        pa.array(pc.asvector([1j]))


@pytest.mark.parametrize(("count", "dtype"), [(2**31, "M8[D]"), (2**62, "M8[10s]"), (-(2**62), "m8[10s]")])
def test_times_that_would_wrap_in_arrow_are_refused(count, dtype):
    with pytest.raises(pc.Error, match="fit"):
        pa.array(pc.asvector(np.array([count, "NaT", 1], dtype)))
