"""Platforms: one for each driver."""

import re
from typing import TYPE_CHECKING, Any

from pycompute import cl, upward
from pycompute._native import ffi, lib
from pycompute.errors import InvalidTypeError, InvalidValueError, Status, UnsupportedError, public
from pycompute.opencl.base.calls import NULL, address, call, failure
from pycompute.opencl.base.handle import Handle
from pycompute.opencl.base.info import Info, number, text

if TYPE_CHECKING:
    from pycompute.opencl.device import Device

_GL_SHARING = frozenset({"cl_khr_gl_sharing", "cl_APPLE_gl_sharing"})


class Platform(Handle):
    """One OpenCL driver. `platforms()` lists them."""

    _C_TYPE = "cl_platform_id"
    _INVALID = Status.INVALID_PLATFORM
    _PREFIX = "CL_PLATFORM_"
    _PYOPENCL = "Platform"
    _QUERY = lib.clGetPlatformInfo

    name = Info(text)
    vendor = Info(text)
    version = Info(text)
    profile = Info(text)
    extensions = Info(text)
    host_timer_resolution = Info(number)

    @property
    def devices(self) -> list["Device"]:
        """All of the platform's devices."""
        count = ffi.new("cl_uint *")
        code = lib.clGetDeviceIDs(self.native_handle, lib.CL_DEVICE_TYPE_ALL, 0, NULL, count)
        if code and code != Status.DEVICE_NOT_FOUND:
            raise failure(code, "clGetDeviceIDs")
        if code or not count[0]:
            return []
        handles = ffi.new("cl_device_id[]", count[0])
        call(lib.clGetDeviceIDs, self.native_handle, lib.CL_DEVICE_TYPE_ALL, count[0], handles, NULL)
        return [upward.Device._own(address(handle)) for handle in handles]

    @public
    def extension_function(self, name: str, signature: str) -> Any:
        """An extension's function, which is called as those of `pycompute.cl` are.

        `signature` is its C type, as in "cl_int(cl_command_queue, void *)", and must be right: nothing can
        check it. A function that the driver lacks gives `UnsupportedError`.
        """
        if not (isinstance(name, str) and isinstance(signature, str)):
            raise InvalidTypeError(f"the name and signature must be strings, not {name!r} and {signature!r}")
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise InvalidValueError(f"{name!r} is not the name of a C function")
        c_type = _function_pointer_type(signature)
        found = lib.clGetExtensionFunctionAddressForPlatform(self.native_handle, name.encode())
        if re.search(r"(?<!E)GL", name):
            # Loaders export OpenGL's functions themselves, and call them blindly on a driver that has none.
            shares = any(device._extensions & _GL_SHARING for device in self.devices)
            found = (found or cl._loader_function(name)) if shares else NULL
        if not found:
            raise UnsupportedError(
                f"{self.name} has no function {name}; ask device.supports for its extension"
            )
        return ffi.cast(c_type, found)

    def _summary(self) -> str:
        return f"{self.name!r}, {self.version}"


def _function_pointer_type(signature: str) -> Any:
    spelled = re.sub(r"\((?!\s*\*\s*\))|\(\s*\*\s*\)\s*\(", "(*)(", " ".join(signature.split()), count=1)
    try:
        c_type = ffi.typeof(spelled)
        problem = "" if c_type.kind == "function" else "it has no parameter list"
    except (ffi.error, TypeError, ValueError, NotImplementedError) as error:
        problem = str(error)
    if problem:
        raise InvalidValueError(
            'a signature is a C type such as "cl_int(cl_mem, size_t *)", with `void *` for new kinds of '
            f"handle and `cl_ulong` for bit fields; {signature!r} is not: {problem}"
        )
    return c_type


@public
def platforms() -> list[Platform]:
    """Every driver that was found, or an empty list. The first call loads them."""
    cl._load_drivers()
    count = ffi.new("cl_uint *")
    if lib.clGetPlatformIDs(0, NULL, count):
        return []
    handles = ffi.new("cl_platform_id[]", count[0])
    call(lib.clGetPlatformIDs, count[0], handles, NULL)
    return [Platform._own(address(handle)) for handle in handles]
