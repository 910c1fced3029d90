"""Small functions that algorithms are composed with."""

from __future__ import annotations

import operator
from functools import lru_cache
from typing import Any

import numpy as np

from pycompute.compiler import Code, Function, bind
from pycompute.compiler.dtypes import BOOL, DType, members
from pycompute.compiler.ir.code import GUARDED_CALL, Step
from pycompute.compiler.scalars import beside
from pycompute.compiler.symbolic import decide, present
from pycompute.errors import InvalidTypeError

_KEPT = 512


@lru_cache(maxsize=_KEPT)
def same_value(dtype: DType) -> Function:
    return bind(lambda x: x, (dtype,))


@lru_cache(maxsize=_KEPT)
def member(dtype: DType, place: int) -> Function:
    return bind(lambda whole: whole[place], (dtype,))


@lru_cache(maxsize=_KEPT)
def parameter(dtypes: tuple[DType, ...], place: int) -> Function:
    return bind(lambda *values: values[place], dtypes)


@lru_cache(maxsize=_KEPT)
def equality(dtype: DType) -> Function:
    """`==` as one bool, for structs too."""
    return bind(operator.eq, (dtype, dtype), result=BOOL)


def equal_to(dtype: DType, value: Any) -> Function:
    """`x == value` by NumPy's rules, with the value as a kernel argument."""
    value = beside(value, dtype)
    if dtype.kind != "V" and (value is None or isinstance(value, str | list | tuple)):
        raise InvalidTypeError(f"expected one value to compare with {dtype}, not a {type(value).__name__}")
    if dtype.kind in "iu" and type(present(value)) is int:
        limits = np.iinfo(dtype)
        if not decide(range(limits.min, limits.max + 1).__contains__, value):
            return bind(lambda _: False, (dtype,))
    return bind(lambda x: x == value, (dtype,), result=BOOL)


def negation(test: Function) -> Function:
    return chained(np.logical_not, test)


def chained(outer: Any, *inner: Function, result: DType | None = None) -> Function:
    """`outer` of the results of bound functions, which all take the same parameters, as one function."""
    if not isinstance(outer, Function):
        outer = bind(outer, tuple([each.dtype for each in inner]), result=result)
    return Function.composed(_spliced(outer._code, *[each._code for each in inner]), *inner, outer)


def only_where(test: Function, function: Function) -> Function:
    """`function`, for a kernel that computes it for every element: it calls OpenCL C only if `test` holds."""
    code = _guarded(test._code, function._code)
    return function if code is None else Function.composed(code, test, function)


class _Splice:
    """The steps of several codes, one after another."""

    def __init__(self, parameters: tuple[DType, ...]) -> None:
        self._parameters = parameters
        self._steps = [Step(f"pc_p{place}", dtype) for place, dtype in enumerate(parameters)]

    def append(self, code: Code, arguments: list[int] | None = None, guard: int | None = None) -> int:
        """Add `code`, whose arguments are earlier steps or the parameters. Gives its result's number."""
        arguments = list(range(len(self._parameters))) if arguments is None else arguments
        given = {f"pc_p{place}": number for place, number in enumerate(arguments)}
        numbers: list[int] = []
        for step in code._steps:
            if step.template in given:
                numbers.append(given[step.template])
                continue
            inputs = [numbers[each] for each in step.inputs]
            if guard is not None and step.template.startswith(GUARDED_CALL):
                inputs[0] = self._add(Step("{0} && {1}", BOOL, (guard, inputs[0])))
            numbers.append(self._add(step._replace(inputs=tuple(inputs))))
        return numbers[code._result]

    def code(self, result: int) -> Code:
        return Code(self._parameters, tuple(self._steps), result, None)

    def _add(self, step: Step) -> int:
        self._steps.append(step)
        return len(self._steps) - 1


@lru_cache(maxsize=_KEPT)
def _spliced(outer: Code, *inner: Code) -> Code:
    splice = _Splice(inner[0]._parameters)
    return splice.code(splice.append(outer, [splice.append(code) for code in inner]))


@lru_cache(maxsize=_KEPT)
def _guarded(test: Code, code: Code) -> Code | None:
    if not any(step.template.startswith(GUARDED_CALL) for step in code._steps):
        return None
    splice = _Splice(code._parameters)
    return splice.code(splice.append(code, guard=splice.append(test)))


def starts_run(neighbours: DType, same: Any = None) -> Function:
    """For an element of `Neighbours`: whether it is the first, or not the `same` as the one before."""
    if same is None:
        same = equality(members(neighbours)[0])
    continues = chained(same, member(neighbours, 0), member(neighbours, 1), result=BOOL)
    return chained(lambda first, continued: first | ~continued, member(neighbours, 2), continues)
