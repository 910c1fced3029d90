"""Host data as a range."""

from __future__ import annotations

from typing import Any

import numpy as np

from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.lang import element_type
from pycompute.lang.dtypes import is_vector
from pycompute.ranges.base import Range, Relocate
from pycompute.ranges.layout import memory_layouts
from pycompute.ranges.region import HostRegion
from pycompute.ranges.vector import vector_over


class HostRange(Range):
    """Its arguments are placeholders until a call gives it a place on a device."""

    __slots__ = ()

    def __init__(self, region: HostRegion) -> None:
        self._code = memory_layouts(region.dtype, False)[1]
        self._args = (0, 0)
        self._leaves = (region,)
        self._length = region.length

    def _part(self, start: int, length: int, step: int = 1) -> Range:
        region = self._leaves[0]
        return HostRange(HostRegion(region.array[start::step][:length], region.dtype, region.source))

    def _relocated(self, relocate: Relocate, use: int) -> Range:
        return vector_over(relocate(self._leaves[0], use), self.dtype)


def host_range(data: Any) -> HostRange:
    array = host_array(data)
    require_one_dimension(array.shape)
    source = (data, array) if isinstance(data, list) else None
    return HostRange(HostRegion(array, element_type(array.dtype), source))


def host_array(data: Any, dtype: np.dtype[Any] | None = None) -> np.ndarray[Any, Any]:
    """`data` as an array, writable only if writes would reach the user. `dtype` guides Python numbers."""
    if type(data) is np.ndarray:
        return data
    if isinstance(data, np.ndarray) and hasattr(data, "mask"):
        raise InvalidTypeError("a masked array would lose its mask: pass its compressed() or filled()")
    try:
        if isinstance(data, list | tuple | range):
            array = np.array(data, dtype)
        else:
            array = np.asarray(memoryview(data) if isinstance(data, bytes) else data)
    except (ValueError, OverflowError) as error:
        raise InvalidValueError(f"cannot make an array of this {type(data).__name__}: {error}") from None
    except TypeError as error:
        raise InvalidTypeError(f"cannot make an array of this {type(data).__name__}: {error}") from None
    if array.ndim == 0 and not isinstance(data, np.ndarray):
        raise InvalidTypeError(
            f"expected a range (a Vector, a view, an array, a list or a buffer), not {type(data).__name__}"
        )
    if not isinstance(data, list | np.ndarray) and not _shows(array, data):
        array = array.view()
        array.flags.writeable = False
    return array


def host_elements(data: Any, dtype: np.dtype[Any] | None) -> np.ndarray[Any, Any]:
    """`data` as the very bytes of a vector, cast to `dtype` as by `astype`."""
    if dtype is not None and is_vector(dtype):
        rows = host_array(data)
        if rows.dtype.names is None and rows.shape[1:] == (len(dtype.names or ()),):
            return _from_rows(rows, dtype)
    array = host_array(data, dtype)
    require_one_dimension(array.shape)
    dtype = element_type(array.dtype) if dtype is None else dtype
    try:
        return np.ascontiguousarray(array, dtype)
    except (TypeError, ValueError) as error:
        raise InvalidTypeError(f"cannot use {array.dtype} data as {dtype}: {error}") from None


def _from_rows(rows: np.ndarray[Any, Any], dtype: np.dtype[Any]) -> np.ndarray[Any, Any]:
    elements = np.zeros(len(rows), dtype)
    for column, name in enumerate(dtype.names or ()):
        elements[name] = rows[:, column]
    return elements


def _shows(array: np.ndarray[Any, Any], data: Any) -> bool:
    """Whether `array` is the memory of `data` and not a copy: two copies would lie apart."""
    return not array.size or np.may_share_memory(array, np.asarray(data))


def require_one_dimension(shape: tuple[int, ...]) -> None:
    if len(shape) != 1:
        raise InvalidValueError(
            f"a range has one dimension, but this array has shape {shape}: use reshape(-1, copy=False)"
        )
