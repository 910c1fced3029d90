"""Binary searches of a sorted range, for one value or for a range of them."""

from __future__ import annotations

import numbers
import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.algorithms.searches.finding import flags_of, relation
from pycompute.compiler import Function
from pycompute.compiler.dtypes import BOOL, FLOAT64, DType
from pycompute.compiler.host_casts import astype
from pycompute.compiler.scalars import beside
from pycompute.compiler.symbolic import apply, decide
from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.primitives.bounds import LOWER_BOUND, PRESENCE, UPPER_BOUND, search_values
from pycompute.ranges.base import Range, is_one_value
from pycompute.ranges.interop.adopt import as_input
from pycompute.ranges.interop.host import holds_values, host_array
from pycompute.ranges.interop.sequences import exact_array
from pycompute.ranges.makers import constant, transformed
from pycompute.runtime.arguments.ordering import Ordering
from pycompute.runtime.arguments.promotion import of_one_type
from pycompute.runtime.call import Call
from pycompute.runtime.dispatch import algorithm
from pycompute.runtime.outputs import LENGTH, Output, ScalarOutput, output_pair

if TYPE_CHECKING:
    from pycompute.runtime.hints import Int, On, Operator, WaitFor


_dtype_of = operator.attrgetter("dtype")


@algorithm
def lower_bound(
    x: Any,
    values: Any,
    *,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    out: Any = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Any:
    """The first position at which each value could be inserted in the sorted `x`, as `np.searchsorted`.

    With `key`, the values are keys, as for `bisect`. For a range of values it gives int64 positions, in `out`
    or a new range, and does not block. For one value it gives an int and blocks, unless `result` is given. An
    `x` that is not sorted gives some position from 0 to `len(x)`. `out` with one value, or `result` with a
    range, is a TypeError. Needs no extra memory.

    Both sides are promoted as by `np.searchsorted`, so the Python float 0.1 is not an element of a float32
    range. A Python number that the range's type holds exactly takes that type.
    """
    return _Query(x, values, key, less, reverse).answer(LOWER_BOUND, out, result, on, wait_for)


@algorithm
def upper_bound(
    x: Any,
    values: Any,
    *,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    out: Any = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Any:
    """As `lower_bound`, but the last position at which each value could be inserted.

    Blocks only for one value with no `result`. Needs no extra memory.
    """
    return _Query(x, values, key, less, reverse).answer(UPPER_BOUND, out, result, on, wait_for)


@algorithm
def binary_search(
    x: Any,
    values: Any,
    *,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    out: Any = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Any:
    """Whether the sorted `x` has an element that ties with each value. Otherwise as `lower_bound`.

    Blocks only for one value with no `result`. Needs no extra memory.
    """
    return _Query(x, values, key, less, reverse).answer(PRESENCE, out, result, on, wait_for)


@algorithm
def equal_range(
    x: Any,
    values: Any,
    *,
    key: Operator | None = None,
    less: Operator | None = None,
    reverse: bool = False,
    out: Any = None,
    result: Any = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Any:
    """`lower_bound` and `upper_bound`, as a pair. `out` is a pair too, and `result` has two elements.

    Blocks only for one value with no `result`. Needs no extra memory.
    """
    query = _Query(x, values, key, less, reverse)
    query.refuse_other_output(out, result)
    if not query.single:
        outputs = output_pair(out)
        query.run((LOWER_BOUND, UPPER_BOUND), outputs, on, wait_for)
        return tuple(output.result(query.values._length) for output in outputs)
    answer = ScalarOutput(result)
    answer.require_integers(query.keys._length)
    with Call(on, wait_for, (query.keys, query.less), (answer,)) as call:
        both = answer.open_positions(call, 2)
        query.search(call, {LOWER_BOUND: both._part(0, 1), UPPER_BOUND: both._part(1, 1)})
    return answer.positions()


@algorithm
def partition_point(
    x: Any,
    pred: Operator | None = None,
    *,
    result: Int | None = None,
    on: On = None,
    wait_for: WaitFor = None,
) -> Int:
    """The number of elements for which `pred` holds, which must all come first. Found by binary search.

    Blocks, unless `result` is given. Needs no extra memory.
    """
    flags, answer = flags_of(x, pred), ScalarOutput(result)
    before = relation(operator.gt, flags, flags)
    with Call(on, wait_for, (flags,), (answer,)) as call:
        target = answer.open_length(call, flags._length)
        search_values(call, call.read(flags), constant(1, False), before, LOWER_BOUND, target)
    return answer.value(int)


class _Query:
    """The keys of a sorted range and the values to look for, in one type."""

    __slots__ = ("keys", "less", "single", "values")

    def __init__(self, x: Any, values: Any, key: Any, less: Any, reverse: bool) -> None:
        source = as_input(x)
        keys = source if key is None else transformed(source, key)
        self.single = is_one_value(values, keys.dtype)
        sought = _one_value(values, keys.dtype) if self.single else _many_values(values, keys.dtype)
        self.keys, self.values = of_one_type(keys, sought, only_ordered=True)
        self.less: Function = Ordering(self.keys, None, less, reverse).less

    def refuse_other_output(self, out: Any, result: Any) -> None:
        if self.single and out is not None:
            raise InvalidTypeError("out= is for a range of values: for one value use result=")
        if not self.single and result is not None:
            raise InvalidTypeError("result= is for one value: for a range of values use out=")

    def answer(self, question: int, out: Any, result: Any, on: Any, wait_for: Any) -> Any:
        self.refuse_other_output(out, result)
        if not self.single:
            output = Output(out)
            self.run((question,), (output,), on, wait_for)
            return output.result(self.values._length)
        answer, asks_presence = ScalarOutput(result), question == PRESENCE
        with Call(on, wait_for, (self.keys, self.less), (answer,)) as call:
            target = (
                answer.open_one(call, BOOL) if asks_presence else answer.open_length(call, self.keys._length)
            )
            self.search(call, {question: target})
        return answer.value(bool if asks_presence else int)

    def run(self, questions: tuple[int, ...], outputs: tuple[Output, ...], on: Any, wait_for: Any) -> None:
        with Call(on, wait_for, (self.keys, self.values, self.less), outputs) as call:
            targets = {}
            for question, output in zip(questions, outputs, strict=True):
                if question != PRESENCE:
                    output.require_integers(self.keys._length)
                dtype = BOOL if question == PRESENCE else LENGTH
                targets[question] = output.open(call, self.values._length, dtype)
            self.search(call, targets)

    def search(self, call: Call, targets: dict[int, Range]) -> None:
        keys, values, less = call.read(self.keys), call.read(self.values), call.function(self.less)
        for question, target in targets.items():
            search_values(call, keys, values, less, question, target)


def _one_value(value: Any, dtype: DType) -> Range:
    if dtype.kind == "V":
        return constant(1, value, dtype)
    if value is None:
        raise InvalidTypeError(f"cannot search {dtype} for None")
    sought = apply(_as_sought, value, dtype)
    return constant(1, sought, decide(_dtype_of, sought))


def _as_sought(value: Any, dtype: DType) -> Any:
    value = beside(value, dtype)
    if dtype.kind in "iu" and isinstance(value, int | np.integer):
        limits = np.iinfo(dtype)
        if limits.min <= int(value) <= limits.max:
            return dtype.type(value)
        if dtype.itemsize < 8:  # beside float32, 4-byte keys would be compared in float64
            return np.int64(limits.max + 1 if value > 0 else limits.min - 1)
        # No integer type may hold both, and any finite float could equal a rounded key.
        return np.float32(np.inf if value > 0 else -np.inf)
    return _python_values([value], dtype)[0]


def _many_values(values: Any, dtype: DType) -> Range:
    return as_input(_python_values(values, dtype) if holds_values(values) else values)


def _python_values(values: Any, dtype: DType) -> np.ndarray[Any, Any]:
    """The values in the keys' type if that holds them all exactly, else in a type of their own."""
    if dtype.kind == "V":
        return exact_array(values, dtype)
    if dtype.kind in "mM":
        return _times(values, dtype)
    try:
        array = host_array(values)
    except (InvalidTypeError, InvalidValueError):
        # Beside floats NumPy would round any real number, one that no element type holds too.
        if dtype.kind != "f" or not all(isinstance(value, numbers.Real) for value in values):
            raise
        array = host_array(values, FLOAT64)
    if array.dtype.kind not in "biuf":
        return array
    with np.errstate(all="ignore"):
        narrowed = astype(array, dtype)
        is_exact = np.array_equal(narrowed, array, equal_nan=True)
    return narrowed if is_exact else array


def _times(values: Any, dtype: DType) -> np.ndarray[Any, Any]:
    """In the keys' unit if that holds them, since promotion to a finer one can overflow."""
    try:
        return exact_array(values, dtype)
    except OverflowError:
        return host_array(values, np.dtype(dtype.char))
