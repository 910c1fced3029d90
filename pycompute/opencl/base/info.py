"""Typed properties over the clGet*Info calls."""

from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar, get_args, get_origin, overload

import numpy as np

from pycompute._native import ffi, lib
from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.opencl.base.calls import NULL, call
from pycompute.opencl.base.checks import device_dtype

T = TypeVar("T")


def query(function: Any, *args: object) -> bytes:
    """The bytes that an info call gives. `args` end with the constant to ask for."""
    size = ffi.new("size_t *")
    call(function, *args, 0, NULL, size)
    value = ffi.new("char[]", size[0])
    if size[0]:
        call(function, *args, size[0], value, NULL)
    return bytes(ffi.buffer(value))


def number(raw: bytes) -> int:
    return int.from_bytes(raw, "little")


def flag(raw: bytes) -> bool:
    return any(raw)


def text(raw: bytes) -> str:
    return raw.partition(b"\0")[0].decode(errors="replace").strip()


def words(raw: bytes) -> list[int]:
    """An array of sizes or handles."""
    return list(memoryview(raw).cast("Q"))


def decoder(kind: Any) -> Callable[[bytes], Any]:
    """What reads a driver's answer as a user's type."""
    if kind is bytes:
        return bytes
    if kind is str:
        return text
    is_list = get_origin(kind) is list
    element = get_args(kind)[0] if is_list else kind
    if is_list and element in (int, bool):
        raise InvalidTypeError("a list's items need a size, as in list[np.uint32]")
    dtype = device_dtype(element)

    def decode(raw: bytes) -> Any:
        if kind in (int, bool) and len(raw) in (1, 2, 4, 8):
            return kind(number(raw))
        if len(raw) % dtype.itemsize or not (is_list or len(raw) == dtype.itemsize):
            raise InvalidTypeError(f"the driver's answer has {len(raw)} bytes, which is no {kind}")
        values = np.frombuffer(raw, dtype).tolist()
        return values if is_list else values[0]

    return decode


def named_property(owner: object, name: object) -> Any:
    """`get_info` for an object that is not the driver's."""
    kind = type(owner)
    known = [each for each in dir(kind) if each[0] != "_" and isinstance(getattr(kind, each), property)]
    if not isinstance(name, str) or name not in known:
        raise InvalidValueError(f"{kind.__name__} has no {name!r}; it has {', '.join(known)}")
    return getattr(owner, name)


class Info(Generic[T]):
    """A read-only property, named as its constant is less the class's prefix."""

    def __init__(self, decode: Callable[[bytes], T], constant: str = "", *, function: Any = None) -> None:
        self.decode = decode
        self.constant = constant
        self.function = function

    def __set_name__(self, owner: Any, name: str) -> None:
        self.constant = self.constant or owner._PREFIX + name.upper()
        self.function = self.function or owner._QUERY
        self.__doc__ = f"The driver's answer for {self.constant}."

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type) -> T: ...
    def __get__(self, instance: Any, owner: type) -> "T | Self":
        if instance is None:
            return self
        return self.decode(query(self.function, instance.native_handle, getattr(lib, self.constant)))
