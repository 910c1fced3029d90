"""Applying a ufunc to traced values. NumPy chooses the types, and a table for each kind gives the code."""

from __future__ import annotations

import operator
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from pycompute.compiler.dtypes import (
    BOOL,
    FLOAT16,
    FLOAT32,
    DType,
    element_type,
    is_lanewise,
)
from pycompute.compiler.frontend.choices import reshaped, select
from pycompute.compiler.frontend.numbers import constant, fits, number, operand, type_of
from pycompute.compiler.frontend.structs import assemble
from pycompute.compiler.frontend.traced import Traced
from pycompute.compiler.ir.code import COMMUTING
from pycompute.compiler.ir.graph import current, index_of
from pycompute.compiler.lowering.casts import convert, promote
from pycompute.compiler.lowering.complexes import COMPLEX
from pycompute.compiler.lowering.floats import FLOAT, HALF
from pycompute.compiler.lowering.integers import BOOLEAN, COMPARISONS, INTEGER
from pycompute.compiler.lowering.times import TIME, compare_across_units, compare_with_host
from pycompute.errors import InvalidTypeError

_RULES = {"b": BOOLEAN, "i": INTEGER, "u": INTEGER, "f": FLOAT, "c": COMPLEX, "m": TIME, "M": TIME}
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
        raise InvalidTypeError(f"the ufunc {name} cannot be traced; only NumPy's element-wise ones can")
    values = [value if isinstance(value, tuple | list) else operand(value) for value in inputs]
    if any(map(_is_compound, values)):
        return _compare_members(ufunc, *values) if name in COMPARISONS else _by_lane(ufunc, values)
    result: Traced = _on_scalars(ufunc, values)
    indices = [value._index for value in values if isinstance(value, Traced)]
    if ufunc.nout == 1 and (indices == [0, 1] or (indices == [1, 0] and name in COMMUTING)):
        current().builtins[result._index] = name
    return result


def _on_scalars(ufunc: np.ufunc, values: list[Any]) -> Any:
    name = ufunc.__name__
    if name in _LOGICAL:
        return apply(_LOGICAL[name], *(convert(value, BOOL) for value in values))
    if name in COMPARISONS and (answer := compare_with_host(name, *values)) is not None:
        return answer
    loop = _loop(ufunc, *map(type_of, values))
    compares_times = name in COMPARISONS and loop[0].kind in "mM"
    if compares_times and (answer := compare_across_units(name, values[0], values[1], loop[0])) is not None:
        return answer
    if name in COMPARISONS and not all(map(fits, values, loop)):
        # Every element is on the same side of such a number as 0 is.
        signs = [value if type(value) is int else 0 for value in values]
        return constant(ufunc(*signs), BOOL)
    if name in ("power", "float_power") and not isinstance(values[1], Traced):
        values = [values[0], constant(values[1], loop[1])]
    operands = list(map(promote, values, loop))
    # Every path repeats the operations before it, and some take dozens of steps to spell out.
    known, key = current().lowered, (name, *map(index_of, operands))
    if key not in known:
        known[key] = _lower(name, operands, loop[ufunc.nin :])
    return known[key]


@lru_cache(maxsize=4096)
def _loop(ufunc: np.ufunc, *types: Any) -> tuple[DType, ...]:
    """The types of the operands and results."""
    try:
        return tuple(map(element_type, ufunc.resolve_dtypes((*types, *[None] * ufunc.nout))))
    except (TypeError, OverflowError) as error:
        names = " and ".join(str(np.dtype(kind)) for kind in types)
        raise InvalidTypeError(f"np.{ufunc.__name__} is not defined for {names}: {error}") from None


def _lower(name: str, values: list[Traced], results: tuple[DType, ...]) -> Any:
    """Spell out an operation whose operands have the types of its loop."""
    dtype = next((value.dtype for value in values if value.dtype.kind in "mM"), values[0].dtype)
    rule = _RULES[dtype.kind].get(name)
    if dtype == FLOAT16 and name in HALF:
        rule = HALF[name]
    elif dtype == FLOAT16:
        values = [convert(value, FLOAT32) if value.dtype == FLOAT16 else value for value in values]
    if rule is None:
        raise InvalidTypeError(f"np.{name} of {dtype} cannot be traced")
    with current().spelling_out():
        answer = rule(*values)
        return tuple(map(convert, answer, results)) if len(results) > 1 else convert(answer, results[0])


def _is_compound(value: Any) -> bool:
    return isinstance(value, tuple | list | np.void) or (
        isinstance(value, Traced) and value.dtype.kind == "V"
    )


def _columns(ufunc: np.ufunc, values: list[Any]) -> list[tuple[Any, ...]]:
    """The operands for each member in turn. A scalar goes with every member."""
    values = [number(value, type_of(value)) if isinstance(value, np.void) else value for value in values]
    widths = {len(value) for value in values if _is_compound(value)}
    if len(widths) > 1 or 0 in widths:
        raise InvalidTypeError(f"the operands of np.{ufunc.__name__} have different numbers of members")
    width = widths.pop()
    return list(zip(*(value if _is_compound(value) else [value] * width for value in values), strict=True))


def _compare_members(ufunc: np.ufunc, a: Any, b: Any) -> Traced:
    """Structs compare as Python's tuples do, by their first members that differ."""
    pairs = _columns(ufunc, [a, b])
    if ufunc in (np.equal, np.not_equal):
        combine = operator.and_ if ufunc is np.equal else operator.or_
        return reduce(combine, [apply(ufunc, *pair) for pair in pairs])
    result = apply(ufunc, *pairs.pop())
    for pair in reversed(pairs):
        result = select(apply(np.equal, *pair), result, apply(ufunc, *pair))
    return result


def _by_lane(ufunc: np.ufunc, values: list[Any]) -> Traced:
    """Vector types and array members compute element by element."""
    compounds = [value.dtype for value in values if _is_compound(value) and hasattr(value, "dtype")]
    if not compounds or ufunc.nout > 1 or not all(map(is_lanewise, compounds)):
        raise InvalidTypeError(
            f"np.{ufunc.__name__} is not defined for structs and tuples; compute with their fields"
        )
    lanes = [apply(ufunc, *column) for column in _columns(ufunc, values)]
    return assemble(reshaped(compounds[0], tuple(lane.dtype for lane in lanes)), lanes)
