"""Types and compiles the steps of expressions: ufuncs, casts and choices."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pycompute import upward
from pycompute.algorithms.arithmetic import NEGATIVE_POWER, POWERS, SIMPLE_POWERS, WEAK, resolve_loop
from pycompute.array.shapes import numpy_errors
from pycompute.array.values.fusion import Expression, Value, compute
from pycompute.array.values.placement import Placement
from pycompute.compiler import element_type
from pycompute.compiler.dtypes import DType
from pycompute.compiler.ir.code import Code
from pycompute.compiler.lowering.integers import COMPARISONS
from pycompute.compiler.scalars import packer, packs_as_it_is, scalar_bytes
from pycompute.errors import InvalidTypeError, InvalidValueError
from pycompute.ranges.layout import LAYOUTS_KEPT, Layout
from pycompute.ranges.lazy import Uniform
from pycompute.ranges.view_layouts import ConstantLayout, interned

if TYPE_CHECKING:
    from pycompute.opencl import Queue

VALUES = frozenset({Placement, Expression})
_SINGLE = {np.dtype(np.float64): np.dtype(np.float32), np.dtype(np.complex128): np.dtype(np.complex64)}


def on_device(dtype: Any, queue: Queue) -> DType:
    """`dtype`, narrowed to single precision if the device has no float64."""
    chosen = element_type(dtype)
    return _SINGLE[chosen] if chosen in _SINGLE and not queue.device._has_fp64 else chosen


@lru_cache(maxsize=LAYOUTS_KEPT)
def step(function: Callable[..., Any], dtypes: tuple[DType, ...], result: DType | None = None) -> Code:
    """The compiled form of `function`, which must capture nothing."""
    return upward.tracing.code_of(function, dtypes, result)


def mapped(function: Callable[..., Any], *operands: Any, queue: Queue | None = None) -> Value:
    """`function` of each element of values and `scalar`s. The first is a value, unless there is a `queue`."""
    code = step(function, tuple([each.dtype for each in operands]))
    return compute(code, operands, queue or operands[0].queue)


def same(value: Any) -> Any:
    return value


def either(test: Any, yes: Any, no: Any) -> Any:
    return np.where(test, yes, no)


def copying(dtype: DType) -> Code:
    return step(same, (dtype,))


def cast(value: Value, dtype: DType) -> Value:
    """As by `astype`, but `value` itself if it has that type."""
    if value.dtype == dtype:
        return value
    return compute(step(same, (value.dtype,), dtype), (value,), value.queue)


def scalar(value: Any, dtype: DType) -> Uniform:
    """A number as NumPy converts it: a Python integer has to fit, and all else is cast."""
    if dtype.kind not in "biufc":
        return _uniform(dtype, scalar_bytes(value, dtype))
    if packs_as_it_is(value, dtype.kind):
        with suppress(struct.error, OverflowError):  # NumPy knows the value or the error for one too large
            return _uniform(dtype, packer(dtype)(value))
    with numpy_errors(), np.errstate(all="ignore"):
        return _uniform(dtype, np.array(value, dtype).tobytes())


def _uniform(dtype: DType, data: bytes) -> Uniform:
    """A number in an expression. It is a kernel argument."""
    return Uniform(interned(ConstantLayout, dtype), (data,), 1)


class _UfuncLoop(NamedTuple):
    code: Code
    types: tuple[DType, ...]  # of the operands, as NumPy's loop has them
    # The place of each Python number among the operands, with its layout and the function that packs it.
    numbers: tuple[tuple[int, Layout, Callable[[Any], bytes]], ...]


@lru_cache(maxsize=LAYOUTS_KEPT)
def _loop(ufunc: np.ufunc, output: int, result: DType | None, is_single: bool, *kinds: Any) -> _UfuncLoop:
    """`kinds` are the operands' dtypes, but `int`, `float` or `complex` in a tuple for a Python number."""
    given = [kind[0] if type(kind) is tuple else kind for kind in kinds]
    try:
        wanted = resolve_loop(ufunc, given, result)[: ufunc.nin]
    except InvalidTypeError:
        if not any(getattr(kind, "kind", "") == "V" for kind in kinds):
            raise
        # Vector types compute lane by lane.
        lanes = [next(iter(kind.fields.values()))[0] for kind in kinds if getattr(kind, "fields", None)]
        return _compiled(ufunc, output, kinds, tuple(lanes[:1] * ufunc.nin), converts=False)
    types = tuple(_SINGLE.get(each, each) if is_single else each for each in map(element_type, wanted))
    return _compiled(ufunc, output, kinds, types, converts=result is not None or types != tuple(wanted))


