"""Lists and other sequences of Python values as arrays, and back. NumPy alone would round some in silence."""

from __future__ import annotations

import datetime
from collections.abc import Iterable, Sequence
from types import NoneType
from typing import Any, TypeAlias

import numpy as np

from pycompute.compiler.dtypes import FLOAT64, INT64, TEXT_CURE, UINT64, DType, members
from pycompute.compiler.scalars import (
    TIMES,
    OutOfRangeError,
    as_element,
    as_scalar,
    beside,
    is_null,
    scalar_bytes,
)
from pycompute.compiler.time_units import NAT, ticks, unit_of
from pycompute.errors import InvalidTypeError, InvalidValueError

Array: TypeAlias = np.ndarray[Any, Any]

COLUMNS_CURE = "pass one column, or several as pc.views.zip(a, b, ...)"
_INTEGER_KINDS = frozenset({bool, int, *(np.dtype(code).type for code in "?bBhHiIlLqQ")})
_NUMBER_KINDS = _INTEGER_KINDS | {float, complex, *(np.dtype(code).type for code in "efdgFDG")}
_STANDARD_TIMES = ({datetime.date}, {datetime.datetime}, {datetime.timedelta})


def nulls_error(what: str, dtype: DType) -> InvalidValueError:
    return InvalidValueError(
        f"this {what} has nulls, which {dtype} cannot hold: drop or fill them first (dropna or fillna in "
        "pandas, drop_nulls or fill_null in Polars and Arrow), or make them NaN with pc.asvector(it, float)"
    )


def array_of(items: Sequence[Any], dtype: DType | None = None, what: str = "list") -> Array:
    """The items in a type that holds each exactly; or cast to `dtype`, whose range they must be in."""
    if dtype is not None and dtype.kind == "V":
        return _structs(items, dtype, what)
    if (plain := _plain_numbers(items)) is not None and (exact := _unless_changed(plain, dtype)) is not None:
        return exact
    kinds = set(map(type, items))
    if kinds <= {*TIMES} and len(types := {item.dtype for item in items}) == 1 and dtype in (None, *types):
        return np.array(items, types.pop())
    if not kinds <= _NUMBER_KINDS:
        items = [None if is_null(item) else beside(item, dtype or FLOAT64) for item in items]
        kinds = set(map(type, items))
    if dtype is None or (dtype.kind in "mM" and unit_of(dtype) == "generic" and kinds & {*TIMES}):
        dtype = _common_type(items, kinds - {NoneType}, what)
    if NoneType in kinds and dtype.kind in "biu":
        raise nulls_error(what, dtype)
    if dtype.kind in "mM":
        return np.array([_count(item, dtype) for item in items], INT64).view(dtype)
    if dtype.kind in "iu" and not kinds <= {int, dtype.type}:
        # NumPy checks the range of Python's numbers, and wraps its own.
        items = [
            item.item() if type(item) in _NUMBER_KINDS and hasattr(item, "item") else item for item in items
        ]
    try:
        return np.array(items, dtype)
    except (ValueError, OverflowError, TypeError) as error:
        kind = InvalidTypeError if isinstance(error, TypeError) else InvalidValueError
        raise kind(f"cannot make {dtype} elements of this {what}: {error}") from None


def exact_array(items: Iterable[Any], dtype: DType) -> Array:
    """The items as elements that they must fit. Floats may round."""
    items = items if isinstance(items, Sequence) else list(items)
    if (plain := _plain_numbers(items)) is not None and (exact := _unless_changed(plain, dtype)) is not None:
        return exact
    missing = np.array(None, dtype).tobytes() if dtype.kind in "fmM" else None
    elements = [
        missing
        if missing and type(item) not in _NUMBER_KINDS and is_null(item)
        else scalar_bytes(item, dtype)
        for item in items
    ]
    return np.frombuffer(b"".join(elements), dtype)


def _plain_numbers(items: Sequence[Any]) -> Array | None:
    """NumPy's own conversion, which is several times quicker, where it shows that it has rounded nothing."""
    if not (len(items) and type(items[0]) in _NUMBER_KINDS):
        return None
    try:
        array = np.array(items)
    except (ValueError, TypeError):
        return None
    if array.dtype.kind == "f":
        # NumPy also makes floats of signed integers beside a uint64.
        are_integers = all(type(item) in _INTEGER_KINDS for item in items)
        if are_integers or (np.abs(array) >= np.float64(2**53)).any():
            return None
    return array if array.dtype.kind in "biuf" else None


def _unless_changed(array: Array, dtype: DType | None) -> Array | None:
    """`array` as `dtype`, if that keeps each value but for the rounding of floats."""
    if dtype is None or dtype == array.dtype:
        return array
    if dtype.kind not in "iuf":
        return None
    with np.errstate(all="ignore"):
        cast = array.astype(dtype)
    kept = np.isfinite(cast) == np.isfinite(array) if dtype.kind == "f" else cast == array
    return cast if kept.all() else None


def require_fitting_times(times: Array, dtype: DType) -> None:
    """Refuse a cast to a finer unit in which NumPy would let a time wrap. Structs go by position."""
    for name, other in zip(times.dtype.names or (), dtype.names or (), strict=False):
        require_fitting_times(times[name], dtype[other].base)
    if times.dtype.kind == dtype.kind and dtype.kind in "mM" and times.dtype != dtype and times.size:
        for extreme in (np.fmin.reduce(times, None), np.fmax.reduce(times, None)):
            _count(extreme, dtype)


