"""Exports and imports device memory through DLPack.

NumPy makes every capsule, because its deleter is C: a consumer may call it from any thread, and while the
interpreter ends. The fields that NumPy cannot know are filled in afterwards.
"""

from __future__ import annotations

import ctypes
import math
import operator
import struct
from collections.abc import Callable
from enum import IntEnum
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.errors import InvalidTypeError, UnsupportedError
from pycompute.memory import hazards
from pycompute.memory.storage import Storage
from pycompute.opencl import Buffer
from pycompute.opencl.target import resolve_queue
from pycompute.ranges.interop.foreign import ArrayParts
from pycompute.ranges.vector import Vector

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from pycompute.opencl import Event, Queue

_IS_READ_ONLY, _IS_COPIED = 1, 2
_KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}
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


def export(
    tensor: ArrayParts,
    pack: Callable[[], Vector],
    stream: Any,
    max_version: Any,
    device: Any,
    copy: bool | None,
) -> Any:
    """`pack` gives a new copy of the elements in C order."""
    own = device_of(tensor.queue)
    device = own if device is None else _pair(device, "dl_device")
    version = None if max_version is None else _pair(max_version, "max_version")
    if stream is not None:
        raise ExportError("DLPack defines no stream for OpenCL: pass stream=None")
    if tensor.dtype.kind not in "biufc":
        raise ExportError(f"DLPack has no type for {tensor.dtype}: export a field, or a view as integers")
    if device not in (own, (DLDeviceType.CPU, 0)):
        raise ExportError(
            f"it can be exported to its own device (4, {own[1]}) or the CPU (1, 0), not {device}"
        )
    obstacle = _why_not_shared(tensor, version) if device == own else "the data is on a device"
    if obstacle and copy is not None and not copy:
        raise ExportError(f"{obstacle}, so this export is always a copy: leave out copy=False")
    copied = bool(copy or obstacle)

    if 0 in tensor.shape:
        array, data, offset = np.empty(tensor.shape, tensor.dtype), 0, 0
    elif device == own:
        array, data, offset = _outline(_packed(tensor, pack()) if copied else tensor)
    else:
        array = _host_copy(tensor if tensor.strides == _c_strides(tensor) else _packed(tensor, pack()))
        data, offset = array.ctypes.data, 0
    capsule = array.__dlpack__(max_version=version)
    name = _capsule_name(capsule)
    if name == b"dltensor_versioned":
        managed = _DLManagedTensorVersioned.from_address(_capsule_pointer(capsule, name))
        managed.flags |= _IS_COPIED if copied else 0
        fields = managed.dl_tensor
    else:
        fields = _DLTensor.from_address(_capsule_pointer(capsule, name))
    fields.data, fields.byte_offset = data, offset
    fields.device_type, fields.device_id = device
    return capsule


def _pair(value: Any, name: str) -> tuple[int, int]:
    """The standard lets a device's type be a member of any enum."""
    try:
        first, second = value
        return operator.index(getattr(first, "value", first)), operator.index(second)
    except (TypeError, ValueError):
        raise InvalidTypeError(f"{name} must be a pair of integers, not {value!r}") from None


def imported(producer: Any, on: Any) -> ArrayParts:
    """Another library's tensor in a cl_mem. The storage keeps the capsule, whose end calls the deleter."""
    capsule = producer.__dlpack__(max_version=(1, 0))
    name, flags = _capsule_name(capsule), 0
    if name == b"dltensor_versioned":
        managed = _DLManagedTensorVersioned.from_address(_capsule_pointer(capsule, name))
        if managed.version[0] != 1:
            raise ExportError(f"this tensor is of DLPack {managed.version[0]}, and pycompute reads version 1")
        fields, flags = managed.dl_tensor, managed.flags
    else:
        fields = _DLTensor.from_address(_capsule_pointer(capsule, name))
    code, bits, lanes = struct.unpack("=BBH", struct.pack("=I", fields.dtype))
    if code not in _KINDS or lanes != 1 or bits % 8:
        raise ExportError(f"NumPy has no type for DLPack's code {code} with {bits} bits and {lanes} lanes")
    dtype, extents = np.dtype(f"{_KINDS[code]}{bits // 8}"), ctypes.c_int64 * fields.ndim
    shape = tuple(extents.from_address(fields.shape)) if fields.ndim else ()
    if 0 in shape:
        queue = resolve_queue(on)
        return ArrayParts(Storage(queue.context, None, 0), queue, dtype, shape, (0,) * len(shape), 0)
    storage = Storage.over(Buffer.from_int_ptr(fields.data))
    storage._owner, storage.readonly = capsule, storage.readonly or bool(flags & _IS_READ_ONLY)
    queue = resolve_queue(storage.context if on is None else on)
    if queue.context != storage.context:
        raise ExportError("this tensor belongs to another context than the device that is given")
    tensor = ArrayParts(storage, queue, dtype, shape, (), fields.byte_offset)
    steps = extents.from_address(fields.strides) if fields.strides and shape else None
    return tensor._replace(
        strides=_c_strides(tensor) if steps is None else tuple(k * dtype.itemsize for k in steps)
    )


def _c_strides(tensor: ArrayParts) -> tuple[int, ...]:
    return tuple(tensor.dtype.itemsize * math.prod(tensor.shape[k + 1 :]) for k in range(len(tensor.shape)))


def _packed(tensor: ArrayParts, copy: Vector) -> ArrayParts:
    return tensor._replace(storage=copy._regions[0].storage, strides=_c_strides(tensor), offset=0)


def _why_not_shared(tensor: ArrayParts, version: tuple[int, int] | None) -> str | None:
    storage, dtype = tensor.storage, tensor.dtype
    if 0 in tensor.shape:
        return None
    if storage.svm:
        return "DLPack carries a cl_mem, and SVM has none"
    if math.gcd(*tensor.strides) % dtype.itemsize or (storage.origin + tensor.offset) % dtype.alignment:
        return "DLPack's elements are aligned and a whole number of elements apart, and these are not"
    if storage.readonly and (version is None or version[0] < 1):
        return "DLPack before 1.0 cannot mark memory as read-only"
    return None


def _outline(tensor: ArrayParts) -> tuple[NDArray[Any], int, int]:
    """A dummy array that has the tensor's layout and keeps it alive, and the tensor's cl_mem and offset."""
    storage, queue = tensor.storage, tensor.queue
    # The consumer gets no event, and may write, so every command on the memory must have ended.
    waits: list[Event] = []
    storage.order(queue, not storage.readonly, waits)
    queue.marker(wait_for=waits).wait()
    hazards.report(storage)
    memory = storage.escape()
    interface = {
        "version": 3,
        "data": (memory.int_ptr, storage.readonly),
        "shape": tensor.shape,
        "strides": tensor.strides,
        "typestr": tensor.dtype.str,
    }
    array = np.asarray(SimpleNamespace(__array_interface__=interface, memory=memory))
    return array, memory.int_ptr, tensor.offset


def _host_copy(tensor: ArrayParts) -> NDArray[Any]:
    """A tensor that lies in C order, at the alignment that dlpack.h asks for."""
    nbytes = math.prod(tensor.shape) * tensor.dtype.itemsize
    block = np.empty(nbytes + _DATA_ALIGNMENT, np.uint8)
    start = -block.ctypes.data % _DATA_ALIGNMENT
    array = block[start : start + nbytes].view(tensor.dtype)
    tensor.storage.download(tensor.queue, array, tensor.offset, [])
    return array.reshape(tensor.shape)
