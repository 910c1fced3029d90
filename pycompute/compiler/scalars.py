"""The one place that turns a Python value into an element: exactly, or with an error."""

from __future__ import annotations

import datetime
import numbers
import struct
import sys
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, cast

import numpy as np

from pycompute import upward
from pycompute.compiler.dtypes import INT64, DType, from_cltypes, is_lanewise, members, offsets
from pycompute.compiler.symbolic import SYMBOLIC, apply
from pycompute.compiler.time_units import NAT, ticks
from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.opencl.base.peer import is_instance

TIMES = (np.datetime64, np.timedelta64)
_PYTHON_NUMBERS: tuple[Any, ...] = (bool, int, float, complex)
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_MICROSECOND = datetime.timedelta(microseconds=1)


class OutOfRangeError(InvalidValueError, OverflowError):
    """A number does not fit its type. NumPy raises OverflowError for this."""


def as_scalar(value: Any) -> Any:
    """The Python number or NumPy scalar that is equal to `value`; `value` itself if there is none.

    A time with a zone is taken in UTC, as a column of them is.
    """
    if type(value) is np.void and (ours := from_cltypes(value.dtype)) is not value.dtype:
        return element_of(value.tobytes(), ours)
    if type(value) in _PYTHON_NUMBERS or isinstance(value, np.generic):
        return value
    if isinstance(value, np.ndarray) and value.ndim == 0 and not np.ma.is_masked(value):
        return as_scalar(value[()])
    if isinstance(value, datetime.date | datetime.timedelta):
        return _numpy_time(value)
    if is_instance(value, "pyopencl.array", "Array") and not value.shape:
        return as_scalar(upward.foreign.value_of(value))
    if is_instance(value, "pyarrow", "Scalar") and value.is_valid:
        return as_scalar(value.as_py())
    # A subclass, such as an IntEnum, counts as its base.
    return next((kind(value) for kind in _PYTHON_NUMBERS if isinstance(value, kind)), value)


def is_null(value: Any) -> bool:
    """Whether this is how Python, pandas or Arrow marks a missing value of any type."""
    pandas = sys.modules.get("pandas")
    if value is None or (pandas is not None and (value is pandas.NA or value is pandas.NaT)):
        return True
    return is_instance(value, "pyarrow", "Scalar") and not value.is_valid


def _numpy_time(value: Any) -> Any:
    if hasattr(value, "to_numpy"):  # pandas' subclasses hold nanoseconds, which NumPy's constructors drop
        return value.to_numpy()
    if isinstance(value, datetime.timedelta):
        count = value // _MICROSECOND
        if not NAT < count < -NAT:
            raise _misfit(value, np.dtype("m8[us]"))
        return np.timedelta64(count, "us")
    if isinstance(value, datetime.datetime) and value.utcoffset() is not None:
        return np.datetime64((value - _EPOCH) // _MICROSECOND, "us")
    return np.datetime64(value)


def beside(value: Any, dtype: DType) -> Any:
    """`as_scalar`, for a value that meets elements of `dtype`. Beside times, text is a time."""
    if not (dtype.kind in "mM" and isinstance(value, str)):
        return as_scalar(value)
    try:
        time = dtype.type(value)
    except (ValueError, OverflowError) as error:
        raise InvalidValueError(f"{value!r} is not a {dtype}: {error}") from None
    # The digits of the text choose the unit, in which NumPy lets a far year wrap.
    if dtype.kind == "M" and time == time and time.astype("M8[Y]") != np.datetime64(value, "Y"):
        raise _misfit(value, time.dtype)
    return time


@lru_cache(maxsize=512)
def packer(dtype: DType) -> Callable[[Any], bytes]:
    """The quickest conversion of a number to bytes; struct.error or OverflowError if it is too large."""
    if dtype.kind in "biu":
        return struct.Struct(dtype.char).pack
    if dtype.kind == "f":
        return struct.Struct("=" + dtype.char).pack  # only the standard sizes report an overflow
    if dtype.kind in "mM":
        return partial(_time_bytes, dtype=dtype)
    return lambda value: np.array(value, dtype).tobytes()


def scalar_bytes(value: Any, dtype: DType) -> bytes:
    """A user's value as one element. Floats may round; any other loss is an error."""
    kind = dtype.kind
    if type(value) in SYMBOLIC:
        data = scalar_bytes(value.value, dtype)
        convert = packer(dtype) if packs_as_it_is(value.value, kind) else partial(scalar_bytes, dtype=dtype)
        return cast(bytes, value.program.convert(convert, (value,), data))
    if packs_as_it_is(value, kind):
        try:
            return packer(dtype)(value)
        except (struct.error, OverflowError):
            raise _misfit(value, dtype) from None
    value = beside(value, dtype)
    if isinstance(value, np.generic) and value.dtype == dtype:
        return value.tobytes()
    if kind == "V":
        return _struct_bytes(value, dtype)
    if kind in "mM":
        return _time_bytes(value, dtype)
    return _number_bytes(value, dtype)


def packs_as_it_is(value: Any, kind: str) -> bool:
    return (type(value) is int and kind in "iuf") or (type(value) is float and kind == "f")


def as_element(value: Any, dtype: DType) -> Any:
    """`scalar_bytes`, as a NumPy scalar."""
    return apply(element_of, scalar_bytes(value, dtype), dtype)


def element_of(data: bytes, dtype: DType) -> Any:
    return np.frombuffer(data, dtype)[0]


def _misfit(value: Any, dtype: DType) -> OutOfRangeError:
    huge = isinstance(value, int) and value.bit_length() > 256
    shown = f"an integer of {value.bit_length()} bits" if huge else repr(value)
    return OutOfRangeError(f"{shown} does not fit {dtype}")


def _wrong_type(value: Any, dtype: DType) -> InvalidTypeError:
    what = f"the null {value!r}" if is_null(value) else f"a value of type {type(value).__name__}"
    return InvalidTypeError(f"{what} cannot be an element of type {dtype}")


def _number_bytes(value: Any, dtype: DType) -> bytes:
    if isinstance(value, np.timedelta64) or not isinstance(value, numbers.Number | np.bool_):
        raise _wrong_type(value, dtype)
    number: Any = value.item() if isinstance(value, np.generic) else value
    real = number.real
    if dtype.kind == "c":
        return _struct_bytes((real, number.imag), dtype)
    try:
        held = float(real) if dtype.kind == "f" else int(real)
        # A Decimal or a long double that is too large for a float becomes an infinity.
        kept = held == real or (dtype.kind == "f" and abs(held) != np.inf)
        if kept and number.imag == 0 and (dtype.kind != "b" or held in (0, 1)):
            return packer(dtype)(held)
    except (struct.error, OverflowError, ValueError):
        pass
    raise _misfit(value, dtype)


def _time_bytes(value: Any, dtype: DType) -> bytes:
    if not isinstance(value, TIMES):
        if isinstance(value, int | np.integer | np.bool_):
            return scalar_bytes(value, INT64)
    elif np.isnat(value):
        return scalar_bytes(NAT, INT64)
    elif value.dtype.kind == dtype.kind:
        count, exact = ticks(value, dtype)
        if not (exact and NAT < count < -NAT):
            raise _misfit(value, dtype)
        return scalar_bytes(count, INT64)
    raise _wrong_type(value, dtype)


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
