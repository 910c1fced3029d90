"""Memory that a kernel writes and the host then simply loads, which saves a replay the command of its read.

OpenCL promises that only after a map, so it is used where it is known to hold, and tried first.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute._native import ffi, lib
from pycompute.core import Buffer, Device, Queue, commands, hook
from pycompute.core.calls import NULL, address, failure
from pycompute.errors import Error
from pycompute.kernels.loader import has_host_compiler

if TYPE_CHECKING:
    from pycompute.ranges.vector import Vector

LANDING_BYTES = 4096
# What a landing's first word holds until the answer comes. An answer with these bits only takes longer.
BLANK = 0xA5A5_A5A5_A5A5_A5A5
_LOCATION_HOST_NV = 1
_CREATE_BUFFER_NV = "cl_mem (*)(cl_context, cl_mem_flags, uint64_t, size_t, void *, cl_int *)"
_TRIAL = np.full(4, 0xA5, np.uint8)


class Landing:
    """One call uses it at a time. `memory` shows the buffer's bytes once a command on it has ended."""

    __slots__ = ("_buffer", "handle", "memory", "word")

    def __init__(self, queue: Queue) -> None:
        self._buffer, self.memory = _over_array(queue) if queue.device._is_cpu else _located_on_host(queue)
        self.handle = self._buffer._ptr
        self.word = ffi.from_buffer("uint64_t[]", self.memory)

    def works(self, queue: Queue) -> bool:
        self.memory[: _TRIAL.size] = 0
        commands.fill(queue, self._buffer, 0, _TRIAL.size, _TRIAL, []).wait()
        return np.array_equal(self.memory[: _TRIAL.size], _TRIAL)


def _over_array(queue: Queue) -> tuple[Buffer, Any]:
    # A driver keeps a copy of an array that is not aligned.
    padded = np.empty(2 * LANDING_BYTES, np.uint8)
    start = -address(ffi.from_buffer(padded)) % LANDING_BYTES
    memory = padded[start : start + LANDING_BYTES]
    return Buffer(queue.context, LANDING_BYTES, host=memory), memory


def _located_on_host(queue: Queue) -> tuple[Buffer, Any]:
    """A buffer of cl_nv_create_buffer's, mapped for good. NVIDIA copies an ordinary one at each map."""
    platform = queue.device.platform.native_handle
    create = ffi.cast(
        _CREATE_BUFFER_NV, lib.clGetExtensionFunctionAddressForPlatform(platform, b"clCreateBufferNV")
    )
    code, context = ffi.new("cl_int *", lib.CL_INVALID_OPERATION), queue.context.native_handle
    if create != NULL:
        handle = create(context, lib.CL_MEM_READ_WRITE, _LOCATION_HOST_NV, LANDING_BYTES, NULL, code)
    if code[0]:
        raise failure(code[0], "clCreateBufferNV")
    buffer = Buffer._own(address(handle))
    start, event = commands.map_region(
        queue, buffer, 0, LANDING_BYTES, lib.CL_MAP_READ | lib.CL_MAP_WRITE, []
    )
    event.wait()
    return buffer, np.frombuffer(ffi.buffer(ffi.cast("char *", start), LANDING_BYTES), np.uint8)


class Landings:
    """A device's idle landings: as many as there have been threads that waited at once."""

    __slots__ = ("_possible", "idle")

    def __init__(self, device: Device) -> None:
        self._possible = has_host_compiler(device) or "cl_nv_create_buffer" in device._extensions
        self.idle: list[Landing] = []

    def take(self, queue: Queue) -> Landing | None:
        """One to put back in `idle` after use, or None if none can be had."""
        try:
            return self.idle.pop()
        except IndexError:
            return self._new(queue) if self._possible else None

    def _new(self, queue: Queue) -> Landing | None:
        try:
            with hook.unhooked():
                private = Queue(queue.context, queue.device)  # so as not to wait for the user's commands
                landing = Landing(private)
                self._possible = landing.works(private)
        except Error:
            return None
        return landing if self._possible else None


def is_worth_watching(queue: Queue, answer: Vector) -> bool:
    """Whether the host may take an answer as soon as it shows, some microseconds before the driver's word.

    It must come in one store, and seldom equal the blank. On a CPU the watcher would hold up a core.
    """
    whole = answer._length == 1 and answer.dtype.kind in "iufmM" and answer.dtype.itemsize >= 4
    return whole and not queue.device._is_cpu


def working_landings(queue: Queue) -> Landings | None:
    landings: Landings = queue._library.setdefault(Landings, Landings(queue.device))
    landing = landings.take(queue)
    if landing is None:
        return None
    landings.idle.append(landing)
    return landings
