"""NumPy's ufuncs on float32 and float64."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pycompute.compiler.dtypes import BOOL, INT32
from pycompute.compiler.frontend.values.choices import where
from pycompute.compiler.frontend.values.numbers import constant, constant_of
from pycompute.compiler.frontend.values.traced import Traced
from pycompute.compiler.lowering.expressions import c_expression
from pycompute.compiler.lowering.integers import COMPARISONS, SHARED, Rules, by_squaring, expression

# Up to here, repeated multiplication errs less than OpenCL allows `pow` to, and is many times faster.
_MAX_MULTIPLIED_EXPONENT = 8

_SAME_NAME = "sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh floor ceil trunc rint"
_INVERSES = "sin cos tan sinh cosh tanh"


def _bits(value: Any) -> Traced:
    size = value.dtype.itemsize
    return c_expression("as_{T}({0})", np.dtype(f"i{size}"), value)


def _from_bits(bits: Traced) -> Traced:
    return c_expression("as_{T}({0})", np.dtype(f"f{bits.dtype.itemsize}"), bits)


def _magnitude(value: Traced) -> Traced:
    bits = _bits(value)
    return bits & np.iinfo(bits.dtype).max


def _copysign(a: Traced, b: Traced) -> Traced:
    return _from_bits(_magnitude(a) | (_bits(b) ^ _magnitude(b)))


def _divmod(a: Any, b: Any) -> tuple[Traced, Traced]:
    """Python's floored division. The remainder is exact, and the quotient is derived from it."""
    truncated = np.fmod(a, b)
    wrong_side = (truncated != 0) & ((b < 0) != (truncated < 0))
    remainder = where(truncated == 0, np.copysign(0, b), where(wrong_side, truncated + b, truncated))
    near = (a - truncated) / b - wrong_side
    whole = np.floor(near)
    quotient = where(near == 0, np.copysign(0, a / b), where(near - whole > 0.5, whole + 1, whole))
    return where(b == 0, a / b, quotient), remainder


def _power(base: Any, exponent: Traced) -> Any:
    fixed: Any = constant_of(exponent)
    if fixed == 0:
        return constant(1, base.dtype)
    if fixed == 0.5:
        return np.sqrt(base)
    if fixed == -1:
        return 1 / base
    if fixed in range(1, _MAX_MULTIPLIED_EXPONENT + 1):
        return by_squaring(base, int(fixed))
    return c_expression("pow({0}, {1})", base.dtype, base, exponent)


def _log_of_sum(exp: np.ufunc, scale: float) -> Callable[[Any, Any], Traced]:
    def rule(a: Any, b: Any) -> Traced:
        gap = where(a == b, 0, abs(a - b))  # equal infinities have no difference
        return np.maximum(a, b) + scale * np.log1p(exp(-gap))  # type: ignore[no-any-return]

    return rule


def _frexp(a: Any) -> tuple[Traced, Traced]:
    ordinary = np.isfinite(a) & (a != 0)
    exponent = where(ordinary, c_expression("ilogb({0})", INT32, a) + 1, 0)
    return _ldexp(a, -exponent), exponent


def _ldexp(a: Any, exponent: Any) -> Traced:
    # Any larger exponent gives 0 or infinity too, and some drivers overflow on it.
    bounded = np.clip(exponent, -4096, 4096).astype(INT32)
    return c_expression("ldexp({0}, {1})", a.dtype, a, bounded)


def _modf(a: Any) -> tuple[Any, Any]:
    return np.copysign(where(np.isinf(a), 0, a - np.trunc(a)), a), np.trunc(a)


def _spacing(a: Any) -> Any:
    return np.nextafter(a, where(a < 0, -math.inf, constant(math.inf, a.dtype))) - a


FLOAT: Rules = {
    **SHARED,
    **COMPARISONS,
    **{name: expression(name + "({0})") for name in _SAME_NAME.split()},
    **{f"arc{name}": expression(f"a{name}({{0}})") for name in _INVERSES.split()},
    **{name: expression(name + "({0}, {1})") for name in ("fmod", "hypot", "nextafter")},
    "arctan2": expression("atan2({0}, {1})"),
    "add": expression("{0} + {1}"),
    "subtract": expression("{0} - {1}"),
    "multiply": expression("{0} * {1}"),
    "divide": expression("{0} / {1}"),
    "negative": expression("-{0}"),
    "reciprocal": expression("1 / {0}"),
    "minimum": expression("{0} < {1} || {0} != {0} ? {0} : {1}"),
    "maximum": expression("{0} > {1} || {0} != {0} ? {0} : {1}"),
    "fmin": expression("{0} < {1} || {1} != {1} ? {0} : {1}"),
    "fmax": expression("{0} > {1} || {1} != {1} ? {0} : {1}"),
    "sign": expression("{0} != {0} ? {0} : ({0} > 0) - ({0} < 0)"),
    "heaviside": expression("{0} != {0} ? {0} : {0} == 0 ? {1} : {0} > 0"),
    "isnan": expression("{0} != {0}", BOOL),
    "isinf": lambda a: abs(a) == math.inf,
    "isfinite": lambda a: abs(a) < math.inf,
    "signbit": lambda a: _bits(a) < 0,
    **dict.fromkeys(("absolute", "fabs"), lambda a: _from_bits(_magnitude(a))),
    "copysign": _copysign,
    **dict.fromkeys(("deg2rad", "radians"), lambda a: a * (a.dtype.type(math.pi) / 180)),
    **dict.fromkeys(("rad2deg", "degrees"), lambda a: a * (180 / a.dtype.type(math.pi))),
    "divmod": _divmod,
    "floor_divide": lambda a, b: _divmod(a, b)[0],
    "remainder": lambda a, b: _divmod(a, b)[1],
    **dict.fromkeys(("power", "float_power"), _power),
    "logaddexp": _log_of_sum(np.exp, 1),
    "logaddexp2": _log_of_sum(np.exp2, math.log2(math.e)),
    "frexp": _frexp,
    "ldexp": _ldexp,
    "modf": _modf,
    "spacing": _spacing,
}


def _half_nextafter(a: Any, b: Any) -> Traced:
    bits = c_expression("{0}", np.dtype(np.uint16), a)
    stepped = where(a == 0, where(b < 0, np.uint16(0x8001), 1), where((a < b) == (a > 0), bits + 1, bits - 1))
    return where(np.isnan(a) | np.isnan(b), math.nan, where(a == b, b, c_expression("{0}", a.dtype, stepped)))


# Every other float16 operation is done in float32 and rounded, as in NumPy.
HALF: Rules = {
    "nextafter": _half_nextafter,
    "spacing": lambda a: where(np.isinf(a), math.nan, np.nextafter(a, math.inf) - a),
}
