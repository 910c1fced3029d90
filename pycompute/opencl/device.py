"""Devices, what they can do, and how they split."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Self

from pycompute._native import ffi, lib
from pycompute.errors import InvalidTypeError, InvalidValueError, Status, UnsupportedError, public
from pycompute.opencl.base.calls import NULL, address, call
from pycompute.opencl.base.checks import choice, sizes_argument
from pycompute.opencl.base.handle import Handle
from pycompute.opencl.base.info import Info, flag, number, text, words
from pycompute.opencl.platform import Platform, platforms
from pycompute.opencl.quirks import Quirks, quirks_of

TYPES = {
    "gpu": lib.CL_DEVICE_TYPE_GPU,
    "cpu": lib.CL_DEVICE_TYPE_CPU,
    "accelerator": lib.CL_DEVICE_TYPE_ACCELERATOR,
    "custom": lib.CL_DEVICE_TYPE_CUSTOM,
}


class Device(Handle):
    """A GPU, a CPU or a part of one. `devices()` lists them."""

    _C_TYPE = "cl_device_id"
    _INVALID = Status.INVALID_DEVICE
    _PREFIX = "CL_DEVICE_"
    _PYOPENCL = "Device"
    _QUERY = lib.clGetDeviceInfo
    _RELEASE = lib.clReleaseDevice

    name = Info(text)
    vendor = Info(text)
    vendor_id = Info(number)
    type = Info(number)
    version = Info(text)
    driver_version = Info(text, "CL_DRIVER_VERSION")
    opencl_c_version = Info(text)
    il_version = Info(text)
    profile = Info(text)
    extensions = Info(text)
    built_in_kernels = Info(text)
    platform = Info(lambda raw: Platform._own(number(raw)))
    available = Info(flag)
    compiler_available = Info(flag)
    linker_available = Info(flag)
    endian_little = Info(flag)
    error_correction_support = Info(flag)
    address_bits = Info(number)
    execution_capabilities = Info(number)
    queue_properties = Info(number)
    profiling_timer_resolution = Info(number)
    reference_count = Info(number)

    max_compute_units = Info(number)
    max_clock_frequency = Info(number)
    max_work_group_size = Info(number)
    max_work_item_dimensions = Info(number)
    max_work_item_sizes = Info(words)
    max_num_sub_groups = Info(number)
    max_parameter_size = Info(number)
    max_constant_args = Info(number)
    printf_buffer_size = Info(number)
    partition_max_sub_devices = Info(number)
    partition_properties = Info(words)

    global_mem_size = Info(number)
    global_mem_cache_size = Info(number)
    global_mem_cache_type = Info(number)
    global_mem_cacheline_size = Info(number)
    local_mem_size = Info(number)
    local_mem_type = Info(number)
    max_mem_alloc_size = Info(number)
    max_constant_buffer_size = Info(number)
    mem_base_addr_align = Info(number)
    host_unified_memory = Info(flag)
    svm_capabilities = Info(number)
    pipe_max_packet_size = Info(number)

    image_support = Info(flag)
    image2d_max_width = Info(number)
    image2d_max_height = Info(number)
    image3d_max_width = Info(number)
    image3d_max_height = Info(number)
    image3d_max_depth = Info(number)
    image_max_array_size = Info(number)
    image_max_buffer_size = Info(number)
    image_pitch_alignment = Info(number)
    max_read_image_args = Info(number)
    max_write_image_args = Info(number)
    max_samplers = Info(number)

    single_fp_config = Info(number)
    double_fp_config = Info(number)
    half_fp_config = Info(number)
    preferred_vector_width_char = Info(number)
    preferred_vector_width_short = Info(number)
    preferred_vector_width_int = Info(number)
    preferred_vector_width_long = Info(number)
    preferred_vector_width_half = Info(number)
    preferred_vector_width_float = Info(number)
    preferred_vector_width_double = Info(number)
    native_vector_width_char = Info(number)
    native_vector_width_short = Info(number)
    native_vector_width_int = Info(number)
    native_vector_width_long = Info(number)
    native_vector_width_half = Info(number)
    native_vector_width_float = Info(number)
    native_vector_width_double = Info(number)

    @classmethod
    def _share(cls, ptr: int) -> Self:
        lib.clRetainDevice(ffi.cast(cls._C_TYPE, ptr))  # OpenCL 1.1 has no such call, and needs none
        return cls._own(ptr)

    @property
    def parent_device(self) -> "Device | None":
        """The device that this one was split from."""
        ptr = number(self._query(lib.CL_DEVICE_PARENT_DEVICE)) if self._version >= (1, 2) else 0
        return Device._share(ptr) if ptr else None

    @cached_property
    def _version(self) -> tuple[int, int]:
        major, minor = self.version.split()[1].split(".")[:2]
        return int(major), int(minor)

    @cached_property
    def _is_cpu(self) -> bool:
        # Simulators claim every type at once, and stand in for a GPU.
        return bool(self.type & TYPES["cpu"]) and not self.type & TYPES["gpu"]

    @cached_property
    def _quirks(self) -> Quirks:
        return quirks_of(self)

    @cached_property
    def _extensions(self) -> frozenset[str]:
        return frozenset(self.extensions.split())

    @property
    def _has_fp64(self) -> bool:
        """`supports("fp64")`, for paths that cannot afford a public call."""
        return "cl_khr_fp64" in self._extensions

    @cached_property
    def _nvidia_capability(self) -> int:
        """90 for sm_90 on NVIDIA's own driver, and 0 on any other."""
        if not self._quirks.takes_ptx:
            return 0
        major = number(self._query(lib.CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV))
        return 10 * major + number(self._query(lib.CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV))

    @cached_property
    def _exact_options(self) -> str:
        exact = self.single_fp_config & lib.CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
        return "-cl-fp32-correctly-rounded-divide-sqrt" if exact else ""

    @cached_property
    def _identity(self) -> tuple[str, ...]:
        """Everything that decides whether a binary still suits the device."""
        platform = self.platform
        return platform.name, platform.version, self.name, self.version, self.driver_version

    @public
    def supports(self, capability: str) -> bool:
        """Whether the device has an extension ("cl_khr_fp16") or one of these capabilities:

        "fp64", "fp16", "int64_atomics", "images", "svm", "fine_svm", "pipes", "sub_groups", "spirv", "cpp",
        "out_of_order", "sub_devices", "linker". Any other word is a `ValueError`.
        """
        if isinstance(capability, str):
            if capability in _CAPABILITIES:
                return bool(_CAPABILITIES[capability](self))
            if capability.startswith("cl_"):
                return capability in self._extensions
        raise InvalidValueError(
            f"unknown capability {capability!r}; give an extension or one of {', '.join(_CAPABILITIES)}"
        )

    def _require(self, capability: str) -> None:
        if not self.supports(capability):
            raise UnsupportedError(
                f"{self.name} lacks {capability!r}; ask device.supports({capability!r}) first"
            )

    @public
    def partition(self, units: int | Sequence[int]) -> list["Device"]:
        """Split into sub-devices: as many as fit with `units` compute units each, or one for each count.

        A device that cannot be split gives `UnsupportedError`.
        """
        counts = sizes_argument(units, "a number of compute units", 1)
        self._require("sub_devices")
        if not 0 < sum(counts) <= self.max_compute_units:
            raise InvalidValueError(
                f"cannot split {self.max_compute_units} compute units into parts of {units}",
                Status.INVALID_DEVICE_PARTITION_COUNT,
            )
        if isinstance(units, Sequence):
            rule = [lib.CL_DEVICE_PARTITION_BY_COUNTS, *counts, lib.CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0]
        else:
            rule = [lib.CL_DEVICE_PARTITION_EQUALLY, *counts, 0]
        count = ffi.new("cl_uint *")
        call(lib.clCreateSubDevices, self.native_handle, rule, 0, NULL, count)
        handles = ffi.new("cl_device_id[]", count[0])
        call(lib.clCreateSubDevices, self.native_handle, rule, count[0], handles, NULL)
        return [Device._own(address(handle)) for handle in handles]

    @public
    def to_pyopencl(self) -> Any:
        """pyopencl's object for this device. It holds no reference, so a sub-device is never freed after."""
        converted = super().to_pyopencl()
        lib.clRetainDevice(self.native_handle)
        return converted

    def _summary(self) -> str:
        kind = next((name.upper() for name, bit in TYPES.items() if self.type & bit), "device")
        return f"{self.name!r} ({kind}, {self.platform.name})"


