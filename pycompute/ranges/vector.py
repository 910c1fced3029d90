"""The device vector."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NoReturn, Self, overload

import numpy as np

from pycompute import upward
from pycompute._native import make_slice, register
from pycompute.compiler import element_type
from pycompute.compiler.dtypes import field_name, from_cltypes
from pycompute.errors import InvalidTypeError, InvalidValueError, PublicType, public
from pycompute.opencl.base.calls import is_forked
from pycompute.opencl.base.info import named_property
from pycompute.ranges.base import Range, Relocate, as_integer, as_length
from pycompute.ranges.forked import without_memory
from pycompute.ranges.interop.arrow import to_arrow
from pycompute.ranges.interop.foreign import ArrayParts, make_array
from pycompute.ranges.layout import Contiguous, layout_at
from pycompute.ranges.operators import Operators
from pycompute.ranges.pickling import opened, published_in, sealed
from pycompute.ranges.region import DeviceRegion

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

    from pycompute.array.core import Array
    from pycompute.memory.storage import Storage
    from pycompute.opencl import SVM, Buffer, Event, Queue

_ITERATION_BLOCK = 1 << 16
_SHOWN_IN_FULL = 12
_SHOWN_AT_EACH_END = 3


@published_in("pycompute")
class Vector(Range, Operators, metaclass=PublicType):
    """A one-dimensional array on a device.

    `Vector(data, dtype=None, on=None)` holds a copy of any range. `asvector` wraps device data with no
    copy, and `empty`, `zeros`, `full` and `arange` make new vectors.

    Operators and NumPy's ufuncs work element by element and give new vectors, without blocking. A vector that
    owns its memory grows like a list; a slice, or a vector over another's memory, keeps its length.
    """

    # `_owner` is left unset on a vector that does not own its memory, which keeps slicing cheap.
    __slots__ = ("__weakref__", "_owner")

    _regions: tuple[DeviceRegion]
    _makes: Vector
    _owner: bool

    def __init__(self, data: Any, dtype: DTypeLike | None = None, *, on: Any = None) -> None:
        self._take_over(upward.creation.new_copy(data, dtype, on))

    @property
    def queue(self) -> Queue:
        """The queue that algorithms use for this vector unless `on=` names another."""
        return self._regions[0].queue

    @property
    def event(self) -> Event:
        """An event that ends with the last write to this vector's memory."""
        region = self._regions[0]
        return region.storage.last_write(region.queue)

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._length

    @property
    def nbytes(self) -> int:
        """The bytes of all the elements."""
        return self._length * self.dtype.itemsize

    @property
    def buffer(self) -> Buffer | SVM:
        """The memory in which a contiguous vector's elements lie, from `offset`. It may be longer.

        This shares the handle, so the memory never returns to the pool. Commands on it are not ordered with
        those on the vector, except by an in-order queue: wait for `event`.
        """
        return self._memory()[0].escape()

    @property
    def offset(self) -> int:
        """The bytes in `buffer` before the first element."""
        return self._regions[0].offset

    @property
    def capacity(self) -> int:
        """The length up to which the vector grows without moving to new memory."""
        region = self._regions[0]
        return region.storage.nbytes // region.itemsize if hasattr(self, "_owner") else self._length

    @public
    def to_numpy(self) -> NDArray[Any]:
        """A copy on the host. Blocks. A strided vector is first packed on the device."""
        region = self._regions[0]
        if region.stride != region.itemsize:
            return Vector(self)._download()
        return self._download()

    def _download(self) -> NDArray[Any]:
        region, array = self._regions[0], np.empty(self._length, self._code.dtype)
        region.storage.download(region.queue, array, region.offset, None)
        return array

    @public
    def to_pyopencl(self) -> Any:
        """A `pyopencl.array.Array` over the same memory. Does not block."""
        region = self._regions[0]
        return make_array(
            region.storage, region.queue, self.dtype, (len(self),), (region.stride,), region.offset
        )

    @public
    def get_info(self, name: str) -> Any:
        """The property of that name, such as "event" or "buffer", under the error policy."""
        return named_property(self, name)

    @public
    def get(self, index: int) -> Any:
        """`v[index]` under the error policy. Blocks."""
        return self._element(index).to_numpy()[0]

    @public
    def set(self, index: int, value: Any) -> None:
        """`v[index] = value` under the error policy. Does not block."""
        upward.elementwise.fill(self._element(index), value)

    @public
    def slice(self, start: int | None = None, stop: int | None = None, step: int | None = None) -> Vector:
        """`v[start:stop:step]` under the error policy. Shares memory."""
        return self._part(*self._slice_bounds(slice(start, stop, step)))

    @public
    def field(self, name: str) -> Vector:
        """`v[name]` under the error policy: one field of every element. Shares memory."""
        fields: Any = self.dtype.fields or {}
        if not isinstance(name, str) or (name := field_name(self.dtype, name)) not in fields:
            raise InvalidValueError(f"no field {name!r} in {self.dtype}")
        dtype, offset = fields[name][:2]
        if dtype.shape:
            raise InvalidTypeError(
                f"field {name!r} is an array of shape {dtype.shape}, and a range has one dimension: "
                f"read it in a function, as in lambda s: s[{name!r}][0]"
            )
        return self._reshaped(offset, self._regions[0].stride, self._length, dtype)

    @public
    def view(self, dtype: DTypeLike) -> Vector:
        """The same bytes as another element type. A different element size needs a contiguous vector."""
        dtype = native_type(dtype)
        region = self._regions[0]
        if dtype.itemsize == region.itemsize:
            return self._reshaped(0, region.stride, self._length, dtype)
        if region.stride != region.itemsize:
            raise InvalidValueError(f"cannot view strided {self.dtype} as {dtype}, which differs in size")
        return self._reshaped(0, dtype.itemsize, whole_elements(len(self) * region.itemsize, dtype), dtype)

    @public
    def reshape(self, *shape: Any) -> Array:
        """An `Array` of this shape over the same memory. The shape is a tuple or several integers."""
        return upward.array.asarray(self).reshape(*shape)

    @public
    def append(self, value: Any) -> None:
        """Add one value at the end, in amortised constant time. Does not block."""
        upward.growth.append(self._growable(), value)

    @public
    def extend(self, values: Any) -> None:
        """Add the elements of a range or an iterable at the end.

        Floats may round, and any other value that does not fit is an error. Blocks only for host data, or to
        check a range of a wider type.
        """
        upward.growth.extend(self._growable(), values)

    @public
    def insert(self, index: int, value: Any) -> None:
        """Put one value, or a range of them as `extend` takes it, before `index`, which is read as by a list.

        Needs memory for a copy of the elements that move.
        """
        place, _, _ = slice(as_integer(index, "an index"), None).indices(self._length)
        upward.growth.insert(self._growable(), place, value)

    @public
    def pop(self, index: int = -1) -> Any:
        """Remove an element and return it. Blocks."""
        value = self._growable().get(index)
        del self[index]
        return value

    @public
    def delete(self, key: int | _Slice) -> None:
        """`del v[key]` under the error policy.

        Does not block. Needs memory for a copy of the elements that move.
        """
        bounds = self._slice_bounds(key) if isinstance(key, slice) else (self._place(key), 1, 1)
        upward.growth.delete(self._growable(), *bounds)

    @public
    def resize(self, n: int, value: Any = None) -> None:
        """Cut the vector to `n` elements, or pad it with `value`, by default zero. Does not block."""
        upward.growth.resize(self._growable(), as_length(n), value)

    @public
    def reserve(self, n: int) -> None:
        """Make `capacity` at least `n`. Does not block."""
        upward.growth.reserve(self._growable(), as_length(n))

    @public
    def shrink_to_fit(self) -> None:
        """Make `capacity` the length, by a move to new memory if it is more. Does not block."""
        upward.growth.shrink_to_fit(self._growable())

    @public
    def clear(self) -> None:
        """Remove all elements and keep the memory. Does not block."""
        self._take_over(self._growable()._part(0, 0))

    @overload
    def __getitem__(self, key: _Slice | str) -> Vector: ...
    @overload
    def __getitem__(self, key: Any) -> Any: ...
    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return self._part(*self._slice_bounds(key))
        return self.field(key) if isinstance(key, str) else self.get(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        if isinstance(key, slice | str):
            upward.elementwise.assign(self[key], value)
        else:
            self.set(key, value)

    def __delitem__(self, key: int | _Slice) -> None:
        self.delete(key)

    def __contains__(self, value: Any) -> bool:
        return upward.arithmetic.contains(self, value)

    def __iter__(self) -> Iterator[Any]:
        for start in range(0, self._length, _ITERATION_BLOCK):
            yield from self[start : start + _ITERATION_BLOCK].to_numpy()

    def __reversed__(self) -> Iterator[Any]:
        return iter(self[::-1])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise InvalidValueError("a Vector is on a device, so an array of it is always a copy")
        return np.asarray(self.to_numpy(), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return upward.arithmetic.apply_ufunc(ufunc, method, inputs, options)

    def __arrow_c_array__(self, requested_schema: Any = None) -> Any:
        """Arrow's capsules of a copy on the host. Blocks, and needs pyarrow."""
        return to_arrow(self.to_numpy()).__arrow_c_array__(requested_schema)

    def __arrow_array__(self, type: Any = None) -> Any:
        """With this `pa.array` refuses a `mask`, which beside the capsules it would ignore."""
        array = to_arrow(self.to_numpy())
        return array if type is None else array.cast(type)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """A DLPack capsule of the `cl_mem`, or of a host copy if `dl_device` is the CPU. Blocks."""
        region = self._regions[0]
        parts = ArrayParts(
            region.storage, region.queue, self.dtype, (len(self),), (region.stride,), region.offset
        )
        return upward.dlpack.export(parts, lambda: Vector(self), stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return upward.dlpack.device_of(self.queue)

    def __getstate__(self) -> tuple[Any, ...]:
        return sealed(self.dtype, self.to_numpy().tobytes())

    def __setstate__(self, state: Any) -> None:
        with opened(state, self, np.dtype, bytes) as (dtype, data):
            array = np.frombuffer(data, dtype)
            if is_forked():
                return without_memory(self, len(array), element_type(dtype))
            elements = Vector(array)
        self._take_over(elements)

    def __copy__(self) -> Vector:
        return Vector(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Vector:
        return Vector(self)

    def __bool__(self) -> NoReturn:
        raise InvalidValueError("a Vector has no truth value: use len(v), pc.any_of or pc.all_of")

    def __repr__(self) -> str:
        if is_forked():  # a pool's worker dies if it can neither pickle nor show its result
            shown = ["..."]
        elif self._length <= _SHOWN_IN_FULL:
            shown = [str(value) for value in self]
        else:
            shown = [*map(str, self[:_SHOWN_AT_EACH_END]), "...", *map(str, self[-_SHOWN_AT_EACH_END:])]
        return f"Vector([{', '.join(shown)}], length={self._length}, dtype={self.dtype})"

    def _element(self, index: int) -> Vector:
        return self._part(self._place(index), 1)

    def _growable(self) -> Self:
        if not hasattr(self, "_owner"):
            raise InvalidValueError(
                "this vector is a slice, or lies in memory that it does not own, so its length is fixed: "
                "copy it with pc.Vector(v)"
            )
        return self

    def _take_over(self, front: Vector) -> Self:
        """Become the owner of the memory that `front` is the start of, and take its length."""
        self._code, self._args, self._regions = front._code, front._args, front._regions
        self._length, self._owner = front._length, True
        return self

    def _part(self, start: int, length: int, step: int = 1) -> Vector:
        if step == 1 and (plain := make_slice(self, start, length)) is not None:
            return plain  # type: ignore[no-any-return]
        old, stride = self._regions[0], self._regions[0].stride
        if step != 1 or type(self._code) is not Contiguous:
            return self._reshaped(start * stride, stride * step, length, self._code.dtype)
        # While a plan is compiled, looking the layout up would add guards.
        offset, part = old.offset + start * stride, object.__new__(Vector)
        part._code, part._args, part._length = self._code, (old.storage.handle, offset), length
        part._regions = (DeviceRegion(old.storage, old.queue, offset, stride, length, stride),)
        return part

    def _reshaped(self, shift: int, stride: int, length: int, dtype: np.dtype[Any]) -> Vector:
        old = self._regions[0]
        if length <= 1:
            stride = dtype.itemsize
        region = DeviceRegion(old.storage, old.queue, old.offset + shift, stride, length, dtype.itemsize)
        return vector_over(region, dtype)

    def _relocated(self, relocate: Relocate, use: int) -> Vector:
        region = relocate(self._regions[0], use)
        return self if region is self._regions[0] else vector_over(region, self._code.dtype)

    def _memory(self) -> tuple[Storage, int, int, np.dtype[Any]]:
        region = self._regions[0]
        if region.stride != region.itemsize:
            raise InvalidValueError("a strided Vector cannot stand for a buffer: pack it with pc.copy")
        return region.storage, region.offset, self._length * region.itemsize, self.dtype


# Inside the class the name `slice` is the method.
_Slice = slice
register(vector_type=Vector, region_type=DeviceRegion)


def vector_over(region: DeviceRegion, dtype: np.dtype[Any]) -> Vector:
    storage, stride = region.storage, region.stride
    vector = object.__new__(Vector)
    vector._code, takes_stride = layout_at(dtype, storage.svm, region.start, stride, region.itemsize)
    vector._args = (
        (storage.handle, region.offset, stride) if takes_stride else (storage.handle, region.offset)
    )
    vector._regions = (region,)
    vector._length = region.length
    return vector


def allocate(queue: Queue, length: int, dtype: np.dtype[Any]) -> Vector:
    return owner_of(queue.context.pool._allocate(queue, length * dtype.itemsize), queue, length, dtype)


def owner_of(storage: Storage, queue: Queue, length: int, dtype: np.dtype[Any]) -> Vector:
    size = dtype.itemsize
    vector = vector_over(DeviceRegion(storage, queue, 0, size, length, size), dtype)
    vector._owner = True
    return vector


def native_type(dtype: DTypeLike) -> np.dtype[Any]:
    """An element type for bytes that are already on a device, where nothing will swap them."""
    native = element_type(dtype)
    if native != from_cltypes(np.dtype(dtype)):
        raise InvalidTypeError(f"device memory is read in native byte order, and {np.dtype(dtype)} is not")
    return native


def whole_elements(nbytes: int, dtype: np.dtype[Any]) -> int:
    length, rest = divmod(nbytes, dtype.itemsize)
    if rest:
        raise InvalidValueError(f"{nbytes} bytes are not a whole number of {dtype} elements")
    return length
