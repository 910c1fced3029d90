"""NumPy's ufuncs on complex numbers, written with real operations.

At infinities and NaNs they give what Annex G of the C standard does, as NumPy's do.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pycompute.compiler.frontend.values.choices import select, where
from pycompute.compiler.frontend.values.numbers import constant, constant_of
from pycompute.compiler.frontend.values.structs import assemble
from pycompute.compiler.frontend.values.traced import Traced
from pycompute.compiler.lowering.integers import SHARED, Rules, by_squaring

_MAX_MULTIPLIED_EXPONENT = 99  # NumPy's own threshold


def _make(real: Any, imag: Any) -> Any:
    return assemble(np.dtype(f"c{2 * real.dtype.itemsize}"), [real, imag])


def _times_i(z: Any) -> Any:
    return _make(-z.imag, z.real)


def _over_i(z: Any) -> Any:
    return _make(z.imag, -z.real)


def _scaled(z: Any, factor: Any) -> Any:
    return _make(z.real * factor, z.imag * factor)


def _divide(a: Any, b: Any) -> Traced:
    """Smith's method, which divides by the larger half of b so that no square overflows."""
    flat = abs(b.real) >= abs(b.imag)
    large, small = where(flat, b.real, b.imag), where(flat, b.imag, b.real)
    ratio = small / large
    real = where(flat, a.real + a.imag * ratio, a.real * ratio + a.imag)
    imag = where(flat, a.imag - a.real * ratio, a.imag * ratio - a.real)
    by_zero = _make(a.real / abs(b.real), a.imag / abs(b.real))
    return select(b == 0, by_zero, _scaled(_make(real, imag), 1 / (large + small * ratio)))


def _ordering(strict: np.ufunc, last: np.ufunc) -> Callable[[Any, Any], Any]:
    def rule(a: Any, b: Any) -> Any:
        by_real = strict(a.real, b.real) & ~np.isnan(a.imag) & ~np.isnan(b.imag)
        return by_real | ((a.real == b.real) & last(a.imag, b.imag))

    return rule


def _sqrt(z: Any) -> Traced:
    larger = np.sqrt(abs(z.real) * 0.5 + abs(_scaled(z, 0.5)))
    smaller = where(larger == 0, 0, abs(z.imag) / (2 * larger))
    right = z.real >= 0
    real = where(np.isinf(z.imag), math.inf, where(right, larger, smaller))
    imag = where(np.isinf(z.imag), math.inf, where(right, smaller, larger))
    return _make(real, np.copysign(imag, z.imag))  # type: ignore[no-any-return]


def _product(large: Any, factor: Any) -> Traced:
    """A product in which a factor of zero wins over a `large` that has overflowed."""
    return where(factor == 0, factor * np.copysign(1, large), large * factor)


def _exp(z: Any) -> Any:
    size, has_no_angle = np.exp(z.real), ~np.isfinite(z.imag)
    real = where(has_no_angle & np.isinf(z.real), size, size * np.cos(z.imag))
    return _make(real, where(has_no_angle & (z.real == -math.inf), 0, _product(size, np.sin(z.imag))))


def _expm1(z: Any) -> Any:
    real = np.expm1(z.real) * np.cos(z.imag) - 2 * np.sin(z.imag / 2) ** 2
    return _make(real, np.exp(z.real) * np.sin(z.imag))


def _log(z: Any) -> Any:
    large, small = np.maximum(abs(z.real), abs(z.imag)), np.minimum(abs(z.real), abs(z.imag))
    near_one = np.log1p((large - 1) * (large + 1) + small * small) / 2
    return _make(where((abs(z) > 0.7) & (abs(z) < 1.7), near_one, np.log(abs(z))), np.angle(z))


def _sinh(z: Any) -> Any:
    keeps_real = ~np.isfinite(z.imag) & ((z.real == 0) | np.isinf(z.real))
    real = where(keeps_real, z.real, np.sinh(z.real) * np.cos(z.imag))
    return _make(real, _product(np.cosh(z.real), np.sin(z.imag)))


def _cosh(z: Any) -> Any:
    has_no_angle = ~np.isfinite(z.imag)
    real = where(has_no_angle & np.isinf(z.real), math.inf, np.cosh(z.real) * np.cos(z.imag))
    return _make(real, where(has_no_angle & (z.real == 0), 0, _product(np.sinh(z.real), np.sin(z.imag))))


def _tanh(z: Any) -> Any:
    x = np.clip(z.real, -40, 40)  # the result is 1 or -1 long before, and the squares stay finite
    divisor, is_far = np.sinh(x) ** 2 + np.cos(z.imag) ** 2, np.isinf(z.real)
    real, imag = np.sinh(x) * np.cosh(x) / divisor, np.sin(z.imag) * np.cos(z.imag) / divisor
    real = where(is_far | (x == 0), np.copysign(np.sign(x), x), real)
    imag = where(is_far, np.copysign(0, where(np.isfinite(z.imag), imag, z.imag)), imag)
    return _make(real, where(z.imag == 0, z.imag, imag))


def _roots(z: Any) -> tuple[Any, Any]:
    """The square roots of 1 - z and 1 + z, from which Kahan's formulas get the inverse functions."""
    return np.sqrt(_make(1 - z.real, -z.imag)), np.sqrt(_make(1 + z.real, z.imag))