def _svm(device: Device) -> int:
    return device.svm_capabilities if device._version >= (2, 0) else 0


_CAPABILITIES: dict[str, Callable[[Device], object]] = {
    "fp64": lambda device: device._has_fp64,
    "fp16": lambda device: "cl_khr_fp16" in device._extensions,
    "int64_atomics": lambda device: "cl_khr_int64_base_atomics" in device._extensions,
    "images": lambda device: device.image_support,
    "svm": lambda device: _svm(device) & lib.CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
    "fine_svm": lambda device: _svm(device) & lib.CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
    "pipes": lambda device: device._version >= (2, 0) and device.pipe_max_packet_size,
    "sub_groups": lambda device: (
        "cl_khr_subgroups" in device._extensions or (device._version >= (2, 1) and device.max_num_sub_groups)
    ),
    "spirv": lambda device: device._version >= (2, 1) and "SPIR-V" in device.il_version,
    "cpp": lambda device: "cl_ext_cxx_for_opencl" in device._extensions,
    "out_of_order": lambda device: device.queue_properties & lib.CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
    "sub_devices": lambda device: device._version >= (1, 2) and device.partition_max_sub_devices > 1,
    "linker": lambda device: device._version >= (1, 2) and device.linker_available,
}


@public
def devices(type: str | int | None = None, name: str | None = None) -> list[Device]:
    """The devices of all platforms, or an empty list.

    `type` is "gpu", "cpu", "accelerator", "custom" or a `CL_DEVICE_TYPE_*` mask. `name` is part of a device's
    or its platform's name, in any letter case.
    """
    if name is not None and not isinstance(name, str):
        raise InvalidTypeError(f"name must be a string, not {name!r}")
    found = [device for platform in platforms() for device in platform.devices]
    if type is not None:
        mask = type if isinstance(type, int) else choice(str(type).lower(), "type", TYPES)
        found = [device for device in found if device.type & mask]
    if name is not None:
        part = name.casefold()
        found = [d for d in found if part in d.name.casefold() or part in d.platform.name.casefold()]
    return found
