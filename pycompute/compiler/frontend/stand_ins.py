"""What the built-in functions, `math` and the number types mean for traced values."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, partial, reduce
from typing import Any

import numpy as np

from pycompute import upward
from pycompute.compiler.dtypes import FLOAT32, FLOAT64, INT64, DType, element_type, is_lanewise
from pycompute.compiler.frontend.control import routines
from pycompute.compiler.frontend.control.optional import required, settled
from pycompute.compiler.frontend.memory import sequences
from pycompute.compiler.frontend.memory.sequences import Indexed
from pycompute.compiler.frontend.memory.tables import Table
from pycompute.compiler.frontend.outside import OuterObject, original_of
from pycompute.compiler.frontend.tracer import active, refusal
from pycompute.compiler.frontend.values.casts import convert, convert_elements, host_cast, promote
from pycompute.compiler.frontend.values.choices import as_common, common_type, joined_type, select
from pycompute.compiler.frontend.values.faults import check, require_uncaught
from pycompute.compiler.frontend.values.numbers import array_among, fits, kind_of, operand, weakness
from pycompute.compiler.frontend.values.structs import assemble
from pycompute.compiler.frontend.values.symbols import on_host
from pycompute.compiler.frontend.values.traced import CONVERTED, STRONG, WEAK, Traced, as_one_bool, compute
from pycompute.compiler.frontend.values.ufuncs import apply
from pycompute.compiler.frontend.values.weak import as_int
from pycompute.compiler.host_casts import astype
from pycompute.errors import public

# `min` and `max` call `key` in a loop if a range is longer than this.
_UNROLLED_KEYS = 32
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
# The functions of `math` that raise for no finite or infinite argument.
_NEVER_RAISE = frozenset({
    "isnan", "isinf", "isfinite", "fabs", "copysign", "atan", "atan2", "asinh", "tanh", "cbrt", "erf", "erfc",
    "degrees", "radians", "frexp", "modf", "nextafter", "hypot", "gcd", "lcm",
})  # fmt: skip
_ON_INTEGERS = ("floor", "ceil", "trunc", "gcd", "lcm")


def dtype_of(dtype_like: Any) -> DType:
    """The element type that a traced function names."""
    return element_type(upward.calls.on_the_host(dtype_like))


@public
def cast(x: Any, dtype: Any) -> Any:
    """Convert a value inside a traced function, as NumPy's `astype` does.

    A tuple converts to a struct or vector type by position. An array or a number is converted on the
    host, so the same function also runs on NumPy data. Raises a TypeError if there is no such conversion.
    """
    target = dtype_of(dtype)
    if active.get() is None or (type(x) is np.ndarray and x.ndim):
        return np.array(x, target)[()] if isinstance(x, tuple) else astype(np.asarray(x), target)[()]
    x = x if isinstance(x, tuple | list) else operand(x)
    if target.kind == "V" or isinstance(x, Traced | tuple | list):
        return convert_elements(x, target)
    return host_cast(x, target)


def _on_numbers(original: Any, traced: Callable[..., Any]) -> Callable[..., Any]:
    """Calls `traced` if an argument is traced, and else the original."""

    def function(*args: Any, **options: Any) -> Any:
        if upward.calls.is_traced(args):
            return traced(
                *[each if isinstance(each, tuple | list) else operand(each) for each in args], **options
            )
        args = tuple(
            each
            if type(each) is not OuterObject and isinstance(each, int | float | complex | np.generic)
            else upward.calls.on_the_host(each)
            for each in args
        )
        return on_host(partial(original, **options) if options else original, *args)

    return function


def _python_float(value: Traced) -> Traced:
    return convert(as_one_bool(value), FLOAT64)._with(value._weak or CONVERTED)


def _python_complex(real: Any, imag: Any = None) -> Traced:
    if imag is None:
        return convert(real, np.dtype(complex))._with(CONVERTED)
    if common_type([real, imag]).kind == "c":
        raise refusal("complex(a, b) can be traced only for real a and b")
    return assemble(np.dtype(complex), [convert(real, FLOAT64), convert(imag, FLOAT64)])._with(CONVERTED)


def _numpy_scalar(dtype: DType, value: Any) -> Traced:
    return (
        promote(value, dtype) if weakness(value) and type(value) is Traced else convert_elements(value, dtype)
    )


def _is_looped(items: Any) -> bool:
    """Whether a built-in function must go through these items by a loop of the IR."""
    if type(items) is Table:
        return True
    return hasattr(type(items), "_each") or isinstance(items, Indexed)


def _looping(original: Any, routine: Callable[..., Any]) -> Callable[..., Any]:
    def function(items: Any, *args: Any, **options: Any) -> Any:
        if _is_looped(items) and not (original is next and not hasattr(type(items), "_each")):
            return routines.run(routine, items, *args, *options.values())
        return original(items, *args, **options)

    return function


def _in_common(best: Any, other: Any) -> tuple[list[Any], Any, Any]:
    """The two as operands, with the type and the weakness of a choice between them."""
    if any(isinstance(each, tuple | list) for each in (best, other)):
        return [best, other], common_type([best, other]), STRONG
    pair = [operand(best), operand(other)]
    return pair, *joined_type(pair)


def _replaced_if(test: Any, best: Any, other: Any) -> Any:
    if array_among((best, other)) is not None:  # a branch keeps track of an array's other names
        return other if test else best
    _, dtype, weak = _in_common(best, other)
    return select(test, as_common(other, dtype), as_common(best, dtype))._with(weak)


def _extreme(original: Any, ufunc: np.ufunc, beats: np.ufunc) -> Callable[..., Any]:
    def pick(best: Any, other: Any) -> Any:
        best, other = required(best), required(other)
        if not upward.calls.is_traced((best, other)):
            return on_host(original, best, other)
        pair, dtype, weak = _in_common(best, other)
        if dtype.kind == "V" and not is_lanewise(dtype):
            return _replaced_if(apply(beats, other, best), best, other)
        if dtype.kind not in "iu":
            return apply(
                ufunc, *[each._with(STRONG) if weakness(each) == CONVERTED else each for each in pair]
            )._with(weak)
        return apply(ufunc, *[as_common(each, dtype) if fits(each, dtype) else each for each in pair])._with(
            weak
        )

    def pick_by(key: Any, items: Any) -> Any:
        """Calls `key` once for each item, since it may have effects."""
        best = required(items[0])
        top = key(best)
        # Keys that the host knows are left to it, since they may be text or integers of any size.
        if type(items) is range and items[_UNROLLED_KEYS:] and upward.calls.is_traced(top):
            return routines.run(routines.best_by, items[1:], key, partial(apply, beats), (), (top, best))
        for other in map(required, items[1:]):
            rank = key(other)
            if upward.calls.is_traced((rank, top)):
                wins = as_one_bool(apply(beats, rank, top))
                top, best = _replaced_if(wins, top, rank), _replaced_if(wins, best, other)
            else:
                top, best = original((top, best), (rank, other), key=lambda pair: pair[0])
        return best

    def extreme(*args: Any, key: Any = None, **options: Any) -> Any:
        items = args[0] if len(args) == 1 else args
        if _is_looped(items):
            if key is None:
                return routines.run(routines.best, items, pick, tuple(options.values()))
            return routines.run(routines.best_by, items, key, partial(apply, beats), tuple(options.values()))
        items = items if type(items) is range else list(items)
        if not items:
            return original(items, **options)
        return reduce(pick, items) if key is None else pick_by(key, items)

    return extreme


def _math_function(name: str) -> Callable[..., Any]:
    """For a NumPy float, a function of `math` means the ufunc.

    Anything else is taken as Python takes it, and gives a Python number.
    """
    ufunc = getattr(np, _UFUNC_NAMES.get(name, name), None)

    def traced(*args: Any) -> Any:
        if not (isinstance(ufunc, np.ufunc) or name in _OPENCL_NAMES or name == "isqrt"):
            raise refusal(f"math.{name} cannot be traced")
        if name == "log" and len(args) == 2:
            return stand_ins()[math.log](args[0]) / stand_ins()[math.log](args[1])
        if name not in _NEVER_RAISE:
            require_uncaught(f"math.{name}", ValueError, OverflowError)
        values = list(args)
        for place, value in enumerate(args):
            if type(value) is Traced and kind_of(value) in "biu" and (name, place) != ("ldexp", 1):
                values[place] = as_int(value) if name in (*_ON_INTEGERS, "isqrt") else _python_float(value)
        weak = [weakness(each) for each in (values[:1] if name == "ldexp" else values)]
        values = [each._with(STRONG) if weakness(each) == CONVERTED else each for each in values]
        if name in _OPENCL_NAMES or name == "isqrt":
            result: Any = (
                _isqrt(*values) if name == "isqrt" else _opencl_function(_OPENCL_NAMES[name], values)
            )
        else:
            assert ufunc is not None
            if name == "lcm":
                result = reduce(_lcm, values)
            elif name in ("hypot", "gcd") and len(values) > 2:
                result = reduce(ufunc, values)
            else:
                result = ufunc(*values)
        if name.startswith("is") and name != "isqrt":
            return result._with(WEAK)
        if not all(weak) or isinstance(result, tuple):
            return result
        return result._with(max(weak))

    return traced


def _lcm(a: Any, b: Any) -> Any:
    """The least common multiple as a Python integer, which faults past 64 bits."""
    divisor = apply(np.maximum, apply(np.gcd, a, b), 1)
    a, b, divisor = (
        each._with(WEAK) if type(each) is Traced else on_host(int, each) for each in (a, b, divisor)
    )
    return abs(a // divisor * b)


def _isqrt(value: Traced) -> Any:
    check(value >= 0, ValueError, "math.isqrt of a negative number")
    root: Any = np.sqrt(convert(value, FLOAT64)).astype(INT64)
    root = root - (root * root > value)
    return root + (value - root * root > 2 * root)


def _opencl_function(name: str, args: list[Any]) -> Traced:
    dtype = np.promote_types(common_type(args), np.float16)
    if dtype.kind != "f":
        raise refusal(f"{name} needs real numbers, not {dtype}")
    values = [as_common(each, FLOAT64 if dtype == FLOAT64 else FLOAT32) for each in args]
    return compute("math", values[0].dtype, *values, attribute=name).astype(dtype)


def _length(value: Any) -> Any:
    value = required(value)
    if type(value) is Table:
        return value.shape[0]
    if isinstance(value, Indexed):
        count = value._count()
        return count._with(WEAK) if type(count) is Traced else count
    return len(value)


def _type(value: Any, *rest: Any) -> Any:
    value = settled(value)
    if rest:
        return type(value, *rest)
    original = original_of(value)
    return value.__class__ if original is value else type(original)


def _is_instance(value: Any, kinds: Any) -> bool:
    return isinstance(settled(value), upward.calls.on_the_host(kinds))


def _is_scalar(value: Any) -> bool:
    return np.isscalar(1 if weakness(value) else value)


@cache
def stand_ins() -> dict[Any, Callable[..., Any]]:
    """What takes the place of each built-in function and type that needs it."""
    traced: dict[Any, Callable[..., Any]] = {
        bool: lambda value: value._truth()._with(WEAK),
        int: lambda value: as_int(value),
        float: _python_float,
        complex: _python_complex,
    }
    traced |= {np.dtype(code).type: partial(_numpy_scalar, element_type(code)) for code in "?bBhHiIlLqQefdFD"}
    traced |= {
        each: _math_function(name) for name, each in vars(math).items() if callable(each) and name[0] != "_"
    }
    others: dict[Any, Callable[..., Any]] = {
        len: _length,
        min: _extreme(min, np.minimum, np.less),
        max: _extreme(max, np.maximum, np.greater),
        sum: _looping(sum, routines.total),
        math.prod: _looping(math.prod, routines.product),
        any: _looping(any, routines.any_true),
        all: _looping(all, routines.all_true),
        next: _looping(next, routines.first),
        range: sequences.counted,
        zip: sequences.zipped,
        enumerate: sequences.enumerated,
        reversed: sequences.backwards,
        type: _type,
        isinstance: _is_instance,
        issubclass: lambda *kinds: issubclass(*upward.calls.on_the_host(kinds)),
        np.isscalar: _is_scalar,
    }
    return {original: _on_numbers(original, function) for original, function in traced.items()} | others


# These go through a generator expression by a loop of the IR.
CONSUMERS = frozenset({sum, math.prod, min, max, any, all, next})
