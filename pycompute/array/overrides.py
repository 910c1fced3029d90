"""NumPy's own functions on arrays (NEP 13 and NEP 18). None copies to the host unasked."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from pycompute import upward
from pycompute.algorithms.arithmetic import HOST_ADVICE
from pycompute.array import linalg
from pycompute.array.conversion import as_array, as_arrays, asarray
from pycompute.array.core import Array
from pycompute.array.elementwise import apply_ufunc, is_operand, store_result
from pycompute.array.products import matmul, vecdot
from pycompute.array.reductions import fold, scan
from pycompute.array.shapes import as_axis
from pycompute.compiler.scalars import beside
from pycompute.errors import InvalidTypeError, InvalidValueError

_NAMES = {"amax": "max", "amin": "min", "around": "round"}
_KEYWORDS = {"a_min": "min", "a_max": "max", "newshape": "shape"}
# NumPy's keywords with their default values, which are dropped; then the functions with other defaults.
_DEFAULTS = {"where": (True,), "casting": ("same_kind",), "subok": (True, False), "order": ("C", "K")}
_OWN_DEFAULTS: dict[str, dict[str, Any]] = {
    **{name: {"casting": ()} for name in ("astype", "can_cast")},
    **{name: {"order": ("C",)} for name in ("ravel", "reshape")},
    **{name: {"order": (None,)} for name in ("argsort", "sort")},
}
_COMMON = frozenset({"axis", "keepdims", "dtype"})  # They need no translation.
# These functions accumulate in the type of `out`, unless they are given a `dtype`.
_ACCUMULATING = frozenset({
    "sum", "prod", "mean", "cumsum", "cumprod", "cumulative_sum", "cumulative_prod", "_reduce", "_accumulate",
})  # fmt: skip


def _size(a: Array, axis: int | None = None) -> int:
    return a.size if axis is None else a.shape[as_axis(axis, a.ndim)]


_QUESTIONS: dict[Any, Callable[..., Any]] = {
    np.shape: lambda a: a.shape,
    np.ndim: lambda a: a.ndim,
    np.size: _size,
    np.iscomplexobj: lambda x: x.dtype.kind == "c",
    np.isrealobj: lambda x: x.dtype.kind != "c",
    np.real: lambda val: val.real,
    np.imag: lambda val: val.imag,
}


def _without_defaults(function: str, options: dict[str, Any]) -> dict[str, Any]:
    defaults: dict[str, Any] = {**_DEFAULTS, **_OWN_DEFAULTS.get(function, {})}
    return {
        _KEYWORDS.get(name, name): value
        for name, value in options.items()
        if not (isinstance(value, bool | str | None) and value in defaults.get(name, ()))
    }


def call(function: Callable[..., Any], args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """One of the namespace's functions, with NumPy's keywords. A TypeError names any that it lacks."""
    name = function.__name__
    if not _COMMON.issuperset(options):
        options = _without_defaults(name, options)
    out = options.pop("out", None)
    if out is not None:
        target = out if isinstance(out, np.ndarray) else asarray(out, copy=False)
        if name in _ACCUMULATING and 0 < len(args) < 3 and options.get("dtype") is None:
            options["dtype"] = _accumulator(as_array(args[-1 if name[0] == "_" else 0]), target)
    try:
        result = function(*args, **options)
    except TypeError as error:
        if type(error) is not TypeError:
            raise
        raise InvalidTypeError(f"on an Array, {error}") from None
    if out is None:
        return result
    if result.shape != target.shape and name != "clip":
        raise InvalidValueError(f"the result has shape {result.shape}, and the output has {target.shape}")
    return store_result(out, result)


def _accumulator(x: Array, out: Any) -> Any:
    """The type of `out`, if that is a float which holds all the values of `x`."""
    is_wider = out.dtype.kind in "fc" and out.dtype != x.dtype and np.can_cast(x.dtype, out.dtype)
    return out.dtype if is_wider else None


def array_function(function: Any, types: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    if not all(issubclass(kind, Array | np.ndarray) for kind in types):
        return NotImplemented
    if function in _QUESTIONS:
        return _QUESTIONS[function](*args, **options)
    name = _NAMES.get(function.__name__, function.__name__)
    namespace = {"numpy": upward.array, "numpy.linalg": linalg}.get(function.__module__)
    if namespace is None or name not in namespace.__all__:
        raise InvalidTypeError(f"{function.__module__}.{name} does not take an Array: {HOST_ADVICE}")
    if namespace is linalg and name in linalg.ON_HOST:  # NumPy's defaults and types are not the standard's
        given = inspect.signature(function).bind(*args, **options).arguments
        return linalg.on_host(function, *[given.pop(each) for each in "aAxb" if each in given], **given)
    return call(getattr(namespace, name), args, options)


def array_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
    outs = options.pop("out", ())
    element = next(each.dtype for each in (*inputs, *outs, options.get("where")) if type(each) is Array)
    if not all(is_operand(beside(each, element)) for each in (*inputs, *outs) if each is not None):
        return NotImplemented
    name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
    function = {"matmul": matmul, "vecdot": vecdot}.get(name) or _METHODS.get(method)
    if function is None or (ufunc.signature and function not in (matmul, vecdot)):
        raise InvalidTypeError(f"np.{name} does not take an Array: {HOST_ADVICE}")
    if function is _elementwise:
        return call(function, (ufunc, inputs, outs), options)
    args = inputs if ufunc.signature else (ufunc, *inputs)
    return call(function, args, {**options, "out": outs[0] if outs else None})


def _elementwise(ufunc: np.ufunc, inputs: Any, outs: Any, *, dtype: Any = None, where: Any = True) -> Any:
    return apply_ufunc(ufunc, inputs, outs, dtype, where)


def _reduce(
    ufunc: np.ufunc, x: Any, *, axis: Any = 0, dtype: Any = None, keepdims: bool = False, initial: Any = None
) -> Array:
    return fold(x, ufunc, axis, keepdims, initial, dtype)


def _accumulate(ufunc: np.ufunc, x: Any, *, axis: int = 0, dtype: Any = None) -> Array:
    return scan(x, ufunc, axis, dtype=dtype)


def _outer(ufunc: np.ufunc, a: Any, b: Any, *, dtype: Any = None) -> Any:
    left, right = as_arrays(a, b)
    return apply_ufunc(ufunc, (left.reshape(left.shape + (1,) * right.ndim), right), (), dtype)


_METHODS: dict[str, Callable[..., Any]] = {
    "__call__": _elementwise,
    "reduce": _reduce,
    "accumulate": _accumulate,
    "outer": _outer,
}
