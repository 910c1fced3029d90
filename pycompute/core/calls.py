"""Turning the results of C calls, and plain arguments, into values or errors."""

import operator
import sys
from typing import Any

from pycompute._native import ffi, lib
from pycompute.errors import Error, InvalidTypeError, InvalidValueError, Status, UnsupportedError, error_for

_ICD2_TAG = 0x4F50454E434C3331  # as in csrc/loader.c

NULL = ffi.NULL
_UINTPTR = ffi.typeof("uintptr_t")


def failure(code: int, call: str) -> Error:
    """The exception for a failed C call."""
    if lib.pc_forked():
        return Error(
            "OpenCL cannot be used in a process forked from one that had loaded its drivers; "
            'fork before the first use, or start workers with multiprocessing\'s "spawn" method',
            Status.INVALID_OPERATION,
            call,
        )
    return error_for(code, call)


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


def size_argument(value: Any, name: str, least: int = 0) -> int:
    """A user's size or offset, as an int that fits a size_t."""
    try:
        number = operator.index(value)
    except TypeError:
        raise InvalidTypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    if not least <= number < 1 << 63:
        raise InvalidValueError(f"{name} must be at least {least} and below 2**63, not {number}")
    return number


def sizes_argument(value: Any, name: str, least: int = 0) -> tuple[int, ...]:
    """One size or a sequence of them, as a tuple."""
    if not isinstance(value, (tuple, list)):
        return (size_argument(value, name, least),)
    return tuple([size_argument(item, name, least) for item in value])


def choice(value: object, name: str, choices: dict[str, int]) -> int:
    """The constant for a user's word. The constant itself will do."""
    if isinstance(value, int) and value in choices.values():
        return value
    if not isinstance(value, str) or value not in choices:
        raise InvalidValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices[value]


def import_pyopencl(module: str = "pyopencl") -> Any:
    """The package, with that module of it loaded."""
    try:
        return __import__(module)
    except ImportError as error:
        raise UnsupportedError(f"this needs pyopencl (`pip install pyopencl`): {error}") from None


def is_pyopencl(value: object, class_name: str, module: str = "pyopencl") -> bool:
    """Whether `value` is of that pyopencl class. If pyopencl is not imported, nothing is."""
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def require_dispatch_data(ptr: int) -> None:
    """Refuse a handle that would crash pyopencl's loader.

    Under cl_khr_icd 2.0 a loader calls through data that it gives the platform, and that an object copies
    when it is made. One made under an older loader, before pyopencl's had started, has none.
    """
    if sys.platform == "darwin":
        return
    table, data = ffi.cast("uintptr_t *", ptr)[0:2]
    if data or ffi.cast("uintptr_t *", table)[0] != _ICD2_TAG:
        return
    for platform in import_pyopencl().get_platforms():
        platform_table, platform_data = ffi.cast("uintptr_t *", platform.int_ptr)[0:2]
        if platform_table == table and platform_data:
            raise UnsupportedError(
                "pyopencl's OpenCL loader is newer than the system's, and cannot use this driver's objects "
                "that were made before it started: call pyopencl.get_platforms() before pycompute's first use"
            )
