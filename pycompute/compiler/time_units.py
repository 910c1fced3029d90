"""NumPy's units of time. The calendar's formulas take Python integers and traced ones alike."""

from __future__ import annotations

from typing import Any

import numpy as np

from pycompute.compiler.dtypes import DType
from pycompute.errors import InvalidTypeError

NAT = -(2**63)
CALENDAR_UNITS = ("Y", "M")
_DAYS_IN_400_YEARS = 146_097
_EPOCH = 719_468  # days from 1 March of year 0, which puts leap days last, to 1970
_SECOND = 10**18
DAY = 86_400 * _SECOND
_YEAR = _DAYS_IN_400_YEARS * DAY // 400
MONTH = _YEAR // 12
_ATTOSECONDS = {
    "Y": _YEAR,
    "M": MONTH,
    "W": 7 * DAY,
    "D": DAY,
    "h": 3600 * _SECOND,
    "m": 60 * _SECOND,
} | {unit: _SECOND // 1000**k for k, unit in enumerate(("s", "ms", "us", "ns", "ps", "fs", "as"))}


def unit_of(dtype: DType) -> str:
    return np.datetime_data(dtype)[0]


def tick_length(dtype: DType) -> int:
    """In attoseconds. A year and a month have their mean lengths."""
    unit, step = np.datetime_data(dtype)
    return _ATTOSECONDS[unit] * step


def ticks(time: Any, dtype: DType) -> tuple[int, bool]:
    """A time other than NaT in units of `dtype`, rounded down, and whether that is exact.

    NumPy's own conversion wraps in silence: the year 9999 does not fit in nanoseconds.
    """
    count, old, new = int(time.view(np.int64)), unit_of(time.dtype), unit_of(dtype)
    if "generic" in (old, new):
        return count, True
    length, exact = count * tick_length(time.dtype), True
    if (old in CALENDAR_UNITS) != (new in CALENDAR_UNITS):
        if dtype.kind == "m":
            raise InvalidTypeError(f"{time.dtype} does not convert to {dtype}: months have no fixed length")
        if old in CALENDAR_UNITS:
            length = days_from_months(length // MONTH) * DAY
        else:
            months = months_from_days(length // DAY)
            length, exact = months * MONTH, days_from_months(months) * DAY == length
    whole, rest = divmod(length, tick_length(dtype))
    return whole, exact and not rest


def _days_before(year: Any) -> Any:
    return 365 * year + year // 4 - year // 100 + year // 400


def days_from_months(months: Any) -> Any:
    year, month = divmod(months + (1970 * 12 - 2), 12)
    return _days_before(year) + (153 * month + 2) // 5 - _EPOCH  # from March, five months have 153 days


def months_from_days(days: Any) -> Any:
    era, day = divmod(days + _EPOCH, _DAYS_IN_400_YEARS)
    year = (day + 2) * 400 // _DAYS_IN_400_YEARS
    year = year - (_days_before(year) > day)
    return (era * 400 + year) * 12 + (5 * (day - _days_before(year)) + 2) // 153 - (1970 * 12 - 2)


def fitting_counts(source: DType, target: DType) -> tuple[int, int] | None:
    """The first and last count of `source` that a finer unit holds; None for any other pair of types."""
    if source.kind + target.kind not in ("mm", "MM") or "generic" in (unit_of(source), unit_of(target)):
        return None
    if tick_length(target) >= tick_length(source):
        return None
    if source.kind == "m":
        most = (-NAT - 1) * tick_length(target) // tick_length(source)
        return -most, most
    first, last = np.array([NAT + 1, -NAT - 1]).view(target)
    low, is_exact = ticks(first, source)
    return low + (not is_exact), ticks(last, source)[0]
