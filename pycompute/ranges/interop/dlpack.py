"""Exports a vector through DLPack.

NumPy makes every capsule, because its deleter is C: a consumer may call it from any thread, and while the
interpreter ends. The fields that NumPy cannot know are filled in afterwards.
"""

from __future__ import annotations

import ctypes
import operator
from enum import IntEnum
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.errors import InvalidTypeError, UnsupportedError
from pycompute.memory import hazards
from pycompute.ranges.vector import Vector

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from pycompute.opencl import Event, Queue

_IS_COPIED = 1 << 1
_DATA_ALIGNMENT = 256

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class ExportError(UnsupportedError, BufferError):
    """DLPack's consumers expect a BufferError."""


class DLDeviceType(IntEnum):
    CPU = 1
    OPENCL = 4


class _DLTensor(ctypes.Structure):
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


class _DLManagedTensorVersioned(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("manager_ctx", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("dl_tensor", _DLTensor),
    )


def device_of(queue: Queue) -> tuple[int, int]:
    """DLPack numbers no OpenCL devices, so the number is the device's place in its context."""
    return DLDeviceType.OPENCL, queue.context.devices.index(queue.device)


def export(vector: Vector, stream: Any, max_version: Any, device: Any, copy: bool | None) -> Any:
    own = device_of(vector.queue)
    device = own if device is None else _pair(device, "dl_device")
    version = None if max_version is None else _pair(max_version, "max_version")
    if stream is not None:
        raise ExportError("DLPack defines no stream for OpenCL: pass stream=None")
    if vector.dtype.kind not in "biufc":
        raise ExportError(f"DLPack has no type for {vector.dtype}: export a field, or a view as integers")
    if device not in (own, (DLDeviceType.CPU, 0)):
        raise ExportError(
            f"a Vector can be exported to its own device (4, {own[1]}) or the CPU (1, 0), not {device}"
        )
    obstacle = _why_not_shared(vector, version) if device == own else "a Vector is on a device"
    if obstacle and copy is not None and not copy:
        raise ExportError(f"{obstacle}, so this export is always a copy: leave out copy=False")
    copied = bool(copy or obstacle)

    if not len(vector):
        array, data, offset = np.empty(0, vector.dtype), 0, 0
    elif device == own:
        array, data, offset = _outline(Vector(vector) if copied else vector)
    else:
        array = _host_copy(vector)
        data, offset = array.ctypes.data, 0
    capsule = array.__dlpack__(max_version=version)
    name = _capsule_name(capsule)
    if name == b"dltensor_versioned":
        managed = _DLManagedTensorVersioned.from_address(_capsule_pointer(capsule, name))
        managed.flags |= _IS_COPIED if copied else 0
        tensor = managed.dl_tensor
    else:
        tensor = _DLTensor.from_address(_capsule_pointer(capsule, name))
    tensor.data, tensor.byte_offset = data, offset
    tensor.device_type, tensor.device_id = device
    return capsule


def _pair(value: Any, name: str) -> tuple[int, int]:
    """The standard lets a device's type be a member of any enum."""
    try:
        first, second = value
        return operator.index(getattr(first, "value", first)), operator.index(second)
    except (TypeError, ValueError):
        raise InvalidTypeError(f"{name} must be a pair of integers, not {value!r}") from None


def _why_not_shared(vector: Vector, version: tuple[int, int] | None) -> str | None:
    region = vector._regions[0]
    if not region.length:
        return None
    if region.storage.svm:
        return "DLPack carries a cl_mem, and SVM has none"
    if region.stride % region.itemsize or region.start % vector.dtype.alignment:
        return "DLPack's elements are aligned and a whole number of elements apart, and these are not"
    if region.storage.readonly and (version is None or version[0] < 1):
        return "DLPack before 1.0 cannot mark memory as read-only"
    return None


def _outline(vector: Vector) -> tuple[NDArray[Any], int, int]:
    """A dummy array that has the vector's layout and keeps it alive, and the vector's cl_mem and offset."""
    region = vector._regions[0]
    storage, queue = region.storage, region.queue
    # The consumer gets no event, and may write, so every command on the memory must have ended.
    waits: list[Event] = []
    storage.order(queue, not storage.readonly, waits)
    queue.marker(wait_for=waits).wait()
    hazards.report(storage)
    memory = storage.escape()
    interface = {
        "version": 3,
        "data": (memory.int_ptr, storage.readonly),
        "shape": (region.length,),
        "strides": (region.stride,),
        "typestr": vector.dtype.str,
    }
    array = np.asarray(SimpleNamespace(__array_interface__=interface, memory=memory))
    return array, memory.int_ptr, region.offset


def _host_copy(vector: Vector) -> NDArray[Any]:
    """As `to_numpy`, at the alignment that dlpack.h asks for."""
    region = vector._regions[0]
    if region.stride != region.itemsize:
        return _host_copy(Vector(vector))
    nbytes = region.length * region.itemsize
    block = np.empty(nbytes + _DATA_ALIGNMENT, np.uint8)
    start = -block.ctypes.data % _DATA_ALIGNMENT
    array = block[start : start + nbytes].view(vector.dtype)
    region.storage.download(region.queue, array, region.offset, [])
    return array
