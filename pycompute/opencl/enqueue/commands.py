"""The commands on linear memory, each for a Buffer or SVM and for old and new devices.

Callers have checked contexts and bounds. Nothing here blocks, and each keeps alive what its command uses.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute._native import ffi, lib
from pycompute.opencl.base.calls import create
from pycompute.opencl.base.memory import Bytes, Memory
from pycompute.opencl.buffer import Buffer
from pycompute.opencl.event import Event
from pycompute.opencl.svm import SVM

if TYPE_CHECKING:
    from pycompute.opencl.queue import Queue

Linear = Buffer | SVM
_SEED_BYTES = 1 << 16


def _pointer(svm: SVM, offset: int) -> Any:
    return ffi.cast("void *", svm.int_ptr + offset)


def read(queue: "Queue", memory: Linear, offset: int, host: Bytes, waits: list[Event]) -> Event:
    keep, target = (host, memory._owner), ffi.from_buffer(host)
    if isinstance(memory, SVM):
        return queue._enqueue(
            lib.clEnqueueSVMMemcpy, (0, target, _pointer(memory, offset), host.size), waits, keep
        )
    return queue._enqueue(
        lib.clEnqueueReadBuffer, (memory.native_handle, 0, offset, host.size, target), waits, keep
    )


def write(queue: "Queue", memory: Linear, offset: int, host: Bytes, waits: list[Event]) -> Event:
    keep, source = (host, memory._owner), ffi.from_buffer(host)
    if isinstance(memory, SVM):
        return queue._enqueue(
            lib.clEnqueueSVMMemcpy, (0, _pointer(memory, offset), source, host.size), waits, keep
        )
    return queue._enqueue(
        lib.clEnqueueWriteBuffer, (memory.native_handle, 0, offset, host.size, source), waits, keep
    )


def copy(
    queue: "Queue", source: Linear, start: int, target: Linear, offset: int, nbytes: int, waits: list[Event]
) -> Event:
    keep = (source._owner, target._owner) if source._owner is not None else target._owner
    if isinstance(source, SVM) and isinstance(target, SVM):
        args = [0, _pointer(target, offset), _pointer(source, start), nbytes]
        return queue._enqueue(lib.clEnqueueSVMMemcpy, args, waits, keep)
    if isinstance(source, Buffer) and isinstance(target, Buffer):
        args = [source.native_handle, target.native_handle, start, offset, nbytes]
        return queue._enqueue(lib.clEnqueueCopyBuffer, args, waits, keep)

    svm: Linear
    buffer: Linear
    # Between the two kinds, the SVM is mapped and serves as the host side of a transfer.
    if isinstance(source, SVM):
        svm, flags, function, buffer = source, lib.CL_MAP_READ, lib.clEnqueueWriteBuffer, target
        svm_offset, buffer_offset = start, offset
    else:
        svm, flags, function, buffer = target, lib.CL_MAP_WRITE, lib.clEnqueueReadBuffer, source
        svm_offset, buffer_offset = offset, start
    first, mapped = map_region(queue, svm, svm_offset, nbytes, flags, waits)
    args = [buffer.native_handle, 0, buffer_offset, nbytes, ffi.cast("void *", first)]
    return unmap(queue, svm, first, [queue._enqueue(function, args, [mapped], keep)])


def fill(
    queue: "Queue", memory: Linear, offset: int, nbytes: int, pattern: Bytes, waits: list[Event]
) -> Event:
    size = pattern.size
    start = offset + memory._ptr if isinstance(memory, SVM) else offset
    if queue.device._version < (1, 2) or size > 128 or size & (size - 1) or start % size:
        return _fill_by_doubling(queue, memory, offset, nbytes, pattern, waits)
    if isinstance(memory, SVM):
        args = [_pointer(memory, offset), pattern.tobytes(), size, nbytes]
        return queue._enqueue(lib.clEnqueueSVMMemFill, args, waits, memory._owner)
    args = [memory.native_handle, pattern.tobytes(), size, offset, nbytes]
    return queue._enqueue(lib.clEnqueueFillBuffer, args, waits, memory._owner)


def _fill_by_doubling(
    queue: "Queue", memory: Linear, offset: int, nbytes: int, pattern: Bytes, waits: list[Event]
) -> Event:
    """For OpenCL 1.1, and for patterns that the fill call refuses: write a little, then copy it onward."""
    seed = np.tile(pattern, max(1, min(nbytes, _SEED_BYTES) // pattern.size))
    event = write(queue, memory, offset, seed, waits)
    done = seed.size
    while done < nbytes:
        step = min(done, nbytes - done)
        event = copy(queue, memory, offset, memory, offset + done, step, [event])
        done += step
    return event


def map_region(
    queue: "Queue", memory: Linear, offset: int, nbytes: int, flags: int, waits: list[Event]
) -> tuple[int, Event]:
    """The region's host address, valid once the event has ended."""
    if isinstance(memory, SVM):
        event = queue._enqueue(
            lib.clEnqueueSVMMap, (0, flags, _pointer(memory, offset), nbytes), waits, memory._owner
        )
        return memory._ptr + offset, event
    return _map(queue, lib.clEnqueueMapBuffer, memory, (flags, offset, nbytes), waits)


def map_image(
    queue: "Queue", image: Memory, origin: list[int], region: list[int], flags: int, waits: list[Event]
) -> tuple[int, int, int, Event]:
    """As `map_region`, with the row and slice pitches after the address."""
    pitches = ffi.new("size_t[2]")
    start, event = _map(
        queue, lib.clEnqueueMapImage, image, (flags, origin, region, pitches, pitches + 1), waits
    )
    return start, pitches[0], pitches[1], event


def _map(
    queue: "Queue", function: Any, memory: Memory, args: tuple[object, ...], waits: list[Event]
) -> tuple[int, Event]:
    starts = []

    def command(*args: object) -> int:
        starts.append(create(function, *args))
        return 0

    command.__name__ = function.__name__
    event = queue._enqueue(command, (memory.native_handle, 0, *args), waits, memory._owner)
    return starts[0], event


def unmap(queue: "Queue", memory: Memory, start: int, waits: list[Event]) -> Event:
    pointer = ffi.cast("void *", start)
    if isinstance(memory, SVM):
        return queue._enqueue(lib.clEnqueueSVMUnmap, (pointer,), waits, memory._owner)
    return queue._enqueue(lib.clEnqueueUnmapMemObject, (memory.native_handle, pointer), waits, memory._owner)


def migrate(queue: "Queue", memory: Linear, flags: int, waits: list[Event]) -> Event:
    if queue.device._quirks.crashes_on_migration:
        return queue._marker(waits)
    if isinstance(memory, SVM) and queue.device._version >= (2, 1):
        args = [1, [memory.native_handle], [memory._nbytes], flags]
        return queue._enqueue(lib.clEnqueueSVMMigrateMem, args, waits, memory._owner)
    if isinstance(memory, Buffer) and queue.device._version >= (1, 2):
        return queue._enqueue(
            lib.clEnqueueMigrateMemObjects, [1, [memory.native_handle], flags], waits, memory._owner
        )
    return queue._marker(waits)  # migration is only a hint: an older driver moves memory when it is used
