"""The NumPy functions that can be traced although they are not ufuncs."""

from __future__ import annotations

import inspect
import math
import operator
from collections.abc import Callable
from functools import cache, partial, reduce
from typing import Any

import numpy as np

from pycompute.compiler.dtypes import BOOL
from pycompute.compiler.frontend.tracer import refusal
from pycompute.compiler.frontend.values.casts import convert
from pycompute.compiler.frontend.values.choices import where
from pycompute.compiler.frontend.values.numbers import array_among, constant, fits, operand, zero
from pycompute.compiler.frontend.values.structs import part
from pycompute.compiler.frontend.values.symbols import fixed
from pycompute.compiler.frontend.values.traced import Traced
from pycompute.compiler.frontend.values.ufuncs import apply


def rounded(a: Traced, decimals: int = 0) -> Traced:
    """NumPy's `round`: to even, and of the same type."""
    decimals = operator.index(decimals)
    if (array := array_among([a])) is not None:
        return array._elementwise(partial(rounded, decimals=decimals), [a])  # type: ignore[no-any-return]
    if a.dtype.kind in "iu" and decimals >= 0:
        return a
    if decimals == 0:
        return apply(np.rint, a)
    scale = constant(10.0 ** abs(decimals), np.result_type(a.dtype, 1.0))
    result = apply(np.rint, a * scale) / scale if decimals > 0 else apply(np.rint, a / scale) * scale
    return result.astype(a.dtype)


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low = min if a_min is None else a_min
    high = max if a_max is None else a_max
    for bound, ufunc, outwards in ((low, np.maximum, -1), (high, np.minimum, 1)):
        # As in NumPy, a Python integer beyond the type's own bound is no bound.
        if bound is None or (
            isinstance(a, Traced) and not fits(bound, a.dtype) and fixed(bound) * outwards > 0
        ):
            continue
        a = apply(ufunc, a, bound)
    return a


def _real(value: Traced) -> Traced:
    return part(value, 0) if value.dtype.kind == "c" else value


def _imag(value: Traced) -> Traced:
    return part(value, 1) if value.dtype.kind == "c" else zero(value.dtype)


def _angle(z: Traced, deg: bool = False) -> Traced:
    angle = apply(np.arctan2, _imag(z), _real(z))
    return angle * constant(180 / math.pi, angle.dtype) if deg else angle


def _elements(a: Any) -> list[Traced]:
    a = operand(a)
    return [each for member in a for each in _elements(member)] if a.dtype.kind == "V" else [a]


def _fold(ufunc: np.ufunc) -> Callable[[Any], Any]:
    return lambda a: reduce(partial(apply, ufunc), _elements(a))


def _sum(a: Any) -> Traced:
    a = operand(a)
    if a.dtype.kind != "V":
        return convert(a, np.zeros(1, a.dtype).sum().dtype)
    return reduce(operator.add, map(_sum, a))


def _dot(a: Any, b: Any) -> Any:
    products = operand(apply(np.multiply, a, b))
    if len(products.dtype.shape) > 1:
        raise refusal("np.dot of matrices cannot be traced; write the sums with loops")
    return reduce(operator.add, products) if products.dtype.kind == "V" else products


CALLS: dict[Any, Callable[..., Any]] = {
    np.where: where,
    np.clip: _clip,
    np.round: rounded,
    np.around: rounded,
    np.real: _real,
    np.imag: _imag,
    np.angle: _angle,
    np.sum: _sum,
    np.dot: _dot,
    np.min: _fold(np.minimum),
    np.max: _fold(np.maximum),
    np.any: lambda a: reduce(operator.or_, [convert(each, BOOL) for each in _elements(a)]),
    np.all: lambda a: reduce(operator.and_, [convert(each, BOOL) for each in _elements(a)]),
    np.ndim: lambda a: a.ndim,
    np.shape: lambda a: a.shape,
}
METHODS = frozenset({"clip", "round", "sum", "dot", "min", "max", "any", "all"})
_signature = cache(inspect.signature)


def call(function: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """The value of a NumPy function with a traced argument."""
    name = f"{function.__module__}.{function.__name__}".replace("numpy", "np", 1)
    if function not in CALLS:
        known = ", ".join(sorted(each.__name__ for each in CALLS))
        raise refusal(f"{name} cannot be traced; write a loop, or use the ufuncs or {known}")
    try:
        _signature(CALLS[function]).bind(*args, **options)
    except TypeError:
        raise refusal(f"{name} cannot be traced with an axis or other such options; write a loop") from None
    return CALLS[function](*args, **options)
