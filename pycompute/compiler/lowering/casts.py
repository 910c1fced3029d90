"""Conversions between types, as NumPy's `astype` makes them."""

from __future__ import annotations

from typing import Any

import numpy as np

from pycompute import upward
from pycompute.compiler.dtypes import BOOL, FLOAT16, FLOAT32, FLOAT64, INT32, INT64, UINT64, DType, members
from pycompute.compiler.frontend.numbers import constant, number, operand, type_of, zero
from pycompute.compiler.frontend.structs import assemble, parts
from pycompute.compiler.frontend.symbols import on_host, plain
from pycompute.compiler.frontend.traced import Traced
from pycompute.compiler.ir.code import Helper
from pycompute.compiler.ir.graph import compute, current
from pycompute.errors import InvalidTypeError

# Plain integer code, unlike vload_half and vstore_half, vectorises on CPU drivers.
_FROM_HALF = Helper(
    "pc_from_half",
    """INLINE float pc_from_half(uint pc_h) {
    const uint pc_size = pc_h & 0x7fff;
    const uint pc_bits = pc_size >= 0x7c00 ? pc_size << 13 | 0x7f800000
                       : pc_size >= 0x0400 ? (pc_size << 13) + 0x38000000
                       : as_uint((float)(int)pc_size * 0x1p-24f);
    return as_float(pc_bits | (pc_h & 0x8000) << 16);
}""",
)
# Adding 0.5 shifts a subnormal result into the low bits, and rounds it to even on the way.
_TO_HALF = Helper(
    "pc_to_half",
    """INLINE ushort pc_to_half(float pc_x) {
    const uint pc_size = as_uint(pc_x) & 0x7fffffff;
    const uint pc_bits = pc_size > 0x7f800000 ? 0x7e00 | (pc_size >> 13 & 0x3ff)
                       : pc_size >= 0x477ff000 ? 0x7c00
                       : pc_size >= 0x38800000 ? (pc_size - 0x38000000 + 0xfff + (pc_size >> 13 & 1)) >> 13
                       : as_uint(as_float(pc_size) + 0.5f) - 0x3f000000;
    return pc_bits | (as_uint(pc_x) >> 16 & 0x8000);
}""",
)
# Rounding to odd first keeps the second rounding, to float16, from going the wrong way at a tie.
_ROUND_TO_ODD = Helper(
    "pc_round_to_odd",
    """INLINE float pc_round_to_odd(double pc_x) {
    const float pc_near = (float)pc_x;
    const uint pc_away = pc_x > 0 ? pc_near > pc_x : pc_near < pc_x;
    return as_float((as_uint(pc_near) - pc_away) | (pc_near != pc_x));
}""",
)


def convert(value: Any, dtype: DType) -> Traced:
    """A traced value, a number or a tuple as `dtype`. Structs convert by position."""
    if isinstance(value, tuple | list):
        return _from_members(list(value), dtype, f"a tuple of {len(value)}")
    value = operand(value)
    if not isinstance(value, Traced):
        return _from_host(value, dtype)
    source = value.dtype
    if source == dtype:
        return value
    if source.kind == "V":
        return _from_members(parts(value), dtype, str(source))
    if dtype.kind == "V":
        return assemble(dtype, [convert(value, member) for member in members(dtype)])
    if source.kind == "c" or dtype.kind == "c":
        return _complex(value, dtype)
    if source.kind in "mM" or dtype.kind in "mM":
        return upward.times.convert(value, dtype)
    return _real(value, dtype)


def promote(value: Any, dtype: DType) -> Traced:
    """An operand as the type of its operation. Unlike in `convert`, a Python integer has to fit."""
    return convert(value, dtype) if isinstance(value, Traced) else number(value, dtype)


def host_cast(value: Any, dtype: DType) -> Any:
    """A number, or a Symbol for one, as a NumPy scalar."""

    def astype(present: Any) -> Any:
        with np.errstate(all="ignore"):
            return np.array(present).astype(dtype)[()]

    return on_host(astype, value)


def _from_host(value: Any, dtype: DType) -> Traced:
    if isinstance(plain(value), np.void):
        return convert(number(value, type_of(value)), dtype)
    if dtype.kind == "V":
        return assemble(dtype, [_from_host(value, member) for member in members(dtype)])
    return number(host_cast(value, dtype), dtype)


def _from_members(values: list[Any], dtype: DType, description: str) -> Traced:
    if dtype.kind != "V" or len(values) != len(members(dtype)):
        raise InvalidTypeError(f"cannot convert {description} to {dtype}")
    return assemble(dtype, list(map(convert, values, members(dtype))))


def _complex(value: Traced, dtype: DType) -> Traced:
    halves = parts(value) or [value, zero(value.dtype)]
    if dtype.kind == "c":
        return assemble(dtype, list(map(convert, halves, members(dtype))))
    if dtype == BOOL:
        return convert(halves[0], BOOL) | convert(halves[1], BOOL)
    return convert(halves[0], dtype)


def _real(value: Traced, dtype: DType) -> Traced:
    if value.dtype == FLOAT16:
        if value._index in current().constants:  # a fixed exponent must still be seen as one
            return convert(constant(current().constants[value._index], FLOAT32), dtype)
        return convert(compute("{need}({0})", FLOAT32, value, need=_FROM_HALF), dtype)
    if dtype == FLOAT16:
        if value.dtype == FLOAT64:
            value = compute("{need}({0})", FLOAT32, value, need=_ROUND_TO_ODD)
        return compute("{need}({0})", FLOAT16, convert(value, FLOAT32), need=_TO_HALF)
    if BOOL in (dtype, value.dtype):
        return compute("{0} != 0", dtype, value)
    if value.dtype.kind == "f" and dtype.kind != "f":
        return convert(_truncate(value, dtype), dtype)
    return compute("({T}){0}", dtype, value)


def _truncate(value: Traced, dtype: DType) -> Traced:
    """A float as an integer. C leaves NaN and large values undefined; they become what x86 makes of them."""
    wide = INT32 if np.can_cast(dtype, INT32) else INT64
    lowest = np.iinfo(wide).min
    limit = constant(-lowest, value.dtype)
    signed = compute("{0} > -{1} && {0} < {1} ? ({T}){0} : {2}", wide, value, limit, constant(lowest, wide))
    if dtype != UINT64:
        return signed
    return compute("{0} >= {1} ? ({0} < 2 * {1} ? (ulong){0} : 0) : (ulong){2}", UINT64, value, limit, signed)
