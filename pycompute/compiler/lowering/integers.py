"""NumPy's ufuncs on bool and integers. Nothing here overflows a signed type or traps."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pycompute.compiler.dtypes import BOOL, UINT64, DType, scalar_name
from pycompute.compiler.frontend.values.choices import where
from pycompute.compiler.frontend.values.numbers import constant, constant_of
from pycompute.compiler.frontend.values.traced import Traced
from pycompute.compiler.lowering.expressions import Helper, c_expression
from pycompute.errors import InvalidValueError

Rules = dict[str, Callable[..., Any]]

_OPERATORS = {
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
}


def expression(template: str, dtype: DType | None = None) -> Callable[..., Traced]:
    """The rule that is one C expression, of its first operand's type unless told."""
    return lambda *values: c_expression(template, values[0].dtype if dtype is None else dtype, *values)


def by_squaring(base: Traced, exponent: int) -> Traced:
    """A power with a fixed exponent of at least 1."""
    result = base
    for bit in f"{exponent:b}"[1:]:
        result = result * result * base if bit == "1" else result * result
    return result


COMPARISONS: Rules = {name: expression(f"{{0}} {symbol} {{1}}", BOOL) for name, symbol in _OPERATORS.items()}


def _unsigned(value: Traced) -> Traced:
    return value.astype(f"u{value.dtype.itemsize}")


def _wrapping(template: str) -> Callable[..., Traced]:
    """A rule computed in U, an unsigned type that C does not promote to int."""

    def rule(*values: Traced) -> Traced:
        dtype = values[0].dtype
        text = template.replace("U", "ulong" if dtype.itemsize == 8 else "uint")
        return c_expression("({T})(" + text.replace("BITS", str(8 * dtype.itemsize)) + ")", dtype, *values)

    return rule


def _comparison(name: str) -> Callable[[Traced, Traced], Traced]:
    compare = COMPARISONS[name]

    def rule(a: Traced, b: Traced) -> Traced:
        if a.dtype == b.dtype:
            return compare(a, b)  # type: ignore[no-any-return]
        # NumPy compares int64 with uint64 exactly: a negative value is below all of the other type.
        signed, if_negative = (
            (b, getattr(np, name)(0, -1)) if a.dtype == UINT64 else (a, getattr(np, name)(-1, 0))
        )
        return where(signed < 0, if_negative, compare(_unsigned(a), _unsigned(b)))

    return rule


def truncated_divmod(a: Traced, b: Traced) -> tuple[Traced, Traced]:
    """C's quotient and remainder, but both 0 for a divisor of 0, and wrapping for the lowest value by -1."""
    signed = a.dtype.kind == "i"
    divisor = where((b == 0) | (b == -1) if signed else b == 0, 1, b)
    quotient = c_expression("{0} / {1}", a.dtype, a, divisor)
    remainder = a - quotient * divisor
    if signed:
        quotient = where(b == -1, -a, quotient)
    return where(b == 0, 0, quotient), remainder


def _divmod(a: Traced, b: Traced) -> tuple[Traced, Traced]:
    fixed = int(constant_of(b) or 0)
    if fixed > 0 and fixed.bit_count() == 1:
        return a >> (fixed.bit_length() - 1), a & (fixed - 1)
    quotient, remainder = truncated_divmod(a, b)
    if a.dtype.kind == "u":
        return quotient, remainder
    rounded_up = (remainder != 0) & ((remainder ^ b) < 0)
    return quotient - rounded_up, where(rounded_up, remainder + b, remainder)


def _right_shift(a: Traced, b: Traced) -> Traced:
    last = 8 * a.dtype.itemsize - 1
    shifted = c_expression("{0} >> {1}", a.dtype, a, where(_unsigned(b) > last, last, b))
    return shifted if a.dtype.kind == "i" else where(b > last, 0, shifted)


