"""The one place that turns host data into a range."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pycompute.compiler import element_type
from pycompute.compiler.dtypes import DType, from_cltypes, is_vector, members
from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.ranges.base import Range, Relocate
from pycompute.ranges.interop.columns import column_array, is_column, read_only, table_columns
from pycompute.ranges.interop.sequences import (
    COLUMNS_CURE,
    Array,
    ListSource,
    array_of,
    require_fitting_times,
)
from pycompute.ranges.layout import memory_layouts
from pycompute.ranges.lazy import Zipped
from pycompute.ranges.region import HostRegion
from pycompute.ranges.vector import vector_over


class HostRange(Range):
    """A range over host data. Its kernel arguments are placeholders until a call puts it on a device."""

    __slots__ = ()

    def __init__(self, region: HostRegion) -> None:
        self._code = memory_layouts(region.dtype, False)[1]
        self._args = (0, 0)
        self._regions = (region,)
        self._length = region.length

    def _part(self, start: int, length: int, step: int = 1) -> Range:
        region = self._regions[0]
        return HostRange(HostRegion(region.array[start::step][:length], region.dtype, region.source))

    def _relocated(self, relocate: Relocate, use: int) -> Range:
        return vector_over(relocate(self._regions[0], use), self.dtype)


def host_range(data: Any) -> HostRange:
    array = host_array(data)
    require_one_dimension(array.shape)
    source = ListSource(data, array) if isinstance(data, list) else None
    return HostRange(HostRegion(array, element_type(array.dtype), source))


def require_fit(source: Range, dtype: DType) -> None:
    """Refuse host times that would wrap as `dtype`, before anything is written. Other times fault later."""
    if type(source) is HostRange:
        require_fitting_times(source._regions[0].array, dtype)
    elif type(source) is Zipped and dtype.names:
        for member, own in zip(source._members, members(dtype), strict=False):
            require_fit(member, own)


def host_array(data: Any, dtype: DType | None = None) -> Array:
    """`data` as an array, writable only if writes would reach the user, whose data allows them.

    `dtype` is a type that the caller wants. Python values are made in it, and the rest is left to be cast.
    """
    if isinstance(data, np.ndarray):
        if hasattr(type(data), "mask"):
            raise InvalidTypeError("a masked array would lose its mask: pass its compressed() or filled()")
        array = np.asarray(data)
        if array.dtype.names and (ours := from_cltypes(array.dtype)) is not array.dtype:
            array = array.view(ours)
    elif holds_values(data):
        array = array_of(data, dtype, type(data).__name__)
        return array if isinstance(data, list) else read_only(array)
    elif is_column(data):
        return column_array(data, dtype)
    else:
        array = _by_protocol(data)
    if array.dtype.kind == "O" and array.ndim == 1:
        return read_only(array_of(array.tolist(), dtype, "array"))
    return array


def holds_values(data: Any) -> bool:
    """Whether this is a sequence of Python values, as opposed to memory with an element type."""
    if isinstance(data, list | tuple | range):
        return True
    if not isinstance(data, Sequence) or isinstance(data, str) or hasattr(data, "__array__"):
        return False
    try:
        memoryview(data)  # type: ignore[arg-type]
    except TypeError:
        return True
    return False


def _by_protocol(data: Any) -> Array:
    """A buffer, or another library's array."""
    try:
        array = np.asarray(memoryview(data) if isinstance(data, bytes) else data)
    except (ValueError, OverflowError, TypeError) as error:
        kind = InvalidTypeError if isinstance(error, TypeError) else InvalidValueError
        raise kind(f"cannot make an array of this {type(data).__name__}: {error}") from None
    if array.ndim == 0:
        cure = f": {COLUMNS_CURE}" if isinstance(data, Mapping) else ""
        raise InvalidTypeError(
            f"expected a range (a Vector, a view, an array, a list or a buffer), "
            f"not {type(data).__name__}{cure}"
        )
    # If the object hands out copies, a second conversion shares no memory with the first.
    is_own_memory = array.flags.writeable and np.may_share_memory(array, np.asarray(data))
    return array if is_own_memory or not array.size else read_only(array)


def host_elements(data: Any, dtype: DType | None) -> Array:
    """`data` as the very bytes of a vector, cast to `dtype` as by `astype`."""
    lanes = len(dtype.names or ()) if dtype is not None and is_vector(dtype) else None
    columns = table_columns(data)
    if dtype is not None and columns is not None and len(columns) == lanes:
        return _from_lanes([host_array(column, dtype[0]) for column in columns], dtype)
    array = host_array(data, dtype)
    if dtype is not None and array.dtype.names is None and array.shape[1:] == (lanes,):
        return _from_lanes(list(array.T), dtype)
    require_one_dimension(array.shape)
    dtype = element_type(array.dtype) if dtype is None else dtype
    require_fitting_times(array, dtype)
    try:
        return np.ascontiguousarray(array, dtype)
    except (TypeError, ValueError) as error:
        raise InvalidTypeError(f"cannot use {array.dtype} data as {dtype}: {error}") from None


def _from_lanes(lanes: list[Array], dtype: DType) -> Array:
    elements = np.zeros(len(lanes[0]), dtype)
    for name, lane in zip(dtype.names or (), lanes, strict=True):
        elements[name] = lane
    return elements


def require_one_dimension(shape: tuple[int, ...], flattening: str = "reshape(-1, copy=False)") -> None:
    if len(shape) != 1:
        raise InvalidValueError(
            f"a range has one dimension, but this array has shape {shape}: use {flattening}, "
            f"or {COLUMNS_CURE}"
        )
