"""Small functions that algorithms are composed with."""

from __future__ import annotations

import datetime
import operator
from functools import lru_cache
from typing import Any

import numpy as np

from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.lang import Code, Function, bind, scalar_bytes
from pycompute.lang.code import Step
from pycompute.lang.dtypes import BOOL, DType, members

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
    if dtype.kind in "mM" and isinstance(value, str | datetime.date | datetime.timedelta):
        try:
            value = dtype.type(value)
        except ValueError as error:
            raise InvalidValueError(f"cannot compare {value!r} with {dtype}: {error}") from None
    elif dtype.kind != "V" and (value is None or isinstance(value, str | list | tuple)):
        raise InvalidTypeError(f"expected one value to compare with {dtype}, not a {type(value).__name__}")
    elif dtype.kind in "iu" and type(value) is int:
        limits = np.iinfo(dtype)
        if not limits.min <= value <= limits.max:
            return bind(lambda _: False, (dtype,))
    return bind(lambda x: x == value, (dtype,), result=BOOL)


def as_element(value: Any, dtype: DType) -> Any:
    """A user's value as a NumPy scalar of a type that it must fit."""
    return np.frombuffer(scalar_bytes(value, dtype), dtype)[0]


def negation(test: Function) -> Function:
    return chained(np.logical_not, test)


def chained(outer: Any, *inner: Function, result: DType | None = None) -> Function:
    """`outer` of the results of bound functions, which all take the same parameters, as one function."""
    if not isinstance(outer, Function):
        outer = bind(outer, tuple([each.dtype for each in inner]), result=result)
    return Function.composed(_spliced(outer._code, *[each._code for each in inner]), *inner, outer)


@lru_cache(maxsize=_KEPT)
def _spliced(outer: Code, *inner: Code) -> Code:
    parameters = inner[0]._parameters
    steps = [Step(f"pc_p{place}", dtype) for place, dtype in enumerate(parameters)]

    def append(code: Code, arguments: list[int]) -> int:
        """Add the steps of `code`, reading earlier steps for its parameters, and give its result's number."""
        given = {f"pc_p{place}": number for place, number in enumerate(arguments)}
        numbers: list[int] = []
        for step in code._steps:
            numbers.append(given.get(step.template, len(steps)))
            if step.template not in given:
                steps.append(step._replace(inputs=tuple([numbers[each] for each in step.inputs])))
        return numbers[code._result]

    last = append(outer, [append(code, list(range(len(parameters)))) for code in inner])
    return Code(parameters, tuple(steps), last, None)


def starts_stretch(neighbours: DType, same: Any = None) -> Function:
    """For an element of `Neighbours`: whether it is the first, or not the `same` as the one before."""
    if same is None:
        same = equality(members(neighbours)[0])
    continues = chained(same, member(neighbours, 0), member(neighbours, 1), result=BOOL)
    return chained(lambda first, continued: first | ~continued, member(neighbours, 2), continues)
