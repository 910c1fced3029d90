"""The OpenCL 3.0 host API as it is in C: `cl.clFinish(queue.native_handle)`, `cl.CL_SUCCESS`, `cl.ffi`.

Functions return codes and never raise for an OpenCL failure. A null handle gives its `CL_INVALID_*` code, and
a call that the driver lacks gives `CL_INVALID_OPERATION`. Drivers load when a function is first looked up.
"""

import os
import sys
from _thread import allocate_lock
from contextlib import suppress
from typing import Any

from pycompute._native import ffi as ffi, lib as _lib

if sys.platform == "win32":
    _LOADER = "OpenCL.dll"
    _NVIDIA = []
elif sys.platform == "darwin":
    # Apple's framework has only Apple's devices. PoCL needs Khronos's loader, and one process uses one.
    _APPLE = "/System/Library/Frameworks/OpenCL.framework/OpenCL"
    _LOADER = "libOpenCL.1.dylib" if os.environ.get("OCL_ICD_VENDORS") else _APPLE
    _NVIDIA = []
else:
    _LOADER = "libOpenCL.so.1"
    # GPU containers often have the driver but no nvidia.icd, and some mount it off the search path.
    _NVIDIA = ["libnvidia-opencl.so.1", "/usr/local/nvidia/lib64/libnvidia-opencl.so.1"]

_ICD2_TAG = 0x4F50454E434C3331  # as in csrc/loader.c

_loading = allocate_lock()
_outcomes: dict[str, str | None] = {}


def _load_drivers() -> dict[str, str | None]:
    """Open the drivers, once. Returns each library considered, with why it gave no platform, or None."""
    if _lib.pc_forked():  # the lock may be held by a thread that the child lacks
        return _outcomes
    with _loading:
        if not _outcomes:
            # Only a conda environment's own loader lists the drivers that conda installed.
            if not _open(_lib.pc_open_loader, _LOADER) and os.path.isdir(f"{sys.prefix}/conda-meta"):
                _open(_lib.pc_open_loader, os.path.join(sys.prefix, "lib", _LOADER))
            _open_unregistered(b"NVIDIA CUDA", _NVIDIA)
            _open_unregistered(b"Intel(R) OpenCL", _cpu_extra())
            if any(map(_lacks_dispatch_data, _platforms())):
                _start_pyopencls_loader()
    return _outcomes


def _platforms() -> list[Any]:
    platforms, count = ffi.new("cl_platform_id[64]"), ffi.new("cl_uint *")
    _lib.clGetPlatformIDs(len(platforms), platforms, count)
    return list(platforms[0 : count[0]])


def _lacks_dispatch_data(handle: Any) -> bool:
    """Whether a cl_khr_icd 2.0 loader would crash on this handle.

    Such a loader calls through data that it gives the platform, and that an object copies when it is made.
    An older loader gives none.
    """
    if sys.platform == "darwin":
        return False
    table, data = ffi.cast("uintptr_t *", handle)[0:2]
    return not data and bool(ffi.cast("uintptr_t *", table)[0] == _ICD2_TAG)


def _start_pyopencls_loader() -> None:
    """pyopencl's wheels have a newer loader of their own, which can use only objects made after it starts."""
    # A pyopencl that is missing or broken, or that finds no platform, matters only to `to_pyopencl`.
    with suppress(Exception):
        __import__("pyopencl").get_platforms()


def _open(opener: Any, path: str) -> bool:
    problem = opener(os.fsencode(path))
    _outcomes[path] = os.fsdecode(ffi.string(problem)) if problem else None
    return not problem


def _open_unregistered(platform_name: bytes, paths: list[str]) -> None:
    """Open the first path that works, unless there is a reason to skip this driver."""
    if reason := _why_skip(platform_name):
        _outcomes.update(dict.fromkeys(paths, f"skipped, since {reason}"))
        return
    for path in paths:
        if _open(_lib.pc_open_driver, path):
            return


def _why_skip(platform_name: bytes) -> str | None:
    if os.environ.get("OCL_ICD_VENDORS"):
        return "OCL_ICD_VENDORS names the only drivers to use"
    name = ffi.new("char[1024]")
    for platform in _platforms():
        _lib.clGetPlatformInfo(platform, _lib.CL_PLATFORM_NAME, len(name), name, ffi.NULL)
        if ffi.string(name) == platform_name:
            return "the system's loader has this driver, and two copies can clash"
    return None


def _cpu_extra() -> list[str]:
    """Where pip put Intel's CPU driver. The .icd file that comes with it names a wrong path."""
    from importlib import metadata

    try:
        files = metadata.files("intel-opencl-rt") or []
    except metadata.PackageNotFoundError:
        return []
    names = ("libintelocl.so", "intelocl64.dll")
    return [os.path.abspath(str(file.locate())) for file in files if file.name in names]


def _loader_function(name: str) -> int:
    """The address of a function that the system's loader exports, or 0."""
    import ctypes

    for path in (_LOADER, os.path.join(sys.prefix, "lib", _LOADER)):
        try:
            return ctypes.cast(ctypes.CDLL(path)[name], ctypes.c_void_p).value or 0
        except (OSError, AttributeError):
            continue
    return 0


def __getattr__(name: str) -> Any:
    if not name.startswith(("cl", "CL_")) or not hasattr(_lib, name):
        raise AttributeError(f"the OpenCL API has no {name!r}")
    if name.startswith("cl"):
        _load_drivers()
    value = globals()[name] = getattr(_lib, name)
    return value


def __dir__() -> list[str]:
    return ["ffi", *(name for name in dir(_lib) if name.startswith(("cl", "CL_")))]
