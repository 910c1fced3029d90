"""Recorded commands in the form that a graph's plan holds them."""

import struct
from collections.abc import Callable, Sequence
from functools import lru_cache
from math import prod
from typing import Any

from pycompute._native import ffi, lib
from pycompute.opencl import Kernel
from pycompute.opencl.base.calls import address, call
from pycompute.opencl.enqueue.launcher import Launcher
from pycompute.opencl.enqueue.plan import Launch, Recorded

# The commands that a plan can hold, and the bytes that each moves. A copy of an image counts none.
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
# The function's slot, and then its arguments. A linear read or write has these among them.
_WORDS = struct.Struct("11N")
_BLOCKING, _SIZE, _HOST = 2, 4, 5
_MEMORY = ffi.typeof("cl_mem")


def recorded_launch(launch: Launch, caller: str) -> Recorded | None:
    """A launch with a kernel object of its own, on which all arguments are set. None for an empty launch."""
    offset, size, group = (
        [each] if isinstance(each, int) else each for each in (launch.offset, launch.size, launch.group)
    )
    if not all(size):
        return None
    given = launch.launcher
    kernel = Kernel(Kernel._share(given._handle).program, given._name)
    codes = {index: argument.code for index, argument in given._preset.items()} | dict(given._codes)
    values = (*(argument.value for argument in given._preset.values()), *launch.args)
    Launcher(kernel._ptr, kernel._context_ptr, given._name, codes)._set_arguments(*values)
    sizes = [each if each and any(each) else 0 for each in (offset, size, group)]
    recorded = recorded_command("clEnqueueNDRangeKernel", (kernel._ptr, len(size), *sizes), caller)
    return recorded._replace(name=_label(caller, given._name), kept=[*recorded.kept, kernel])


def recorded_command(function: str, args: Sequence[Any], caller: str) -> Recorded:
    words, kept = [lib.pc_slot_of(function.encode())], []
    for value in args:
        if isinstance(value, list | tuple):
            value = _sizes(*value)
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
    if function == "clEnqueueReadBuffer":
        words[_BLOCKING] = lib.CL_FALSE
    packed = _WORDS.pack(*words, *[0] * (11 - len(words)))
    return Recorded(packed, function, _label(caller, function.removeprefix("clEnqueue")), kept)


@lru_cache(maxsize=64)
def _sizes(*sizes: int) -> Any:
    """Like launches share one array, which a run then finds in the processor's cache."""
    return ffi.new("size_t[]", sizes)


def _label(caller: str, command: str) -> str:
    return caller if caller == command else f"{caller}: {command}"


def blocking_if_reused(command: object, commands: Sequence[object]) -> object:
    """Make a download block if its host memory is uploaded too, later in the run or in the next.

    NVIDIA's driver reads the source of a small upload when that is enqueued, and not in its turn.
    """
    if not (isinstance(command, Recorded) and command.function == "clEnqueueReadBuffer"):
        return command
    read = list(_WORDS.unpack(command.words))
    for other in commands:
        if isinstance(other, Recorded) and other.function == "clEnqueueWriteBuffer":
            write = _WORDS.unpack(other.words)
            if write[_HOST] < read[_HOST] + read[_SIZE] and read[_HOST] < write[_HOST] + write[_SIZE]:
                read[_BLOCKING] = lib.CL_TRUE
    return command._replace(words=_WORDS.pack(*read))
