"""Casts between real numbers, bools and times."""

from __future__ import annotations

import numpy as np

from pycompute.compiler.dtypes import BOOL, FLOAT16, FLOAT32, FLOAT64, INT32, INT64, UINT64, DType
from pycompute.compiler.frontend.values.casts import convert
from pycompute.compiler.frontend.values.numbers import constant, constant_of
from pycompute.compiler.frontend.values.traced import Traced
from pycompute.compiler.lowering.expressions import Helper, c_expression
from pycompute.compiler.lowering.times import cast_time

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


def cast_scalar(value: Traced, dtype: DType) -> Traced:
    if value.dtype.kind in "mM" or dtype.kind in "mM":
        return cast_time(value, dtype)
    if value.dtype == FLOAT16:
        if constant_of(value) is not None:  # a fixed exponent must still be seen as one
            return convert(constant(constant_of(value), FLOAT32), dtype)
        return convert(c_expression("{helper}({0})", FLOAT32, value, helper=_FROM_HALF), dtype)
    if dtype == FLOAT16:
        if value.dtype == FLOAT64:
            value = c_expression("{helper}({0})", FLOAT32, value, helper=_ROUND_TO_ODD)
        return c_expression("{helper}({0})", FLOAT16, convert(value, FLOAT32), helper=_TO_HALF)
    if BOOL in (dtype, value.dtype):
        return c_expression("{0} != 0", dtype, value)
    if value.dtype.kind == "f" and dtype.kind != "f":
        return convert(_truncate(value, dtype), dtype)
    return c_expression("({T}){0}", dtype, value)


def _truncate(value: Traced, dtype: DType) -> Traced:
    """A float as an integer. C leaves NaN and large values undefined; they become what x86 makes of them."""
    wide = INT32 if np.can_cast(dtype, INT32) else INT64
    lowest = np.iinfo(wide).min
    limit = constant(-lowest, value.dtype)
    signed = c_expression(
        "{0} > -{1} && {0} < {1} ? ({T}){0} : {2}", wide, value, limit, constant(lowest, wide)
    )
    if dtype != UINT64:
        return signed
    return c_expression(
        "{0} >= {1} ? ({0} < 2 * {1} ? (ulong){0} : 0) : (ulong){2}", UINT64, value, limit, signed
    )
