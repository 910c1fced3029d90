"""What a function indexes: the ranges and arrays that it has captured, and its private arrays."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from pycompute import upward
from pycompute.compiler.dtypes import BOOL, INT64, DType
from pycompute.compiler.frontend.memory.axes import MAX_WHOLE_ARRAY, Axis, indexed_axis, is_fixed_at
from pycompute.compiler.frontend.memory.captured_memory import Access
from pycompute.compiler.frontend.memory.sequences import Indexed
from pycompute.compiler.frontend.tracer import Retrace, current, refusal
from pycompute.compiler.frontend.values.casts import convert, promote
from pycompute.compiler.frontend.values.faults import narrowed
from pycompute.compiler.frontend.values.indexing import as_index
from pycompute.compiler.frontend.values.numbers import (
    constant,
    kind_of,
    operand,
    type_of,
    weakness,
    whole_range,
    zero,
)
from pycompute.compiler.frontend.values.structs import array_elements, assemble
from pycompute.compiler.frontend.values.symbols import Symbol, fixed, on_host
from pycompute.compiler.frontend.values.traced import (
    OPERATOR_NAMES,
    WEAK,
    Arithmetic,
    Traced,
    as_one_bool,
    compute,
    index_of,
)
from pycompute.compiler.ir.code import Assign
from pycompute.compiler.symbolic import apply

# The one site of all reads at indices that the host knows. The host makes these reads itself if the trace
# needs their values.
HOST_READS = "host reads"
_USES = "indices, slices, loops, arithmetic, sum, dot, min, max, any and all; write a loop"
_MODULAR = ("add", "subtract", "multiply", "bitwise_and", "bitwise_or", "bitwise_xor")


class PrivateMemory:
    """A work-item's own array. `site` is where it was made."""

    is_empty = is_host = False
    # Where Python has one array and the trace has a copy, a store to either would miss the other. This is
    # the site that made the copy, with the error if that site cannot run on the host.
    copied_at: tuple[Hashable, str] | None = None

    def __init__(self, dtype: DType, shape: tuple[int, ...], site: Hashable) -> None:
        self.dtype, self.shape, self.site = dtype, shape, site
        self.type: DType = np.dtype((dtype, (math.prod(shape),)))
        self._variable = current().add_distinct("variable", self.type)

    def _held(self) -> tuple[()]:
        return ()

    def handle(self) -> Traced:
        return Traced(current(), self._variable)

    def writable_handle(self) -> Traced:
        if self.copied_at is not None:
            raise Retrace(*self.copied_at)
        return self.handle()

    def fill(self, value: Any) -> None:
        """Set all elements from an array of this shape, traced or private, or else to zero."""
        if type(value) is Table and value._is_whole and value._memory.dtype == self.dtype:
            whole = value._memory.handle()
        elif value is None or (type(value) is Traced and value.dtype == self.type):
            whole = zero(self.type) if value is None else value
        else:
            elements = array_elements(operand(value))
            whole = assemble(self.type, [convert(each, self.dtype) for each in elements])
        current().block.append(Assign(self._variable, index_of(whole)))


