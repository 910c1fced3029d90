"""One axis of a table, and what an index or a slice leaves of it."""

from __future__ import annotations

import operator
from typing import Any, NamedTuple

import numpy as np

from pycompute.compiler.dtypes import INT64
from pycompute.compiler.frontend.tracer import current
from pycompute.compiler.frontend.values.choices import where
from pycompute.compiler.frontend.values.indexing import as_index, as_integer, position
from pycompute.compiler.frontend.values.numbers import constant
from pycompute.compiler.frontend.values.symbols import Symbol, tested
from pycompute.compiler.frontend.values.traced import Traced, compute

MAX_WHOLE_ARRAY = 256
_SHORT_ROW = 32


class Axis(NamedTuple):
    """`count` indices of one axis of the memory, from `start`. An index that picks one leaves no count."""

    stride: Any
    count: Any
    start: Any = 0
    step: int = 1
    index: Any = None  # as it was given, which may be negative


def is_fixed_at(value: Any, number: int) -> bool:
    return type(value) is int and value == number


def length_value(count: Any) -> Traced:
    """A length as an int64. A captured one is passed as it is, with no conversion at each call."""
    if type(count) is not Symbol:
        return as_integer(count)
    tracer = current()
    place = tracer.add("argument", INT64, attribute=True, identity=count._key, limits=(0, 2**62))
    tracer.inputs[place] = count
    return Traced(tracer, place)


def _up_to_short(extent: int) -> int:
    return min(extent, _SHORT_ROW)


def indexed_axis(axis: Axis, key: Any, is_checked: bool, is_inner: bool) -> Axis:
    if key is None:
        return axis
    if type(key) is slice:
        return _sliced(axis, key)
    index = as_index(key)
    if is_checked and is_inner and type(key) is int and 0 <= key < _SHORT_ROW:
        # The host checks a fixed column, so that a row's elements have one address and constant offsets.
        is_checked = key >= tested(axis.count, _up_to_short) if type(axis.count) is not Traced else True
    place = position(index, length_value(axis.count)) if is_checked else index
    if not (is_fixed_at(axis.start, 0) and axis.step == 1):
        index = place = as_integer(axis.start) + place * axis.step
    return Axis(axis.stride, None, place, 1, index)


def _sliced(axis: Axis, key: slice) -> Axis:
    step = 1 if key.step is None else operator.index(key.step)
    if key.start is None and key.stop is None and step == 1:
        return axis
    count = axis.count
    # A slice such as `:3` has the same length on any axis that reaches its end.
    limits = [key.stop] if key.start is None else [key.start, key.stop]
    is_short = all(type(each) is int and 0 <= each <= MAX_WHOLE_ARRAY for each in limits)
    if type(count) is Symbol and step > 0 and is_short and count >= key.stop:
        count = key.stop
    if not any(type(each) in (Traced, Symbol) for each in (count, axis.start, key.start, key.stop)):
        picked = range(count)[key]
        return Axis(axis.stride, len(picked), axis.start + picked.start * axis.step, axis.step * step)
    length = length_value(axis.count)
    ends = (constant(0, INT64), length) if step > 0 else (constant(-1, INT64), length - 1)

    def clipped(given: Any, default: Traced) -> Any:
        if given is None:
            return default
        index = as_index(given)
        return np.minimum(np.maximum(where(index < 0, index + length, index), ends[0]), ends[1])

    start, stop = map(clipped, (key.start, key.stop), ends if step > 0 else ends[::-1])
    span = np.maximum(stop - start if step > 0 else start - stop, 0)
    count = compute("copy", INT64, (span + (abs(step) - 1)) // abs(step), limits=(0, 2**62))
    return Axis(axis.stride, count, as_integer(axis.start) + start * axis.step, axis.step * step)
