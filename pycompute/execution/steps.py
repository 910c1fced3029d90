"""Recorded commands in the form that csrc/replay.c takes."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any, NamedTuple

from pycompute._native import ffi, lib
from pycompute.core import Event, Kernel, Queue
from pycompute.core.calls import NULL, address, call, failure
from pycompute.core.plan import Launch, Plan

# The commands that can be replayed, and the bytes that each moves. A copy of an image counts none.
TRANSFERS: dict[str, Callable[[Sequence[Any]], int]] = {
    "clEnqueueReadBuffer": lambda args: args[3],
    "clEnqueueWriteBuffer": lambda args: args[3],
    "clEnqueueCopyBuffer": lambda args: args[4],
    "clEnqueueFillBuffer": lambda args: args[4],
    "clEnqueueSVMMemcpy": lambda args: args[3],
    "clEnqueueSVMMemFill": lambda args: args[3],
    "clEnqueueReadBufferRect": lambda args: prod(args[4]),
    "clEnqueueWriteBufferRect": lambda args: prod(args[4]),
    "clEnqueueCopyBufferRect": lambda args: prod(args[4]),
    "clEnqueueReadImage": lambda args: len(args[6]),
    "clEnqueueWriteImage": lambda args: len(args[6]),
    "clEnqueueCopyImage": lambda args: 0,
    "clEnqueueCopyBufferToImage": lambda args: 0,
    "clEnqueueCopyImageToBuffer": lambda args: 0,
}
LAUNCH = "clEnqueueNDRangeKernel"
_BLOCKING = 1  # the place of that flag among a read's words
_MEMORY = ffi.typeof("cl_mem")


class Step(NamedTuple):
    """`name` is the kernel's or the command's, and `kept` is whatever the words point to."""

    function: str
    name: str
    words: list[int]
    kept: list[object]


def transfer_step(function: str, args: Sequence[Any]) -> Step:
    step = _step(function, function.removeprefix("clEnqueue"), args, [])
    if function == "clEnqueueReadBuffer":
        step.words[_BLOCKING] = lib.CL_FALSE
    return step


def await_reused_downloads(steps: list[Step]) -> None:
    """Make a download block if its host memory is uploaded too, later in the run or in the next.

    NVIDIA's driver reads the source of a small upload when that is enqueued, and not in its turn.
    """
    uploads = [step.words for step in steps if step.function == "clEnqueueWriteBuffer"]
    for step in steps:
        if step.function == "clEnqueueReadBuffer":
            *_, size, start = step.words
            if any(first < start + size and start < first + length for *_, length, first in uploads):
                step.words[_BLOCKING] = lib.CL_TRUE


def launch_step(launch: Launch) -> Step | None:
    """None for an empty launch. The step has a kernel object of its own, so a run sets no arguments."""
    size, group, offset = (
        [part] if isinstance(part, int) else list(part or ())
        for part in (launch.size, launch.group, launch.offset)
    )
    if not all(size):
        return None
    plan = launch.plan
    kernel = Kernel(Kernel._share(plan._handle).program, plan._name)
    codes = {index: argument.code for index, argument in plan._preset.items()} | dict(plan._codes)
    values = (*(argument.value for argument in plan._preset.values()), *launch.args)
    Plan(kernel._ptr, kernel._context_ptr, plan._name, codes)._set_arguments(*values)
    args = kernel._ptr, len(size), offset if any(offset) else 0, size, group if any(group) else 0
    return _step(LAUNCH, plan._name, args, [kernel])


def _step(function: str, name: str, args: Sequence[Any], kept: list[object]) -> Step:
    words = []
    for value in args:
        if isinstance(value, list | tuple):
            value = ffi.new("size_t[]", value)
        elif isinstance(value, bytes):
            value = ffi.from_buffer(value)
        if not isinstance(value, ffi.CData):
            words.append(int(value))
            continue
        words.append(address(value))
        if ffi.typeof(value) is _MEMORY:
            call(lib.clRetainMemObject, value)
            value = ffi.gc(value, lib.clReleaseMemObject)
        kept.append(value)
    return Step(function, name, words, kept)


class Tape:
    """Steps that one C call enqueues. One thread plays it at a time."""

    def __init__(self, steps: list[Step]) -> None:
        self.steps = steps
        self._packed = ffi.new(
            "pc_step[]", [(lib.pc_slot_of(step.function.encode()), step.words) for step in steps]
        )
        self._done, self._event = ffi.new("size_t *"), ffi.new("cl_event *")

    def play(self, first: int, count: int, queue: Queue, waits: list[Event]) -> Event:
        handles = [queue._awaitable(event) for event in waits] if waits else NULL
        code = lib.pc_replay(
            queue.native_handle,
            self._packed + first,
            count,
            queue._in_order,
            self._done,
            len(waits),
            handles,
            self._event,
        )
        if code:
            step = self.steps[first + self._done[0]]
            error = failure(code, step.function)
            error.args = (f"{step.name!r} in a graph: {error.args[0]}",)
            raise error
        return Event._own(address(self._event[0]))
