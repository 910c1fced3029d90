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
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.errors import InvalidTypeError, UnsupportedError
from pycompute.memory import hazards
from pycompute.memory.storage import Storage
from pycompute.opencl import Buffer, Context, Queue
from pycompute.opencl.base import lifetime
from pycompute.opencl.target import resolve_queue
from pycompute.ranges.interop.foreign import ArrayParts
from pycompute.ranges.region import byte_bounds, c_strides
from pycompute.ranges.vector import Vector

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from pycompute.opencl import Event

_IS_READ_ONLY, _IS_COPIED = 1, 2
# For each type code, NumPy's kind and the numbers of bits that it comes in.
_KINDS = {
    0: ("i", (8, 16, 32, 64)),
    1: ("u", (8, 16, 32, 64)),
    2: ("f", (16, 32, 64)),
    5: ("c", (64, 128)),
    6: ("b", (8,)),
}
# A capsule keeps only the address of its name, so these must last.
_USED_NAMES = {b"dltensor": b"used_dltensor", b"dltensor_versioned": b"used_dltensor_versioned"}
_DATA_ALIGNMENT = 256

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_rename_capsule = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_SetName", ctypes.pythonapi)
)
_Deleter = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)


class ExportError(UnsupportedError, BufferError):
    """DLPack's consumers expect a BufferError."""


class CopyNeededError(ExportError, ValueError):
    """The standard names both classes for an import that `copy=False` forbids."""


class NoProducerError(InvalidTypeError, AttributeError):
    """The standard asks for an AttributeError."""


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


class _DLManagedTensor(ctypes.Structure):
    _fields_ = (("dl_tensor", _DLTensor), ("manager_ctx", ctypes.c_void_p), ("deleter", ctypes.c_void_p))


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
    return DLDeviceType.OPENCL, queue.context._devices.index(queue.device)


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


def device_type_of(producer: Any) -> int:
    if not (hasattr(producer, "__dlpack__") and hasattr(producer, "__dlpack_device__")):
        raise NoProducerError(f"a {type(producer).__name__} does not export DLPack: use asarray")
    return _pair(producer.__dlpack_device__(), "the result of __dlpack_device__")[0]


class _Consumed:
    """Owns the managed tensor of a capsule, and calls its deleter at the end."""

    _deleter = None

    def __init__(self, capsule: Any) -> None:
        name = _capsule_name(capsule) if type(capsule).__name__ == "PyCapsule" else None
        if name not in _USED_NAMES:
            raise ExportError(f"__dlpack__ gave {capsule!r}, which is not an unused DLPack capsule")
        kind = _DLManagedTensor if name == b"dltensor" else _DLManagedTensorVersioned
        self.managed = kind.from_address(_capsule_pointer(capsule, name))
        _rename_capsule(capsule, _USED_NAMES[name])
        if self.managed.deleter:
            self._deleter = partial(_Deleter(self.managed.deleter), ctypes.addressof(self.managed))

    def __del__(self, lifetime: Any = lifetime) -> None:
        if self._deleter is not None and lifetime.exiting is False:
            self._deleter()


def imported(producer: Any, on: Any, copy: bool | None) -> ArrayParts:
    """Another library's tensor in a cl_mem, on the queue of `on` if that is of the same context."""
    try:
        capsule = producer.__dlpack__(max_version=(1, 0), **({"copy": False} if copy is False else {}))
    except TypeError:  # a producer from before DLPack 1.0
        capsule = producer.__dlpack__()
    owner = _Consumed(capsule)
    if (major := getattr(owner.managed, "version", (1,))[0]) != 1:
        raise ExportError(f"this tensor is of DLPack {major}, and pycompute reads version 1")
    fields, flags = owner.managed.dl_tensor, getattr(owner.managed, "flags", 0)
    if fields.device_type != DLDeviceType.OPENCL:
        raise ExportError(f"this tensor should be OpenCL's, but has the device type {fields.device_type}")
    dtype, extents = _element_type(fields.dtype), ctypes.c_int64 * fields.ndim
    shape = tuple(extents.from_address(fields.shape)) if fields.ndim else ()
    if 0 in shape:
        queue = resolve_queue(on)
        return ArrayParts(Storage(queue.context, None, 0), queue, dtype, shape, (0,) * len(shape), 0)
    storage = Storage.over(Buffer.from_int_ptr(fields.data or 0)._keep(owner))
    storage.readonly = storage.readonly or bool(flags & _IS_READ_ONLY)
    tensor = ArrayParts(storage, _queue_in(storage.context, fields.device_id, on), dtype, shape, (), 0)
    steps = extents.from_address(fields.strides) if fields.strides and shape else None
    strides = _c_strides(tensor) if steps is None else tuple(k * dtype.itemsize for k in steps)
    low, high = byte_bounds(shape, strides, fields.byte_offset, dtype.itemsize)
    if min(shape, default=1) < 0 or low < 0 or high > storage.nbytes:
        raise ExportError(
            f"this tensor, of shape {shape}, covers bytes {low} to {high} of a buffer of {storage.nbytes}"
        )
    return tensor._replace(strides=strides, offset=fields.byte_offset)


def _element_type(packed: int) -> np.dtype[Any]:
    code, bits, lanes = struct.unpack("=BBH", struct.pack("=I", packed))
    kind, sizes = _KINDS.get(code, ("", ()))
    if bits not in sizes or lanes != 1:
        raise ExportError(
            f"pycompute has no type for DLPack's code {code} with {bits} bits and {lanes} lanes"
        )
    return np.dtype(f"{kind}{bits // 8}")


def _queue_in(context: Context, device_id: int, on: Any) -> Queue:
    if on is not None and (queue := resolve_queue(on)).context == context:
        return queue
    queue, devices = resolve_queue(context), context.devices
    is_other = 0 <= device_id < len(devices) and devices[device_id] != queue.device
    return Queue(context, devices[device_id]) if is_other else queue


def _c_strides(tensor: ArrayParts) -> tuple[int, ...]:
    return c_strides(tensor.shape, tensor.dtype.itemsize)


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
