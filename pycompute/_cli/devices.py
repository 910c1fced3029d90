"""`devices`: what OpenCL offers on this machine."""

import pycompute as pc


def run() -> None:
    default = pc.default_device()
    for device in pc.devices():
        print(f"{'*' if device == default else ' '} {device.name}")
        print(f"    platform: {device.platform.name}, driver {device.get_info('driver_version')}")
        print(f"    {device.max_compute_units} compute units, {device.global_mem_size / 2**30:.1f} GiB")
    print("\n* is the default. Set PYCOMPUTE_DEVICE to gpu, cpu, or part of a device's or platform's name.")
