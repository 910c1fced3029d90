"""A user's sizes and arguments, checked against a kernel's parameters and packed."""

import functools
import struct
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pycompute._native import register
from pycompute.errors import InvalidTypeError, InvalidValueError, PublicType, Status
from pycompute.opencl.base.checks import size_argument, sizes_argument
from pycompute.opencl.base.memory import Memory, other_context
from pycompute.opencl.base.peer import is_pyopencl
from pycompute.opencl.buffer import Buffer
from pycompute.opencl.building.signature import KernelParameter
from pycompute.opencl.enqueue.launcher import BUFFER, LOCAL_BYTES, MEMORY_HANDLE, SVM_ADDRESS
from pycompute.opencl.enqueue.span import span_of
from pycompute.opencl.event import Event
from pycompute.opencl.image import Image
from pycompute.opencl.pipe import Pipe
from pycompute.opencl.sampler import Sampler
from pycompute.opencl.svm import SVM

if TYPE_CHECKING:
    from pycompute.memory.storage import Storage
    from pycompute.opencl.queue import Queue

# The global size, the local size and the global offset.
Geometry = tuple[tuple[int, ...], tuple[int, ...] | None, tuple[int, ...] | None]

_OBJECTS: dict[str, type[Image | Pipe | Sampler]] = {"image": Image, "pipe": Pipe, "sampler": Sampler}


class LocalMemory(metaclass=PublicType):
    """The argument for a `local` pointer: `nbytes` for each work-group."""

    __slots__ = ("nbytes",)

    def __init__(self, nbytes: int) -> None:
        self.nbytes = size_argument(nbytes, "nbytes", 1)

    def __repr__(self) -> str:
        return f"LocalMemory({self.nbytes})"


register(local_memory_type=LocalMemory)


class Argument(NamedTuple):
    code: str
    value: int | bytes
    source: Memory | Sampler | None = None  # must live until the launch is enqueued
    storage: "Storage | None" = None
    write: bool = False
    nbytes: int = 0  # of a vector or array

    def owner(self) -> object:
        """What must live until the launch has ended."""
        return self.source._owner if isinstance(self.source, Memory) else None

    def order(self, queue: "Queue", waits: list[Event]) -> None:
        if self.storage is not None:
            self.storage.order(queue, self.write, waits)


def geometry(global_size: Any, local_size: Any, global_offset: Any) -> Geometry:
    sizes = sizes_argument(global_size, "the global size")
    group = None if local_size is None else sizes_argument(local_size, "the local size", 1)
    offset = None if global_offset is None else sizes_argument(global_offset, "the global offset")
    if not 1 <= len(sizes) <= 3 or any(
        other is not None and len(other) != len(sizes) for other in (group, offset)
    ):
        raise InvalidValueError(
            f"the sizes and offset must all have one, two or three dimensions, not {global_size}, "
            f"{local_size} and {global_offset}",
            Status.INVALID_WORK_DIMENSION,
        )
    return sizes, group, offset


def quick_codes(parameters: dict[int, KernelParameter | None]) -> dict[int, str] | None:
    """The codes with which csrc/kernel.c checks and passes these parameters, or None if one needs Python."""
    codes = {}
    for index, parameter in parameters.items():
        if parameter is not None and parameter.kind == "pointer":
            codes[index] = BUFFER
        elif parameter is not None and parameter.kind == "local":
            codes[index] = LOCAL_BYTES
        elif (
            parameter is not None
            and parameter.kind == "value"
            and parameter.width == 1
            and parameter.code not in ("", "e")
        ):
            codes[index] = parameter.code
        else:
            return None
    return codes


def convert(parameter: KernelParameter | None, value: Any, queue: "Queue") -> Argument:
    """`parameter` is None for a kernel without argument info."""
    kind = _guess_kind(value) if parameter is None else parameter.kind
    if kind == "value":
        packed = _pack_value(parameter, value)
        return Argument(f"{len(packed)}s", packed)
    if kind == "pointer":
        return _pointer(parameter, value, queue)
    if kind == "local":
        if is_pyopencl(value, "LocalMemory"):
            value = LocalMemory(value.size)
        if not isinstance(value, LocalMemory):
            raise InvalidTypeError(
                f"expected LocalMemory(nbytes), not {type(value).__name__}", Status.INVALID_ARG_VALUE
            )
        return Argument(LOCAL_BYTES, value.nbytes)
    handle = _OBJECTS[kind]._coerce(value)
    if handle._context_ptr != queue._context_ptr:
        raise other_context(f"this {kind}")
    return Argument(MEMORY_HANDLE, handle.int_ptr, handle)


def _guess_kind(value: object) -> str:
    if isinstance(value, LocalMemory) or is_pyopencl(value, "LocalMemory"):
        return "local"
    for kind, wrapper in _OBJECTS.items():
        if wrapper._accepts(value):
            return kind
    is_value = isinstance(value, (np.generic, bytes, int, float, complex, tuple, list))
    return "value" if is_value or (isinstance(value, np.ndarray) and not value.ndim) else "pointer"


