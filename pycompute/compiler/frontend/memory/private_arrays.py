"""`np.zeros` and its kin, which in a function make an array of the work-item's own."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from pycompute import upward
from pycompute.compiler.dtypes import FLOAT64, DType
from pycompute.compiler.frontend.control.regions import effect
from pycompute.compiler.frontend.memory.tables import PrivateMemory, Table, as_element, whole_array
from pycompute.compiler.frontend.tracer import LimitError, current, refusal
from pycompute.compiler.frontend.values.choices import common_type
from pycompute.compiler.frontend.values.numbers import operand, type_of
from pycompute.compiler.frontend.values.structs import assemble
from pycompute.compiler.frontend.values.traced import Traced, compute

# A GPU keeps an array with computed indices in slow memory, once for every work-item in flight.
MAX_PRIVATE_BYTES = 8192


def _made(shape: Any, dtype: Any, contents: Callable[[DType, DType], Any]) -> Table:
    """`contents` gets the element type and that of the flat array."""
    tracer = current()
    if upward.calls.is_traced(shape):
        raise refusal("a private array needs a fixed length; make it as long as it may have to be")
    shape = tuple(map(operator.index, shape if isinstance(shape, tuple | list) else (shape,)))
    element = upward.stand_ins.dtype_of(dtype)
    tracer.optional[tracer.call_site] = None
    if not (shape and min(shape) > 0 and math.prod(shape) * element.itemsize <= MAX_PRIVATE_BYTES):
        tracer.blamed = tracer.call_site
        raise LimitError(
            f"a private array holds 1 to {MAX_PRIVATE_BYTES} bytes, and one of {shape} {element} does not; "
            "in pc.for_each, index a captured vector that has room for every work-item"
        )
    site = tracer.call_site
    values = contents(element, np.dtype((element, (math.prod(shape),))))

    def make() -> PrivateMemory:
        memory = PrivateMemory(element, shape, site)
        memory.fill(values)
        return memory

    return whole_array(effect(make))


def zeros(shape: Any, dtype: Any = FLOAT64) -> Table:
    return _made(shape, dtype, lambda *_: None)


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Table:
    value = operand(fill_value)

    def contents(element: DType, flat: DType) -> Traced:
        return assemble(flat, [as_element(value, element)] * flat.shape[0])

    return _made(shape, np.dtype(type_of(value)) if dtype is None else dtype, contents)


def ones(shape: Any, dtype: Any = FLOAT64) -> Table:
    return full(shape, 1, dtype)


def array(values: Any, dtype: Any = None) -> Table:
    if not upward.calls.is_traced(values):
        host = np.array(upward.calls.on_the_host(values), dtype and upward.stand_ins.dtype_of(dtype))
        return _made(
            host.shape, host.dtype, lambda _, flat: compute("constant", flat, attribute=host.tobytes())
        )
    shape, elements = elements_of(values)
    if dtype is None:  # here a Python number counts as an int64 or a float64
        dtype = common_type([np.dtype(type_of(each)).type(0) for each in elements])
    return _made(
        shape, dtype, lambda element, flat: assemble(flat, [as_element(each, element) for each in elements])
    )


def elements_of(values: Any) -> tuple[tuple[int, ...], list[Any]]:
    values = values if isinstance(values, tuple | list) else operand(values)
    if not isinstance(values, tuple | list) and not (type(values) is Traced and values.dtype.kind == "V"):
        return (), [values]
    rows = list(map(elements_of, values))
    if len({shape for shape, _ in rows}) != 1:
        raise refusal("the rows of an array must have one length")
    return (len(rows), *rows[0][0]), [each for _, row in rows for each in row]


def _like(make: Callable[..., Table]) -> Callable[..., Table]:
    def like(model: Any, *args: Any, dtype: Any = None) -> Table:
        return make(model.shape, *args, dtype=model.dtype.base if dtype is None else dtype)

    return like


def _arange(*args: Any, dtype: Any = None) -> Table:
    return array(np.arange(*upward.calls.on_the_host(args)), dtype)


MAKERS: dict[Any, Callable[..., Table]] = {
    np.zeros: zeros,
    np.empty: zeros,
    np.ones: ones,
    np.full: full,
    np.array: array,
    np.copy: array,
    np.arange: _arange,
    np.zeros_like: _like(zeros),
    np.empty_like: _like(zeros),
    np.ones_like: _like(ones),
    np.full_like: _like(full),
}
