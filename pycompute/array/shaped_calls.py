"""Runs the algorithms on arrays, on data of several dimensions, and along an axis."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from pycompute._native import launch_plan
from pycompute.array.conversion import array_over, as_array, seen_from
from pycompute.array.core import Array, wrap
from pycompute.array.elementwise import store_result, writable
from pycompute.array.ordering import first_along, sort_in_place
from pycompute.array.reductions import extreme_places, fold, scan
from pycompute.array.shapes import Shape
from pycompute.array.values.fusion import Expression, elements
from pycompute.compiler.dtypes import INT64
from pycompute.errors import InvalidTypeError, InvalidValueError, UnsupportedError
from pycompute.memory.waiting import lock
from pycompute.opencl.base.peer import is_pyopencl
from pycompute.opencl.target import resolve_queue
from pycompute.ranges.base import Range
from pycompute.ranges.interop.sequences import COLUMNS_CURE
from pycompute.ranges.vector import Vector
from pycompute.runtime.call_context import CallContext, DeferredResult
from pycompute.runtime.dispatch import has_shape, run_on_ranges

# Algorithms that take any shape. Maps give a result of that shape, and updates change elements in place.
_MAPS = frozenset({"copy", "transform", "replace_copy"})
_UPDATES = frozenset({"fill", "iota", "generate", "replace", "replace_if"})
# Without an axis, these cover all the elements in C order.
_REDUCTIONS = frozenset({
    "reduce", "transform_reduce", "accumulate", "inner_product", "count", "count_if", "for_each", "histogram",
    "min_element", "max_element", "minmax_element", "all_of", "any_of", "none_of", "equal",
})  # fmt: skip
# These only read their first argument, and once, so an expression is computed inside them.
_FUSING = (_MAPS | _REDUCTIONS) - {"for_each", "histogram"}
_FUSING |= {"inclusive_scan", "exclusive_scan", "partial_sum", "copy_if", "transform_if"}
# For parameters with these names, an array of no dimensions counts as a number.
_NUMBERS = frozenset(
    {"value", "values", "init", "old", "new", "start", "n", "k", "middle", "bins", "minlength", "counts"}
)

_signature = cache(inspect.signature)


@lru_cache(maxsize=1024)
def _positional(function: Callable[..., Any], count: int, keywords: tuple[str, ...]) -> tuple[str, ...]:
    """The parameters that a call's first `count` arguments go to. Binding each call would cost 10 us."""
    try:
        bound = _signature(function).bind(*[None] * count, **dict.fromkeys(keywords))
    except TypeError as error:
        raise InvalidTypeError(f"{function.__name__}: {error}") from None
    return tuple(bound.arguments)[: len(bound.args)]


def run(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], context: CallContext
) -> Any:
    name, parameters = function.__name__, _signature(function).parameters
    positional = _positional(function, len(args), tuple(kwargs))
    arguments = dict(zip(positional, args, strict=False), **kwargs)
    for parameter in _NUMBERS.intersection(arguments):
        if type(value := arguments[parameter]) is Array and not value.shape:
            arguments[parameter] = value.to_numpy()[()]
    if arguments.get("axis") is not None:
        defaults = {parameter: each.default for parameter, each in parameters.items()}
        return _along_axis(name, defaults | arguments, context)
    arguments.pop("axis", None)
    if isinstance(on := arguments.get("on"), str) and on == "host" and Array in map(type, arguments.values()):
        raise UnsupportedError('"host" does not take an Array, which is on a device: pass its to_numpy()')

    flat, first = _Flattened(name, "axis" in parameters), positional[0]
    is_expression = type(arguments[first]) is Array and type(arguments[first]._value) is Expression
    is_fused = is_expression and name in _FUSING and not isinstance(on, str) and arguments.get("out") is None
    with lock if is_fused else nullcontext():
        for parameter, value in arguments.items():
            if parameter not in ("on", "wait_for"):
                is_written = parameter in ("out", "result") or (parameter == first and name in _UPDATES)
                arguments[parameter] = flat.range_of(
                    value, is_written, is_fused and parameter == first, parameter == "result"
                )
        args = tuple(map(arguments.pop, positional))
        outcome = launch_plan(function, args, arguments, context)
        if outcome is None:
            is_deferred, context.defers = context.defers, context.defers or is_fused
            outcome = run_on_ranges(function, args, arguments, context)
            context.defers = is_deferred
    if type(outcome) is not DeferredResult:
        return flat.result(outcome)
    if context.defers:
        return DeferredResult(outcome.vector, lambda values: flat.result(outcome.finish(values)))
    return flat.result(outcome.read())


