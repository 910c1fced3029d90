"""Controls shim.c from inside a process that runs on it. The `on_shim` fixture starts such a process."""

import ctypes
import gc
import json
from contextlib import contextmanager
from pathlib import Path

import pycompute as pc

KINDS = (
    "cl_context",
    "cl_command_queue",
    "cl_mem",
    "cl_sampler",
    "cl_program",
    "cl_kernel",
    "cl_event",
    "svm",
)
# The first call and the first device query that came after each version.
NEWER = {
    "1.1": ("clCreateSubDevices", "CL_DEVICE_LINKER_AVAILABLE"),
    "1.2": ("clCreateCommandQueueWithProperties", "CL_DEVICE_IMAGE_PITCH_ALIGNMENT"),
}


def _collect():
    while gc.collect():  # a finaliser can leave more to collect
        pass


class Shim:
    def __init__(self, library, driver):
        self._library = ctypes.CDLL(library)
        self._library.shim_open.restype = ctypes.c_char_p
        self._library.shim_references.restype = ctypes.c_long
        problem = self._library.shim_open(driver.encode())
        assert problem is None, f"{driver}: {problem}"
        self._slots = json.loads(Path(library).with_name("slots.json").read_text())
        self._calls = (ctypes.c_long * 256).in_dll(self._library, "shim_calls")

    def _number(self, name):
        return ctypes.c_long.in_dll(self._library, f"shim_{name}")

    def _text(self, name):
        return (ctypes.c_char * 64).in_dll(self._library, f"shim_{name}")

    def report_version(self, version, *, platform_too):
        """Be a device of that version, and refuse what is newer.

        With `platform_too`, the driver is that old as well, so its table lacks the newer calls. The
        platform's version is read once, when the drivers load.
        """
        self._text("device_version").value = f"OpenCL {version} shim".encode()
        if platform_too:
            self._text("platform_version").value = f"OpenCL {version} shim".encode()
        call, query = NEWER[version]
        self._number("first_refused_slot").value = self._slots[call]
        self._number("first_refused_query").value = getattr(pc.cl, query)

    def report_driver_version(self, version):
        self._text("driver_version").value = version.encode()

    def limit_memory(self, nbytes):
        """Report this much memory, and refuse allocations beyond it. 0 lifts the limit."""
        self._number("memory").value = nbytes

    @contextmanager
    def failing(self, nth, code, *, lasting=False, only=None):
        """Fail the nth call from now, releases aside. Afterwards `failed_call` names it, if it came.

        With `lasting`, all later ones fail too. `only` names the one function that counts.
        """
        self._number("lasting").value, self._number("only_slot").value = lasting, self._slots.get(only, 0)
        self._number("code").value, self._number("failed_slot").value = code, -1
        self._number("countdown").value = nth
        try:
            yield
        finally:
            self._number("countdown").value = 0

    @contextmanager
    def never_starting(self):
        """Report every command as queued, as a driver does that starts nothing until a flush."""
        self._number("never_starts").value = 1
        try:
            yield
        finally:
            self._number("never_starts").value = 0

    @property
    def failed_call(self):
        slot = self._number("failed_slot").value
        return next((name for name in self._slots if self._slots[name] == slot), None)

    @property
    def nbytes(self):
        """The size of all buffers and SVM that the caller holds."""
        _collect()
        return self._number("bytes").value

    @contextmanager
    def recording(self):
        """Gives a set, which after the block holds the names of the calls made in it."""
        before, names = list(self._calls), set()
        yield names
        names.update(name for name, slot in self._slots.items() if self._calls[slot] > before[slot])

    def live(self):
        """The references that the caller holds, by kind of object."""
        _collect()
        assert not self._number("bad_releases").value, "a reference was released that was not held"
        counts = {kind: self._library.shim_references(kind.encode()) for kind in KINDS}
        return {kind: count for kind, count in counts.items() if count}
