"""The one type in which two ranges are compared."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from pycompute import upward
from pycompute.compiler import Function, cast, element_type
from pycompute.compiler.checked_casts import can_wrap
from pycompute.compiler.dtypes import INT64, UINT64, DType, members
from pycompute.compiler.frontend.values.choices import reshaped
from pycompute.compiler.frontend.values.structs import assemble, parts
from pycompute.compiler.time_units import NAT
from pycompute.errors import InvalidTypeError
from pycompute.ranges.base import Range
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.interop.host import require_fit
from pycompute.ranges.lazy import Transformed, read_as


def of_one_type(x: Any, y: Any, only_ordered: bool = False) -> tuple[Range, Range]:
    """Two inputs, read as the type that NumPy promotes them to. Structs are promoted by position.

    With `only_ordered`, no element is an output, so a time that does not fit may stand at the type's end.
    """
    first, second = _inputs(x, y)
    if first.dtype == second.dtype:
        return first, second
    common = element_type(_promoted(first.dtype, second.dtype))
    if only_ordered:
        return _fitted(first, common, True), _fitted(second, common, True)
    require_fit(first, common)
    require_fit(second, common)
    return read_as(first, common), read_as(second, common)


def matchable(x: Any, y: Any) -> tuple[Range, Range]:
    """As `of_one_type`, for a test of equality. A time that does not fit is NaT, which equals nothing."""
    first, second = _inputs(x, y)
    if first.dtype == second.dtype:
        return first, second
    # Python's integers have no type of their own.
    for given, own, other in ((x, first, second), (y, second, first)):
        is_plain = isinstance(given, list | tuple | range) and (own.dtype, other.dtype) == (INT64, UINT64)
        if is_plain and min(given, default=0) >= 0:
            return read_as(first, UINT64), read_as(second, UINT64)
    common = element_type(_promoted(first.dtype, second.dtype))
    return _fitted(first, common, False), _fitted(second, common, False)


def _inputs(x: Any, y: Any) -> tuple[Range, Range]:
    first, second = as_input(x), as_input(y)
    if first.dtype == second.dtype:
        return first, second
    # An empty list has no type of its own.
    if isinstance(y, list | tuple) and not y:
        return first, as_input(np.empty(0, first.dtype))
    if isinstance(x, list | tuple) and not x:
        return as_input(np.empty(0, second.dtype)), second
    return first, second


def _fitted(source: Range, dtype: DType, saturates: bool) -> Range:
    """`source` as `dtype`. A time that does not fit stands at the type's end, or else is NaT."""
    if not can_wrap(source.dtype, dtype):
        return read_as(source, dtype)
    return Transformed(source, _fitting(source.dtype, dtype, saturates))


@lru_cache(maxsize=256)
def _fitting(own: DType, common: DType, saturates: bool) -> Function:
    def fit(value: Any, dtype: DType) -> Any:
        if not can_wrap(value.dtype, dtype):
            return cast(value, dtype)
        if dtype.kind == "V":
            return assemble(dtype, list(map(fit, parts(value), members(dtype))))
        low, high, nat = np.array([NAT + 1, -NAT - 1, NAT]).view(dtype)
        below, above = (low, high) if saturates else (nat, nat)
        return np.where(value < low, below, np.where(value > high, above, cast(value, dtype)))

    return Function(upward.tracing.code_of(lambda value: fit(value, common), (own,)))


def _promoted(first: DType, second: DType) -> DType:
    if first.kind == second.kind == "V" and len(members(first)) == len(members(second)):
        return reshaped(first, tuple(map(_promoted, members(first), members(second))))
    try:
        common = np.promote_types(first, second)
    except TypeError:
        common = None
    # As float64, which NumPy gives for int64 with uint64, different integers would be equal.
    # NumPy also promotes a timedelta to a datetime, though it refuses to compare them.
    kinds = {first.kind, second.kind}
    if common is None or (common.kind == "f" and kinds == {"i", "u"}) or kinds == {"m", "M"}:
        raise InvalidTypeError(
            f"cannot compare {first} with {second}, since no type holds both: "
            "convert one with pc.transform and dtype="
        )
    return common
