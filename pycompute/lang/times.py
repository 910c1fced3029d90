"""NumPy's ufuncs and casts on datetimes and timedeltas, which are counts of a unit or NaT."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pycompute.errors import InvalidTypeError
from pycompute.lang.choices import select, where
from pycompute.lang.dtypes import FLOAT64, INT64, DType
from pycompute.lang.graph import compute, current
from pycompute.lang.integers import COMPARISONS, Rules, truncated_divmod
from pycompute.lang.traced import Traced

_NAT = -(2**63)
_DAYS_IN_400_YEARS = 146_097
_EPOCH = 719_468  # days from 1 March of year 0, which puts leap days last, to 1970
_SECOND = 10**18
_DAY = 86_400 * _SECOND
_YEAR = _DAYS_IN_400_YEARS * _DAY // 400
_ATTOSECONDS = {
    "Y": _YEAR,
    "M": _YEAR // 12,
    "W": 7 * _DAY,
    "D": _DAY,
    "h": 3600 * _SECOND,
    "m": 60 * _SECOND,
} | {unit: _SECOND // 1000**k for k, unit in enumerate(("s", "ms", "us", "ns", "ps", "fs", "as"))}


def _count(value: Traced) -> Any:
    return compute("{0}", INT64, value) if value.dtype.kind in "mM" else value


def _is_nat(value: Traced) -> Any:
    return compute("{0} == LONG_MIN", np.dtype(bool), value)


def convert(value: Traced, dtype: DType) -> Traced:
    """A cast from or to a time. Coarser units round down."""
    if dtype.kind not in "mM":
        return _count(value).astype(dtype)  # type: ignore[no-any-return]
    if value.dtype.kind != dtype.kind or np.datetime_data(value.dtype)[0] == "generic":
        return compute("{0}", dtype, _count(value).astype(INT64))
    if np.datetime_data(dtype)[0] == "generic":
        return compute("{0}", dtype, value)
    with current().spelling_out():
        return compute("{0}", dtype, where(_is_nat(value), _NAT, _change_unit(value, dtype)))


def _change_unit(value: Traced, dtype: DType) -> Any:
    (old_unit, old_step), (new_unit, new_step) = np.datetime_data(value.dtype), np.datetime_data(dtype)
    old, new = _ATTOSECONDS[old_unit] * old_step, _ATTOSECONDS[new_unit] * new_step
    count, month = _count(value), _ATTOSECONDS["M"]
    if dtype.kind == "m" or (old_unit in "YM") == (new_unit in "YM"):
        return _rescale(count, old, new)
    if old_unit in "YM":
        return _rescale(_days_from_months(_rescale(count, old, month)), _DAY, new)
    return _rescale(_months_from_days(_rescale(count, old, _DAY)), month, new)


def _rescale(count: Any, old: int, new: int) -> Any:
    common = math.gcd(old, new)
    if max(old, new) // common >= 2**63:
        raise InvalidTypeError("the two units of time are too far apart to convert in 64 bits")
    return count * (old // common) // (new // common)


def _days_before(year: Any) -> Any:
    return 365 * year + year // 4 - year // 100 + year // 400


def _days_from_months(months: Any) -> Any:
    year, month = divmod(months + (1970 * 12 - 2), 12)
    return _days_before(year) + (153 * month + 2) // 5 - _EPOCH  # from March, five months have 153 days


def _months_from_days(days: Any) -> Any:
    era, day = divmod(days + _EPOCH, _DAYS_IN_400_YEARS)
    year = (day + 2) * 400 // _DAYS_IN_400_YEARS
    year = year - (_days_before(year) > day)
    return (era * 400 + year) * 12 + (5 * (day - _days_before(year)) + 2) // 153 - (1970 * 12 - 2)


def _any_nat(*values: Traced) -> Any:
    flags = [_is_nat(value) for value in values if value.dtype.kind in "mM"]
    return flags[0] | flags[-1]


def _on_counts(function: Callable[..., Any], if_nat: Any = _NAT) -> Callable[..., Traced]:
    # A float result that is not finite, or too large, is cast to the lowest integer, which is NaT.
    return lambda *values: where(_any_nat(*values), if_nat, function(*map(_count, values)))


def _divide(a: Traced, b: Traced) -> Traced:
    if b.dtype.kind == "m":
        return _on_counts(lambda x, y: x.astype(FLOAT64) / y, math.nan)(a, b)
    if b.dtype.kind == "f":
        return _on_counts(np.divide)(a, b)
    return where(_is_nat(a) | (b == 0), _NAT, truncated_divmod(_count(a), b)[0])


def _floor_divide(a: Traced, b: Traced) -> Traced:
    return _on_counts(np.floor_divide, 0)(a, b) if b.dtype.kind == "m" else _divide(a, b)


_remainder = _on_counts(lambda a, b: where(b == 0, _NAT, a % b))

TIME: Rules = {
    **{name: _on_counts(getattr(np, name), name == "not_equal") for name in COMPARISONS},
    **{
        name: _on_counts(getattr(np, name))
        for name in ("add", "subtract", "multiply", "negative", "positive", "absolute", "minimum", "maximum")
    },
    "sign": lambda a: np.sign(_count(a)),
    "fmin": lambda a, b: select(_is_nat(b) | (a < b), a, b),
    "fmax": lambda a, b: select(_is_nat(b) | (a > b), a, b),
    "divide": _divide,
    "floor_divide": _floor_divide,
    "remainder": _remainder,
    "divmod": lambda a, b: (_floor_divide(a, b), _remainder(a, b)),
    **dict.fromkeys(("isnat", "isnan"), _is_nat),
    "isfinite": lambda a: ~_is_nat(a),
    "isinf": lambda a: False,
}
