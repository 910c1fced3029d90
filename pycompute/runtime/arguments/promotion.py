"""The one type in which two ranges are compared."""

from __future__ import annotations

from typing import Any

import numpy as np

from pycompute.compiler import cast, element_type
from pycompute.compiler.dtypes import DType, members
from pycompute.compiler.frontend.values.choices import reshaped
from pycompute.compiler.time_units import NAT
from pycompute.errors import InvalidTypeError
from pycompute.ranges.base import Range
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.interop.host import require_fit
from pycompute.ranges.lazy import read_as
from pycompute.ranges.makers import transformed


def of_one_type(x: Any, y: Any, only_ordered: bool = False) -> tuple[Range, Range]:
    """Two inputs, read as the type that NumPy promotes them to. Structs are promoted by position.

    With `only_ordered`, no element is an output, so a time that does not fit may stand at the type's end.
    """
    first, second = as_input(x), as_input(y)
    if first.dtype == second.dtype:
        return first, second
    # An empty list has no type of its own.
    if isinstance(y, list | tuple) and not y:
        return first, as_input(np.empty(0, first.dtype))
    if isinstance(x, list | tuple) and not x:
        return as_input(np.empty(0, second.dtype)), second
    common = element_type(_promoted(first.dtype, second.dtype))
    if common.kind in "mM" and only_ordered:
        return _saturated(first, common), _saturated(second, common)
    require_fit(first, common)
    require_fit(second, common)
    return read_as(first, common), read_as(second, common)


def _saturated(times: Range, dtype: DType) -> Range:
    if times.dtype == dtype or times.dtype.kind != dtype.kind:
        return read_as(times, dtype)
    low, high = np.array([NAT + 1, -NAT - 1]).view(dtype)
    return transformed(times, lambda t: np.where(t < low, low, np.where(t > high, high, cast(t, dtype))))


def _promoted(first: DType, second: DType) -> DType:
    if first.kind == second.kind == "V" and len(members(first)) == len(members(second)):
        return reshaped(first, tuple(map(_promoted, members(first), members(second))))
    try:
        common = np.promote_types(first, second)
    except TypeError:
        common = None
    # As float64, which NumPy gives for int64 with uint64, different integers would be equal.
    if common is None or (common.kind == "f" and {first.kind, second.kind} == {"i", "u"}):
        raise InvalidTypeError(
            f"cannot compare {first} with {second}, since no type holds both: "
            "convert one with pc.transform and dtype="
        )
    return common
