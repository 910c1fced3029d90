"""Python's scalars and lists become elements exactly, or are refused."""

import collections
import datetime
import decimal
import fractions
import operator

import numpy as np
import pytest
from hypothesis import given, strategies as st

import pycompute as pc
from pycompute.containers import FlatMap, FlatSet
from tests.support import INTEGERS, assert_same

pd = pytest.importorskip("pandas")
pa = pytest.importorskip("pyarrow")

EDGES = [
    sign * 2**power + shift for power in (7, 24, 31, 53, 63, 64) for sign in (1, -1) for shift in (-1, 0, 1)
]
integers = st.sampled_from(EDGES) | st.integers(-3, 3) | st.integers(-(2**65), 2**65)
COMPARISONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)


def as_numpy(value):
    return np.int64(value) if -(2**63) <= value < 2**53 else np.uint64(value) if 0 <= value < 2**64 else value


@given(
    st.lists(integers, min_size=1, max_size=4),
    st.sampled_from([list, tuple, collections.deque]),
    st.booleans(),
)
def test_a_list_of_integers_is_exact_or_refused(values, kind, from_numpy):
    data = kind(map(as_numpy, values) if from_numpy else values)
    low, high = min(values), max(values)
    if (low >= -(2**63) and high < 2**63) or (low >= 0 and high < 2**64):
        vector = pc.asvector(data)
        assert (vector.dtype.kind in "iu", vector.to_numpy().tolist()) == (True, values)
        if kind is list:
            assert pc.sort(data) == sorted(values)
    else:
        with pytest.raises(pc.Error, match="no 64-bit integer type"):
            pc.asvector(data)


@given(integers, st.floats(allow_nan=False))
def test_an_integer_among_floats_is_exact_or_refused(whole, real):
    if float(whole) == whole:
        assert pc.asvector([whole, real]).to_numpy().tolist() == [whole, real]
    else:
        with pytest.raises(ValueError, match="would be rounded"):
            pc.asvector([whole, real])
    assert pc.asvector([whole, real], float)[0] == float(whole)


FORMS = (
    int,
    as_numpy,
    fractions.Fraction,
    decimal.Decimal,
    lambda v: pa.scalar(as_numpy(v)) if 0 <= v < 2**64 else v,
)


@given(integers, st.sampled_from(INTEGERS), st.sampled_from(FORMS), st.booleans())
def test_a_scalar_is_stored_exactly_or_refused(whole, dtype, form, has_fraction):
    value = fractions.Fraction(2 * whole + 1, 2) if has_fraction else form(whole)
    fits = not has_fraction and np.iinfo(dtype).min <= whole <= np.iinfo(dtype).max
    for store in (lambda v: v.append(value), lambda v: v.extend([value])):
        vector = pc.empty(0, dtype)
        if fits:
            store(vector)
        else:
            with pytest.raises(ValueError, match="does not fit"):
                store(vector)
        assert vector.to_numpy().tolist() == [whole] * fits


@given(st.lists(st.sampled_from(EDGES).filter(lambda v: 0 <= v < 2**64), min_size=1, max_size=5), integers)
def test_searches_are_exact(keys, other):
    keys.sort()
    x = np.array(keys, np.uint64)
    assert (pc.count(x, other), pc.lower_bound(x, other)) == (keys.count(other), sum(k < other for k in keys))
    sought = [1, 2**63 + 1, keys[-1]]
    assert pc.binary_search(x, sought).tolist() == [each in keys for each in sought]
    assert (other in FlatSet(keys), decimal.Decimal(other) in FlatSet(keys)) == (other in keys,) * 2


def test_long_integers_in_other_sequences():
    for data in (range(2**63 - 1, 2**63 + 1), np.array([2**63 - 1, 2**63], object)):
        assert_same(pc.asvector(data), np.uint64([2**63 - 1, 2**63]))
    assert_same(pc.arange(2**63 - 1, 2**63 + 1), np.uint64([2**63 - 1, 2**63]))
    assert pc.asvector([[1, 2**63 + 1]], pc.types.ulong2)[0].item() == (1, 2**63 + 1)
    with pytest.raises(pc.Error, match="no 64-bit integer type"):
        pc.lower_bound(np.array([2**53, 2**53 + 1]), [2**53 + 1, 2**64])
    with pytest.raises(ValueError, match="out of bounds"):
        pc.asvector([np.int64(300)], "u1")


def test_a_slice_is_assigned_as_exactly_as_an_element():
    vector = pc.asvector([1, 2])
    with pytest.raises(ValueError, match=r"1\.5 does not fit"):
        vector[:] = [1.5, 2]
    assert list(vector) == [1, 2]


STAMPS = np.datetime64("2020-01-01", "ns") + np.arange(3)


