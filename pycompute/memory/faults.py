"""The word in which a call's work-items report a fault, and its copy on the host."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pycompute._native import ffi, lib, register
from pycompute.memory.pinned import take_slot
from pycompute.opencl.buffer import Buffer

if TYPE_CHECKING:
    from pycompute.compiler.ir.code import FaultSite
    from pycompute.opencl import Queue

# The places at which a plan can fault, each with the name of its call.
Sites = list[tuple[str, "FaultSite"]]

_WORD = np.dtype(np.uint32)
_ZERO = ffi.new("cl_uint *")


class FaultWord(NamedTuple):
    """A buffer that holds 0, or else the number from 1 of the first site that has faulted.

    csrc/hazards.c copies it to `address` after the call, and reuses it if it is still 0. A graph keeps one
    for all its runs, which has no address.
    """

    handle: int
    address: int
    copy: Any
    buffer: Buffer


def new_fault_word(queue: Queue) -> FaultWord:
    flags = lib.CL_MEM_READ_WRITE | lib.CL_MEM_COPY_HOST_PTR
    buffer = Buffer.__new__(Buffer)._create(queue.context, flags, _WORD.itemsize, _ZERO)
    copy = take_slot(queue)[: _WORD.itemsize].view(_WORD)
    return FaultWord(buffer._ptr, copy.ctypes.data, copy, buffer)


def add_sites(known: Sites, call: str, sites: Sequence[FaultSite]) -> int:
    """Give a launch's sites numbers among the `known`, and return the base that they count from."""
    named = [(call, site) for site in sites]
    if known[-len(named) :] != named:
        known += named
    return len(known) - len(named)


register(new_fault_word=new_fault_word)
