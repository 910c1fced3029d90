"""Exports a vector through DLPack."""

from __future__ import annotations

import ctypes
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.errors import UnsupportedError

if TYPE_CHECKING:
    from pycompute.core import Event, Queue
    from pycompute.ranges.vector import Vector

_CPU = (1, 0)
_OPENCL = 4
# A versioned capsule has a version, two pointers and flags ahead of its tensor.
_VERSIONED_HEAD = 16 + 2 * ctypes.sizeof(ctypes.c_void_p)

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class ExportError(UnsupportedError, BufferError):
    """DLPack's consumers expect a BufferError."""


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("dtype", ctypes.c_uint32),
        ("shape", ctypes.c_void_p),
        ("strides", ctypes.c_void_p),
        ("byte_offset", ctypes.c_uint64),
    )


def device_of(queue: Queue) -> tuple[int, int]:
    """DLPack numbers no OpenCL devices, so the number is the device's place in its context."""
    return _OPENCL, queue.context.devices.index(queue.device)


def export(vector: Vector, stream: Any, max_version: Any, device: Any, copy: bool | None) -> Any:
    own = device_of(vector.queue)
    device = own if device is None else tuple(device)
    if stream is not None:
        raise ExportError("DLPack defines no stream for OpenCL: pass stream=None")
    if vector.dtype.kind not in "biufc":
        raise ExportError(f"DLPack has no type for {vector.dtype}: export a field, or a view as integers")
    if device == own:
        return _share(type(vector)(vector) if copy else vector, max_version)
    if device != _CPU:
        raise ExportError(f"a Vector can be exported to its own device {own} or the CPU {_CPU}, not {device}")
    if copy is False:
        raise ExportError("a Vector is on a device, so its export to the CPU is always a copy")
    return vector.to_numpy().__dlpack__(max_version=max_version)


def _share(vector: Vector, max_version: Any) -> Any:
    region = vector._leaves[0]
    storage, queue = region.storage, region.queue
    if storage.svm:
        raise ExportError("DLPack carries a cl_mem, and SVM has none: export with copy=True")
    # The consumer gets no event, and may write, so every command on the memory must have ended.
    waits: list[Event] = []
    storage.order(queue, not storage.readonly, waits)
    queue.marker(wait_for=waits).wait()
    memory = storage.escape()

    # NumPy makes the capsule, from an array that is never read, because its deleter is C: a consumer may call
    # it from any thread, and while the interpreter ends. Only the device and the offset are left to fill in.
    interface = {
        "version": 3,
        "data": (memory.int_ptr, storage.readonly),
        "shape": (region.length,),
        "strides": (region.stride,),
        "typestr": vector.dtype.str,
    }
    outline = np.asarray(SimpleNamespace(__array_interface__=interface, memory=memory))
    try:
        capsule = outline.__dlpack__(max_version=max_version)
    except BufferError as error:
        raise ExportError(f"{error} Export with copy=True.") from None
    name = _capsule_name(capsule)
    head = _VERSIONED_HEAD if name.endswith(b"versioned") else 0
    tensor = _Tensor.from_address(_capsule_pointer(capsule, name) + head)
    tensor.data, tensor.byte_offset = memory.int_ptr, region.offset
    tensor.device_type, tensor.device_id = device_of(queue)
    return capsule