class Table(Indexed, Arithmetic):
    """An array, or a slice or row of one.

    `_original` is what was captured, and `_keys` lead from it to this.
    """

    __slots__ = ("_axes", "_geometry", "_keys", "_memory", "_offset", "_original")

    def __init__(
        self,
        memory: Any,
        shape: Sequence[Any],
        strides: Sequence[Any] | None = None,
        offset: Any = 0,
        original: Any = None,
    ) -> None:
        """Strides and the offset count elements. The default is C order."""
        self._memory, self._offset, self._original, self._geometry = memory, offset, original, object()
        if strides is None:
            strides = [1]
            for extent in reversed(shape[1:]):
                strides = [
                    extent if type(strides[0]) is int and strides[0] == 1 else extent * strides[0],
                    *strides,
                ]
        self._axes = tuple(map(Axis, strides, shape))
        self._keys: tuple[Any, ...] | None = ()

    def _held(self) -> tuple[Any]:
        return (self._memory,)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return np.ndarray if self._original is None else type(self._original)

    @property
    def dtype(self) -> DType:
        dtype: DType = self._memory.dtype
        return dtype

    @property
    def shape(self) -> tuple[Any, ...]:
        counts = (axis.count for axis in self._axes if axis.count is not None)
        return tuple(each._with(WEAK) if type(each) is Traced else each for each in counts)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Any:
        return math.prod(self.shape)

    @property
    def _is_whole(self) -> bool:
        return self._keys == ()

    @property
    def _is_traced(self) -> bool:
        """Whether only the device can know its elements."""
        return self._keys is None or self._original is None

    def _on_host(self) -> Any:
        """The captured object itself. A trace that has read it cannot be reused."""
        if self._original is None:
            raise Retrace(self._memory.site, f"a private array takes only {_USES}")
        if self._keys is None:
            raise refusal(f"a row or slice at a traced index takes only {_USES}")
        current().is_repeatable, self._memory.is_read_on_host = False, True
        value = self._original
        for key in self._keys:
            value = value[upward.calls.on_the_host(key)]
        return value

    def _as_operand(self) -> Traced:
        """All elements as one value, as an array member of a struct is."""
        if self._is_whole and self._original is not None:
            raise whole_range(type(self._original).__name__)
        dtype = np.dtype((self.dtype, self._fixed_shape()))
        return assemble(dtype, [operand(self._at(constant(k, INT64))) for k in range(self._host_count())])

    def _fixed_shape(self) -> tuple[int, ...]:
        if (
            any(type(each) is Traced for each in self.shape)
            or math.prod(map(fixed, self.shape)) > MAX_WHOLE_ARRAY
        ):
            raise refusal(
                f"arithmetic on a whole array needs a fixed length of at most {MAX_WHOLE_ARRAY}; write a loop"
            )
        return tuple(map(fixed, self.shape))

    def _parts(self) -> Iterator[Table]:
        """A table for each element, in C order."""
        for index in np.ndindex(self._fixed_shape()):
            yield self._narrowed([constant(k, INT64) for k in index], None, is_checked=False)

    def _elementwise(self, function: Callable[..., Any], operands: Sequence[Any]) -> Any:
        return upward.whole_arrays.elementwise(function, operands)

    def _count(self) -> Any:
        count = next(axis.count for axis in self._axes if axis.count is not None)
        # Each element of a short array can be a kernel argument, which spares copying it.
        may_be_arguments = self._memory.is_host and type(count) is Symbol and current().distinct is None
        is_short = may_be_arguments and count <= 16
        return fixed(count) if is_short else count

    def _at(self, place: Traced) -> Any:
        return self._narrowed([place], None, is_checked=False)._loaded()

    def __iter__(self) -> Iterator[Any]:
        return (self[k] for k in range(self._host_count()))

    def __contains__(self, value: Any) -> Any:
        return upward.lookups.contains(self, value)

    def __bool__(self) -> bool:
        return bool(self._on_host())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(self._on_host(), dtype)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if self._is_traced and name in upward.numpy_calls.METHODS:
            return lambda *args, **options: upward.numpy_calls.call(getattr(np, name), (self, *args), options)
        if self._is_traced and name in ("copy", "astype"):
            return partial(upward.private_arrays.array, self)
        if name == "fill":
            return partial(self.__setitem__, slice(None))
        return upward.outside.attribute(self._on_host(), name)

    def __getitem__(self, key: Any) -> Any:
        keys = self._keys_of(key)
        if keys is None:
            return upward.outside.stand_in(self._on_host()[upward.calls.on_the_host(key)])
        tracer, memory = current(), self._memory
        if self._is_traced or upward.calls.is_traced(key):
            return self._narrowed(keys, key)._loaded()
        if HOST_READS in tracer.on_host:
            return upward.outside.stand_in(self._on_host()[upward.calls.on_the_host(key)])
        path = [
            each
            for earlier in (*(self._keys or ()), key)
            for each in (earlier if type(earlier) is tuple else (earlier,))
        ]
        if (
            memory.is_host
            and tracer.distinct is None
            and len(path) == len(self._axes)
            and slice not in map(type, path)
        ):
            # An index that is out of range is left to the device, since no element may come here.
            with suppress(*() if tracer.handlers else (IndexError,)):
                return on_host(_element, memory.source, *path)
        tracer.optional[HOST_READS] = None
        return self._narrowed(keys, key)._loaded()

    def __setitem__(self, key: Any, value: Any) -> None:
        keys = self._keys_of(key)
        if keys is None:
            raise refusal("a store takes integers and slices as its indices")
        self._narrowed(keys, key)._store(value)

    def _keys_of(self, key: Any) -> list[Any] | None:
        """An index for each leading axis; or None for a mask, a list, a field's name and such."""
        keys = list(key) if type(key) is tuple else [key]
        are_plain = all(
            type(each) in (slice, Traced)
            or isinstance(each, int | np.integer)
            or hasattr(type(each), "_required")
            for each in keys
        )
        if not are_plain or any(type(each) is not Traced and isinstance(each, bool) for each in keys):
            return None
        if len(keys) > self.ndim:
            raise refusal(f"{len(keys)} indices are too many for {self.ndim} dimensions")
        return keys

    def _narrowed(self, keys: list[Any], given: Any, is_checked: bool = True) -> Table:
        part = object.__new__(Table)
        for name in Table.__slots__:
            setattr(part, name, getattr(self, name))
        is_known = is_checked and self._keys is not None and not upward.calls.is_traced(given)
        part._keys = (*(self._keys or ()), given) if is_known else None
        rest = iter(keys)
        part._axes = tuple(
            axis
            if axis.count is None
            else indexed_axis(axis, next(rest, None), is_checked, is_inner=number > 0)
            for number, axis in enumerate(self._axes)
        )
        return part

    def _place(self) -> Traced:
        terms = [
            axis.start if is_fixed_at(axis.stride, 1) else axis.start * as_index(axis.stride)
            for axis in self._axes
        ]
        place: Traced = sum(terms[1:], terms[0])
        return place if is_fixed_at(self._offset, 0) else place + as_index(self._offset)

    def _loaded(self) -> Any:
        """The element if all indices are given, and else the table itself."""
        if self.ndim:
            return self
        if self._memory.is_empty:
            return zero(self.dtype)
        handle, place = self._memory.handle(), self._place()
        if self._original is not None and current().distinct is None:
            return compute("load", self.dtype, handle, place)
        value = self._access("load", self.dtype, [handle, place])
        current().fresh_loads[value._index] = handle._index, _innermost_loop()
        return value

    def _access(self, name: str, dtype: DType, inputs: list[Traced], attribute: Any = None) -> Traced:
        tracer = current()

        def make() -> Traced:
            place = tracer.add_distinct(name, dtype, *map(index_of, inputs), attribute=attribute)
            tracer.count_work(1)
            if self._original is not None:
                indices = tuple(axis.index for axis in self._axes)
                tracer.accesses.append(Access(place, self._geometry, self._memory, indices, tracer.locate()))
            return Traced(tracer, place)

        return upward.regions.effect(make)

    def _write(self, name: str, dtype: DType, values: list[Traced], attribute: Any = None) -> Traced:
        handle = self._memory.writable_handle()
        if self._memory.is_empty:
            return zero(dtype)
        tracer = current()
        tracer.fresh_loads = {
            load: where for load, where in tracer.fresh_loads.items() if where[0] != handle._index
        }
        return self._access(name, dtype, [handle, self._place(), *values], attribute)

    def _store(self, value: Any) -> None:
        if self.ndim:
            self._store_each(value)
        elif not self._update(value):
            self._write("store", BOOL, [as_element(value, self.dtype)])

    def _store_each(self, value: Any) -> None:
        if type(value) is Table and _is_same_part(value, self):
            return  # as after `a[i] += b`
        if type(value) is Table and not value._is_traced and value._is_whole:
            value = value[:]
        value = value if isinstance(value, tuple | list) else operand(value)
        depth = _depth(value)
        if depth > self.ndim and self.dtype.kind != "V":
            raise refusal(f"cannot store {depth} dimensions to {self.ndim}")
        if depth < self.ndim:
            upward.routines.run(upward.routines.fill, self, value)
        elif len(value) != self._host_count():
            raise refusal(f"cannot store {len(value)} values to {self._host_count()} places")
        else:
            for place, each in enumerate(value):
                self._narrowed([constant(place, INT64)], None, is_checked=False)._store(each)

    def _update(self, value: Any) -> bool:
        """If `value` comes from `+=` or the like on this element, store it as one atomic update."""
        tracer = current()
        loaded = tracer.updated.get(value._index) if type(value) is Traced else None
        if loaded is None or self._original is None or self._memory.is_empty or value.dtype.kind == "V":
            return False
        op, load = tracer.ops[value._index], tracer.ops[loaded]
        if (
            tracer.fresh_loads.get(loaded) != (self._memory.handle()._index, _innermost_loop())
            or len(op.inputs) != 2
            or load.inputs != (self._memory.handle()._index, self._place()._index)
        ):
            return False
        other = Traced(tracer, op.inputs[1])
        if op.name in _MODULAR and other.dtype.kind in "iu" and self.dtype.kind in "iu":
            other = other.astype(self.dtype)
        code = upward.tracing.code_of(getattr(np, op.name), (self.dtype, other.dtype), self.dtype)
        self._write("update", BOOL, [other], (code, True))
        return True


