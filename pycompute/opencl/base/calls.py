"""Turning the results of C calls into values or errors."""

from typing import Any

from pycompute._native import ffi, lib
from pycompute.errors import Error, Status, error_for

NULL = ffi.NULL
_UINTPTR = ffi.typeof("uintptr_t")


def is_forked() -> bool:
    """Whether this process was forked from one that had loaded its drivers."""
    return bool(lib.pc_forked())


def fork_error(call: str | None = None) -> Error:
    return Error(
        "OpenCL cannot be used in a process forked from one that had loaded its drivers; "
        'fork before the first use, or start workers with multiprocessing\'s "spawn" method',
        Status.INVALID_OPERATION,
        call,
    )


def failure(code: int, call: str) -> Error:
    """The exception for a failed C call."""
    return fork_error(call) if is_forked() else error_for(code, call)


def call(function: Any, *args: object) -> None:
    """Call a function that returns a code."""
    if code := function(*args):
        raise failure(code, function.__name__)


def create(function: Any, *args: object) -> int:
    """Call a function whose last parameter receives the code, and return the address it gives."""
    code = ffi.new("cl_int *")
    handle = function(*args, code)
    if code[0]:
        raise failure(code[0], function.__name__)
    return address(handle)


def address(pointer: Any) -> int:
    return int(ffi.cast(_UINTPTR, pointer))