class _Flattened:
    """The ranges that stand for one call's arrays, and the way back from its results."""

    def __init__(self, name: str, takes_axis: bool) -> None:
        self._name, self._takes_axis = name, takes_axis
        self._shape: Shape | None = None
        self._gives_arrays = False
        self._given: list[tuple[Any, Any]] = []
        # Each output that is not contiguous, with the copy that is written in its place.
        self._copies: list[tuple[Any, Any]] = []

    def range_of(self, value: Any, is_written: bool, is_fused: bool, is_answer: bool) -> Any:
        if type(value) in (tuple, list) and any(type(each) is Array for each in value):
            return type(value)(self.range_of(each, is_written, False, False) for each in value)
        if not (type(value) is Array or has_shape(value)):
            return value
        if not is_answer:
            self._note_shape(tuple(value.shape), not isinstance(value, Array | np.ndarray))
        flat = (
            self._flat_host(value, is_written)
            if isinstance(value, np.ndarray)
            else self._flat(as_array(value), is_written, is_fused)
        )
        self._given.append((flat, value))
        return flat

    def _note_shape(self, shape: Shape, is_foreign: bool) -> None:
        if len(shape) == 1:
            return
        if self._name not in _MAPS | _UPDATES | _REDUCTIONS:
            # A copy would lose what the call writes. pyopencl's reshape never copies.
            flatten = "reshape(-1)" if is_foreign else "reshape(-1, copy=False)"
            cure = (
                f"pass axis=, or use {flatten}" if self._takes_axis else f"use {flatten}, or {COLUMNS_CURE}"
            )
            raise InvalidValueError(
                f"{self._name} takes one dimension, but this array has shape {shape}: {cure}"
            )
        if self._shape not in (None, shape):
            raise InvalidValueError(f"the shapes must be equal, but they are {self._shape} and {shape}")
        self._shape = shape

    def _flat_host(self, array: np.ndarray[Any, Any], is_written: bool) -> Any:
        flat = array.reshape(-1)
        if is_written and array.size and not np.may_share_memory(flat, array):
            if not array.flags.writeable:
                raise InvalidValueError(
                    "cannot write to read-only host data: pass a writable copy, such as np.array(it)"
                )
            self._copies.append((array, flat.reshape(array.shape)))
        return flat

    def _flat(self, array: Array, is_written: bool, is_fused: bool) -> Range:
        self._gives_arrays = True
        if is_fused:
            return elements(array._value)
        if is_written:
            return elements(writable(array))
        return elements(array._place)

    def result(self, outcome: Any) -> Any:
        for array, written in self._copies:
            array[...] = written
        return self._restored(outcome)

    def _restored(self, outcome: Any) -> Any:
        if type(outcome) is tuple:
            return tuple(map(self._restored, outcome))
        for flat, given in self._given:
            if flat is outcome:
                return given
        shape = self._shape if self._name in _MAPS else None
        if type(outcome) is Vector and self._gives_arrays:
            return array_over(outcome._part(0, len(outcome)), shape)
        return outcome.reshape(shape) if isinstance(outcome, np.ndarray) and shape is not None else outcome


