"""Versions of `math`, `min`, `max` and the number types that also take traced values."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, partial, reduce
from typing import Any

import numpy as np

from pycompute import upward
from pycompute.compiler.dtypes import FLOAT32, FLOAT64, DType, element_type, is_lanewise
from pycompute.compiler.frontend.choices import as_common, common_type, select
from pycompute.compiler.frontend.numbers import operand
from pycompute.compiler.frontend.structs import assemble
from pycompute.compiler.frontend.symbols import length_of, on_host
from pycompute.compiler.frontend.traced import Traced
from pycompute.compiler.ir.graph import active, compute
from pycompute.compiler.lowering.casts import convert, host_cast
from pycompute.errors import InvalidTypeError, public

_UFUNC_NAMES = {"pow": "power", "atan2": "arctan2"} | {
    f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")
}
_OPENCL_NAMES = {
    "erf": "erf",
    "erfc": "erfc",
    "gamma": "tgamma",
    "lgamma": "lgamma",
    "remainder": "remainder",
}


class StandIn:
    """Calls `traced` when an argument is traced, and else behaves as the original."""

    def __init__(self, original: Any, traced: Callable[..., Any]) -> None:
        self._original = original
        self._traced = traced

    def __call__(self, *args: Any, **options: Any) -> Any:
        if _any_traced(args):
            return self._traced(*args, **options)
        return on_host(partial(self._original, **options), *args)

    def __getattr__(self, name: str) -> Any:
        if name == "dtype":  # NumPy reads this where it is given a type
            return np.dtype(self._original)
        return getattr(self._original, name)

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, self._original)

    def __eq__(self, other: object) -> bool:
        return bool(other == self._original)

    def __hash__(self) -> int:
        return hash(self._original)


def _any_traced(values: Any) -> bool:
    return any(
        isinstance(each, Traced) or (isinstance(each, tuple | list) and _any_traced(each)) for each in values
    )


def dtype_of(dtype_like: Any) -> DType:
    """The element type that a traced function names."""
    return element_type(dtype_like._original if isinstance(dtype_like, StandIn) else dtype_like)


@public
def cast(x: Any, dtype: Any) -> Any:
    """Convert a value inside a traced function, as NumPy's `astype` does.

    A tuple converts to a struct or vector type by position. An array or a number is converted on the
    host, so the same function also runs on NumPy data. Raises a TypeError if there is no such conversion.
    """
    target = dtype_of(dtype)
    if active.get() is None or (isinstance(x, np.ndarray) and x.ndim):
        return np.array(x, target)[()] if isinstance(x, tuple) else np.asarray(x).astype(target)[()]
    if target.kind == "V" or isinstance(x, Traced | tuple | list):
        return convert(x, target)
    return host_cast(operand(x), target)


def _extreme(original: Any, ufunc: np.ufunc, beats: np.ufunc) -> Callable[..., Any]:
    def pick(best: Any, other: Any, key: Any) -> Any:
        keys = (other, best) if key is None else (key(other), key(best))
        if not _any_traced(keys):
            return on_host(original, best, other) if key is None else original(best, other, key=key)
        dtype = common_type([best, other])
        if key is None and (dtype.kind != "V" or is_lanewise(dtype)):
            return upward.ufuncs.apply(ufunc, best, other)
        return select(upward.ufuncs.apply(beats, *keys), as_common(other, dtype), as_common(best, dtype))

    def extreme(*args: Any, key: Any = None, **options: Any) -> Any:
        items = list(args[0] if len(args) == 1 else args)
        return reduce(partial(pick, key=key), items) if items else original(items, **options)

    return extreme


def _math_function(name: str) -> Callable[..., Any]:
    ufunc = getattr(np, _UFUNC_NAMES.get(name, name), None)

    def traced(*args: Any) -> Any:
        if name in _OPENCL_NAMES:
            return _opencl_function(_OPENCL_NAMES[name], args)
        if name == "prod":
            return math.prod(*args)
        if not isinstance(ufunc, np.ufunc):
            raise InvalidTypeError(f"math.{name} cannot be traced")
        if name == "log" and len(args) == 2:
            logarithm = stand_ins()[math.log]
            return logarithm(args[0]) / logarithm(args[1])
        if name in ("hypot", "gcd", "lcm") and len(args) > 2:
            return reduce(ufunc, args)
        return ufunc(*args)

    return traced


def _opencl_function(name: str, args: tuple[Any, ...]) -> Traced:
    dtype = np.promote_types(common_type(args), np.float16)
    if dtype.kind != "f":
        raise InvalidTypeError(f"{name} needs real numbers, not {dtype}")
    values = [as_common(each, FLOAT64 if dtype == FLOAT64 else FLOAT32) for each in args]
    template = name + ("({0}, {1})" if name == "remainder" else "({0})")
    return compute(template, values[0].dtype, *values).astype(dtype)


def _complex(real: Any, imag: Any = None) -> Traced:
    if imag is None:
        return convert(real, np.dtype(complex))
    if common_type([real, imag]).kind == "c":
        raise InvalidTypeError("complex(a, b) can be traced only for real a and b")
    return assemble(np.dtype(complex), [convert(real, FLOAT64), convert(imag, FLOAT64)])


@cache
def stand_ins() -> dict[Any, Any]:
    """The replacement for each built-in function and type that has one."""
    types = [bool, int, float, *(np.dtype(code).type for code in "?bBhHiIlLqQefdFD")]
    table: dict[Any, Any] = {
        kind: StandIn(kind, partial(convert, dtype=element_type(kind))) for kind in types
    }
    for name, function in vars(math).items():
        if callable(function) and not name.startswith("_"):
            table[function] = StandIn(function, _math_function(name))
    table[complex] = StandIn(complex, _complex)
    table[len] = length_of
    table[min] = _extreme(min, np.minimum, np.less)
    table[max] = _extreme(max, np.maximum, np.greater)
    return table
