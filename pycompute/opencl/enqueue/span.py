"""Any argument that names device memory, as a run of bytes."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pycompute import upward
from pycompute.errors import InvalidTypeError, InvalidValueError, Status
from pycompute.opencl.base.checks import size_argument
from pycompute.opencl.base.peer import is_pyopencl
from pycompute.opencl.buffer import Buffer
from pycompute.opencl.enqueue.commands import Linear
from pycompute.opencl.enqueue.plan import OVERWRITES, READS, WRITES
from pycompute.opencl.event import Event
from pycompute.opencl.svm import SVM

if TYPE_CHECKING:
    from pycompute.memory.storage import Storage
    from pycompute.opencl.queue import Queue


class Span(NamedTuple):
    """`memory` is None when there are no bytes. Only vectors and arrays have a storage to keep order."""

    memory: Linear | None
    offset: int
    nbytes: int
    dtype: np.dtype[Any] | None = None
    storage: "Storage | None" = None

    def part(self, offset: int, nbytes: int | None) -> "Span":
        """A user's part of the span, to its end by default."""
        offset = size_argument(offset, "offset")
        nbytes = max(0, self.nbytes - offset) if nbytes is None else size_argument(nbytes, "nbytes")
        if offset + nbytes > self.nbytes:
            raise InvalidValueError(
                f"{nbytes} bytes at offset {offset} are out of bounds for memory of {self.nbytes} bytes"
            )
        return Span(self.memory if nbytes else None, self.offset + offset, nbytes, self.dtype, self.storage)

    def in_root(self) -> "Span":
        """The same bytes of a buffer, as a span of the whole buffer."""
        assert isinstance(self.memory, Buffer)
        whole, origin = self.memory._in_root()
        return self._replace(memory=whole, offset=origin + self.offset)

    def order(self, queue: "Queue", write: bool, waits: list[Event]) -> None:
        if self.storage is not None:
            self.storage.order(queue, write, waits)
        if write:
            self.require_writable()

    def require_writable(self) -> None:
        # OpenCL's read-only flag binds kernels alone, and a transfer would write to the array all the same.
        host = self.memory._owner if self.memory is not None else None
        if isinstance(host, np.ndarray) and not host.flags.writeable:
            raise InvalidValueError("the host array behind this buffer is read-only")

    def record(self, queue: "Queue", write: bool, event: Event) -> Event:
        if self.storage is not None:
            self.storage.record(queue, write, event)
        return event

    def record_copy(
        self, queue: "Queue", source: "Span", event: Event, waits: list[Event], is_dense: bool = True
    ) -> Event:
        """Note a transfer from `source`, whose hazard goes with its bytes. `waits` are the user's."""
        source.record(queue, False, event)
        if (target := self.storage) is not None:
            uses = {target: WRITES | OVERWRITES * (is_dense and self.nbytes == target.nbytes)}
            target.record(queue, True, event, uses[target])
            if source.storage is not None:
                uses[source.storage] = uses.get(source.storage, 0) | READS
            upward.hazards.pass_on(queue, event, uses, waits)
        return event

    def report(self) -> None:
        """After a read: raise the error of any failed command that the memory's contents depend on."""
        if self.storage is not None:
            upward.hazards.report(self.storage)


def span_of(value: Any, queue: "Queue") -> Span:
    """The bytes of a Buffer, SVM or Vector, or of pyopencl's buffer, SVM or contiguous array."""
    span: Span
    if isinstance(value, Buffer):
        span = Span(value, 0, value.nbytes)
    elif isinstance(value, SVM):
        span = Span(value, 0, value.nbytes, value._dtype)
    elif callable(getattr(value, "_memory", None)):
        storage, offset, nbytes, dtype = value._memory()
        span = Span(storage._memory if nbytes else None, offset, nbytes, dtype, storage)
    elif is_pyopencl(value, "Array", "pyopencl.array"):
        span = _array_span(value)
    elif is_pyopencl(value, "SVMPointer"):
        return span_of(SVM._from_pyopencl(value), queue)
    elif is_pyopencl(value, "MemoryObjectHolder"):
        return span_of(Buffer._from_pyopencl(value), queue)
    else:
        hint = (
            "; upload host data first, with asvector or queue.write" if isinstance(value, np.ndarray) else ""
        )
        raise InvalidTypeError(
            f"expected a Buffer, SVM, Vector or pyopencl array, not {type(value).__name__}{hint}",
            Status.INVALID_MEM_OBJECT,
        )
    if span.memory is not None:
        span.memory._check_context(queue._context_ptr)
    return span


def _array_span(array: Any) -> Span:
    if not array.flags.forc:
        raise InvalidValueError(
            f"the array has strides {array.strides}; only contiguous memory can be passed"
        )
    storage = upward.foreign.array_storage(array)
    nbytes = math.prod(array.shape) * array.dtype.itemsize
    return Span(storage._memory if nbytes else None, int(array.offset), int(nbytes), array.dtype, storage)