def _along_axis(name: str, given: dict[str, Any], context: CallContext) -> Any:
    """Run an algorithm with `axis=`. Host data is uploaded, and its results return to the host."""
    on, axis, waits = given.pop("on"), given.pop("axis"), given.pop("wait_for")
    data = [given.pop(parameter) for parameter in ("x", "keys", "values") if parameter in given]
    out = given.pop("out", given.pop("result", None))
    is_pair = name in ("top_k", "minmax_element") and isinstance(out, tuple | list)
    on_host = [
        not (isinstance(each, Array | Range) or is_pyopencl(each, "Array", "pyopencl.array")) for each in data
    ]
    device = None if on is None or on == "auto" else resolve_queue(on)
    queue = (
        seen_from(data[on_host.index(False)], device).device if not all(on_host) else resolve_queue(device)
    )
    if waits is not None:
        queue.barrier(wait_for=waits)
    if name in ("sort", "sort_by_key"):
        _require_writable(data)
    arrays = [seen_from(each, queue) for each in data]
    for each in out if is_pair else (out,):
        if not (each is None or _is_memory(each)):
            raise InvalidTypeError(
                f"along an axis, the output is a writable array or a vector, not this {type(each).__name__}"
            )
    if out is not None and "dtype" in given and given["dtype"] is None:
        given["dtype"] = out.dtype
    results = _ALONG_AXIS[name](*arrays, axis=axis, wait_for=waits, **given)
    if results is None:  # sorted in place
        for each, array, is_host in zip(data, arrays, on_host, strict=True):
            if is_host:
                each[:] = array.to_numpy() if isinstance(each, np.ndarray) else array.tolist()
        results = data[0] if len(data) == 1 else tuple(data)
    elif type(results) is tuple:
        outs = out if is_pair else (None, None) if out is None else out
        results = tuple(_delivered(each, outs[k], all(on_host)) for k, each in enumerate(results))
    else:
        results = _delivered(results, out, all(on_host))
    context.queue, context.last = queue, None
    return results


def _is_memory(data: Any) -> bool:
    if isinstance(data, np.ndarray):
        return data.flags.writeable
    return isinstance(data, Array | Vector) or is_pyopencl(data, "Array", "pyopencl.array")


def _require_writable(data: list[Any]) -> None:
    for each in data:
        if not (_is_memory(each) or isinstance(each, list)):
            raise InvalidValueError(
                f"cannot sort this {type(each).__name__} in place along an axis: pass a writable array"
            )


def _delivered(result: Array, out: Any, is_host: bool) -> Any:
    if out is None:
        return result.to_numpy()[()] if is_host else wrap(result._place)
    shape = (len(out),) if isinstance(out, Range) else tuple(out.shape)
    if result.shape != shape and (result.shape, shape) != ((), (1,)):
        raise InvalidValueError(f"the result has shape {result.shape}, and the output has {shape}")
    return store_result(out, result)


def _count_if(x: Array, pred: Any, axis: Any, wait_for: Any) -> Array:
    return fold(x, np.add, axis, dtype=INT64, f=lambda value: np.bool_(bool(pred(value))), wait_for=wait_for)


def _least(x: Array, reverse: bool, **options: Any) -> Array:
    return extreme_places(x, reverse=not reverse, **options)


def _top_k(x: Array, reverse: bool, **options: Any) -> tuple[Array, Array]:
    return first_along(x, reverse=not reverse, **options)


_ALONG_AXIS: dict[str, Callable[..., Any]] = {
    "reduce": fold,
    "transform_reduce": fold,
    "count_if": _count_if,
    "min_element": _least,
    "max_element": extreme_places,
    "minmax_element": lambda x, **options: (_least(x, **options), extreme_places(x, **options)),
    "inclusive_scan": scan,
    "partial_sum": scan,
    "exclusive_scan": partial(scan, exclusive=True),
    "sort": lambda x, **options: sort_in_place(x, None, **options),
    "sort_by_key": sort_in_place,
    "argsort": lambda x, **options: first_along(x, None, **options)[1],
    "top_k": _top_k,
}
