"""NumPy's ufuncs and casts on datetimes and timedeltas, which are counts of a unit or NaT."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pycompute.compiler.dtypes import FLOAT64, INT64, DType
from pycompute.compiler.frontend.values.choices import select, where
from pycompute.compiler.frontend.values.symbols import on_host, plain
from pycompute.compiler.frontend.values.traced import Traced
from pycompute.compiler.lowering.expressions import c_expression
from pycompute.compiler.lowering.integers import COMPARISONS, Rules, truncated_divmod
from pycompute.compiler.time_units import (
    CALENDAR_UNITS,
    DAY,
    MONTH,
    NAT,
    days_from_months,
    months_from_days,
    tick_length,
    ticks,
    unit_of,
)
from pycompute.errors import InvalidTypeError

_MIRRORED = {"less": "greater", "less_equal": "greater_equal"}
_MIRRORED |= {right: left for left, right in _MIRRORED.items()}


def _count(value: Traced) -> Any:
    return c_expression("{0}", INT64, value) if value.dtype.kind in "mM" else value


def _is_nat(value: Traced) -> Any:
    return c_expression("{0} == LONG_MIN", np.dtype(bool), value)


def cast_time(value: Traced, dtype: DType) -> Traced:
    """A cast from or to a time. Coarser units round down."""
    if dtype.kind not in "mM":
        return _count(value).astype(dtype)  # type: ignore[no-any-return]
    if value.dtype.kind != dtype.kind or unit_of(value.dtype) == "generic":
        return c_expression("{0}", dtype, _count(value).astype(INT64))
    if unit_of(dtype) == "generic":
        return c_expression("{0}", dtype, value)
    return c_expression("{0}", dtype, where(_is_nat(value), NAT, _change_unit(value, dtype)))


def _change_unit(value: Traced, dtype: DType) -> Any:
    count, old, new = _count(value), tick_length(value.dtype), tick_length(dtype)
    from_calendar = unit_of(value.dtype) in CALENDAR_UNITS
    if dtype.kind == "m" or from_calendar == (unit_of(dtype) in CALENDAR_UNITS):
        return _rescale(count, old, new)
    if from_calendar:
        return _rescale(days_from_months(_rescale(count, old, MONTH)), DAY, new)
    return _rescale(months_from_days(_rescale(count, old, DAY)), MONTH, new)


def _rescale(count: Any, old: int, new: int) -> Any:
    common = math.gcd(old, new)
    if max(old, new) // common >= 2**63:
        raise InvalidTypeError("the two units of time are too far apart to convert in 64 bits")
    return count * (old // common) // (new // common)


def compare_with_host(name: str, left: Any, right: Any) -> Traced | None:
    """A comparison of a traced time with the host's in another unit; None for any other operands.

    In their common unit either could overflow. So the host finds the counts for which it holds.
    """
    if isinstance(right, Traced):
        name, left, right = _MIRRORED.get(name, name), right, left
    time = plain(right)
    if not (isinstance(left, Traced) and left.dtype.kind in "mM" and type(time) is left.dtype.type):
        return None
    if time.dtype == left.dtype:
        return None
    count, dtype = left.astype(INT64), left.dtype
    low = on_host(lambda time: _counts_where(name, time, dtype)[0], right)
    high = on_host(lambda time: _counts_where(name, time, dtype)[1], right)
    within: Traced = (count >= low) & (count <= high)
    return ~within if name == "not_equal" else within


def compare_across_units(name: str, left: Any, right: Any, finer: DType) -> Traced | None:
    """A comparison of two traced times in the coarser unit, in which neither can overflow; or else None."""
    if not (isinstance(left, Traced) and isinstance(right, Traced)):
        return None
    if left.dtype == finer:
        name, left, right = _MIRRORED.get(name, name), right, left
    if left.dtype == finer or right.dtype != finer or left.dtype.kind != finer.kind:
        return None
    floor = right.astype(left.dtype)
    same = (left == floor) & (floor.astype(finer) == right)
    answers: dict[str, Traced] = {
        "equal": same,
        "not_equal": ~same,
        "less": (left <= floor) & ~same,
        "less_equal": left <= floor,
        "greater": left > floor,
        "greater_equal": (left > floor) | same,
    }
    return answers[name]


def _counts_where(name: str, time: Any, dtype: DType) -> tuple[int, int]:
    """The first and last count of `dtype` that compares so with `time`. "not_equal" is taken as "equal"."""
    low, high = NAT + 1, -NAT - 1
    if np.isnat(time):
        return high, low
    floor, exact = ticks(time, dtype)
    if not name.startswith("less"):
        low = max(low, floor + (name == "greater" or not exact))
    if not name.startswith("greater"):
        high = min(high, floor - (name == "less" and exact))
    return (low, high) if low <= high else (1, 0)


def _any_nat(*values: Traced) -> Any:
    flags = [_is_nat(value) for value in values if value.dtype.kind in "mM"]
    return flags[0] | flags[-1]


def _on_counts(function: Callable[..., Any], if_nat: Any = NAT) -> Callable[..., Traced]:
    # A float result that is not finite, or too large, is cast to the lowest integer, which is NaT.
    return lambda *values: where(_any_nat(*values), if_nat, function(*map(_count, values)))


def _divide(a: Traced, b: Traced) -> Traced:
    if b.dtype.kind == "m":
        return _on_counts(lambda x, y: x.astype(FLOAT64) / y, math.nan)(a, b)
    if b.dtype.kind == "f":
        return _on_counts(np.divide)(a, b)
    return where(_is_nat(a) | (b == 0), NAT, truncated_divmod(_count(a), b)[0])


def _floor_divide(a: Traced, b: Traced) -> Traced:
    return _on_counts(np.floor_divide, 0)(a, b) if b.dtype.kind == "m" else _divide(a, b)


_remainder = _on_counts(lambda a, b: where(b == 0, NAT, a % b))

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
