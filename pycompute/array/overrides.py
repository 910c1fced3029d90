"""NumPy's own functions on arrays (NEP 13 and NEP 18). None copies to the host unasked."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pycompute import upward
from pycompute.array import linalg
from pycompute.array.conversion import as_array
from pycompute.array.core import Array
from pycompute.array.elementwise import apply_ufunc, is_operand, store_result
from pycompute.array.products import matmul, vecdot
from pycompute.array.reductions import fold, scan
from pycompute.array.shapes import as_axis
from pycompute.compiler.scalars import beside
from pycompute.errors import InvalidTypeError

_ON_HOST = "convert with np.asarray to run it on the host"
_NAMES = {"amax": "max", "amin": "min", "around": "round"}
_KEYWORDS = {"a_min": "min", "a_max": "max", "newshape": "shape"}
_DEFAULTS = {"where": True, "casting": "same_kind", "subok": True, "order": "C", "out": None}


def _size(a: Array, axis: int | None = None) -> int:
    return a.size if axis is None else a.shape[as_axis(axis, a.ndim)]


_QUESTIONS: dict[Any, Callable[..., Any]] = {
    np.shape: lambda a: a.shape,
    np.ndim: lambda a: a.ndim,
    np.size: _size,
    np.iscomplexobj: lambda x: x.dtype.kind == "c",
    np.isrealobj: lambda x: x.dtype.kind != "c",
}


def _without_defaults(options: dict[str, Any]) -> dict[str, Any]:
    return {
        _KEYWORDS.get(name, name): value
        for name, value in options.items()
        if not (name in _DEFAULTS and isinstance(value, bool | str | None) and value == _DEFAULTS[name])
    }


def call(function: Callable[..., Any], args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """One of the namespace's functions, with NumPy's keywords. A TypeError names any that it lacks."""
    options = _without_defaults(options)
    out = options.pop("out", None)
    try:
        result = function(*args, **options)
    except TypeError as error:
        if type(error) is not TypeError:
            raise
        raise InvalidTypeError(f"on an Array, {error}") from None
    return result if out is None else store_result(out, result)


def array_function(function: Any, types: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    if not all(issubclass(kind, Array | np.ndarray) for kind in types):
        return NotImplemented
    if function in _QUESTIONS:
        return _QUESTIONS[function](*args, **options)
    name, namespace = (
        _NAMES.get(function.__name__, function.__name__),
        {"numpy": upward.array, "numpy.linalg": linalg}.get(function.__module__),
    )
    if namespace is None or name not in namespace.__all__:
        raise InvalidTypeError(f"{function.__module__}.{name} does not take an Array: {_ON_HOST}")
    return call(getattr(namespace, name), args, options)


def array_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
    outs, options = options.pop("out", ()), _without_defaults(options)
    element = next(each.dtype for each in (*inputs, *outs, options.get("where")) if type(each) is Array)
    if not all(is_operand(beside(each, element)) for each in (*inputs, *outs) if each is not None):
        return NotImplemented
    name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
    function = {"matmul": matmul, "vecdot": vecdot}.get(name) or _METHODS.get(method)
    if function is None or (ufunc.signature and function not in (matmul, vecdot)):
        raise InvalidTypeError(f"np.{name} does not take an Array: {_ON_HOST}")
    if function is _elementwise:
        return call(function, (ufunc, inputs, outs), options)
    return call(
        function,
        inputs if ufunc.signature else (ufunc, *inputs),
        {**options, "out": outs[0] if outs else None},
    )


def _elementwise(ufunc: np.ufunc, inputs: Any, outs: Any, *, dtype: Any = None, where: Any = True) -> Any:
    return apply_ufunc(ufunc, inputs, outs, dtype, where)


def _reduce(
    ufunc: np.ufunc, x: Any, *, axis: Any = 0, dtype: Any = None, keepdims: bool = False, initial: Any = None
) -> Array:
    return fold(x, ufunc, axis, keepdims, initial, dtype)


def _accumulate(ufunc: np.ufunc, x: Any, *, axis: int = 0, dtype: Any = None) -> Array:
    return scan(x, ufunc, axis, dtype=dtype)


def _outer(ufunc: np.ufunc, a: Any, b: Any, *, dtype: Any = None) -> Any:
    left = as_array(a)
    return apply_ufunc(ufunc, (left.reshape(left.shape + (1,) * np.ndim(b)), b), (), dtype)


_METHODS: dict[str, Callable[..., Any]] = {
    "__call__": _elementwise,
    "reduce": _reduce,
    "accumulate": _accumulate,
    "outer": _outer,
}
