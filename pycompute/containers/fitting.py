"""Gives values the element type of a vector or container. Floats may round, and no other loss goes unseen."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.algorithms.searches.finding import find
from pycompute.compiler import cast, scalar_bytes
from pycompute.compiler.dtypes import BOOL, members
from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.ranges.base import Range
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.interop.columns import is_column
from pycompute.ranges.interop.host import host_range
from pycompute.ranges.interop.sequences import exact_array
from pycompute.ranges.lazy import read_as
from pycompute.ranges.makers import transformed

if TYPE_CHECKING:
    from pycompute.opencl import Queue


def fitted(values: Any, dtype: np.dtype[Any], queue: Queue) -> Range:
    """A range or an iterable as a range of `dtype`, or an error. Checking a wider type blocks."""
    if holds_objects(values):
        return host_range(exact_array(values, dtype))
    converted, fits = fitted_where_possible(values, dtype)
    if fits is not None and (place := find(fits, False, on=queue)) < len(fits):
        raise InvalidValueError(f"the value at position {place} does not fit {dtype}")
    return converted


def fitted_where_possible(values: Any, dtype: np.dtype[Any]) -> tuple[Range, Range | None]:
    """The values as `dtype`, and which of them kept their value; None if all did."""
    if holds_objects(values):
        packed = [bytes_if_fits(value, dtype) for value in values]
        fits = host_range(np.array([each is not None for each in packed], BOOL)) if None in packed else None
        elements = b"".join(each or bytes(dtype.itemsize) for each in packed)
        return host_range(np.frombuffer(elements, dtype)), fits
    source = as_input(values)
    if not _comparable(source.dtype, dtype):
        raise InvalidTypeError(f"{source.dtype} values cannot be elements of type {dtype}")
    if _always_fits(source.dtype, dtype):
        return read_as(source, dtype), None
    return read_as(source, dtype), transformed(source, lambda x: _survives(x, cast(x, dtype)), BOOL)


def bytes_if_fits(value: Any, dtype: np.dtype[Any]) -> bytes | None:
    try:
        return scalar_bytes(value, dtype)
    except (InvalidTypeError, InvalidValueError):
        return None


def holds_objects(values: Any) -> bool:
    """Whether this is an iterable of Python values, as opposed to a range with an element type."""
    if isinstance(values, range | bytes | bytearray | memoryview) or not isinstance(values, Iterable):
        return False
    return not (hasattr(values, "dtype") or is_column(values))


def _comparable(source: np.dtype[Any], target: np.dtype[Any]) -> bool:
    if source.kind == target.kind == "V":
        ours, theirs = members(source), members(target)
        return len(ours) == len(theirs) and all(map(_comparable, ours, theirs))
    return source.kind == target.kind or (source.kind in "biuf" and target.kind in "biufc")


def _always_fits(source: np.dtype[Any], target: np.dtype[Any]) -> bool:
    # A finer unit of time counts as a safe cast, though it can overflow.
    return source == target or (source.kind not in "mMV" and bool(np.can_cast(source, target, "safe")))


def _survives(before: Any, after: Any) -> Any:
    """Whether a cast kept an element's value. It is traced, and runs on the device."""
    kind = after.dtype.kind
    if kind == "V":
        all_survive = True
        for pair in zip(before, after, strict=True):
            all_survive = _survives(*pair) & all_survive
        return all_survive
    if kind in "fc":
        return np.isfinite(after) == np.isfinite(before)
    if kind in "mM":
        return np.isnat(before) | (cast(after, before.dtype) == before)
    return after == before
