"""Typed properties over the clGet*Info calls."""

from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar, overload

from pycompute._native import ffi, lib
from pycompute.opencl.base.calls import NULL, call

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
