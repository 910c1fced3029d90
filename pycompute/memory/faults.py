"""The word in which a call's work-items report a fault, and its copy on the host."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute._native import ffi, lib
from pycompute.memory.pinned import Pinned
from pycompute.opencl.buffer import Buffer

if TYPE_CHECKING:
    from pycompute.compiler.ir.code import FaultSite
    from pycompute.errors import Error
    from pycompute.opencl import Event, Queue

_WORD = np.dtype(np.uint32)
_ZERO = ffi.new("cl_uint *")
_WORDS_PER_PAGE = 1024
_SPARE_KEPT = 1024


class FaultWord:
    """A buffer that holds 0, or else the number from 1 of the first of its `sites` that has faulted.

    Each site comes with the name of its call. A graph keeps one word for all its runs, and so `is_kept`.
    """

    __slots__ = ("buffer", "handle", "is_kept", "sites")

    def __init__(self, queue: Queue, sites: list[tuple[str, FaultSite]], is_kept: bool = False) -> None:
        self.sites, self.is_kept = sites, is_kept
        try:
            self.buffer: Buffer = queue._state.fault_buffers.pop()
        except IndexError:
            flags = lib.CL_MEM_READ_WRITE | lib.CL_MEM_COPY_HOST_PTR
            self.buffer = Buffer.__new__(Buffer)._create(queue.context, flags, _WORD.itemsize, _ZERO)
        self.handle = self.buffer._ptr


def add_sites(known: list[tuple[str, FaultSite]], call: str, sites: Sequence[FaultSite]) -> int:
    """Give a launch's sites numbers among the `known`, and return the base that they count from."""
    named = [(call, site) for site in sites]
    if known[-len(named) :] != named:
        known += named
    return len(known) - len(named)


class FaultReading:
    """A copy of a fault word on its way to the host, which blocks nothing. `event` ends when it is there."""

    __slots__ = ("_copy", "_state", "_word", "error", "event", "is_seen")

    def __init__(self, queue: Queue, word: FaultWord, after: Event) -> None:
        self._word, self._state, self._copy = word, queue._state, _host_word(queue)
        self.error: Error | None = None
        self.is_seen = False
        memory, waits = word.buffer.native_handle, [] if queue._in_order else [after]
        read = memory, lib.CL_FALSE, 0, _WORD.itemsize, ffi.from_buffer(self._copy)
        self.event = queue._send(lib.clEnqueueReadBuffer, read, waits, self._copy)
        if word.is_kept:
            clear = memory, lib.CL_FALSE, 0, _WORD.itemsize, _ZERO
            self.event = queue._send(lib.clEnqueueWriteBuffer, clear, [self.event])

    def settle(self) -> Error | None:
        """The fault, once `event` has ended well."""
        word, number, state = self._word, int(self._copy[0]), self._state
        state.fault_copies.append(self._copy)
        if number:
            call, site = word.sites[number - 1]
            self.error = site.kind(f"{call}: {site.message}", call=call)
        elif not word.is_kept and len(state.fault_buffers) < _SPARE_KEPT:
            state.fault_buffers.append(word.buffer)
        return self.error


def _host_word(queue: Queue) -> Any:
    """A GPU's driver may block in a read to ordinary memory, so there the words are page-locked."""
    spare = queue._state.fault_copies
    while True:
        try:
            return spare.pop()
        except IndexError:
            if queue.device._is_cpu:
                return np.zeros(1, _WORD)
            page = Pinned(queue, _WORDS_PER_PAGE * _WORD.itemsize).array()
            spare.extend(page.view(_WORD).reshape(-1, 1))
