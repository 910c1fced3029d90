"""One of the doctor's trials, in a process of its own: `trial REPORT [LIBRARY]`.

With a library it tries each device of that driver alone, and without one it does as any program would. The
report is written as it goes, so after a crash its last line shows the step. The exit status is 0 if a device
works.
"""

import sys
from typing import TextIO

import numpy as np

import pycompute as pc
from pycompute import cl
from pycompute._native import lib

_LENGTH = 10_000


def _works(device: pc.Device, report: TextIO) -> bool:
    print(f"{device.name} ({device.platform.name}, driver {device.driver_version})", file=report)
    try:
        total = pc.reduce(pc.views.counting(_LENGTH, dtype=np.int32), on=device)
    except pc.Error as error:
        print(f"  fails: {error}", file=report)
        return False
    right = bool(total == sum(range(_LENGTH)))
    print("  works: it built and ran a kernel" if right else "  fails: a sum came out wrong", file=report)
    return right


def _outcome(library: str) -> str:
    return (cl._outcomes[library] or "loaded").removeprefix(f"{library}: ")


def _alone(library: str, report: TextIO) -> bool:
    # With an outcome on record, no other library is loaded.
    if not cl._open(lib.pc_open_loader if library == cl._LOADER else lib.pc_open_driver, library):
        print(f"not loaded: {_outcome(library)}", file=report)
        return False
    results = [_works(device, report) for device in pc.devices()]
    if not results:
        print("it loads, but has no device", file=report)
    return any(results)


def _together(report: TextIO) -> bool:
    for library in cl._load_drivers():
        print(f"{library}: {_outcome(library)}", file=report)
    if not pc.devices():
        print("no device", file=report)
        return False
    for device in pc.devices():
        print(f"found: {device.name}", file=report)
    device = pc.default_device()
    print("default: ", end="", file=report)
    return _works(device, report)


def main(path: str, library: str | None = None) -> int:
    with open(path, "w", buffering=1, encoding="utf-8", errors="backslashreplace") as report:
        try:
            return 0 if (_alone(library, report) if library else _together(report)) else 1
        except pc.Error as error:
            print(f"fails: {error}", file=report)
            return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
