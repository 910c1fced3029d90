"""Host values as the bytes of an element."""

from __future__ import annotations

import datetime
import numbers
import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.lang.dtypes import DType, is_lanewise, members, offsets


class OutOfRangeError(InvalidValueError, OverflowError):
    """A number does not fit its type. NumPy raises OverflowError for this."""


@lru_cache(maxsize=512)
def packer(dtype: DType) -> Callable[[Any], bytes]:
    """The quickest conversion of a number to bytes; struct.error or OverflowError if it is too large."""
    if dtype.kind in "biu":
        return struct.Struct(dtype.char).pack
    if dtype.kind == "f":
        return struct.Struct("=" + dtype.char).pack  # only the standard sizes report an overflow
    return lambda value: np.array(value, dtype).tobytes()


def scalar_bytes(value: Any, dtype: DType) -> bytes:
    """A user's value as one element. Floats may round; any other loss is an error."""
    kind = dtype.kind
    if (type(value) is int and kind in "iuf") or (type(value) is float and kind == "f"):
        try:
            return packer(dtype)(value)
        except (struct.error, OverflowError):
            raise _misfit(value, dtype) from None
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, np.generic) and value.dtype == dtype:
        return value.tobytes()
    if kind == "V":
        return _struct_bytes(value, dtype)
    if kind in "mM":
        return _time_bytes(value, dtype)
    return _number_bytes(value, dtype)


def _misfit(value: Any, dtype: DType) -> OutOfRangeError:
    huge = isinstance(value, int) and value.bit_length() > 256
    shown = f"an integer of {value.bit_length()} bits" if huge else repr(value)
    return OutOfRangeError(f"{shown} does not fit {dtype}")


def _wrong_type(value: Any, dtype: DType) -> InvalidTypeError:
    return InvalidTypeError(f"a value of type {type(value).__name__} cannot be an element of type {dtype}")


def _number_bytes(value: Any, dtype: DType) -> bytes:
    if isinstance(value, np.timedelta64) or not isinstance(value, numbers.Complex | np.bool_):
        raise _wrong_type(value, dtype)
    number: Any = value.item() if isinstance(value, np.generic) else value
    if dtype.kind == "c":
        return _struct_bytes((number.real, number.imag), dtype)
    real = number.real
    if (
        number.imag != 0
        or (dtype.kind != "f" and real % 1 != 0)
        or (dtype.kind == "b" and real not in (0, 1))
    ):
        raise _misfit(value, dtype)
    try:
        return packer(dtype)(float(real) if dtype.kind == "f" else int(real))
    except (struct.error, OverflowError):
        raise _misfit(value, dtype) from None


def _time_bytes(value: Any, dtype: DType) -> bytes:
    if isinstance(value, int | np.integer) and not isinstance(value, np.timedelta64):
        return scalar_bytes(value, np.dtype(np.int64))
    accepted = (np.datetime64, datetime.date) if dtype.kind == "M" else (np.timedelta64, datetime.timedelta)
    if not isinstance(value, (*accepted, str)):
        raise _wrong_type(value, dtype)
    try:
        exact = dtype.type(value)
    except ValueError as error:
        raise InvalidValueError(f"{value!r} is not a {dtype}: {error}") from None
    converted = exact.astype(dtype)
    if not np.isnat(exact) and converted.astype(exact.dtype) != exact:
        raise _misfit(value, dtype)
    return bytes(converted.tobytes())


def _struct_bytes(value: Any, dtype: DType) -> bytes:
    parts = members(dtype)
    if isinstance(value, tuple | list | np.ndarray) or (isinstance(value, np.void) and value.dtype.names):
        items: Any = value
    elif isinstance(value, numbers.Number) and (is_lanewise(dtype) or not value):
        items = [value] * len(parts)
    else:
        raise InvalidTypeError(f"an element of type {dtype} is given as a tuple, not {type(value).__name__}")
    if len(items) != len(parts):
        raise InvalidValueError(f"an element of type {dtype} has {len(parts)} members, not {len(items)}")
    data = bytearray(dtype.itemsize)
    for item, part, offset in zip(items, parts, offsets(dtype), strict=True):
        data[offset : offset + part.itemsize] = scalar_bytes(item, part)
    return bytes(data)
