"""What is needed of pyopencl and the other optional packages, which are imported only when they must be."""

import sys
from typing import Any

from pycompute import cl
from pycompute._native import ffi, register
from pycompute.errors import UnsupportedError

# In the order of the FOREIGN_* constants in csrc/kernel.c.
_KERNEL_ARGUMENTS = (
    ("pyopencl", "CommandQueue"),
    ("pyopencl", "Buffer"),
    ("pyopencl.tools", "PooledBuffer"),
    ("pyopencl.array", "Array"),
    ("pyopencl", "LocalMemory"),
)
_foreign_kinds: dict[type, int] = {}
register(foreign_kinds=_foreign_kinds)


def is_instance(value: object, module: str, class_name: str) -> bool:
    """Whether `value` is of that class. If its module is not imported, nothing is."""
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def is_pyopencl(value: object, class_name: str, module: str = "pyopencl") -> bool:
    return is_instance(value, module, class_name)


def register_pyopencl_classes() -> None:
    """Tell csrc/kernel.c those of pyopencl's argument classes that have been imported."""
    for kind, (module, name) in enumerate(_KERNEL_ARGUMENTS, 1):
        if found := getattr(sys.modules.get(module), name, None):
            _foreign_kinds[found] = kind


def import_extra(module: str, extra: str) -> Any:
    """Import `module` and return its top-level package, or name the `extra` that installs it."""
    try:
        return __import__(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise UnsupportedError(
            f"this needs {package} (`pip install {package}`, or the `{extra}` extra): {error}"
        ) from None


def import_pyopencl(module: str = "pyopencl") -> Any:
    return import_extra(module, "pyopencl")


def require_dispatch_data(ptr: int) -> None:
    """Refuse a handle that would crash pyopencl's loader, which could not be started with the drivers."""
    if not cl._lacks_dispatch_data(ptr):
        return
    table = ffi.cast("uintptr_t *", ptr)[0]
    for platform in import_pyopencl().get_platforms():
        platform_table, platform_data = ffi.cast("uintptr_t *", platform.int_ptr)[0:2]
        if platform_table == table and platform_data:
            raise UnsupportedError(
                "pyopencl's OpenCL loader is newer than the system's, and cannot use this driver's objects "
                "that were made before it started: call pyopencl.get_platforms() before they are made"
            )