def _compiled(
    ufunc: np.ufunc, output: int, kinds: tuple[Any, ...], types: tuple[DType, ...], converts: bool
) -> _UfuncLoop:
    def build(*values: Any) -> Any:
        if converts:
            values = tuple(each.astype(dtype) for each, dtype in zip(values, types, strict=True))
        result = ufunc(*values)
        return result if ufunc.nout == 1 else result[output]

    places = [place for place, kind in enumerate(kinds) if type(kind) is tuple]
    parameters = tuple(types[place] if place in places else kind for place, kind in enumerate(kinds))
    numbers = tuple((place, interned(ConstantLayout, types[place]), packer(types[place])) for place in places)
    return _UfuncLoop(upward.tracing.code_of(build, parameters), types, numbers)


def ufunc_step(
    ufunc: np.ufunc, operands: Sequence[Any], queue: Queue, dtype: DType | None = None, output: int = 0
) -> tuple[Code, list[Any]]:
    """The code of a ufunc on values, Python's numbers and NumPy's scalars, and the operands that it takes."""
    kinds: list[Any] = [(type(each),) if type(each) in WEAK else each.dtype for each in operands]
    loop = _loop(ufunc, output, dtype, not queue.device._has_fp64, *kinds)
    if ufunc in POWERS and type(exponent := operands[1]) not in VALUES and type(operands[0]) in VALUES:
        if loop.types[1].kind == "i" and exponent < 0:
            raise InvalidValueError(NEGATIVE_POWER)
        if loop.types[0].kind in "fc" and (simple := SIMPLE_POWERS.get(exponent)):
            return ufunc_step(simple, operands[:1], queue, loop.types[0])
    taken = [_uniform(e.dtype, e.tobytes()) if isinstance(e, np.generic) else e for e in operands]
    for place, layout, pack in loop.numbers:
        number = operands[place]
        try:
            taken[place] = Uniform(layout, (pack(number),), 1)
        except (struct.error, OverflowError):
            if ufunc.__name__ in COMPARISONS and loop.types[place].kind in "iu":
                # The number is beyond every element, as an infinity is.
                taken[place] = np.float32(np.inf if number > 0 else -np.inf)
                return ufunc_step(ufunc, [taken[k] if k == place else operands[k] for k in (0, 1)], queue)
            taken[place] = scalar(number, loop.types[place])
    return loop.code, taken


def unary(ufunc: np.ufunc) -> Callable[[Value], Value]:
    """A ufunc of one value. It caches its ufunc loops."""
    codes: dict[tuple[Any, ...], Code] = {}

    def operate(own: Value) -> Value:
        queue = own.queue
        key = own.dtype, queue.device._extensions
        code = codes.get(key) or codes.setdefault(key, ufunc_step(ufunc, (own,), queue)[0])
        return compute(code, (own,), queue)

    return operate


def binary(ufunc: np.ufunc, is_reflected: bool) -> Callable[[Value, Any], Value]:
    """An operator on a value and another value or a Python number. It caches its ufunc loops."""
    loops: dict[tuple[Any, ...], _UfuncLoop] = {}
    order = -1 if is_reflected else 1

    def operate(own: Value, other: Any) -> Value:
        queue, kind = own.queue, (type(other),) if type(other) in WEAK else other.dtype
        key: tuple[Any, ...] = own.dtype, kind, queue.device._extensions
        loop = loops.get(key) or loops.setdefault(
            key, _loop(ufunc, 0, None, not queue.device._has_fp64, *key[:2][::order])
        )
        if not loop.numbers:
            return compute(loop.code, (own, other)[::order], queue)
        _, layout, pack = loop.numbers[0]
        try:
            data = None if ufunc in POWERS else pack(other)
        except (struct.error, OverflowError):
            data = None
        if data is None:
            return compute(*ufunc_step(ufunc, (own, other)[::order], queue), queue)
        return compute(loop.code, (own, Uniform(layout, (data,), 1))[::order], queue)

    return operate


def common_type(operands: Sequence[Any], queue: Queue) -> DType:
    with numpy_errors():
        return on_device(np.result_type(*[e if type(e) in WEAK else e.dtype for e in operands]), queue)


def as_type(operand: Any, dtype: DType) -> Value | Uniform:
    return cast(operand, dtype) if type(operand) in VALUES else scalar(operand, dtype)


@lru_cache(maxsize=64)
def rounding(decimals: int) -> Callable[[Any], Any]:
    return partial(_rounded, decimals=decimals)


def _rounded(value: Any, decimals: int) -> Any:
    return value if value.dtype.kind == "b" else np.round(value, decimals)
