"""Python's operators. On Python numbers alone they give a Python number, which is held in 64 bits."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from pycompute.compiler.dtypes import BOOL, FLOAT64, INT64
from pycompute.compiler.frontend.tracer import current
from pycompute.compiler.frontend.values.casts import convert
from pycompute.compiler.frontend.values.faults import check, narrowed, require_uncaught
from pycompute.compiler.frontend.values.numbers import (
    array_among,
    fits,
    kind_of,
    narrow_number,
    operand,
    weakness,
)
from pycompute.compiler.frontend.values.symbols import fixed, on_host, plain
from pycompute.compiler.frontend.values.traced import CONVERTED, WEAK, Traced, as_one_bool, compute
from pycompute.compiler.frontend.values.ufuncs import apply
from pycompute.compiler.ir import bounds
from pycompute.compiler.lowering.integers import COMPARISONS

_LOWEST = -(2**63)
_KEEP_BOOLS = ("bitwise_and", "bitwise_or", "bitwise_xor")
_CAN_OVERFLOW = ("add", "subtract", "multiply", "left_shift")
_DIVISIONS = ("divide", "floor_divide", "remainder", "divmod")
_TOO_LARGE = "a Python integer has grown past 64 bits"


def operate(ufunc: np.ufunc, *inputs: Any) -> Any:
    """The operator that means `ufunc` on NumPy's scalars."""
    if (array := array_among(inputs)) is not None:
        return array._elementwise(partial(operate, ufunc), inputs)
    values = [each if isinstance(each, tuple | list) else operand(each) for each in inputs]
    weak = [weakness(each) for each in values]
    if all(weak):
        result = _on_python_numbers(ufunc, values, max(weak))
        return tuple(each._with(max(weak)) for each in result) if ufunc.nout > 1 else result._with(max(weak))
    # As NumPy, where this also decides the type for bool.
    if ufunc is np.power and type(plain(values[1])) is int and fixed(values[1]) == 2:
        return apply(np.square, values[0])
    return apply(ufunc, *values)


def as_int(value: Any) -> Traced:
    """Python's `int` of a traced number."""
    value = as_one_bool(value)
    if value.dtype.kind == "f":
        require_uncaught("int()", ValueError, OverflowError)
    integer = narrowed(value, INT64, "an integer") if value.dtype.kind == "u" else convert(value, INT64)
    return integer._with(value._weak or CONVERTED)


def _on_python_numbers(ufunc: np.ufunc, values: list[Any], weak: int) -> Any:
    name, kinds = ufunc.__name__, set(map(kind_of, values))
    if name in COMPARISONS or (kinds == {"b"} and name in _KEEP_BOOLS):
        return apply(ufunc, *values)
    if name in _DIVISIONS and (type(values[1]) is Traced or (current().handlers and not values[1])):
        require_uncaught("a division", ZeroDivisionError)
    if ufunc is np.power and "f" in kinds:
        require_uncaught("a power", ZeroDivisionError, OverflowError)
    values = [_without_bool(each) for each in values]
    is_whole = kinds <= {"b", "i"} and ufunc is not np.divide
    if is_whole and ufunc is np.power and type(values[1]) is not Traced and fixed(values[1]) < 0:
        is_whole, values = False, [convert(values[0], FLOAT64), values[1]]
    if not is_whole:
        current().wide_operations += weak == WEAK
        return apply(ufunc, *values)
    if ufunc is np.power:
        return _power(values[0], values[1], weak)
    if ufunc is np.bitwise_and and not all(fits(each, INT64) for each in values):
        raise OverflowError("a mask of 64 bits does not fit a Python integer here: compute in np.uint64")
    integers = [each if type(each) is Traced else narrow_number(each, INT64) for each in values]
    if ufunc is np.negative:
        return _checked(np.subtract, narrow_number(0, INT64), integers[0], weak)
    if ufunc in (np.absolute, np.floor_divide, np.divmod) and _may_be(integers[0], _LOWEST):
        if ufunc is np.absolute:
            check(apply(np.not_equal, integers[0], _LOWEST), OverflowError, _TOO_LARGE)
        elif _may_be(integers[1], -1):
            holds = apply(np.not_equal, integers[0], _LOWEST) | apply(np.not_equal, integers[1], -1)
            check(holds, OverflowError, _TOO_LARGE)
    if name in _CAN_OVERFLOW:
        return _checked(ufunc, integers[0], integers[1], weak)
    return apply(ufunc, *integers)


def _may_be(value: Traced, number: int) -> bool:
    return bounds.within((number, number), value._bounds)


def _without_bool(value: Any) -> Any:
    if kind_of(value) != "b":
        return value
    return convert(value, INT64)._with(value._weak) if type(value) is Traced else on_host(int, value)


def _checked(ufunc: np.ufunc, a: Traced, b: Traced, weak: int) -> Traced:
    result = apply(ufunc, a, b)
    if not bounds.within(bounds.exact(ufunc.__name__, [a._bounds, b._bounds]), bounds.of_type(INT64)):
        current().wide_operations += weak == WEAK
        check(compute(f"{ufunc.__name__}_fits", BOOL, a, b), OverflowError, _TOO_LARGE, result)
    return result


def _power(base: Any, exponent: Any, weak: int) -> Traced:
    base = base if type(base) is Traced else narrow_number(base, INT64)
    if type(exponent) is Traced:
        current().wide_operations += weak == WEAK
        result = apply(np.power, base, exponent)
        what = "a power of Python integers is negative or past 64 bits"
        check(compute("power_fits", BOOL, base, exponent), OverflowError, what, result)
        return result
    result = base if fixed(exponent) else narrow_number(1, INT64)
    for bit in f"{fixed(exponent):b}"[1:]:
        result = _checked(np.multiply, result, result, weak)
        result = _checked(np.multiply, result, base, weak) if bit == "1" else result
    return result
