"""Arithmetic on whole private arrays, rows and slices. As in NumPy, it broadcasts and makes a new array."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pycompute.compiler.dtypes import DType, is_vector
from pycompute.compiler.frontend.control.optional import required
from pycompute.compiler.frontend.control.regions import effect
from pycompute.compiler.frontend.memory.private_arrays import elements_of
from pycompute.compiler.frontend.memory.tables import PrivateMemory, Table, whole_array
from pycompute.compiler.frontend.tracer import refusal
from pycompute.compiler.frontend.values.casts import convert
from pycompute.compiler.frontend.values.choices import common_type
from pycompute.compiler.frontend.values.numbers import operand, type_of, whole_range
from pycompute.compiler.frontend.values.structs import array_elements, assemble
from pycompute.compiler.frontend.values.traced import Traced, is_array_value

_Shape = tuple[int, ...]
_SITE = "computed array"


def elementwise(function: Callable[..., Any], operands: Sequence[Any]) -> Any:
    """A function of scalars, on operands of which at least one is a Table."""
    operands = list(map(required, operands))
    tables = [each for each in operands if type(each) is Table]
    if all(each._is_whole and each._original is not None for each in tables):
        raise whole_range(type(tables[0]._original).__name__)
    return broadcast_results(function, [flattened(each, tables[0].dtype) for each in operands], private_array)


def broadcast_results(
    function: Callable[..., Any],
    flat: list[tuple[_Shape, list[Any]]],
    make: Callable[[Sequence[Traced], _Shape], Any],
) -> Any:
    """A function of scalars on flattened operands. `make` builds an array for each of its outputs."""
    shape = np.broadcast_shapes(*(shape for shape, _ in flat))
    if 0 in shape:
        raise refusal("arithmetic on an empty array cannot be traced")
    results = list(map(function, *(_broadcast_to(*each, shape) for each in flat)))
    if isinstance(results[0], tuple):
        return tuple(make(column, shape) for column in zip(*results, strict=True))
    return make(results, shape)


def broadcast(value: Any, shape: _Shape, dtype: DType) -> list[Any]:
    """The operand for each element of an array of this shape and type, in C order."""
    return _broadcast_to(*flattened(required(value), dtype), shape)


def flattened(value: Any, beside: DType) -> tuple[_Shape, list[Any]]:
    """An operand's shape and elements. Beside an array of structs, a tuple or vector type is one element."""
    if is_array_value(value):
        return value.dtype.shape, array_elements(value)
    if type(value) is Table:
        return value._fixed_shape(), [part._loaded() for part in value._parts()]
    if type(value) is np.ndarray:
        return value.shape, list(value.flat)
    has_lanes = type(value) is Traced and is_vector(value.dtype)
    if beside.kind == "V" or not (has_lanes or isinstance(value, tuple | list)):
        return (), [value]
    shape, elements = elements_of(value)
    # NumPy makes an array of a list first, so its Python numbers are not weak.
    dtype = common_type([np.dtype(type_of(operand(each))).type(0) for each in elements])
    return shape, [convert(each, dtype) for each in elements]


def _broadcast_to(own: _Shape, elements: list[Any], shape: _Shape) -> list[Any]:
    return [elements[k] for k in np.broadcast_to(np.arange(len(elements)).reshape(own), shape).flat]


def private_array(elements: Sequence[Traced], shape: _Shape) -> Table:
    dtype = elements[0].dtype
    values = assemble(np.dtype((dtype, (len(elements),))), elements)

    def make() -> PrivateMemory:
        memory = PrivateMemory(dtype, shape, _SITE)
        memory.fill(values)
        return memory

    return whole_array(effect(make))