def _power(base: Traced, exponent: Traced) -> Traced:
    fixed = constant_of(exponent)
    if fixed is not None:
        if fixed < 0:
            raise InvalidValueError(
                "an integer cannot be raised to a negative integer power; cast it to a float"
            )
        return by_squaring(base, int(fixed)) if fixed else constant(1, base.dtype)
    result = _loop("power", _POWER, _unsigned(base), _unsigned(exponent)).astype(base.dtype)
    # A kernel cannot raise NumPy's error for a negative exponent, so the fraction is dropped.
    return where((exponent < 0) & (abs(base) != 1), 0, result)


_POWER = """
    U pc_result = 1;
    for (; pc_b; pc_b >>= 1, pc_a *= pc_a) pc_result *= pc_b & 1 ? pc_a : 1;
    return pc_result;
"""
_GCD = """
    while (pc_b) { const U pc_rest = pc_a % pc_b; pc_a = pc_b; pc_b = pc_rest; }
    return pc_a;
"""


def _loop(stem: str, body: str, a: Traced, b: Traced) -> Traced:
    ctype = scalar_name(np.promote_types(a.dtype, np.uint32))
    name = f"pc_{stem}_{ctype}"
    text = f"INLINE U {name}(U pc_a, U pc_b) {{{body}}}".replace("U", ctype)
    return c_expression("{helper}({0}, {1})", a.dtype, a, b, helper=Helper(name, text))


def _gcd(a: Traced, b: Traced) -> Traced:
    return _loop("gcd", _GCD, _unsigned(abs(a)), _unsigned(abs(b)))


def _same(value: Traced) -> Traced:
    return value


SHARED: Rules = {
    "positive": _same,
    "conjugate": _same,
    "square": lambda a: a * a,
}

_WHOLE: Rules = {
    "floor": _same,
    "ceil": _same,
    "trunc": _same,
    "isnan": lambda a: False,
    "isinf": lambda a: False,
    "isfinite": lambda a: True,
    **dict.fromkeys(("minimum", "fmin"), expression("{0} < {1} ? {0} : {1}")),
    **dict.fromkeys(("maximum", "fmax"), expression("{0} > {1} ? {0} : {1}")),
    "bitwise_and": expression("{0} & {1}"),
    "bitwise_or": expression("{0} | {1}"),
    "bitwise_xor": expression("{0} ^ {1}"),
}

BOOLEAN: Rules = {
    **_WHOLE,
    **COMPARISONS,
    "add": _WHOLE["bitwise_or"],
    "multiply": _WHOLE["bitwise_and"],
    "absolute": _same,
    "positive": _same,
    "invert": expression("!{0}"),
}

INTEGER: Rules = {
    **SHARED,
    **_WHOLE,
    **{name: _comparison(name) for name in COMPARISONS},
    "add": _wrapping("(U){0} + (U){1}"),
    "subtract": _wrapping("(U){0} - (U){1}"),
    "multiply": _wrapping("(U){0} * (U){1}"),
    "negative": _wrapping("-(U){0}"),
    "invert": _wrapping("~(U){0}"),
    "left_shift": _wrapping("(U){1} < BITS ? (U){0} << {1} : 0"),
    "right_shift": _right_shift,
    "absolute": lambda a: where(a < 0, -a, a) if a.dtype.kind == "i" else a,
    "sign": expression("({0} > 0) - ({0} < 0)"),
    "divmod": _divmod,
    "floor_divide": lambda a, b: _divmod(a, b)[0],
    "remainder": lambda a, b: _divmod(a, b)[1],
    "fmod": lambda a, b: truncated_divmod(a, b)[1],
    "reciprocal": lambda a: where(abs(a) == 1, a, 0),
    "power": _power,
    "gcd": _gcd,
    "lcm": lambda a, b: _unsigned(abs(a)) // _gcd(a, b) * _unsigned(abs(b)),
    "bitwise_count": lambda a: c_expression("popcount({0})", a.dtype, abs(a)),
}
