"""Binary operators for reductions and scans: their accumulator types and identities."""

from __future__ import annotations

import operator
from functools import lru_cache
from types import BuiltinFunctionType
from typing import Any

import numpy as np

from pycompute.compiler.binding import Function, bind
from pycompute.compiler.dtypes import DType, element_type, is_vector, members
from pycompute.compiler.frontend.values.choices import reshaped
from pycompute.errors import InvalidTypeError

_MAX_PROMOTIONS = 8
_UFUNCS: dict[Any, np.ufunc] = {
    operator.add: np.add,
    operator.sub: np.subtract,
    operator.mul: np.multiply,
    operator.and_: np.bitwise_and,
    operator.or_: np.bitwise_or,
    operator.xor: np.bitwise_xor,
}


def bind_operator(op: Any, element: DType, accumulator: DType | None) -> Function:
    """Bind an operator that takes and gives the accumulator type, which is chosen here if it is None."""
    if type(op) is np.ufunc or type(op) is BuiltinFunctionType:
        return _bind_builtin(op, element, accumulator)
    if accumulator is None:
        return _settle(op, element)
    return bind(op, (accumulator, accumulator), result=accumulator)


@lru_cache(maxsize=1024)
def _bind_builtin(op: Any, element: DType, accumulator: DType | None) -> Function:
    if accumulator is None:
        ufunc = _UFUNCS.get(op, op)
        if not isinstance(ufunc, np.ufunc) or (element.kind == "V" and not is_vector(element)):
            return _settle(op, element)
        accumulator = _reduced_type(ufunc, element)
    return bind(op, (accumulator, accumulator), result=accumulator)


def _reduced_type(ufunc: np.ufunc, element: DType) -> DType:
    if is_vector(element):
        return reshaped(element, tuple(_reduced_type(ufunc, lane) for lane in members(element)))
    try:
        return element_type(ufunc.reduce(np.zeros(1, element)).dtype)
    except (TypeError, ValueError) as error:
        raise InvalidTypeError(f"np.{ufunc.__name__} cannot reduce {element}: {error}") from None


def _settle(op: Any, dtype: DType) -> Function:
    """Feed the operator its own result type until that stays the same."""
    for _ in range(_MAX_PROMOTIONS):
        function = bind(op, (dtype, dtype))
        if function.dtype == dtype:
            return function
        following = _with_names(dtype, function.dtype)
        if following == dtype:
            return bind(op, (dtype, dtype), result=dtype)
        dtype = following
    raise InvalidTypeError("the operator's result type keeps changing; give the accumulator type with dtype=")


def _with_names(struct: DType, result: DType) -> DType:
    """An operator on structs returns a tuple, but has to get its fields by name next time too."""
    if struct.kind != "V" or result.kind != "V" or len(members(struct)) != len(members(result)):
        return result
    return reshaped(struct, tuple(map(_with_names, members(struct), members(result))))


def identity(op: Any, dtype: DType) -> bytes | None:
    """The element that leaves others unchanged under `op`, if NumPy knows one."""
    if not isinstance(op, np.ufunc):
        op = getattr(np, bind_operator(op, dtype, dtype)._code.builtin or "", None)
    return None if op is None else _ufunc_identity(op, dtype)


@lru_cache(maxsize=1024)
def _ufunc_identity(ufunc: np.ufunc, dtype: DType) -> bytes | None:
    if ufunc.identity is None:
        return None
    element = np.zeros(1, dtype)
    element[...] = np.array(ufunc.identity)
    return element.tobytes()
