"""Small functions that algorithms are composed with."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from pycompute import upward
from pycompute.compiler import Code, Function, bind
from pycompute.compiler.dtypes import BOOL, DType, members
from pycompute.compiler.frontend.tracer import current
from pycompute.compiler.frontend.values.traced import Traced, compute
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


def composed(build: Callable[..., Any], dtypes: tuple[DType, ...], *parts: Function) -> Function:
    """The function `build(*parts, *parameters)`, in which each part can be called.

    `build` captures nothing.
    """
    return Function.composed(_composed(build, dtypes, *[part._code for part in parts]), *parts)


@lru_cache(maxsize=_KEPT)
def _composed(build: Callable[..., Any], dtypes: tuple[DType, ...], *codes: Code) -> Code:
    def body(*parameters: Traced) -> Any:
        tracer = current()
        places = [tracer.add_distinct("function", code.dtype, attribute=code) for code in codes]
        return build(*[partial(_called, Traced(tracer, place)) for place in places], *parameters)

    return upward.tracing.code_of(body, dtypes)


def _called(function: Traced, *arguments: Traced) -> Traced:
    return compute("call", function.dtype, function, *arguments)


def chained(outer: Any, *inner: Function, result: DType | None = None) -> Function:
    """`outer` of the results of bound functions, which all take the same parameters, as one function."""
    if not isinstance(outer, Function):
        outer = bind(outer, tuple([each.dtype for each in inner]), result=result)
    return composed(_chain(len(inner)), inner[0]._code.parameters, outer, *inner)


@lru_cache(maxsize=8)
def _chain(count: int) -> Callable[..., Any]:
    return lambda outer, *rest: outer(*[inner(*rest[count:]) for inner in rest[:count]])


def chosen(test: Function, yes: Function, no: Function) -> Function:
    """`yes` where `test` holds and else `no`. Only the one is called."""
    return composed(_choice, test._code.parameters, test, yes, no)


def _choice(test: Any, yes: Any, no: Any, *values: Traced) -> Any:
    return yes(*values) if test(*values) else no(*values)


def only_where(test: Function, function: Function) -> Function:
    """`function`, for a kernel that computes it for every element.

    It faults, traps or loops only if `test` holds.
    """
    return function if function._code.is_total else composed(_if_kept, test._code.parameters, test, function)


def _if_kept(test: Any, function: Any, *values: Traced) -> Any:
    return function(*values) if test(*values) else upward.numbers.zero(function.args[0].dtype)


def starts_run(neighbours: DType, same: Any = None) -> Function:
    """For an element of `Neighbours`: whether it is the first, or not the `same` as the one before."""
    if same is None:
        same = equality(members(neighbours)[0])
    first = member(neighbours, 2)
    differs = negation(chained(same, member(neighbours, 0), member(neighbours, 1), result=BOOL))
    return chained(operator.or_, first, differs) if differs._code.is_total else chosen(first, first, differs)
