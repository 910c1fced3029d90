"""Runs a scenario in a new process, where the default device's driver lies behind shim.c."""

import ctypes
import os
import subprocess
import sys

from tests.faults.build import SOURCE, build

CHILD = """
import gc, importlib
from tests.faults.shim import Shim
scenario = getattr(importlib.import_module({module!r}), {name!r})
gc.freeze()  # makes the many collections quick
scenario(Shim({library!r}, {driver!r}), *{args!r})
"""


def driver_file(device):
    """The library that holds the device's dispatch table's functions."""
    table = ctypes.cast(device.int_ptr, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
    found = (ctypes.c_char_p * 4)()  # a Dl_info, which starts with the file's name
    assert ctypes.CDLL(None).dladdr(ctypes.c_void_p(table[3]), found)
    return os.fsdecode(found[0])


def runner(folder, device, seconds=180):
    """Gives a function that runs `scenario(shim, *args)`, a module's function, and returns its output."""
    library, driver = str(build(folder)), driver_file(device)
    environment = {"OCL_ICD_VENDORS": str(folder)}  # so that no other driver is opened
    if "Portable" in device.platform.name:  # it compiles once more to give a binary
        environment["PYCOMPUTE_CACHE"] = "0"

    def run(scenario, *args):
        script = CHILD.format(
            module=scenario.__module__, name=scenario.__name__, library=library, driver=driver, args=args
        )
        done = subprocess.run(
            [sys.executable, "-X", "faulthandler", "-W", "error::RuntimeWarning", "-c", script],
            cwd=SOURCE.parents[2],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=seconds,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert "Exception ignored" not in done.stderr, done.stderr
        return done.stdout

    return run