@pytest.mark.parametrize("form", [pd.Timestamp, lambda t: pa.array(np.array([t]))[0], str])
def test_nanoseconds_survive(form):
    value, vector = form(STAMPS[1]), pc.asvector(STAMPS)
    assert (pc.find(STAMPS, value), pc.lower_bound(STAMPS, value), pc.count(vector, value)) == (1, 1, 1)
    assert list(pc.upper_bound(STAMPS, [value])) == [2]
    assert_same(vector > value, STAMPS > STAMPS[1])  # noqa: SIM300
    assert (value in vector[1:], value in vector[::2], value in FlatSet(STAMPS[::2])) == (True, False, False)
    assert FlatMap(STAMPS, [7, 8, 9])[value] == 8
    assert pc.fill(vector, value)[0] == pc.asvector([value], "M8[ns]")[0] == STAMPS[1]
    assert pc.asvector([(value, 1)], "M8[ns],i4")[0][0] == STAMPS[1]
    with pytest.raises(ValueError, match="does not fit"):
        pc.full(1, value, "M8[us]")


def test_timedeltas_and_captures():
    tick, stamp = pd.Timedelta(1, "ns"), pd.Timestamp(STAMPS[1])
    assert_same(pc.asvector(STAMPS) + tick, STAMPS + 1)
    assert (pc.find(STAMPS - STAMPS[0], tick), pc.count_if(STAMPS, lambda t: t >= stamp)) == (1, 2)
    assert pc.full(1, stamp)[0] == STAMPS[1]
    assert np.isnat(pc.fill(STAMPS - STAMPS[0], pd.NaT)).all()
    with pytest.raises(ValueError, match="does not fit"):
        pc.full(1, datetime.timedelta.max)


NANOSECONDS = {"D": 86_400 * 10**9, "s": 10**9, "ns": 1}
counts = st.integers(-3, 3) | st.sampled_from([86_399, 86_400, 2_932_896, -2_932_896, 10**9, 2**62, -(2**62)])


@given(st.sampled_from(["D", "ns"]), st.sampled_from(list(NANOSECONDS)), st.lists(counts, min_size=1), counts)
def test_times_of_unlike_units_compare_exactly(unit, other_unit, values, count):
    times = pc.asvector(np.array([*values, -(2**63)]).view(f"M8[{unit}]"))
    time = np.int64(count).view(f"M8[{other_unit}]")
    for compare in COMPARISONS:
        expected = [compare(v * NANOSECONDS[unit], count * NANOSECONDS[other_unit]) for v in values]
        for other in (time, pc.full(len(times), time)) if other_unit != "s" else (time,):
            assert list(compare(times, other)) == [*expected, compare is operator.ne]


def test_a_far_date_does_not_wrap():
    never = datetime.date(9999, 12, 31)
    assert pc.count_if(STAMPS, lambda t: never > t) == 3
    days = pc.asvector(np.array([STAMPS[0], never], "M8[D]"))
    assert (pc.lower_bound(STAMPS, never), pc.lower_bound(days, STAMPS[1])) == (3, 1)
    assert list(pc.upper_bound(STAMPS, days)) == [1, 3]
    months = pc.asvector(np.array(["2020-01", "2020-02"], "M8[M]"))
    assert list(months >= datetime.date(2020, 1, 2)) == list(months == datetime.date(2020, 2, 1)) == [0, 1]
    for call in (
        lambda: pc.merge(STAMPS, [never]),
        lambda: pc.asvector(np.array([never], "M8[D]"), "M8[ns]"),
        lambda: pc.copy(np.array([never], "M8[D]"), out=pc.asvector(STAMPS)),
        lambda: pc.asvector(STAMPS) - never,
        lambda: pc.asvector([never], "M8[ns]"),
        lambda: pc.asvector([np.datetime64(never), STAMPS[0]]),
        lambda: pc.find(STAMPS, "9999-12-31T00:00:00.000000001"),
    ):
        with pytest.raises(ValueError, match="does not fit"):
            call()


@pytest.mark.parametrize("on", [None, "host"])
def test_a_list_keeps_its_kind_of_item(on):
    days = [datetime.date(2020, 1, day) for day in (3, 1, 2)]
    for items in ([2**63 + 2, 1, 5], [True, False]) if on else (days, list(STAMPS[::-1])):
        expected = sorted(items)
        pc.sort(items, on=on)
        assert (items, list(map(type, items))) == (expected, list(map(type, expected)))
    items = [2.0, None, 1.0]
    with pytest.raises(ValueError, match="nulls"):
        pc.sort(items, on=on)
    assert items == [2.0, None, 1.0]


def test_integers_do_not_wrap_into_a_list():
    for values, out in (([-1], [2**63]), ([2**63], [0])):
        with pytest.raises(TypeError, match="could wrap"):
            pc.copy(values, out=out)
