"""What the benchmarks need to know of the device."""

import os

import pycompute as pc
from pycompute import cl


def is_cpu(device: pc.Device) -> bool:
    # A simulator claims every type at once, and stands in for a GPU.
    return bool(device.type & cl.CL_DEVICE_TYPE_CPU) and not device.type & cl.CL_DEVICE_TYPE_GPU


def nvidia_capability(device: pc.Device) -> int:
    """90 for sm_90 on NVIDIA's own driver, and 0 on any other."""
    if "NVIDIA" not in device.platform.name:
        return 0
    major, minor = cl.CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, cl.CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV
    return 10 * device.get_info(major, int) + device.get_info(minor, int)


def description(device: pc.Device) -> dict:
    """The entry "device" of pytest-benchmark's machine_info."""
    return {
        "name": device.name,
        "driver": f"{device.platform.name} {device.driver_version}",
        "compute_units": device.max_compute_units,
        "strategy": os.environ.get("PYCOMPUTE_STRATEGY") or "default",
    }
