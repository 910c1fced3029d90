"""What `out=` and `result=` mean, and what an algorithm returns."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np

from pycompute.compiler.dtypes import members
from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.ranges.base import Range
from pycompute.ranges.interop.adopt import as_range
from pycompute.ranges.interop.host import host_range, require_fit
from pycompute.ranges.lazy import written_from
from pycompute.ranges.makers import discarding
from pycompute.ranges.vector import Vector
from pycompute.ranges.view_layouts import DiscardLayout
from pycompute.runtime.call import Call
from pycompute.runtime.call_context import DeferredResult

_T = TypeVar("_T")

LENGTH = np.dtype(np.int64)


class Output:
    """The user's `out`, or a new range if that is None."""

    __slots__ = ("_deferred", "_given", "_host", "_made", "_name", "_range", "_regions")

    def __init__(self, out: Any, name: str = "out") -> None:
        self._given = out
        self._name = name
        self._range = None if out is None else out if type(out) is Vector else as_range(out)
        self._regions = () if self._range is None else self._range._regions

    @staticmethod
    def finished(out: Any, name: str, made: Vector | None) -> Output:
        """An output on the device that a plan has written, for its `result`."""
        output = Output(out, name)
        output._made, output._host = made, False
        return output

    @property
    def dtype(self) -> np.dtype[Any] | None:
        """The type that the user's range asks for, if it asks for one."""
        return None if self._range is None or not self._range._code.readable else self._range.dtype

    def open(self, call: Call, length: int, dtype: np.dtype[Any]) -> Range:
        """Bind room for exactly `length` values of `dtype`."""
        target = self._range
        if target is None:
            self._host = self._deferred = call.host_only and call.defers
            if call.host_only and not self._deferred:
                self._made: Any = np.empty(length, dtype)
                target = host_range(self._made)
                target._regions[0].is_result = True
                return call.write(target)
            self._made = made = call.vector(length, dtype, "result")
            return made
        if target._length != length:
            self._require_room(length)
            target = target._part(0, length)
        return self._converting(call.write(target), dtype)

    def open_up_to(self, call: Call, most: int, dtype: np.dtype[Any]) -> Range:
        """Bind room for at most `most` values. The user's range may have less."""
        if self._range is None:
            if call.host_only and not call.defers and call.queue.device._is_cpu:
                return self.open(call, most, dtype)  # a CPU writes the array where it lies
            self._host, self._deferred = call.host_only, call.defers
            self._made = made = call.vector(most, dtype, "result")
            return made
        target = self._range if self._range._length <= most else self._range._part(0, most)
        return self._converting(call.write(target, fully=False), dtype)

    def result(self, length: int | None) -> Any:
        """The first `length` elements, or all of them, as the kind of range that the user gave."""
        if self._range is None:
            made = self._made
            if length is not None and length != (made._length if type(made) is Vector else len(made)):
                made = made._take_over(made._part(0, length)) if type(made) is Vector else _cut(made, length)
            return self._read(made, np.asarray) if self._host else made
        if length is None or length == self._range._length:
            return self._given
        self._require_room(length)
        return self._given._part(0, length) if type(self._given) is Vector else self._given[:length]

    def require_integers(self, most: int) -> None:
        """Refuse a range in which a position or a length of `most` would wrap."""
        dtype = self.dtype
        if dtype is not None and not (
            dtype.kind in "iu" and most < 1 << (8 * dtype.itemsize - (dtype.kind == "i"))
        ):
            raise InvalidTypeError(f"{self._name} must hold integers up to {most}, which {dtype} cannot")

    def require_fit(self, source: Range) -> None:
        """For a call that writes every element of `source` here: refuse host times that would wrap."""
        if self.dtype is not None:
            require_fit(source, self.dtype)

    def _read(self, vector: Vector, finish: Callable[..., Any], *held: Any) -> Any:
        if self._deferred:
            return DeferredResult(vector, partial(finish, *held))
        return finish(*held, vector.to_numpy())

    def _require_room(self, length: int) -> None:
        assert self._range is not None
        if self._range._length < length:
            raise InvalidValueError(
                f"{self._name} is too short: it has {self._range._length} elements and needs {length}"
            )

    def _would_wrap_in_list(self, value: np.dtype[Any], held: np.dtype[Any]) -> bool:
        """Whether integers could wrap in a list, whose element type the user never chose."""
        integers = value.kind in "iu" and held.kind in "iu"
        return integers and isinstance(self._given, list) and not np.can_cast(value, held)

    def _converting(self, target: Range, dtype: np.dtype[Any]) -> Range:
        if isinstance(target._code, DiscardLayout):
            return discarding(target._length, dtype)
        if target._code.dtype == dtype:
            return target
        if self._would_wrap_in_list(dtype, target.dtype):
            raise InvalidTypeError(
                f"{self._name} is a list that counts as {target.dtype}, in which {dtype} values could wrap: "
                "pass an array"
            )
        if target._code.readable and not can_store(dtype, target.dtype):
            raise InvalidTypeError(
                f"cannot write {dtype} to {self._name}, which holds {target.dtype}, without losing values: "
                "convert with pc.transform and dtype=, or with pc.cast"
            )
        return written_from(target, dtype)