def _arcsin(z: Any) -> Any:
    below, above = _roots(z)
    real, imag = np.arctan2(z.real, (below * above).real), np.arcsinh((below.conj() * above).imag)
    far = _make(np.arctan2(z.real, abs(z.imag)), np.copysign(math.inf, z.imag))
    return select(np.isinf(z), far, _make(where(z.real == 0, z.real, real), imag))


def _arccos(z: Any) -> Any:
    below, above = _roots(z)
    real, imag = 2 * np.arctan2(below.real, above.real), np.arcsinh((above.conj() * below).imag)
    far = _make(np.arctan2(abs(z.imag), z.real), np.copysign(math.inf, -z.imag))
    return select(np.isinf(z), far, _make(where(z.real == 0, math.pi / 2, real), imag))


def _arccosh(z: Any) -> Any:
    angle = _arccos(z)
    return _make(abs(angle.imag), np.copysign(angle.real, z.imag))


def _arctanh(z: Any) -> Any:
    x, y = abs(z.real), z.imag
    real = where(np.isinf(z) | (x == 0), 0, np.log1p(x / ((1 - x) ** 2 + y * y) * 4) / 4)
    # Beside the pole, y * y may underflow.
    real = where((x == 1) & (abs(y) < 1e-9), (math.log(2) - np.log(abs(y))) / 2, real)
    imag = np.arctan2(2 * y, (1 - x) * (1 + x) - y * y) / 2
    return _make(np.copysign(real, z.real), where(np.isinf(z) & (y == y), np.copysign(math.pi / 2, y), imag))


def _power(base: Any, exponent: Any) -> Any:
    fixed: Any = constant_of(exponent)
    if fixed == 0.5:
        return np.sqrt(base)
    if fixed in range(1, _MAX_MULTIPLIED_EXPONENT + 1):
        return by_squaring(base, int(fixed.real))
    if fixed in range(-_MAX_MULTIPLIED_EXPONENT, 0):
        general = 1 / by_squaring(base, -int(fixed.real))
    else:
        general = np.exp(exponent * np.log(base))
    of_zero = where(exponent.real > 0, 0, constant(complex(math.nan, math.nan), base.dtype))
    return where(exponent == 0, 1, where(base == 0, of_zero, general))


COMPLEX: Rules = {
    **SHARED,
    "add": lambda a, b: _make(a.real + b.real, a.imag + b.imag),
    "subtract": lambda a, b: _make(a.real - b.real, a.imag - b.imag),
    "multiply": lambda a, b: _make(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real),
    "divide": _divide,
    "reciprocal": lambda z: 1 / z,
    "negative": lambda z: _make(-z.real, -z.imag),
    "conjugate": lambda z: _make(z.real, -z.imag),
    "absolute": lambda z: np.hypot(z.real, z.imag),
    "sign": lambda z: where(z == 0, 0, _make(z.real / abs(z), z.imag / abs(z))),
    "rint": lambda z: _make(np.rint(z.real), np.rint(z.imag)),
    "equal": lambda a, b: (a.real == b.real) & (a.imag == b.imag),
    "not_equal": lambda a, b: (a.real != b.real) | (a.imag != b.imag),
    "less": _ordering(np.less, np.less),
    "less_equal": _ordering(np.less, np.less_equal),
    "greater": _ordering(np.greater, np.greater),
    "greater_equal": _ordering(np.greater, np.greater_equal),
    "minimum": lambda a, b: select(np.isnan(a) | (a <= b), a, b),
    "maximum": lambda a, b: select(np.isnan(a) | (a >= b), a, b),
    "fmin": lambda a, b: select(np.isnan(b) | (a <= b), a, b),
    "fmax": lambda a, b: select(np.isnan(b) | (a >= b), a, b),
    "isnan": lambda z: np.isnan(z.real) | np.isnan(z.imag),
    "isinf": lambda z: np.isinf(z.real) | np.isinf(z.imag),
    "isfinite": lambda z: np.isfinite(z.real) & np.isfinite(z.imag),
    "sqrt": _sqrt,
    "exp": _exp,
    "exp2": lambda z: _exp(_scaled(z, math.log(2))),
    "expm1": _expm1,
    "log": _log,
    "log2": lambda z: _scaled(_log(z), math.log2(math.e)),
    "log10": lambda z: _scaled(_log(z), math.log10(math.e)),
    "log1p": lambda z: _log(_make(z.real + 1, z.imag)),
    **dict.fromkeys(("power", "float_power"), _power),
    "sinh": _sinh,
    "cosh": _cosh,
    "tanh": _tanh,
    "sin": lambda z: _over_i(_sinh(_times_i(z))),
    "cos": lambda z: _cosh(_times_i(z)),
    "tan": lambda z: _over_i(_tanh(_times_i(z))),
    "arcsin": _arcsin,
    "arccos": _arccos,
    "arctan": lambda z: _over_i(_arctanh(_times_i(z))),
    "arcsinh": lambda z: _over_i(_arcsin(_times_i(z))),
    "arccosh": _arccosh,
    "arctanh": _arctanh,
}
