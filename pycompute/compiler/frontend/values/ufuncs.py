"""Applying a ufunc to traced values. NumPy chooses the types."""

from __future__ import annotations

import operator
from functools import lru_cache, partial, reduce
from typing import Any

import numpy as np

from pycompute import upward
from pycompute.compiler.dtypes import BOOL, INT64, DType, element_type, is_lanewise
from pycompute.compiler.frontend.tracer import current, refusal
from pycompute.compiler.frontend.values.casts import convert, promote
from pycompute.compiler.frontend.values.choices import reshaped, select
from pycompute.compiler.frontend.values.numbers import (
    array_among,
    constant,
    fits,
    number,
    operand,
    type_of,
    weakness,
)
from pycompute.compiler.frontend.values.structs import assemble
from pycompute.compiler.frontend.values.symbols import fixed, plain
from pycompute.compiler.frontend.values.traced import STRONG, Traced
from pycompute.compiler.ir import bounds
from pycompute.compiler.lowering.integers import COMPARISONS
from pycompute.compiler.lowering.operations import operation
from pycompute.compiler.lowering.times import compare_across_units, compare_with_host
from pycompute.errors import InvalidTypeError

_LOGICAL: dict[str, np.ufunc] = {
    "logical_and": np.bitwise_and,
    "logical_or": np.bitwise_or,
    "logical_xor": np.bitwise_xor,
    "logical_not": np.invert,
}


def apply(ufunc: np.ufunc, *inputs: Any) -> Traced:
    """The value of a ufunc. The few with two results give a tuple."""
    current().count_work()
    name = ufunc.__name__
    if getattr(np, name, None) is not ufunc or ufunc.signature:
        raise refusal(f"the ufunc {name} cannot be traced; only NumPy's element-wise ones can")
    if (array := array_among(inputs)) is not None:
        return array._elementwise(partial(apply, ufunc), inputs)  # type: ignore[no-any-return]
    values = [value if isinstance(value, tuple | list) else operand(value) for value in inputs]
    if any(map(_is_compound, values)):
        if upward.array_fields.can_broadcast(values):
            return upward.array_fields.apply_ufunc(ufunc, values)  # type: ignore[no-any-return]
        return compare_members(ufunc, *values) if name in COMPARISONS else _by_lane(ufunc, values)
    result: Traced = _on_scalars(ufunc, values)
    return result


def _on_scalars(ufunc: np.ufunc, values: list[Any]) -> Any:
    name = ufunc.__name__
    if name in _LOGICAL:
        return apply(_LOGICAL[name], *(convert(value, BOOL) for value in values))
    if name in COMPARISONS and (answer := compare_with_host(name, *values)) is not None:
        return answer
    if name in COMPARISONS and all(type(plain(each)) is int for each in values):  # members of two tuples
        values = [promote(values[0], INT64), values[1]]
    if all(map(weakness, values)):
        values = [each._with(STRONG) if type(each) is Traced else each for each in values]
    loop = _loop(ufunc, *map(type_of, values))
    if name in COMPARISONS:
        if (
            loop[0].kind in "mM"
            and (answer := compare_across_units(name, values[0], values[1], loop[0])) is not None
        ):
            return answer
        if not all(map(fits, values, loop)):
            # Every element is on the same side of such a number as 0 is.
            return constant(ufunc(*[fixed(each) if type(plain(each)) is int else 0 for each in values]), BOOL)
        # NumPy compares a Python integer exactly, even if it does not fit.
        values = [each._with(STRONG) if _may_not_fit(each, loop[0]) else each for each in values]
        loop = _loop(ufunc, *map(type_of, values))
    if name in ("power", "float_power") and type(values[1]) is not Traced:
        values = [values[0], constant(values[1], loop[1])]
    operands = list(map(promote, values, loop))
    if ufunc.nout == 1:
        return operation(name, loop[-1], operands)
    return tuple(operation(name, dtype, operands, output) for output, dtype in enumerate(loop[ufunc.nin :]))


def _may_not_fit(value: Any, dtype: DType) -> bool:
    is_python_int = type(value) is Traced and type_of(value) is int
    return is_python_int and dtype.kind in "iu" and not bounds.within(value._bounds, bounds.of_type(dtype))


@lru_cache(maxsize=4096)
def _loop(ufunc: np.ufunc, *types: Any) -> tuple[DType, ...]:
    """The types of the operands and results."""
    try:
        return tuple(map(element_type, ufunc.resolve_dtypes((*types, *[None] * ufunc.nout))))
    except (TypeError, OverflowError) as error:
        names = " and ".join(str(np.dtype(kind)) for kind in types)
        raise InvalidTypeError(f"np.{ufunc.__name__} is not defined for {names}: {error}") from None


def _is_compound(value: Any) -> bool:
    return value.dtype.kind == "V" if type(value) is Traced else isinstance(value, tuple | list | np.void)


def _columns(ufunc: np.ufunc, values: list[Any]) -> list[tuple[Any, ...]]:
    """The operands for each member in turn. A scalar goes with every member."""
    values = [number(value, type_of(value)) if type(plain(value)) is np.void else value for value in values]
    widths = {len(value) for value in values if _is_compound(value)}
    if len(widths) > 1 or 0 in widths:
        raise refusal(f"the operands of np.{ufunc.__name__} have different numbers of members")
    width = widths.pop()
    return list(zip(*(value if _is_compound(value) else [value] * width for value in values), strict=True))


def compare_members(ufunc: np.ufunc, a: Any, b: Any) -> Traced:
    """Structs compare as Python's tuples do, by their first members that differ."""
    if any(isinstance(each, tuple | list) for each in (a, b)) and not (_is_compound(a) and _is_compound(b)):
        raise refusal(
            "a number cannot be compared with a tuple or a list; use `in`, or make an np.array of it"
        )
    pairs = _columns(ufunc, [a, b])
    if ufunc in (np.equal, np.not_equal):
        combine = operator.and_ if ufunc is np.equal else operator.or_
        return reduce(combine, [_compare(ufunc, *pair) for pair in pairs])
    result = _compare(ufunc, *pairs.pop())
    for pair in reversed(pairs):
        result = select(_compare(np.equal, *pair), result, _compare(ufunc, *pair))
    return result


def _compare(ufunc: np.ufunc, a: Any, b: Any) -> Traced:
    """One bool, whatever the members are."""
    values = [each if isinstance(each, tuple | list) else operand(each) for each in (a, b)]
    return compare_members(ufunc, *values) if any(map(_is_compound, values)) else apply(ufunc, *values)


def _by_lane(ufunc: np.ufunc, values: list[Any]) -> Traced:
    """Vector types, and arrays of them, compute lane by lane."""
    compounds = [value.dtype for value in values if _is_compound(value) and hasattr(value, "dtype")]
    if not compounds or ufunc.nout > 1 or not all(map(is_lanewise, compounds)):
        raise refusal(f"np.{ufunc.__name__} is not defined for structs and tuples; compute with their fields")
    lanes = [apply(ufunc, *column) for column in _columns(ufunc, values)]
    return assemble(reshaped(compounds[0], tuple(lane.dtype for lane in lanes)), lanes)