def _pack_value(parameter: KernelParameter | None, value: Any) -> bytes:
    if parameter is not None and parameter.code and parameter.width == 1:
        return _pack_numbers(parameter, [value])
    if parameter is not None and parameter.code:
        if isinstance(value, (complex, np.complexfloating)):
            return _pack_numbers(parameter, [value.real, value.imag])
        if isinstance(value, (np.ndarray, np.void)):
            value = value.tolist()
        if isinstance(value, (tuple, list)):
            # NumPy's form of a three-wide vector may have a fourth field, for the padding.
            padded = parameter.width == 3 and len(value) == 4
            return _pack_numbers(parameter, list(value[:3] if padded else value))
        raise InvalidTypeError(f"expected {parameter.width} numbers, not {value!r}", Status.INVALID_ARG_VALUE)

    raw = isinstance(value, bytes) or (
        isinstance(value, (np.generic, np.ndarray)) and not value.dtype.hasobject
    )
    if not raw:
        why = "the kernel has no argument info" if parameter is None else "its type is not a number"
        raise InvalidTypeError(
            f"{why}, so it needs a NumPy scalar such as np.float32(1), not {type(value).__name__}",
            Status.INVALID_ARG_VALUE,
        )
    packed = value if isinstance(value, bytes) else value.tobytes()
    if not packed or (parameter is not None and parameter.size not in (0, len(packed))):
        wanted = parameter.size if parameter is not None else "some"
        raise InvalidTypeError(f"expected {wanted} bytes, not {len(packed)}", Status.INVALID_ARG_SIZE)
    return packed


def _pack_numbers(parameter: KernelParameter, values: list[Any]) -> bytes:
    if len(values) != parameter.width:
        raise InvalidTypeError(
            f"expected {parameter.width} numbers, not {len(values)}", Status.INVALID_ARG_VALUE
        )
    packed = b""
    for value in values:
        number = value if type(value) is int else _number(value, floating=parameter.code in "efd")
        try:
            packed += struct.pack("=" + parameter.code, number)
        except (struct.error, OverflowError):
            raise InvalidValueError(
                f"{value} does not fit {parameter.type}", Status.INVALID_ARG_VALUE
            ) from None
    return packed.ljust(parameter.size, b"\0")


def _number(value: Any, floating: bool) -> int | float:
    if isinstance(value, (np.generic, np.ndarray)) and not value.ndim:
        value = value.item()
    if isinstance(value, int) or (floating and isinstance(value, float)):
        return value
    wanted = "a number" if floating else "an integer"
    raise InvalidTypeError(f"expected {wanted}, not {type(value).__name__}", Status.INVALID_ARG_VALUE)


def _pointer(parameter: KernelParameter | None, value: Any, queue: "Queue") -> Argument:
    if value is None:
        return Argument(MEMORY_HANDLE, 0)
    span = span_of(value, queue)
    if parameter is not None and span.dtype is not None and not _can_point_to(parameter, span.dtype):
        raise InvalidTypeError(
            f"the data's elements are {span.dtype}; to reinterpret them, pass a view with the kernel's type",
            Status.INVALID_ARG_VALUE,
        )
    memory, write = span.memory, parameter is None or not parameter.const
    if memory is None:
        return Argument(MEMORY_HANDLE, 0)
    if isinstance(memory, SVM):
        return Argument(SVM_ADDRESS, memory._ptr + span.offset, memory, span.storage, write)
    part: Buffer = memory.sub_buffer(span.offset, span.nbytes) if span.offset else memory
    return Argument(MEMORY_HANDLE, part._ptr, part, span.storage, write, span.nbytes)


def apart(arguments: dict[int, Argument]) -> dict[int, Argument]:
    """Give a slice at offset 0 a sub-buffer too: a kernel may not write both a buffer and its sub-buffer."""
    sliced = [a.storage.root for a in arguments.values() if a.storage and a.source is not a.storage._memory]
    if not sliced:
        return arguments

    def cut(argument: Argument) -> Argument:
        storage, buffer = argument.storage, argument.source
        if storage is None or storage.root not in sliced or not isinstance(buffer, Buffer):
            return argument
        part = buffer.sub_buffer(0, argument.nbytes) if argument.nbytes < buffer._nbytes else buffer
        return argument._replace(value=part._ptr, source=part)

    return {index: cut(argument) for index, argument in arguments.items()}


@functools.lru_cache(maxsize=256)
def _can_point_to(parameter: KernelParameter, dtype: np.dtype[Any]) -> bool:
    """Scalars must agree, however they are grouped: float* takes float4 or complex64 data."""
    if not parameter.code:
        return parameter.size in (0, dtype.itemsize)
    wanted = np.dtype(parameter.code)
    return all(wanted in choices for choices in _scalars_of(dtype))


def _scalars_of(dtype: np.dtype[Any]) -> list[tuple[np.dtype[Any], ...]]:
    """For each member of an element, the scalar types that may stand for it."""
    dtype = dtype.base
    if dtype.fields:
        return [choices for field in dtype.fields.values() for choices in _scalars_of(field[0])]
    if dtype.kind == "c":
        return [(np.dtype(f"{dtype.byteorder}f{dtype.itemsize // 2}"),)]
    if dtype.kind in "bSV":
        return [(np.dtype(np.int8), np.dtype(np.uint8))]
    return [(np.dtype(np.int64) if dtype.kind in "mM" else dtype,)]
