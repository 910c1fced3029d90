"""Choosing between values without a branch, and the type that holds them all."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pycompute import upward
from pycompute.compiler.dtypes import (
    BOOL,
    INT64,
    MAX_NESTING,
    UINT64,
    DType,
    is_lanewise,
    is_vector,
    members,
    tuple_dtype,
    vector_dtype,
)
from pycompute.compiler.frontend.values.casts import convert, promote
from pycompute.compiler.frontend.values.numbers import array_among, fits, operand, type_of, weakness
from pycompute.compiler.frontend.values.structs import assemble, is_assembled, parts
from pycompute.compiler.frontend.values.symbols import fixed, plain
from pycompute.compiler.frontend.values.traced import (
    CONVERTED,
    STRONG,
    Traced,
    compute,
    index_of,
    is_array_value,
)
from pycompute.errors import InvalidTypeError


def select(condition: Traced, yes: Traced, no: Traced, name: str = "select") -> Traced:
    """One of two values of the same type."""
    if index_of(yes) == index_of(no):
        return yes
    if is_assembled(yes) and is_assembled(no):  # members that agree then need no choice at all
        pairs = zip(parts(yes), parts(no), strict=True)
        return assemble(yes.dtype, [select(condition, *pair, name) for pair in pairs])
    return compute(name, yes.dtype, condition, yes, no)


def where(condition: Any, yes: Any, no: Any) -> Traced:
    """NumPy's `where`, which here takes tuples and structs too."""
    if (array := array_among((condition, yes, no))) is not None:
        return array._elementwise(where, (condition, yes, no))  # type: ignore[no-any-return]
    values = [each if isinstance(each, tuple | list) else operand(each) for each in (condition, yes, no)]
    if any(map(is_array_value, values)):
        return upward.array_fields.where(*values)  # type: ignore[no-any-return]
    dtype = common_type([yes, no])
    return select(convert(condition, BOOL), as_common(yes, dtype), as_common(no, dtype), "where")


def joined_type(values: Sequence[Any]) -> tuple[DType, int]:
    """The type and weakness of a value that Python would take from any one of these operands.

    It is NumPy's promotion, widened so that each of the host's integers keeps its value.
    """
    weak = [weakness(each) for each in values]
    if all(weak) and (dtype := common_type(values)) != UINT64:
        return dtype, max(weak)
    values = [each._with(STRONG) if weakness(each) == CONVERTED else each for each in values]
    dtype = common_type(values)
    for each in values:
        if not fits(each, dtype):
            wider = np.promote_types(dtype, np.min_scalar_type(fixed(each)))
            dtype = wider if wider.kind in "iu" else dtype
    return dtype, STRONG


def common_type(values: Sequence[Any], depth: int = 0) -> DType:
    """The type that holds any of these values, by NumPy's promotion and member by member."""
    if depth > MAX_NESTING:
        raise InvalidTypeError(f"tuples nest deeper than the limit of {MAX_NESTING}")
    tuples = [value for value in values if isinstance(value, tuple | list)]
    types = [type_of(operand(value)) for value in values if not isinstance(value, tuple | list)]
    structs = [dtype for dtype in types if isinstance(dtype, np.dtype) and dtype.kind == "V"]
    if all(type(plain(value)) is int for value in values) and not all(fits(value, INT64) for value in values):
        return UINT64
    if not tuples and not structs:
        try:
            return np.result_type(*(kind if isinstance(kind, np.dtype) else kind() for kind in types))
        except TypeError:
            names = " and ".join(sorted({str(np.dtype(kind)) for kind in types}))
            raise InvalidTypeError(f"the branches give {names}, which have no common type") from None
    if not tuples and len(structs) == len(types) and len(set(structs)) == 1:
        return structs[0]
    rows = [_members_of(value) for value in values]
    if structs and is_lanewise(structs[0]):
        rows = [row or [value] * len(members(structs[0])) for row, value in zip(rows, values, strict=True)]
    if len({len(row) for row in rows}) > 1:
        raise InvalidTypeError("the branches give different numbers of values")
    columns = tuple(common_type(column, depth + 1) for column in zip(*rows, strict=True))
    return reshaped(structs[0], columns) if structs else tuple_dtype(columns)


def reshaped(dtype: DType, new_members: tuple[DType, ...]) -> DType:
    """A struct or array like `dtype` whose members have other types."""
    if new_members == members(dtype):
        return dtype
    if is_vector(dtype) and len(set(new_members)) == 1:
        return vector_dtype(new_members[0], len(new_members))
    if dtype.names is not None:
        return np.dtype(list(zip(dtype.names, new_members, strict=True)), align=True)
    if len(set(new_members)) > 1:
        return tuple_dtype(new_members)
    return np.dtype((new_members[0].base, (len(new_members), *new_members[0].shape)))


def as_common(value: Any, dtype: DType) -> Traced:
    """A value as the type that `common_type` found for it."""
    if isinstance(value, tuple | list):
        return assemble(dtype, list(map(as_common, value, members(dtype))))
    value = operand(value)
    if dtype.kind == "V" and np.dtype(type_of(value)).kind != "V":
        return as_common([value] * len(members(dtype)), dtype)
    if not fits(value, dtype) and -(2**63) <= fixed(value) < 2**64:
        value = np.where(True, fixed(value), dtype.type(0))[()]  # NumPy decides whether it wraps
    return promote(value, dtype)


def _members_of(value: Any) -> Sequence[Any]:
    if isinstance(value, tuple | list):
        return value
    value = operand(value)
    dtype = np.dtype(type_of(value))
    return parts(promote(value, dtype)) if dtype.kind == "V" else []
