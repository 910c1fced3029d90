"""Conversions between types, as NumPy's `astype` makes them."""

from __future__ import annotations

from typing import Any

import numpy as np

from pycompute import upward
from pycompute.compiler.dtypes import BOOL, DType, members
from pycompute.compiler.frontend.tracer import current, refusal
from pycompute.compiler.frontend.values.faults import narrowed
from pycompute.compiler.frontend.values.numbers import number, operand, type_of, zero
from pycompute.compiler.frontend.values.structs import assemble, parts
from pycompute.compiler.frontend.values.symbols import on_host, plain
from pycompute.compiler.frontend.values.traced import STRONG, Traced, index_of, is_array_value
from pycompute.compiler.host_casts import astype
from pycompute.compiler.ir.code import Assign


def convert(value: Any, dtype: DType) -> Traced:
    """A traced value, a number or a tuple as `dtype`. Structs convert by position."""
    if isinstance(value, tuple | list):
        return _from_members(list(value), dtype, f"a tuple of {len(value)}")
    value = operand(value)
    if type(value) is not Traced:
        return _from_host(value, dtype)
    source = value.dtype
    if source == dtype:
        return value._with(STRONG)
    if source.kind == "V":
        return _from_members(parts(value), dtype, str(source))
    if dtype.kind == "V":
        return assemble(dtype, [convert(value, member) for member in members(dtype)])
    if index_of(value) in current().sources:
        return _at_its_sources(value, dtype)
    if source.kind == "c" or dtype.kind == "c":
        return _complex(value, dtype)
    return upward.operations.operation("cast", dtype, [value])


def convert_elements(value: Any, dtype: DType) -> Traced:
    """As `convert`, but an array keeps its shape, and its elements become numbers of this type."""
    keeps_shape = is_array_value(value) and dtype.kind != "V"
    return convert(value, np.dtype((dtype, value.dtype.shape)) if keeps_shape else dtype)


def promote(value: Any, dtype: DType) -> Traced:
    """An operand as the type of its operation. Unlike in `convert`, a Python integer has to fit."""
    if type(value) is not Traced:
        return number(value, dtype)
    narrows = value._weak and value.dtype.kind == "i" and dtype.kind in "iu"
    return narrowed(value, dtype) if narrows else convert(value, dtype)


def host_cast(value: Any, dtype: DType) -> Any:
    """A number, or a Symbol for one, as a NumPy scalar."""

    def converted(present: Any) -> Any:
        with np.errstate(all="ignore"):
            return astype(np.array(present), dtype)[()]

    return on_host(converted, value)


def _at_its_sources(value: Traced, dtype: DType) -> Traced:
    """Each branch converts its own number, so that `1.0 if x else 0.5` needs no float64 beside a float32."""
    tracer = current()
    known = len(tracer.ops)
    variable = tracer.add("variable", dtype, identity=("converted", value._index))
    for block, source in tracer.sources[value._index] if variable >= known else ():
        with tracer.inside(block, is_here=False):
            block.append(Assign(variable, convert(source, dtype)._index))
    return Traced(tracer, variable)


def _from_host(value: Any, dtype: DType) -> Traced:
    if isinstance(plain(value), np.void):
        return convert(number(value, type_of(value)), dtype)
    if dtype.kind == "V":
        return assemble(dtype, [_from_host(value, member) for member in members(dtype)])
    return number(host_cast(value, dtype), dtype)


def _from_members(values: list[Any], dtype: DType, description: str) -> Traced:
    if dtype.kind != "V" or len(values) != len(members(dtype)):
        raise refusal(f"cannot convert {description} to {dtype}")
    return assemble(dtype, list(map(convert, values, members(dtype))))


def _complex(value: Traced, dtype: DType) -> Traced:
    halves = parts(value) or [value, zero(value.dtype)]
    if dtype.kind == "c":
        return assemble(dtype, list(map(convert, halves, members(dtype))))
    if dtype == BOOL:
        return convert(halves[0], BOOL) | convert(halves[1], BOOL)
    return convert(halves[0], dtype)
