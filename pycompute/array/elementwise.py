"""Functions of each element. None runs a kernel: each returns a lazy expression."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute import upward
from pycompute.algorithms.arithmetic import HOST_RANGES, WEAK, overrides_ufuncs, require_castable
from pycompute.array.conversion import as_array, as_arrays, asarray
from pycompute.array.core import Array, wrap
from pycompute.array.shapes import broadcast
from pycompute.array.values import steps
from pycompute.array.values.fusion import Value, apart_from, assign, combine, compute
from pycompute.array.values.placement import Placement
from pycompute.array.values.steps import (
    VALUES,
    as_type,
    cast,
    common_type,
    either,
    mapped,
    rounding,
    same,
    step,
    ufunc_step,
)
from pycompute.compiler import element_type
from pycompute.compiler.dtypes import BOOL, FLOAT64
from pycompute.compiler.scalars import beside
from pycompute.errors import Failure, InvalidTypeError, InvalidValueError, public
from pycompute.memory.waiting import lock
from pycompute.opencl.base.peer import is_pyopencl
from pycompute.ranges.base import Range, as_integer
from pycompute.ranges.interop.columns import is_column, table_columns
from pycompute.ranges.interop.host import holds_values

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from pycompute.opencl import Queue


_PLAIN = WEAK | {Array}


def operands_of(data: Sequence[Any]) -> tuple[list[Any], Queue]:
    """Each operand as a `Value` or a host scalar, and their queue. At least one becomes a `Value`."""
    first = next((each for each in data if type(each) is Array), None)
    if first is not None and _PLAIN.issuperset(map(type, data)):
        return [each._value if type(each) is Array else each for each in data], first._value.queue
    element = FLOAT64 if first is None else first.dtype
    taken = [each if type(each) is Array else beside(each, element) for each in data]
    taken = [np.bool_(each) if type(each) is bool else each for each in taken]
    places = [k for k, each in enumerate(taken) if not (type(each) in WEAK or isinstance(each, np.generic))]
    places = places or [0]
    for place, array in zip(places, as_arrays(*[taken[k] for k in places]), strict=True):
        taken[place] = array._value
    return taken, taken[places[0]].queue


def is_operand(value: Any) -> bool:
    """False for an object that should get its own chance at an operator."""
    if isinstance(value, Failure):
        raise value.error
    if type(value) is Array or is_column(value) or table_columns(value) is not None:
        return True
    if overrides_ufuncs(value):
        return False
    is_number = isinstance(beside(value, FLOAT64), numbers.Complex | np.generic)
    is_data = isinstance(value, (Range, *HOST_RANGES)) or is_pyopencl(value, "Array", "pyopencl.array")
    return is_number or is_data or holds_values(value)


def operate_on_array(ufunc: np.ufunc, array: Array, other: Any, is_reflected: bool) -> Any:
    if not is_operand(beside(other, array.dtype)):
        return NotImplemented
    if is_reflected and is_pyopencl(other, "Array", "pyopencl.array"):
        raise InvalidTypeError(
            "a pyopencl array cannot be on the left of this operator, whose in-place form would leave it "
            "unchanged: put xp.asarray(array) there, which shares its memory"
        )
    return apply_ufunc(ufunc, (other, array) if is_reflected else (array, other))


def apply_ufunc(
    ufunc: np.ufunc,
    inputs: Sequence[Any],
    outs: Sequence[Any] = (),
    dtype: DTypeLike | None = None,
    where: Any = True,
) -> Any:
    operands, queue = operands_of(inputs)
    wanted = None if dtype is None else element_type(dtype)
    if ufunc.nout == 1 and outs and type(outs[0]) is Array and where is True:
        target = writable(outs[0])
        with lock:
            operands = [apart_from(e, target) if type(e) in VALUES else e for e in operands]
            value = combine(*ufunc_step(ufunc, operands, queue, wanted), queue)
            _require_storable(value, outs[0])
            if value.dtype != target.dtype:
                value = combine(step(same, (value.dtype,), target.dtype), (value,), queue)
            assign(target, value)
        return outs[0]
    results = [
        wrap(compute(*ufunc_step(ufunc, operands, queue, wanted, k), queue)) for k in range(ufunc.nout)
    ]
    for place, out in enumerate(outs):
        if out is not None:
            results[place] = store_result(out, results[place], where)
    return results[0] if ufunc.nout == 1 else tuple(results)


def writable(array: Array) -> Placement:
    place = array._place
    if place.repeats:
        raise InvalidValueError(
            "a broadcast array is read-only, since its elements share memory: write to a copy"
        )
    return place


def store_result(out: Any, result: Array, where: Any = True) -> Any:
    """Write to `out=`, which may be a NumPy array or anything that shares device memory, and return it."""
    target = out if isinstance(out, np.ndarray) else asarray(out, copy=False)
    _require_storable(result._value, target)
    if where is not True:
        result = _chosen(where, result.astype(target.dtype), target)
    target[...] = result.to_numpy() if isinstance(target, np.ndarray) else result
    return out


def _require_storable(value: Value, out: Any) -> None:
    require_castable(value.dtype, out.dtype)
    if broadcast(value.shape, out.shape) != out.shape:
        raise InvalidValueError(
            f"a result of shape {value.shape} does not fit an output of shape {out.shape}"
        )


def _function(name: str) -> Callable[..., Array]:
    ufunc = getattr(np, name)
    operate = steps.unary(ufunc)

    def unary(x: Any, /, *, out: Any = None) -> Any:
        if type(x) is Array and out is None:
            return wrap(operate(x._value))
        return apply_ufunc(ufunc, (x,), () if out is None else (out,))

    def binary(x1: Any, x2: Any, /, *, out: Any = None) -> Any:
        return apply_ufunc(ufunc, (x1, x2), () if out is None else (out,))

    function: Any = unary if ufunc.nin == 1 else binary
    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"`np.{name}` of each element."
    return public(function)


abs, acos, acosh, add, asin, asinh = map(_function, ("abs", "acos", "acosh", "add", "asin", "asinh"))
atan, atan2, atanh, bitwise_and = map(_function, ("atan", "atan2", "atanh", "bitwise_and"))
bitwise_invert, bitwise_left_shift = map(_function, ("bitwise_invert", "bitwise_left_shift"))
bitwise_or, bitwise_right_shift = map(_function, ("bitwise_or", "bitwise_right_shift"))
bitwise_xor, ceil, conj, copysign, cos = map(_function, ("bitwise_xor", "ceil", "conj", "copysign", "cos"))
cosh, divide, equal, exp, expm1, floor = map(_function, ("cosh", "divide", "equal", "exp", "expm1", "floor"))
floor_divide, greater, greater_equal = map(_function, ("floor_divide", "greater", "greater_equal"))
hypot, isfinite, isinf, isnan, less = map(_function, ("hypot", "isfinite", "isinf", "isnan", "less"))
less_equal, log, log10, log1p, log2 = map(_function, ("less_equal", "log", "log10", "log1p", "log2"))
logaddexp, logical_and, logical_not = map(_function, ("logaddexp", "logical_and", "logical_not"))
logical_or, logical_xor, maximum = map(_function, ("logical_or", "logical_xor", "maximum"))
minimum, multiply, negative, nextafter = map(_function, ("minimum", "multiply", "negative", "nextafter"))
not_equal, positive, pow, reciprocal = map(_function, ("not_equal", "positive", "pow", "reciprocal"))
remainder, sign, signbit, sin, sinh = map(_function, ("remainder", "sign", "signbit", "sin", "sinh"))
sqrt, square, subtract, tan, tanh = map(_function, ("sqrt", "square", "subtract", "tan", "tanh"))
trunc = _function("trunc")


@public
def real(x: Any, /) -> Array:
    """The real parts."""
    return wrap(mapped(_real, as_array(x)._value))


@public
def imag(x: Any, /) -> Array:
    """The imaginary parts."""
    return wrap(mapped(_imag, as_array(x)._value))


def _real(value: Any) -> Any:
    return np.real(value)


def _imag(value: Any) -> Any:
    return np.imag(value)


@public
def round(x: Any, /, decimals: int = 0) -> Array:
    """Each element rounded to this many decimals, with ties to even."""
    return wrap(mapped(rounding(as_integer(decimals, "decimals")), as_array(x)._value))


@public
def clip(x: Any, /, min: Any = None, max: Any = None) -> Array:
    """Each element, limited to the bounds that are given."""
    result = as_array(x)
    limits = np.iinfo(result.dtype) if result.dtype.kind in "iu" else None
    # As in NumPy, a Python integer beyond the type's own bound is no bound.
    if min is not None and not (limits and type(min) is int and min <= limits.min):
        result = apply_ufunc(np.maximum, (result, min))
    if max is not None and not (limits and type(max) is int and max >= limits.max):
        result = apply_ufunc(np.minimum, (result, max))
    return wrap(mapped(same, result._value))


@public
def where(condition: Any, x1: Any = None, x2: Any = None, /) -> Any:
    """`x1` where the condition holds, and else `x2`. With neither, `nonzero(condition)`."""
    if x1 is None and x2 is None:
        return upward.array.nonzero(condition)
    if x1 is None or x2 is None:
        raise InvalidValueError("where takes both of x1 and x2, or neither")
    return _chosen(condition, x1, x2)


def _chosen(condition: Any, x1: Any, x2: Any) -> Array:
    (test, *sides), queue = operands_of((condition, x1, x2))
    is_same = type(sides[0]) in VALUES and type(sides[1]) in VALUES and sides[0].dtype == sides[1].dtype
    dtype = sides[0].dtype if is_same else common_type(sides, queue)
    return wrap(mapped(either, as_type(test, BOOL), *[as_type(each, dtype) for each in sides], queue=queue))


@public
def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Array:
    """Whether `abs(a - b) <= atol + rtol * abs(b)` for each pair, or the two are the same infinity."""
    b = b * 1.0 if type(b) in WEAK else b
    x, y = as_arrays(a, b)
    y = b if type(b) in WEAK else y if y.dtype.kind in "fc" else y * 1.0
    finite = isfinite(y) if type(y) is Array else bool(np.isfinite(y))
    close: Array = ((abs(x - y) <= atol + rtol * y.__abs__()) & finite) | (x == y)
    return close | (isnan(x) & (y != y)) if equal_nan else close


@public
def nan_to_num(x: Any, /, *, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Array:
    """A copy of real numbers with NaNs and infinities replaced, by default by zero and the largest floats."""
    array = as_array(x)
    if array.dtype.kind == "c":
        raise InvalidTypeError("nan_to_num takes real numbers: apply it to a.real and a.imag")
    if array.dtype.kind != "f":
        return array.copy()
    kind, largest = array.dtype.type, np.finfo(array.dtype).max
    result = _chosen(array == np.inf, largest if posinf is None else kind(posinf), array)
    result = _chosen(array == -np.inf, -largest if neginf is None else kind(neginf), result)
    return _chosen(isnan(array), kind(nan), result)


@public
def astype(
    x: Any, dtype: DTypeLike, /, *, copy: bool = True, device: Any = None, casting: Any = "unsafe"
) -> Array:
    """The elements cast to `dtype`. Without `copy`, an array that has that type is returned as it is."""
    array, wanted = asarray(x, device=device), element_type(dtype)
    if array.dtype != wanted:
        if casting != "unsafe" and not upward.array.can_cast(array.dtype, wanted, casting):
            raise InvalidTypeError(
                f"the rule {casting!r} does not allow a cast from {array.dtype} to {wanted}"
            )
        return wrap(cast(array._value, wanted))
    return wrap(mapped(same, array._value)) if copy else array
