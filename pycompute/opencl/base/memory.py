"""What buffers, images, pipes and SVM have in common."""

from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from pycompute._native import lib
from pycompute.errors import InvalidTypeError, InvalidValueError, Status, public
from pycompute.opencl.base.handle import Handle
from pycompute.opencl.base.info import number
from pycompute.opencl.context import Context

if TYPE_CHECKING:
    from pycompute.memory.storage import Storage

ACCESS = {"rw": lib.CL_MEM_READ_WRITE, "r": lib.CL_MEM_READ_ONLY, "w": lib.CL_MEM_WRITE_ONLY}
Bytes = np.ndarray[Any, np.dtype[np.uint8]]


class Memory(Handle):
    """Memory of one context."""

    _C_TYPE = "cl_mem"
    _INVALID = Status.INVALID_MEM_OBJECT
    _PREFIX = "CL_MEM_"
    _QUERY = lib.clGetMemObjectInfo
    _RETAIN = lib.clRetainMemObject
    _RELEASE = lib.clReleaseMemObject
    _TYPES: ClassVar[tuple[int, ...]]

    _context_ptr: int
    _nbytes: int
    # What must outlive every command on this memory: a host array, or pyopencl's object.
    _owner: object = None
    _storage: "Storage | None" = None

    def _describe(self) -> None:
        if number(self._query(lib.CL_MEM_TYPE)) not in self._TYPES:
            raise InvalidTypeError(
                f"this memory object is not of the class {type(self).__name__}", self._INVALID
            )
        self._context_ptr = number(self._query(lib.CL_MEM_CONTEXT))
        self._nbytes = number(self._query(lib.CL_MEM_SIZE))

    def _keep(self, owner: object) -> Self:
        if owner is not None:
            self._owner, self._has_owner = owner, True
        return self

    def _clone(self) -> Self:
        return super()._clone()._keep(self._owner)

    @classmethod
    def _from_pyopencl(cls, foreign: Any) -> Self:
        return super()._from_pyopencl(foreign)._keep(foreign)

    @property
    def nbytes(self) -> int:
        """The size in bytes."""
        if not self._ptr:
            raise self._released()
        return self._nbytes

    @property
    def context(self) -> Context:
        """The context that the memory belongs to."""
        if not self._ptr:
            raise self._released()
        if not self._context_ptr:
            raise InvalidValueError(
                "SVM from an address or from pyopencl does not know its context; wrap it in a pyopencl Array",
                Status.INVALID_CONTEXT,
            )
        return Context._share(self._context_ptr)

    def _check_context(self, context_ptr: int) -> None:
        if not self._ptr:
            raise self._released()
        if self._context_ptr not in (context_ptr, 0):  # pyopencl's SVM does not tell its context
            raise other_context(f"this {type(self).__name__}")

    @public
    def to_pyopencl(self) -> Any:
        """pyopencl's object for the same memory. It keeps any host array behind that memory alive."""
        converted = super().to_pyopencl()
        if self._owner is not None:
            converted._pycompute_owner = self._owner
        return converted

    def _free(self) -> None:
        super()._free()
        self._owner = self._storage = None


def other_context(what: str) -> InvalidValueError:
    return InvalidValueError(
        f"{what} belongs to another context than the queue; use a queue of its own context",
        Status.INVALID_CONTEXT,
    )


def host_bytes(host: Any, writable: bool) -> Bytes:
    """The memory of a contiguous array or other buffer, as a flat array of bytes. Never a copy."""
    if not isinstance(host, (np.ndarray, np.generic)):
        try:
            host = memoryview(host)
        except TypeError:
            raise InvalidTypeError(
                f"host memory must be a NumPy array or have the buffer protocol, not {type(host).__name__}"
            ) from None
    array = np.asarray(host)
    if array.dtype.hasobject:
        raise InvalidTypeError("an array of Python objects cannot be shared with a device")
    if not array.flags.forc:
        raise InvalidValueError("the host array is not contiguous; np.ascontiguousarray makes a copy that is")
    if writable and not array.flags.writeable:
        raise InvalidValueError("the host array is read-only")
    return array.reshape(-1, order="A").view(np.uint8)
