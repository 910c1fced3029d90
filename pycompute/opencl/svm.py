"""Shared virtual memory."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from pycompute._native import lib
from pycompute.errors import InvalidValueError, Status, UnsupportedError, public
from pycompute.opencl.base.calls import NULL, address, call, failure
from pycompute.opencl.base.checks import device_dtype, size_argument, sizes_argument
from pycompute.opencl.base.memory import Bytes, Memory
from pycompute.opencl.base.peer import import_pyopencl
from pycompute.opencl.buffer import check_size
from pycompute.opencl.context import Context

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class RawMemory:
    """Memory at an address, for NumPy to look at. Arrays over it keep it, and so `owner`, alive."""

    def __init__(self, start: int, nbytes: int, owner: object, writable: bool = True) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "typestr": "|u1",
            "shape": (nbytes,),
            "data": (start, not writable),
        }

    def array(self) -> Bytes:
        return np.asarray(self)


class _Allocation:
    """OpenCL counts no references to SVM, so wrappers and commands hold this instead."""

    context = pointer = NULL

    def __init__(self, context: Any, flags: int, nbytes: int, alignment: int) -> None:
        # A raw reference, because the garbage collector could finalise a Context before this object.
        call(lib.clRetainContext, context)
        self.context = context
        self.pointer = lib.clSVMAlloc(context, flags, nbytes, alignment)
        if not self.pointer:
            raise failure(Status.MEM_OBJECT_ALLOCATION_FAILURE, "clSVMAlloc")

    def __del__(self, lib: Any = lib) -> None:
        if self.pointer:
            lib.clSVMFree(self.context, self.pointer)
        lib.clReleaseContext(self.context)


class SVM(Memory):
    """Memory with one address on the host and the device, with undefined contents.

    The host reaches it through `queue.map`, `read` and `write`, or at any time through `array` if it is
    `fine_grained`. `alignment` is in bytes. A device without it gives `UnsupportedError`.
    """

    _C_TYPE = "void *"
    _PYOPENCL = "SVMPointer"
    _RETAIN = _RELEASE = None

    _shape: tuple[int, ...]
    _dtype: np.dtype[Any] | None = None
    _order: Literal["C", "F"] = "C"
    _fine_grained = False

    def __init__(
        self,
        context: Context,
        shape: int | Sequence[int],
        dtype: "DTypeLike | None" = None,
        order: Literal["C", "F"] = "C",
        alignment: int | None = None,
        *,
        fine_grained: bool = False,
    ) -> None:
        context = Context._coerce(context)
        self._shape, self._order, self._fine_grained = sizes_argument(shape, "shape"), order, fine_grained
        self._dtype = None if dtype is None else device_dtype(dtype)
        alignment = size_argument(alignment or 0, "alignment")
        if order not in ("C", "F"):
            raise InvalidValueError(f'order must be "C" or "F", not {order!r}')
        if alignment & (alignment - 1) or alignment > 128:
            raise InvalidValueError(f"alignment must be a power of two up to 128, not {alignment}")
        context._require("fine_svm" if fine_grained else "svm")
        self._nbytes = math.prod(self._shape) * (self._dtype.itemsize if self._dtype is not None else 1)
        check_size(context, self._nbytes)
        flags = lib.CL_MEM_READ_WRITE | (lib.CL_MEM_SVM_FINE_GRAIN_BUFFER if fine_grained else 0)
        allocation = context.pool._with_room(
            _Allocation, context.native_handle, flags, self._nbytes, alignment
        )
        self._ptr, self._context_ptr, self._owner = address(allocation.pointer), context._ptr, allocation

    def _describe(self) -> None:
        self._context_ptr = self._nbytes = 0
        self._shape = (0,)

    def _clone(self) -> Self:
        clone = self._own(self.int_ptr)
        vars(clone).update(vars(self), _storage=None)
        return clone

    @classmethod
    @public
    def from_int_ptr(cls, ptr: int, retain: bool = True, *, nbytes: int = 0) -> Self:
        """Wrap `nbytes` of SVM at an address. OpenCL counts no references to it: its owner must keep it."""
        self = super().from_int_ptr(ptr, retain)
        self._nbytes = size_argument(nbytes, "nbytes")
        self._shape = (self._nbytes,)
        return self

    @classmethod
    def _from_pyopencl(cls, foreign: Any) -> Self:
        return cls.from_int_ptr(foreign.svm_ptr, nbytes=foreign.size or 0)._keep(foreign)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape that `array` and `queue.map` give."""
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The element type; bytes if none was given."""
        return np.dtype(np.uint8) if self._dtype is None else self._dtype

    @property
    def array(self) -> np.ndarray[Any, Any]:
        """Fine-grained memory as a NumPy array, which keeps it alive."""
        if not self._fine_grained:
            raise UnsupportedError("the host must map coarse-grained SVM: use `with queue.map(svm) as array`")
        return self._shaped(RawMemory(self.int_ptr, self._nbytes, self._owner).array())

    def _shaped(self, raw: Bytes) -> np.ndarray[Any, Any]:
        return raw.view(self.dtype).reshape(self._shape, order=self._order)

    @public
    def to_pyopencl(self) -> Any:
        """A `pyopencl.SVM` over the same memory, which keeps it alive."""
        return import_pyopencl().SVM(self._shaped(RawMemory(self.int_ptr, self._nbytes, self._owner).array()))

    @classmethod
    def _info_functions(cls) -> list[Any]:
        return []  # an address is no handle that a driver could be asked about

    def _summary(self) -> str:
        return f"of shape {self._shape}, {self.dtype}"
