"""Python's indices, and the members of a traced value."""

from __future__ import annotations

import operator
from typing import Any, cast

import numpy as np

from pycompute.compiler.dtypes import BOOL, INT64, UINT64, field_name, members
from pycompute.compiler.frontend.tracer import refusal
from pycompute.compiler.frontend.values.choices import as_common, common_type
from pycompute.compiler.frontend.values.faults import check, narrowed
from pycompute.compiler.frontend.values.numbers import (
    constant,
    fits,
    kind_of,
    narrow_number,
    number,
    operand,
    type_of,
    weakness,
)
from pycompute.compiler.frontend.values.structs import assemble, part, parts
from pycompute.compiler.frontend.values.traced import Traced, compute
from pycompute.compiler.ir import bounds
from pycompute.errors import InvalidIndexError


def minimum(a: Traced, b: Traced | int) -> Traced:
    """NumPy's ufunc, whose own annotations promise an array."""
    return cast(Traced, np.minimum(a, b))


def as_index(index: Any) -> Traced:
    """An integer as an int64. One that is too large for that stays out of any range."""
    index = operand(index)
    kind = kind_of(index)
    if kind not in "iu" and not (kind == "b" and weakness(index)):
        raise refusal(f"an index must be an integer, not {np.dtype(type_of(index))}; convert it with int()")
    if type(index) is not Traced:
        return number(index, INT64) if fits(index, INT64) else constant(2**63 - 1, INT64)
    return (minimum(index, 2**63 - 1) if index.dtype == UINT64 else index).astype(INT64)


def as_integer(value: Any) -> Traced:
    """A bound of a loop as an int64, which it has to fit."""
    return (
        narrowed(value, INT64, "a bound of a range") if type(value) is Traced else narrow_number(value, INT64)
    )


def position(index: Traced, length: Traced) -> Traced:
    """The place of an int64 index, which counts from the end if it is negative, and faults out of range."""
    assert length._bounds is not None
    if bounds.within(index._bounds, (0, length._bounds[0] - 1)):
        return index
    holds, place = compute("is_index", BOOL, index, length), compute("position", INT64, index, length)
    check(holds, IndexError, "an index is out of range", place)
    return place


def item(value: Traced, key: Any) -> Any:
    """`value[key]`, for a field name, a position, a slice or a traced position."""
    dtype = value.dtype
    if dtype.kind != "V":
        raise refusal(f"a traced {dtype} cannot be indexed")
    if isinstance(key, str):
        key = field_name(dtype, key)
        if key not in (dtype.names or ()):
            raise InvalidIndexError(f"there is no field {key!r} in {dtype}")
        return part(value, (dtype.names or ()).index(key))
    if isinstance(key, tuple):
        for each in key:
            if isinstance(each, slice):
                raise refusal("a slice among several indices cannot be traced")
            value = item(value, each)
        return value
    if isinstance(key, slice):
        chosen = parts(value)[key]
        if dtype.shape and chosen:  # as a tuple, `+` would join it and `*` repeat it
            return assemble(np.dtype((dtype.base, (len(chosen), *dtype.shape[1:]))), chosen)
        return tuple(chosen)
    if type(key) is Traced:
        return member_at(value if dtype.shape else parts(value), key)
    place = operator.index(key)
    if not -len(value) <= place < len(value):
        raise InvalidIndexError(f"index {place} is outside a value of {len(value)} members")
    return part(value, place % len(value))


def member_at(values: Any, index: Traced) -> Traced:
    """One of an array's members, or of a list of values, which are promoted to one type."""
    if type(values) is not Traced:
        common = common_type(values)
        array = np.dtype((common.base, (len(values), *common.shape)))
        values = assemble(array, [as_common(member, common) for member in values])
    place = position(as_index(index), constant(len(values), INT64))
    return compute("member_at", members(values.dtype)[0], values, place)
