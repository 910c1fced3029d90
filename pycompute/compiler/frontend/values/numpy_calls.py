"""The NumPy functions that can be traced although they are not ufuncs."""

from __future__ import annotations

import inspect
import math
import operator
from collections.abc import Callable
from functools import cache, partial, reduce, wraps
from typing import Any

import numpy as np

from pycompute.compiler.dtypes import BOOL, is_lanewise
from pycompute.compiler.frontend.tracer import refusal
from pycompute.compiler.frontend.values.casts import convert
from pycompute.compiler.frontend.values.choices import reshaped, where
from pycompute.compiler.frontend.values.numbers import array_among, constant, fits, kind_of, operand, zero
from pycompute.compiler.frontend.values.structs import assemble, part, parts
from pycompute.compiler.frontend.values.symbols import fixed
from pycompute.compiler.frontend.values.traced import Traced
from pycompute.compiler.frontend.values.ufuncs import apply


def _on_each(function: Callable[..., Traced]) -> Callable[..., Traced]:
    """A function of one number, extended to each element of an array, an array field or a vector type."""

    @wraps(function)
    def extended(a: Any, *args: Any, **options: Any) -> Any:
        if (array := array_among([a])) is not None:
            return array._elementwise(lambda each: extended(each, *args, **options), [a])
        if a.dtype.kind != "V":
            return function(a, *args, **options)
        if not is_lanewise(a.dtype):
            raise refusal("this function is not defined for structs and tuples; compute with their fields")
        results = [extended(each, *args, **options) for each in parts(a)]
        return assemble(reshaped(a.dtype, tuple(each.dtype for each in results)), results)

    return extended


@_on_each
def rounded(a: Traced, decimals: int = 0) -> Traced:
    """NumPy's `round`: to even, and of the same type."""
    decimals = operator.index(decimals)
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


@_on_each
def _real(value: Traced) -> Traced:
    return part(value, 0) if value.dtype.kind == "c" else value


@_on_each
def _imag(value: Traced) -> Traced:
    return part(value, 1) if value.dtype.kind == "c" else zero(value.dtype)


@_on_each
def _angle(z: Traced, deg: bool = False) -> Traced:
    angle = apply(np.arctan2, _imag(z), _real(z))
    return angle * constant(180 / math.pi, angle.dtype) if deg else angle


def _without_arrays(function: Callable[[Any], Traced]) -> Callable[[Any], Traced]:
    """NumPy's `real` and `imag` of an array are views, which a new array cannot stand for."""

    def checked(value: Any) -> Traced:
        if array_among([value]) is not None:
            raise refusal("np.real and np.imag of a whole array cannot be traced; take those of its elements")
        return function(value)

    return checked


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
    left, right = _shape(a), _shape(b)
    if not (left and right):
        return apply(np.multiply, a, b)
    if len(left) > 1 or len(right) > 1:
        raise refusal("np.dot of matrices cannot be traced; write the sums with loops")
    if left != right:
        raise refusal(f"np.dot needs equal lengths, not {left[0]} and {right[0]}")
    return reduce(operator.add, operand(apply(np.multiply, a, b)))


def _shape(a: Any) -> tuple[int, ...]:
    """A vector type counts as an array."""
    if (array := array_among([a])) is not None:
        return tuple(array._fixed_shape())
    if isinstance(a, tuple | list):
        return len(a), *(_shape(a[0]) if a else ())
    if type(a) is np.ndarray:
        return tuple(a.shape)
    a = operand(a)
    return (a.dtype.shape or (len(a),)) if kind_of(a) == "V" else ()


CALLS: dict[Any, Callable[..., Any]] = {
    np.where: where,
    np.clip: _clip,
    np.round: rounded,
    np.around: rounded,
    np.real: _without_arrays(_real),
    np.imag: _without_arrays(_imag),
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
