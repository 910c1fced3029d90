"""The array. Its methods are the namespace's functions, which it reaches through `upward`."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute import upward
from pycompute._native import register
from pycompute.algorithms.arithmetic import WEAK
from pycompute.array.printing import elements_text
from pycompute.array.shapes import as_shape, numpy_errors
from pycompute.array.values.fusion import Expression, Value, current, new_packed, stored
from pycompute.array.values.placement import Placement
from pycompute.array.values.steps import binary, copying, unary
from pycompute.compiler.dtypes import DType
from pycompute.errors import InvalidTypeError, InvalidValueError, PublicType, public
from pycompute.memory.waiting import lock
from pycompute.opencl.base.info import named_property
from pycompute.ranges.base import ShapedData
from pycompute.ranges.operators import instead_of_identity
from pycompute.ranges.pickling import opened, published_in, sealed
from pycompute.ranges.vector import Vector

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

    from pycompute.opencl import SVM, Buffer, Event, Queue

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")

_Binary = Callable[["Array", Any], "Array"]


def wrap(value: Value) -> Array:
    """A new array that holds `value`. An expression must belong to only one array."""
    array = object.__new__(Array)
    array._value = value
    return array


def _unary(ufunc: np.ufunc) -> Callable[[Array], Array]:
    operate = unary(ufunc)
    return lambda self: wrap(operate(self._value))


def _binary(ufunc: np.ufunc, is_reflected: bool = False) -> _Binary:
    operate = binary(ufunc, is_reflected)

    def method(self: Array, other: Any) -> Any:
        if type(other) is Array:
            other = other._value
        elif type(other) not in WEAK:
            return upward.operate_on_array(ufunc, self, other, is_reflected)
        result = object.__new__(Array)
        result._value = operate(self._value, other)
        return result

    return method


def _all_forms(ufunc: np.ufunc) -> tuple[_Binary, _Binary, _Binary]:
    """The plain, the reflected and the in-place operator."""

    def in_place(self: Array, other: Any) -> Any:
        return upward.apply_ufunc(ufunc, (self, other), (self,))

    return _binary(ufunc), _binary(ufunc, True), in_place


def _equality(ufunc: np.ufunc, name: str) -> _Binary:
    plain = _binary(ufunc)

    def compare(self: Array, other: Any) -> Any:
        result = plain(self, other)
        return instead_of_identity(self, other, name) if result is NotImplemented else result

    return compare


def _method(name: str, function: str = "") -> Callable[..., Any]:
    def method(self: Array, *args: Any, **options: Any) -> Any:
        return upward.overrides.call(getattr(upward.array, function or name), (self, *args), options)

    method.__name__, method.__qualname__ = name, f"Array.{name}"
    method.__doc__ = f"`pycompute.array.{function or name}` of this array."
    return public(method)


@published_in("pycompute")
class Array(ShapedData, metaclass=PublicType):
    """A strided array of any number of dimensions on a device, with NumPy's values and types.

    `Array(data, dtype=None, on=None)` holds a copy. The functions of `pycompute.array` make and take arrays.
    Element-wise operations are lazy: they run inside the kernel that needs their values.
    """

    __slots__ = ("__weakref__", "_value")
    __hash__ = None  # type: ignore[assignment]
    __pandas_priority__ = 5000  # so `series + array` uses our operator

    _value: Value

    def __init__(self, data: Any, dtype: DTypeLike | None = None, *, on: Any = None) -> None:
        self._value = upward.array.asarray(data, dtype, device=on, copy=True)._value

    @property
    def shape(self) -> tuple[int, ...]:
        """The extent of each axis."""
        return self._value.shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._value.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._value.size

    @property
    def dtype(self) -> DType:
        """The element type."""
        return self._value.dtype

    @property
    def itemsize(self) -> int:
        """The bytes of one element."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes of all the elements."""
        return self.size * self.dtype.itemsize

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes between neighbours along each axis."""
        return self._place.strides

    @property
    def device(self) -> Queue:
        """The queue on which its operations run."""
        return self._value.queue

    queue = device

    @property
    def event(self) -> Event:
        """An event that ends with the last write to this array's memory."""
        place = self._place
        return place.storage.last_write(place.queue)

    @property
    def buffer(self) -> Buffer | SVM:
        """The memory that holds the elements, at `offset` and `strides`. Shared as by `Vector.buffer`."""
        return self._place.storage.escape()

    @property
    def offset(self) -> int:
        """The bytes in `buffer` before the element whose indices are all 0."""
        return self._place.offset

    @public
    def get_info(self, name: str) -> Any:
        """The property of that name, such as "event" or "buffer", under the error policy."""
        return named_property(self, name)

    @property
    def T(self) -> Array:
        """A view with the axes reversed."""
        return wrap(self._place.permuted(tuple(reversed(range(self.ndim)))))

    @property
    def mT(self) -> Array:
        """A view with the last two axes swapped."""
        return upward.array.matrix_transpose(self)

    @property
    def real(self) -> Array:
        """A view of the real parts."""
        return self._half(0) if self.dtype.kind == "c" else self

    @real.setter
    def real(self, value: Any) -> None:
        self.real[...] = value

    @property
    def imag(self) -> Array:
        """A view of the imaginary parts, or read-only zeros."""
        if self.dtype.kind == "c":
            return self._half(1)
        zero = upward.array.zeros_like(self, shape=())
        zero._place.storage.readonly = True
        return upward.array.broadcast_to(zero, self.shape)

    @imag.setter
    def imag(self, value: Any) -> None:
        if self.dtype.kind != "c":
            raise InvalidTypeError(f"an array of {self.dtype} has no imaginary parts to set")
        self._half(1)[...] = value

    all, any, argmax, argmin = map(_method, ("all", "any", "argmax", "argmin"))
    argsort, astype, clip, conj = map(_method, ("argsort", "astype", "clip", "conj"))
    copy, cumprod, cumsum, diagonal = map(_method, ("copy", "cumprod", "cumsum", "diagonal"))
    dot, max, mean, min, nonzero = map(_method, ("dot", "max", "mean", "min", "nonzero"))
    prod, ravel, repeat, round = map(_method, ("prod", "ravel", "repeat", "round"))
    searchsorted, squeeze, std, sum = map(_method, ("searchsorted", "squeeze", "std", "sum"))
    swapaxes, take, trace, var = map(_method, ("swapaxes", "take", "trace", "var"))
    conjugate = _method("conjugate", "conj")

    @public
    def reshape(self, *shape: Any, copy: bool | None = None, order: str = "C") -> Array:
        """The same elements in a shape that is given as a tuple or as several integers.

        The result is a view if the strides allow it, and else a copy.
        """
        if order != "C":
            raise InvalidValueError(
                f"an Array is reshaped in C order, not {order!r}: a.T has Fortran's order"
            )
        return upward.array.reshape(self, shape[0] if len(shape) == 1 else shape, copy=copy)

    @public
    def transpose(self, *axes: Any) -> Array:
        """A view with the axes in the given order, or reversed."""
        return upward.array.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    @public
    def flatten(self, order: str = "C") -> Array:
        """A copy with one dimension."""
        return self.reshape(-1, copy=True, order=order)

    @public
    def view(self, dtype: DTypeLike | None = None) -> Array:
        """The same bytes as another element type. Another element size needs a contiguous last axis."""
        return upward.manipulation.view_as(self, self.dtype if dtype is None else dtype)

    @public
    def fill(self, value: Any) -> None:
        """Set every element. Does not block."""
        self[...] = value

    @public
    def sort(self, axis: int = -1, *, kind: str | None = None, stable: bool | None = None) -> None:
        """Sort in place along an axis. Every sort is stable. Does not block."""
        upward.ordering.sort_in_place(self, None, axis)

    @public
    def get(self, key: Any) -> Array:
        """`a[key]` under the error policy."""
        return self[key]

    @public
    def set(self, key: Any, value: Any) -> None:
        """`a[key] = value` under the error policy."""
        self[key] = value

    @public
    def to_numpy(self) -> NDArray[Any]:
        """A copy on the host, in C order. Blocks."""
        with lock:
            value = current(self._value)
            # `a[i]` is a lazy copy, which can be read from its source with no kernel.
            if (
                isinstance(value, Expression)
                and value.node[0] is copying(value.dtype)
                and type(value.node[1]) is Placement
            ):
                return in_c_order(value.arrays[0]).to_numpy().reshape(value.shape)
        return in_c_order(self._place).to_numpy().reshape(value.shape)

    @public
    def to_pyopencl(self) -> Any:
        """A `pyopencl.array.Array` over the same memory. Does not block."""
        place = self._place
        geometry = place.shape, place.strides, place.offset
        return upward.foreign.make_array(place.storage, place.queue, place.dtype, *geometry)

    @public
    def to_device(self, device: Any, /, *, stream: Any = None) -> Array:
        """The array on another queue. It shares memory within a context, and else is copied, which blocks."""
        if stream is not None:
            raise InvalidValueError(
                "the queue that is given as the device orders the commands: pass no stream"
            )
        return upward.array.asarray(self, device=device)

    @public
    def item(self, *index: Any) -> Any:
        """One element as a Python value: the only one, or the one at an index. Blocks."""
        key = index[0] if len(index) == 1 else index
        one = self if not index else self[key] if isinstance(key, tuple) else self.reshape(-1)[key]
        if one.size != 1:
            raise InvalidValueError(f"item() needs one element, and this array has {one.size}")
        return one.to_numpy().item()

    @public
    def tolist(self) -> Any:
        """The elements as nested lists of Python values. Blocks."""
        return self.to_numpy().tolist()

    __add__, __radd__, __iadd__ = _all_forms(np.add)
    __sub__, __rsub__, __isub__ = _all_forms(np.subtract)
    __mul__, __rmul__, __imul__ = _all_forms(np.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _all_forms(np.divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _all_forms(np.floor_divide)
    __mod__, __rmod__, __imod__ = _all_forms(np.remainder)
    __pow__, __rpow__, __ipow__ = _all_forms(np.power)
    __lshift__, __rlshift__, __ilshift__ = _all_forms(np.left_shift)
    __rshift__, __rrshift__, __irshift__ = _all_forms(np.right_shift)
    __and__, __rand__, __iand__ = _all_forms(np.bitwise_and)
    __or__, __ror__, __ior__ = _all_forms(np.bitwise_or)
    __xor__, __rxor__, __ixor__ = _all_forms(np.bitwise_xor)
    __lt__, __le__ = _binary(np.less), _binary(np.less_equal)
    __gt__, __ge__ = _binary(np.greater), _binary(np.greater_equal)
    __eq__ = _equality(np.equal, "__eq__")  # type: ignore[assignment]
    __ne__ = _equality(np.not_equal, "__ne__")  # type: ignore[assignment]
    __neg__, __pos__ = _unary(np.negative), _unary(np.positive)
    __abs__, __invert__ = _unary(np.absolute), _unary(np.invert)

    def __divmod__(self, other: Any) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Array, Array]:
        return other // self, other % self

    def __matmul__(self, other: Any) -> Array:
        return upward.array.matmul(self, other)

    def __rmatmul__(self, other: Any) -> Array:
        return upward.array.matmul(other, self)

    def __imatmul__(self, other: Any) -> Array:
        product = self @ other
        if product.shape != self.shape:  # storing it would broadcast it
            raise InvalidValueError(
                f"a product of shape {product.shape} cannot replace the shape {self.shape}"
            )
        return upward.store_result(self, product)

    def __getitem__(self, key: Any) -> Array:
        return upward.get_item(self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        upward.set_item(self, key, value)

    def __len__(self) -> int:
        if not self.shape:
            raise InvalidTypeError("an array of no dimensions has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return value is not None and bool((self == value).any())

    def __bool__(self) -> bool:
        if self.size != 1:
            raise InvalidValueError(
                f"an array of {self.size} elements has no truth value: use a.any() or a.all()"
            )
        return bool(self.to_numpy())

    def __int__(self) -> int:
        return self._converted(int)

    def __float__(self) -> float:
        return self._converted(float)

    def __complex__(self) -> complex:
        return self._converted(complex)

    def __index__(self) -> int:
        if self.dtype.kind not in "iu":
            raise InvalidTypeError(f"an index is an integer, not an array of {self.dtype}")
        return self._converted(operator.index)

    def __round__(self, ndigits: int | None = None) -> Any:
        return self._converted(lambda value: round(self.dtype.type(value), ndigits))

    def __format__(self, specification: str) -> str:
        return self._converted(lambda value: format(value, specification)) if specification else str(self)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise InvalidValueError("an Array is on a device, so a NumPy array of it is always a copy")
        return np.asarray(self.to_numpy(), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return upward.overrides.array_ufunc(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return upward.overrides.array_function(function, types, args, options)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version not in (None, *API_VERSIONS):
            raise InvalidValueError(
                f"the Array API's versions are {', '.join(API_VERSIONS)}, not {api_version!r}"
            )
        return upward.array

    __arrow_c_array__, __arrow_array__ = Vector.__arrow_c_array__, Vector.__arrow_array__

    def __dlpack__(
        self,
        /,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """A DLPack capsule of the `cl_mem`, or of a host copy if `dl_device` is the CPU. Blocks."""
        place = self._place
        geometry = place.storage, place.queue, place.dtype, place.shape, place.strides, place.offset
        tensor = upward.foreign.ArrayParts(*geometry)
        return upward.dlpack.export(
            tensor, lambda: in_c_order(new_packed(place)), stream, max_version, dl_device, copy
        )

    def __dlpack_device__(self, /) -> tuple[int, int]:
        return upward.dlpack.device_of(self.device)

    def __getstate__(self) -> tuple[Any, ...]:
        return sealed(in_c_order(self._place), self.shape)

    def __setstate__(self, state: Any) -> None:
        with opened(state, self, Vector, tuple) as (vector, shape):
            self._value = Placement.over(vector, as_shape(shape))
            if np.prod(shape, dtype=object) != len(vector):
                raise ValueError(f"it has {len(vector)} elements for the shape {shape}")

    def __copy__(self) -> Array:
        return wrap(new_packed(self._value))

    def __deepcopy__(self, memo: dict[int, Any]) -> Array:
        return self.__copy__()

    def __str__(self) -> str:
        return elements_text(self, " ", "") if self.shape else str(self.to_numpy())

    def __repr__(self) -> str:
        return f"Array({elements_text(self, ', ', 'Array(')}, shape={self.shape}, dtype={self.dtype})"

    @property
    def _place(self) -> Placement:
        """The array's memory. An expression is computed now."""
        place = self._value = stored(self._value)
        return place

    def _as_vector(self) -> Vector:
        if self.ndim != 1:
            raise InvalidValueError(
                f"a range has one dimension, but this array has shape {self.shape}: use reshape(-1, "
                "copy=False)"
            )
        place = self._place
        if place.repeats:
            return in_c_order(new_packed(place))
        return place.vector if place.vector is not None else place.as_range(place.shape)[0]  # type: ignore[return-value]

    def _memory(self) -> Any:
        if (vector := self._place.vector) is None:
            raise InvalidValueError(
                "an Array that is not contiguous cannot stand for a buffer: pass a.copy()"
            )
        return vector._memory()

    def _captured(self) -> tuple[Any, ...]:
        place = self._place
        if not place.shape:
            return upward.only_element, place.vector
        if place.vector is not None:
            return upward.strided_table, place.vector, place.shape, None, 0
        return upward.strided_table, place.span.vector, place.shape, *place.span[1:]

    def _half(self, which: int) -> Array:
        place, half = self._place, np.finfo(self.dtype).dtype
        return wrap(place.viewed(place.shape, place.strides, which * half.itemsize, half))

    def _converted(self, convert: Callable[[Any], Any]) -> Any:
        if self.shape:
            raise InvalidTypeError(
                f"only an array of no dimensions is a number, and this has shape {self.shape}"
            )
        value = self.to_numpy().item()
        with numpy_errors():
            return convert(value)


def in_c_order(place: Placement) -> Vector:
    """The elements as a vector, which is a copy only if they do not lie in C order."""
    return in_c_order(new_packed(place)) if place.vector is None else place.vector


register(array_type=Array)