class ScalarOutput(Output):
    """A single value: read back to the host, or left in the user's `result` with no blocking."""

    __slots__ = ()

    def __init__(self, result: Any) -> None:
        super().__init__(result, "result")
        if result is not None and not isinstance(self._range, Vector):
            raise InvalidTypeError(f"result must be a vector on the device, not {type(result).__name__}")

    def open_one(self, call: Call, dtype: np.dtype[Any]) -> Range:
        return self._open_values(call, 1, dtype)

    def _open_values(self, call: Call, count: int, dtype: np.dtype[Any]) -> Range:
        if self._given is not None:
            return self.open(call, count, dtype)
        self._deferred = call.defers
        self._made = made = call.vector(count, dtype)
        return made

    def open_length(self, call: Call, most: int) -> Range:
        """Bind room for a length or position of at most `most`."""
        self.require_integers(most)
        return self.open_one(call, LENGTH)

    def open_positions(self, call: Call, count: int) -> Range:
        return self._open_values(call, count, LENGTH)

    def value(self, convert: Callable[[Any], Any] | None = None) -> Any:
        """The value, which blocks; or else the user's `result`."""
        if self._given is not None:
            return self._given
        return self._read(self._made, _first, convert)

    def positions(self) -> Any:
        """As `value`, for what `open_positions` bound: one int, or a tuple of several."""
        if self._given is not None:
            return self._given
        return self._read(self._made, _as_positions)

    def then(self, finish: Callable[..., _T], *held: Any) -> _T:
        """`finish(*held, length)`, which blocks; the length is None if it stays on the device.

        An algorithm returns this as it is, since in a submitted call `finish` runs later. The call has
        a plan only if `finish` captures nothing, and `held` are outputs, vectors and plain values.
        """
        if self._given is not None:
            return finish(*held, None)
        return cast(_T, self._read(self._made, _with_length, finish, held))


def _cut(array: Any, length: int) -> Any:
    """The front of an array, which keeps at most twice its own size alive."""
    return array[:length] if 2 * length >= len(array) else array[:length].copy()


def _first(convert: Callable[[Any], Any] | None, values: Any) -> Any:
    return values[0] if convert is None else convert(values.item())


def _as_positions(found: Any) -> Any:
    return found.item() if len(found) == 1 else tuple(found.tolist())


def _with_length(finish: Callable[..., _T], held: tuple[Any, ...], values: Any) -> _T:
    return finish(*held, values.item())


def output_pair(out: Any) -> tuple[Output, Output]:
    if out is None:
        out = (None, None)
    if not isinstance(out, tuple | list) or len(out) != 2:
        raise InvalidTypeError("out must be a pair of ranges, one for each result")
    return Output(out[0], "out[0]"), Output(out[1], "out[1]")


def can_store(value: np.dtype[Any], target: np.dtype[Any]) -> bool:
    """NumPy's "same_kind" rule, except that any integer goes to any other and structs go by position."""
    if value.kind == "V" and target.kind == "V":
        values, targets = members(value), members(target)
        return len(values) == len(targets) and all(map(can_store, values, targets))
    return (value.kind in "iu" and target.kind in "iu") or bool(np.can_cast(value, target, "same_kind"))
