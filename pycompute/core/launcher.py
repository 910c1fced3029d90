"""The library's own kernels: built for one device, and launched with arguments that need no checks."""

import struct
from collections.abc import Sequence
from typing import Any

from pycompute._native import lib
from pycompute.core.calls import NULL, create
from pycompute.core.device import Device
from pycompute.core.event import Event
from pycompute.core.kernel import Kernel
from pycompute.core.plan import HEADER, SVM_POINTER, VALUE, Plan, launch_error
from pycompute.core.program import Program
from pycompute.core.program_cache import build_cached
from pycompute.core.queue import Queue

_launch = lib.pc_launch
_new = object.__new__


def build_library(queue: Queue, source: str, options: str) -> Program:
    """Build for the queue's device alone, through the caches, with no argument info."""
    program = Program(queue.context, source, name="<pycompute>")
    build_cached(program, options, [queue.device], typed=False)
    return program


class Launcher:
    """One kernel with a fixed signature.

    `codes` has a `struct` code for each parameter, or "P" for a cl_mem and "S" for an SVM address.
    """

    __slots__ = ("_address", "_kernel", "_name", "_pack", "_plan", "_program")

    def __init__(self, program: Program, name: str, codes: Sequence[str]) -> None:
        self._program, self._name = program, name
        self._kernel = Kernel._own(create(lib.clCreateKernel, program.native_handle, name.encode()))
        formats = ["Q" if code in ("P", "S") else code for code in codes]
        self._plan = Plan(
            self._kernel._ptr,
            [
                (index, SVM_POINTER if code == "S" else VALUE, struct.calcsize("=" + format))
                for index, (code, format) in enumerate(zip(codes, formats, strict=True))
            ],
        )
        self._address = self._plan.address
        self._pack = struct.Struct(HEADER + "".join(formats)).pack

    def enqueue(
        self,
        queue: Queue,
        global_size: int,
        local_size: int,
        args: tuple[Any, ...],
        waits: list[Event] | None,
    ) -> Event:
        """Launch in one dimension. A local size of 0 lets the driver choose."""
        packed = self._pack(self._address, queue._ptr, global_size, local_size, *args)
        result = lib.pc_launch_with(packed, NULL, *queue._waits(waits)) if waits else _launch(packed)
        if result < 0:
            raise launch_error(result, self._name) if queue._ptr else queue._released()
        event = _new(Event)
        event._ptr = result
        return event

    def work_group_size(self, device: Device) -> int:
        return self._kernel.work_group_size(device)

    def local_mem_size(self, device: Device) -> int:
        return self._kernel.local_mem_size(device)
