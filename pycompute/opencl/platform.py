"""Platforms: one for each driver."""

from typing import TYPE_CHECKING

from pycompute import cl, upward
from pycompute._native import ffi, lib
from pycompute.errors import Status, public
from pycompute.opencl.base.calls import NULL, address, call, failure
from pycompute.opencl.base.handle import Handle
from pycompute.opencl.base.info import Info, number, text

if TYPE_CHECKING:
    from pycompute.opencl.device import Device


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

    def _summary(self) -> str:
        return f"{self.name!r}, {self.version}"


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
