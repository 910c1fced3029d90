"""What is needed of pyopencl, which is imported only when an object is converted."""

import sys
from typing import Any

from pycompute._native import ffi
from pycompute.errors import UnsupportedError

_ICD2_TAG = 0x4F50454E434C3331  # as in csrc/loader.c


def is_pyopencl(value: object, class_name: str, module: str = "pyopencl") -> bool:
    """Whether `value` is of that pyopencl class. If pyopencl is not imported, nothing is."""
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def import_pyopencl(module: str = "pyopencl") -> Any:
    """The package, with that module of it loaded."""
    try:
        return __import__(module)
    except ImportError as error:
        raise UnsupportedError(f"this needs pyopencl (`pip install pyopencl`): {error}") from None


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