def _in_place(name: str) -> Callable[[Table, Any], Table]:
    def update(self: Table, other: Any) -> Table:
        # All of `other` is read first, since it may overlap this.
        values = upward.whole_arrays.broadcast(other, self._fixed_shape(), self.dtype)
        for part, value in zip(self._parts(), values, strict=True):
            result = getattr(operator, name)(part._loaded(), value)
            if not np.can_cast(result.dtype, self.dtype, "same_kind"):
                raise refusal(f"cannot store {result.dtype} in place in an array of {self.dtype}")
            part._store(result)
        return self

    return update


def _or_on_host(name: str) -> Callable[..., Any]:
    """An operator that the host computes if it has all operands."""

    def method(self: Table, *args: Any) -> Any:
        if self._is_traced or upward.calls.is_traced(args):
            return getattr(Arithmetic, name)(self, *args)
        return getattr(self._on_host(), name)(*upward.calls.on_the_host(args))

    return method


for _name, _method in list(vars(Arithmetic).items()):
    if callable(_method) and not _name.startswith("__array"):
        setattr(Table, _name, _or_on_host(_name))
for _name in OPERATOR_NAMES:
    setattr(Table, f"__i{_name}__", _in_place(f"__i{_name}__"))


def _innermost_loop() -> int | None:
    return next((each.serial for each in reversed(current().regions) if each.is_loop), None)