def integer_type(low: int, high: int, what: str) -> DType:
    """NumPy's default integer if it holds both, and else uint64."""
    if low >= -(2**63) and high < 2**63:
        return INT64
    if low >= 0 and high < 2**64:
        return UINT64
    raise OutOfRangeError(
        f"no 64-bit integer type holds all the integers of this {what}, and as floats they would be rounded: "
        "if they may be, use pc.asvector(it, float)"
    )


def _common_type(items: Sequence[Any], kinds: set[type], what: str) -> DType:
    if not kinds:
        return FLOAT64
    if kinds <= _NUMBER_KINDS:
        return _number_type(items, kinds, what)
    present = [item for item in items if item is not None]
    if len(kinds) == 1 and kinds <= {*TIMES, np.void}:
        types = {item.dtype for item in present}
        try:
            return types.pop() if len(types) == 1 else np.result_type(*types)
        except TypeError as error:
            raise InvalidTypeError(f"the items of this {what} have no common type: {error}") from None
    for item in present:
        if isinstance(item, str | bytes):
            raise InvalidTypeError(
                f"a device cannot hold text, and this {what} has a {type(item).__name__} object: {TEXT_CURE}"
            )
        if hasattr(item, "__len__"):
            raise InvalidValueError(
                f"cannot make an array of one dimension from this {what}, which holds a "
                f"{type(item).__name__}: {COLUMNS_CURE}. Rows become structs with pc.asvector(rows, dtype)"
            )
    names = " and ".join(sorted(kind.__name__ for kind in kinds))
    raise InvalidTypeError(
        f"no element type holds the {names} objects of this {what} exactly: name one, as in "
        "pc.asvector(it, float), or convert them to numbers or to times"
    )


def _number_type(items: Sequence[Any], kinds: set[type], what: str) -> DType:
    dtype: DType = np.result_type(*kinds)
    wide = {kind for kind in kinds & _INTEGER_KINDS if np.dtype(kind).itemsize == 8}
    if not wide or (len(kinds) == 1 and int not in kinds):
        return dtype
    integers = [int(item) for item in items if type(item) in _INTEGER_KINDS]
    if kinds <= _INTEGER_KINDS:
        exact = integer_type(min(integers), max(integers), what)
        return dtype if dtype == UINT64 and int not in kinds else exact
    for item in (item for item in integers if abs(item) > 2**53):
        if as_element(item, FLOAT64).item() != item:
            raise InvalidValueError(
                f"as {dtype}, the integer {item} in this {what} would be rounded: "
                "if it may be, use pc.asvector(it, float)"
            )
    return dtype


def _count(item: Any, dtype: DType) -> int:
    """A time as the integer that stands for it. A coarser unit rounds down, as in `astype`."""
    if item is None:
        return NAT
    if type(item) is dtype.type and item.dtype == dtype:
        return int(item.view(INT64))
    if type(item) is dtype.type and item == item:
        count = ticks(item, dtype)[0]
        if NAT < count < -NAT:
            return count
    return int(np.frombuffer(scalar_bytes(item, dtype), INT64)[0])


def _structs(rows: Sequence[Any], dtype: DType, what: str) -> Array:
    """Member by member, so that each gets the care that a list of them would."""
    parts = members(dtype)
    if set(map(type, rows)) != {tuple}:
        rows = [[row] * len(parts) if not hasattr(row, "__len__") else row for row in map(as_scalar, rows)]
    if wrong := set(map(len, rows)) - {len(parts)}:
        raise InvalidValueError(f"an element of type {dtype} has {len(parts)} members, not {wrong.pop()}")
    elements = np.zeros(len(rows), dtype)
    for place, part in enumerate(parts):
        key: Any = dtype.names[place] if dtype.names else np.s_[:, place]
        elements[key] = array_of([row[place] for row in rows], part, what)
    return elements


class ListSource:
    """A user's list and the array made from it, whose values a call may put back as the list's items."""

    __slots__ = ("_array", "_items", "_keeps_scalars")

    def __init__(self, items: list[Any], array: Array) -> None:
        self._items, self._array = items, array
        self._keeps_scalars = False

    def prepare_for_writing(self) -> None:
        """Items are replaced by the array's values, so it must hold exactly what they are now."""
        items, now = self._items, array_of(self._items)
        if (now.shape, now.dtype) != (self._array.shape, self._array.dtype):
            raise InvalidValueError("the list has changed its length or type since the view of it was made")
        kinds = set(map(type, items))
        # `tolist` would make integers of nanoseconds, and tuples of structs.
        self._keeps_scalars = kinds <= {*TIMES, np.void}
        if kinds in _STANDARD_TIMES:
            restorable = not any(getattr(item, "tzinfo", None) for item in items)
        else:
            restorable = self._keeps_scalars or (now.dtype.kind in "biufc" and not _has_nulls(items, kinds))
        if not restorable:
            raise InvalidValueError(
                "this list's items would not keep their classes, zones or nulls if it were written to: "
                "work on pc.asvector(it)"
            )
        self._array[...] = now

    def put_back(self, part: Array) -> None:
        """Replace the items that `part`, a slice of the array, stands for, in one assignment."""
        if not len(part):
            return
        first = (part.ctypes.data - self._array.ctypes.data) // part.itemsize
        step = part.strides[0] // part.itemsize if len(part) > 1 else 1
        stop = first + len(part) * step
        values = list(part.copy()) if self._keeps_scalars else part.tolist()
        self._items[first : stop if stop >= 0 else None : step] = values


def _has_nulls(items: list[Any], kinds: set[type]) -> bool:
    return not kinds <= _NUMBER_KINDS and any(map(is_null, items))
