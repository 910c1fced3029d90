"""Element types, constants, and what the standard asks about devices."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from pycompute.array.core import API_VERSIONS, Array
from pycompute.array.shapes import MAX_DIMENSIONS, numpy_errors
from pycompute.array.values.steps import on_device
from pycompute.compiler.dtypes import DType
from pycompute.errors import public
from pycompute.opencl import Queue, devices
from pycompute.opencl.target import resolve_queue
from pycompute.ranges.base import Range

__array_api_version__ = API_VERSIONS[-1]
_STANDARD_TYPES = [
    np.dtype(code) for code in ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "c8", "c16")
]


class FloatLimits(NamedTuple):
    """As `np.finfo`, but in Python's numbers, as the standard asks."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType
    tiny: float
    resolution: float


def _type_of(value: Any) -> Any:
    return value.dtype if isinstance(value, Array | Range) else value


def _lacking(queue: Queue) -> tuple[type, ...]:
    return () if queue.device._has_fp64 else (np.float64, np.complex128)


@public
def finfo(type: Any, /) -> FloatLimits:
    """The limits of a float or complex type, or of an array's."""
    with numpy_errors():
        own = np.finfo(_type_of(type))
    limits = map(float, (own.eps, own.max, own.min, own.smallest_normal))
    return FloatLimits(own.bits, *limits, own.dtype, float(own.tiny), float(own.resolution))  # type: ignore[call-arg,arg-type]


@public
def iinfo(type: Any, /) -> np.iinfo[Any]:
    """The limits of an integer type, or of an array's."""
    with numpy_errors():
        return np.iinfo(_type_of(type))


@public
def can_cast(from_: Any, to: Any, /, casting: Any = "safe") -> bool:
    """Whether NumPy's rules allow the cast. An array cannot be cast to a type that its device lacks."""
    with numpy_errors():
        is_lacking = type(from_) is Array and np.dtype(to) in _lacking(from_.device)
        return np.can_cast(_type_of(from_), to, casting) and not is_lacking


@public
def isdtype(dtype: Any, kind: Any) -> bool:
    """Whether a type is another, or of a kind such as "real floating", or any of a tuple of those."""
    with numpy_errors():
        return np.isdtype(dtype, kind)


@public
def result_type(*arrays_and_dtypes: Any) -> DType:
    """The type that these promote to."""
    with numpy_errors():
        dtype = np.result_type(*map(_type_of, arrays_and_dtypes))
    arrays = [each for each in arrays_and_dtypes if type(each) is Array]
    return on_device(dtype, arrays[0].device) if arrays else dtype


class NamespaceInfo:
    """The standard's inspection functions. A device is a `Queue`."""

    @public
    def capabilities(self) -> dict[str, Any]:
        """What the namespace supports."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_DIMENSIONS}

    @public
    def default_device(self) -> Queue:
        """The queue that is in use, or else the default."""
        return resolve_queue(None)

    @public
    def devices(self) -> tuple[Queue, ...]:
        """A queue for each device."""
        default = self.default_device()
        return tuple(default if each == default.device else resolve_queue(each) for each in devices())

    @public
    def default_dtypes(self, *, device: Any = None) -> dict[str, DType]:
        """The default types. Without float64 the floats are single."""
        queue, index = resolve_queue(device), np.dtype(np.int64)
        floats = {"real floating": on_device(float, queue), "complex floating": on_device(complex, queue)}
        return {**floats, "integral": index, "indexing": index}

    @public
    def dtypes(self, *, device: Any = None, kind: Any = None) -> dict[str, DType]:
        """The standard's types that the device has, by name."""
        lacking = _lacking(resolve_queue(device))
        types = [each for each in _STANDARD_TYPES if each not in lacking]
        return {each.name: each for each in types if kind is None or isdtype(each, kind)}


@public
def __array_namespace_info__() -> NamespaceInfo:
    """The standard's inspection functions."""
    return NamespaceInfo()
