"""Buffers and sub-buffers."""

from contextlib import suppress
from functools import cached_property
from typing import Any, Self
from weakref import WeakValueDictionary

from pycompute import upward
from pycompute._native import ffi, lib
from pycompute.errors import InvalidValueError, OutOfMemoryError, Status, public
from pycompute.opencl.base.calls import NULL, create
from pycompute.opencl.base.checks import choice, size_argument
from pycompute.opencl.base.info import Info, number, query
from pycompute.opencl.base.memory import ACCESS, Bytes, Memory, host_bytes
from pycompute.opencl.base.peer import is_pyopencl
from pycompute.opencl.base.properties import Properties, property_list, property_words
from pycompute.opencl.context import Context

_HOST_ACCESS = lib.CL_MEM_HOST_READ_ONLY | lib.CL_MEM_HOST_WRITE_ONLY | lib.CL_MEM_HOST_NO_ACCESS
# The arrays behind buffers, by handle. Each is a view that only the buffer's wrappers and commands hold.
_host_arrays: WeakValueDictionary[int, Bytes] = WeakValueDictionary()


class Buffer(Memory):
    """`nbytes` of device memory, with undefined contents. Some drivers allocate it only at its first use.

    `access` is what kernels may do: "rw", "r" or "w". With `host`, a contiguous array, the buffer uses that
    array's memory and keeps it alive; map the buffer to see a kernel's writes there. `properties` are as a
    Context's, as for external memory, and need OpenCL 3.0.
    """

    _PYOPENCL = "Buffer"
    _TYPES = (lib.CL_MEM_OBJECT_BUFFER,)

    size = Info(number)
    flags = Info(number)
    offset = Info(number)
    map_count = Info(number)
    reference_count = Info(number)

    # A reference to the whole buffer. Without one its handle is invalid, even if a sub-buffer still lives.
    _retained_root: "Buffer | None" = None

    def __init__(
        self,
        context: Context,
        nbytes: int,
        *,
        access: str = "rw",
        host: Any = None,
        properties: Properties = None,
    ) -> None:
        flags = choice(access, "access", ACCESS)
        nbytes = size_argument(nbytes, "nbytes")
        pointer, given = NULL, property_words(properties)
        if host is not None:
            host = host_bytes(host, writable=access != "r")
            if nbytes > host.nbytes:
                raise InvalidValueError(f"the host array has {host.nbytes} bytes, not {nbytes}")
            flags |= lib.CL_MEM_USE_HOST_PTR
            pointer = ffi.from_buffer(host)
        context = Context._coerce(context)
        check_size(context, nbytes)  # freeing memory cannot cure this error
        context.pool._with_room(self._create, context, flags, nbytes, pointer, given)._keep(host)
        if host is not None:
            _host_arrays[self._ptr] = host

    @classmethod
    @public
    def from_int_ptr(cls, ptr: int, retain: bool = True) -> Self:
        """Wrap a live `cl_mem`. With `retain=False`, take over the caller's reference.

        If another `Buffer` keeps a host array alive for this memory, so does this one.
        """
        buffer = super().from_int_ptr(ptr, retain)
        if _host_arrays and buffer.flags & lib.CL_MEM_USE_HOST_PTR:
            buffer._keep(_host_arrays.get(buffer._root[0]))
        return buffer

    def _create(
        self,
        context: Context,
        flags: int,
        nbytes: int,
        pointer: Any = NULL,
        properties: dict[int, list[int]] | None = None,
    ) -> Self:
        check_size(context, nbytes)
        if properties:
            context._require_version((3, 0), "a buffer with properties")
            with property_list("cl_mem_properties", properties, context._devices) as listed:
                args = context.native_handle, listed, flags, nbytes, pointer
                self._ptr = create(lib.clCreateBufferWithProperties, *args)
        else:
            self._ptr = create(lib.clCreateBuffer, context.native_handle, flags, nbytes, pointer)
        self._buffer_in = self._context_ptr = context._ptr
        self._nbytes = nbytes
        return self

    def _describe(self) -> None:
        super()._describe()
        self._buffer_in = self._context_ptr

    def _clone(self) -> Self:
        clone = super()._clone()
        if self._retained_root is not None:
            clone._retained_root = self._retained_root
        return clone

    def _free(self) -> None:
        super()._free()
        self._retained_root = None

    @classmethod
    def _from_pyopencl(cls, foreign: Any) -> Self:
        """The driver keeps a plain buffer alive. A host array or a pooled block is its Python object's."""
        buffer = cls.from_int_ptr(foreign.int_ptr)
        is_plain = is_pyopencl(foreign, "Buffer") and not buffer.flags & lib.CL_MEM_USE_HOST_PTR
        return buffer if is_plain else buffer._keep(foreign)

    @public
    def sub_buffer(self, offset: int, nbytes: int, *, access: str | None = None) -> "Buffer":
        """A buffer over a part of this one's memory, with the same access or less.

        `offset` must be a multiple of the device's `mem_base_addr_align`, which counts bits.
        """
        offset, nbytes = size_argument(offset, "offset"), size_argument(nbytes, "nbytes", 1)
        if offset + nbytes > self.nbytes:
            raise InvalidValueError(
                f"bytes {offset} to {offset + nbytes} lie outside a buffer of {self.nbytes}"
            )
        # OpenCL has no sub-buffers of sub-buffers.
        whole, origin = self._in_root()
        alignment = min(device.mem_base_addr_align for device in self.context._devices) // 8
        if (origin + offset) % alignment:
            raise InvalidValueError(
                f"a part of a buffer must start at a multiple of {alignment} bytes, not at {origin + offset}",
                Status.MISALIGNED_SUB_BUFFER_OFFSET,
            )
        own = self.flags
        allowed = own & sum(ACCESS.values())
        wanted = allowed if access is None else choice(access, "access", ACCESS)
        if allowed not in (0, ACCESS["rw"], wanted):
            raise InvalidValueError(f"a sub-buffer cannot have access={access!r}, which its buffer lacks")
        flags = wanted | own & _HOST_ACCESS
        region = ffi.new("cl_buffer_region *", (origin + offset, nbytes))
        parent = whole.native_handle
        ptr = create(lib.clCreateSubBuffer, parent, flags, lib.CL_BUFFER_CREATE_TYPE_REGION, region)
        part = Buffer._own(ptr)._keep(self._owner)
        part._retained_root = whole
        return part

    @cached_property
    def _root(self) -> tuple[int, int]:
        """The handle of the whole buffer, and where in it this one starts."""
        parent = number(self._query(lib.CL_MEM_ASSOCIATED_MEMOBJECT))
        return (parent, self.offset) if parent else (self._ptr, 0)

    def _host_address(self) -> int:
        """Where a buffer over host memory starts.

        Intel's CPU driver gives a wrong address for a sub-buffer, so the whole buffer is asked. That driver
        refuses once the whole has been released, and then only a mapping shows the address.
        """
        root, origin = self._root
        with suppress(InvalidValueError):
            return number(query(self._QUERY, ffi.cast(self._C_TYPE, root), lib.CL_MEM_HOST_PTR)) + origin
        queue = upward.Queue(self.context)
        start, mapped = upward.commands.map_region(queue, self, 0, 1, lib.CL_MAP_READ, [])
        upward.commands.unmap(queue, self, start, [mapped]).wait()
        return start

    def _in_root(self) -> tuple["Buffer", int]:
        """As `_root`, but with a wrapper of the whole buffer."""
        root, origin = self._root
        if self._retained_root is None:
            self._retained_root = Buffer._share(root)._keep(self._owner)
        return self._retained_root, origin

    def _is_alias_of(self, other: object) -> bool:
        """Whether `other` is another handle into the same whole buffer."""
        return isinstance(other, Buffer) and self._ptr != other._ptr and self._root[0] == other._root[0]

    def _summary(self) -> str:
        return f"of {self._nbytes} bytes"


def check_size(context: Context, nbytes: int) -> None:
    """NVIDIA's driver accepts any size, and fails only at the first use."""
    if not nbytes:
        raise InvalidValueError("OpenCL has no empty allocation; ask for a byte", Status.INVALID_BUFFER_SIZE)
    if not context._ptr:
        raise context._released()
    largest = context._shared.largest_buffer
    if nbytes > largest:
        raise OutOfMemoryError(
            f"cannot allocate {nbytes:,} bytes: the device allows {largest:,} at once; work in parts"
        )