def whole_array(memory: PrivateMemory) -> Table:
    return Table(memory, memory.shape)


def extent_of(axis: int, array: Any) -> Any:
    return apply(_extent, array, axis)


def _extent(array: Any, axis: int) -> Any:
    return array.shape[axis]


def _element(array: Any, *indices: Any) -> Any:
    return array[indices]


def _depth(value: Any) -> int:
    if isinstance(value, tuple | list):
        return 1 + (_depth(value[0]) if value else 0)
    return len(value.dtype.shape) if type(value) is Traced else 0


def _is_same_part(a: Table, b: Table) -> bool:
    def parts(table: Table) -> list[Any]:
        numbers = [each for axis in table._axes for each in (axis.start, axis.count, axis.step)]
        return [
            ("traced", each._index) if type(each) is Traced else each._key if type(each) is Symbol else each
            for each in numbers
        ]

    return a._geometry is b._geometry and parts(a) == parts(b)


def as_element(value: Any, dtype: DType) -> Traced:
    """A value converted as NumPy does when it stores to an array.

    An integer must fit, except that a NumPy integer wraps into an unsigned type.
    """
    if isinstance(value, tuple | list) or dtype.kind == "V":
        return convert(value, dtype)
    value = operand(as_one_bool(value))
    if kind_of(value) not in "iu" or dtype.kind not in "iu":
        return convert(value, dtype)
    if weakness(value):
        return promote(value, dtype)
    if dtype.kind == "u":
        return convert(value, dtype)
    return narrowed(promote(value, type_of(value)), dtype, "a stored integer")
