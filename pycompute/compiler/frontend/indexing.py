"""Indexing: members of a traced value, and elements of a captured range."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from pycompute.compiler.dtypes import UINT64, members
from pycompute.compiler.frontend.choices import as_common, common_type
from pycompute.compiler.frontend.numbers import constant, zero
from pycompute.compiler.frontend.structs import assemble, part, parts, read_member
from pycompute.compiler.frontend.symbols import length_of, plain
from pycompute.compiler.frontend.traced import Traced
from pycompute.compiler.ir.code import NumberArgument, Step
from pycompute.compiler.ir.graph import MAX_RANGE_ARGUMENTS, compute, current
from pycompute.compiler.scalars import packer
from pycompute.errors import InvalidIndexError, InvalidTypeError, InvalidValueError


def item(value: Traced, key: Any) -> Any:
    """`value[key]`, for a field name, a position, a slice or a traced position."""
    dtype = value.dtype
    if dtype.kind != "V":
        raise InvalidTypeError(f"a traced {dtype} cannot be indexed")
    if isinstance(key, str):
        if key not in (dtype.names or ()):
            raise InvalidIndexError(f"there is no field {key!r} in {dtype}")
        return part(value, (dtype.names or ()).index(key))
    if isinstance(key, tuple):
        for each in key:
            if isinstance(each, slice):
                raise InvalidTypeError("a slice among several indices cannot be traced")
            value = item(value, each)
        return value
    if isinstance(key, slice):
        return tuple(parts(value)[key])
    if isinstance(key, Traced):
        return _member_at(value, key)
    position = operator.index(key)
    if not -len(value) <= position < len(value):
        raise InvalidIndexError(f"index {position} is outside a value of {len(value)} members")
    return part(value, position % len(value))


def _member_at(value: Traced, index: Traced) -> Traced:
    if not value.dtype.shape:
        common = common_type(parts(value))
        array = np.dtype((common.base, (len(value), *common.shape)))
        value = assemble(array, [as_common(member, common) for member in value])
    position = _clamp(index, constant(len(value), UINT64))
    return read_member("{0}.pc_m[{1}]", members(value.dtype)[0], value, position)


def _clamp(index: Traced, length: Traced) -> Traced:
    if index.dtype.kind not in "iu":
        raise InvalidTypeError(
            f"an index must be an integer, not {index.dtype}; convert it with int() or pc.cast"
        )
    return compute("{0} < 0 ? 0 : (ulong){0} < {1} ? (ulong){0} : {1} - 1", UINT64, index, length)


def capture(table: Any) -> tuple[Traced, Traced]:
    """Steps for a captured range, which stands for the prefix of its C functions, and for its length."""
    graph = current()
    code = plain(table)._code
    identity = graph.identify(table)
    prefix = graph.add(Step("", code.dtype, (), code), identity)
    length = graph.add(Step("", UINT64, (), NumberArgument(UINT64)), ("length", identity))
    if prefix._index not in graph.bound:
        graph.range_arguments += len(plain(table)._args) + 1
    if graph.range_arguments > MAX_RANGE_ARGUMENTS:
        raise InvalidValueError(
            f"the function's captured ranges are past the limit of {MAX_RANGE_ARGUMENTS} kernel arguments, "
            "of which each vector takes three or four: join them into fewer vectors"
        )
    graph.bound[prefix._index] = table
    graph.bound[length._index] = length_of(table) if graph.symbolic else packer(UINT64)(table._length)
    return prefix, length


def lookup(table: Any, index: Traced) -> Traced:
    """The element of a captured range nearest to an index; zero if the range is empty."""
    prefix, length = capture(table)
    position = _clamp(index, length)
    if not plain(table)._length:
        return zero(prefix.dtype)
    return compute("{0}_load(e, {1})", prefix.dtype, prefix, position)
