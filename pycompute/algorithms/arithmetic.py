"""NumPy's ufuncs, and so a vector's operators, as transforms."""

from __future__ import annotations

import array
import numbers
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from pycompute._native import launch_plan
from pycompute.algorithms.elementwise import store
from pycompute.algorithms.folds.reduction import reduce
from pycompute.algorithms.folds.scans import inclusive_scan
from pycompute.algorithms.searches.comparing import any_of
from pycompute.algorithms.searches.finding import repeated
from pycompute.compiler import element_type
from pycompute.compiler.dtypes import FLOAT64
from pycompute.compiler.scalars import beside
from pycompute.compiler.symbolic import decide, present
from pycompute.errors import Failure, InvalidTypeError, InvalidValueError
from pycompute.errors.user_calls import user_call
from pycompute.opencl.target import resolve_queue
from pycompute.ranges.base import Range, common_length
from pycompute.ranges.interop.adopt import as_input, as_range, foreign_vector
from pycompute.ranges.interop.columns import is_column
from pycompute.ranges.interop.host import holds_values
from pycompute.ranges.lazy import Zipped, read_as
from pycompute.ranges.makers import constant, transformed
from pycompute.ranges.region import first_queue
from pycompute.ranges.vector import allocate
from pycompute.runtime.call_context import CallContext, refuse_plan

_SCALARS = int | float | complex | np.generic
HOST_RANGES = (np.ndarray, bytes, bytearray, memoryview, array.array)
_ARRAY_UFUNC = np.ndarray.__array_ufunc__
WEAK = frozenset({int, float, complex})
POWERS = (np.power, np.float_power)
# NumPy's `**` uses these ufuncs for these exponents too, which keeps the results exact.
SIMPLE_POWERS: dict[Any, np.ufunc] = {2: np.square, 0.5: np.sqrt, -1: np.reciprocal}
NEGATIVE_POWER = "integers cannot be raised to a negative power: convert them to floats"
_DEFAULTS = {"where": True, "casting": "same_kind", "keepdims": False, "subok": True}
_NO_KEYWORDS: dict[str, Any] = {}
HOST_ADVICE = "convert with np.asarray to run it on the host"


def operate(ufunc: np.ufunc, left: Any, right: Any = None, out: Any = None) -> Any:
    """An operator of a vector or a view. As in NumPy, another class's `__array_ufunc__` comes first."""
    outcome = launch_plan(_operate, (ufunc, left, right, out), _NO_KEYWORDS, None)
    if outcome is not None:
        return outcome
    inputs, outs = (left,) if ufunc.nin == 1 else (left, right), None if out is None else (out,)
    for value in inputs:
        if overrides_ufuncs(value):
            return NotImplemented if type(value).__array_ufunc__ is None else ufunc(*inputs, out=outs)
    return user_call("Vector operator", (*inputs, out), _call, ufunc, inputs, outs, None, CallContext())


def _operate(ufunc: np.ufunc, left: Any, right: Any, out: Any, *, on: CallContext) -> Any:
    inputs, outs = (left,) if ufunc.nin == 1 else (left, right), None if out is None else (out,)
    return _call(ufunc, inputs, outs, None, on)


def apply_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """`__array_ufunc__` for inputs or outputs among which is a vector."""
    outs, dtype = options.pop("out", None), options.pop("dtype", None)
    if any(map(overrides_ufuncs, (*inputs, *(outs or ())))):
        return NotImplemented
    if ufunc.signature or method not in ("__call__", "reduce", "accumulate"):
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        raise InvalidTypeError(f"np.{name} does not take a Vector: {HOST_ADVICE}")
    if method != "__call__":
        return _fold(ufunc, method, inputs[0], outs[0] if outs else None, dtype, options)
    _refuse_options(ufunc, options)
    if dtype is None and ufunc.nin <= 2 and ufunc.nout == 1:
        return operate(ufunc, inputs[0], inputs[1] if ufunc.nin == 2 else None, outs[0] if outs else None)
    return user_call("Vector operator", (*inputs, outs), _call, ufunc, inputs, outs, dtype, CallContext())


def _call(ufunc: np.ufunc, inputs: tuple[Any, ...], outs: Any, dtype: Any, on: CallContext) -> Any:
    on.name = f"np.{ufunc.__name__}"
    element = next((value._code.dtype for value in inputs if isinstance(value, Range)), FLOAT64)
    operands = [_operand(value, element) for value in inputs]
    if any(operand is None for operand in operands):
        return NotImplemented
    targets = [None if out is None else as_range(out) for out in outs or (None,) * ufunc.nout]
    operands = _broadcast(operands, targets)
    if dtype is not None:
        operands = _in_loop_types(ufunc, operands, element_type(dtype))
    source = _applied(ufunc, operands)
    if ufunc.nout > 1:
        refuse_plan(on)
        return _store_several(source, outs or (None,) * ufunc.nout, targets, on)
    if targets[0] is not None:
        require_castable(source.dtype, targets[0].dtype)
    return store(source, outs[0] if outs else None, on, None)


def contains(source: Range, value: Any) -> bool:
    value = beside(value, source.dtype)
    is_struct = source.dtype.kind == "V" and isinstance(value, tuple)
    if is_struct or isinstance(value, _SCALARS | numbers.Number):
        return bool(any_of(source, lambda element: element == value, on=CallContext(name="the in operator")))
    if isinstance(value, Failure):
        raise value.error
    return False


def overrides_ufuncs(value: Any) -> bool:
    """Whether NEP 13 leaves the operation to this value's class. We handle columns ourselves."""
    override = getattr(type(value), "__array_ufunc__", _ARRAY_UFUNC)
    return not (override is _ARRAY_UFUNC or isinstance(value, Range) or is_column(value))


def _operand(value: Any, element: np.dtype[Any]) -> Any:
    """A range or one value; None for an object that should get its own chance at the operator."""
    if isinstance(value, Range):
        return as_input(value)
    value = beside(value, element)
    if isinstance(present(value), _SCALARS) or (element.kind == "V" and isinstance(value, tuple)):
        return value
    if isinstance(value, HOST_RANGES) or holds_values(value) or is_column(value):
        return as_input(value)
    return foreign_vector(value)


def _broadcast(operands: list[Any], targets: list[Range | None]) -> list[Any]:
    """Broadcast ranges of one element to the others' length. At least one operand comes back as a range."""
    ranges = {f"operand {k + 1}": each for k, each in enumerate(operands) if isinstance(each, Range)}
    sized = {name: each for name, each in ranges.items() if each._length != 1}
    sized |= {f"out[{k}]": each for k, each in enumerate(targets) if each is not None}
    n = common_length(**sized) if sized else 1
    if not ranges:
        return [constant(n, operands[0]), *operands[1:]]
    return [
        repeated(each, 0, n) if isinstance(each, Range) and each._length != n else each for each in operands
    ]


def resolve_loop(ufunc: np.ufunc, types: Sequence[Any], result: np.dtype[Any] | None) -> tuple[Any, ...]:
    """The operand and result types of NumPy's loop. `int`, `float` and `complex` mean Python's numbers."""
    signature = (*[None] * ufunc.nin, *[result] * ufunc.nout)
    try:
        return ufunc.resolve_dtypes((*types, *[None] * ufunc.nout), signature=signature)
    except TypeError as error:
        raise InvalidTypeError(str(error)) from None


def _operand_type(operand: Any) -> Any:
    if type(operand) in WEAK:
        return type(operand)
    return operand.dtype if isinstance(operand, Range) else np.asarray(operand).dtype


def _loop_types(ufunc: np.ufunc, operands: list[Any], result: np.dtype[Any] | None) -> tuple[Any, ...]:
    return resolve_loop(ufunc, [_operand_type(present(each)) for each in operands], result)


def _in_loop_types(ufunc: np.ufunc, operands: list[Any], result: np.dtype[Any]) -> list[Any]:
    return [
        read_as(each, dtype) if isinstance(each, Range) else np.array(each, dtype)[()]
        for each, dtype in zip(operands, _loop_types(ufunc, operands, result), strict=False)
    ]


def _applied(ufunc: np.ufunc, operands: list[Any]) -> Range:
    """The results as a view. A scalar is captured, which makes it a kernel argument."""
    if len(operands) == 1:
        return transformed(operands[0], lambda x: ufunc(x))
    if len(operands) > 2:
        return _clipped(ufunc, operands)
    left, right = operands
    if not isinstance(left, Range):
        return transformed(right, lambda x: ufunc(left, x))
    if isinstance(right, Range):
        return transformed(Zipped(left, right), lambda x, y: ufunc(x, y))
    if ufunc in POWERS and left.dtype.kind != "V":
        return _raised(ufunc, left, right)
    return transformed(left, lambda x: ufunc(x, right))


def _clipped(ufunc: np.ufunc, operands: list[Any]) -> Range:
    """The ufunc behind `np.clip` is NumPy's only one of three operands."""
    if ufunc.__name__ != "clip":
        raise InvalidTypeError(f"the ufunc {ufunc.__name__} does not take a Vector: {HOST_ADVICE}")
    n = next(each._length for each in operands if isinstance(each, Range))
    members = [
        read_as(each, dtype) if isinstance(each, Range) else constant(n, each, dtype)
        for each, dtype in zip(operands, _loop_types(ufunc, operands, None), strict=False)
    ]
    return transformed(Zipped(*members), lambda x, low, high: np.clip(x, low, high))


def _raised(ufunc: np.ufunc, base: Range, exponent: Any) -> Range:
    """`base` to a scalar power, which is passed as a constant range so that it is not compiled in."""
    base_type, exponent_type, _ = _loop_types(ufunc, [base, exponent], None)
    if exponent_type.kind == "i" and decide(operator.lt, exponent, 0):
        raise InvalidValueError(NEGATIVE_POWER)
    if base_type.kind in "fc" and (simple := decide(SIMPLE_POWERS.get, exponent)):
        return _applied(simple, [read_as(base, base_type)])
    return _applied(ufunc, [base, constant(base._length, exponent, exponent_type)])


def _store_several(
    source: Range, outs: tuple[Any, ...], targets: list[Range | None], on: CallContext
) -> tuple[Any, ...]:
    regions = [region for each in (source, *targets) if each is not None for region in each._regions]
    queue = resolve_queue(first_queue(regions))
    members = []
    for place, target in enumerate(targets):
        dtype = source.dtype[place]
        members.append(allocate(queue, source._length, dtype) if target is None else target)
        require_castable(dtype, members[-1].dtype)
    store(source, Zipped(*members), on, None)
    return tuple(member if out is None else out for member, out in zip(members, outs, strict=True))


def require_castable(dtype: np.dtype[Any], target: np.dtype[Any]) -> None:
    if not np.can_cast(dtype, target, "same_kind"):
        raise InvalidTypeError(f"the result is {dtype}, which cannot be written to {target} without loss")


def _fold(ufunc: np.ufunc, method: str, x: Any, out: Any, dtype: Any, options: dict[str, Any]) -> Any:
    """What `np.sum`, `np.max`, `np.all` and the like call."""
    axis, initial = options.pop("axis", 0), options.pop("initial", None)
    if axis not in (None, 0, -1, (0,), (-1,)):
        raise InvalidValueError(f"a Vector has one dimension, so it has no axis {axis}")
    _refuse_options(ufunc, options)
    if method == "accumulate":
        return inclusive_scan(x, ufunc, dtype=dtype, out=out)
    if initial is None and ufunc is np.add and as_input(x).dtype.kind in "fc":
        initial = 0  # NumPy starts there, so its sum of negative zeros is 0.0
    return reduce(x, ufunc, init=initial, dtype=dtype, result=out)


def _refuse_options(ufunc: np.ufunc, options: dict[str, Any]) -> None:
    for name, value in options.items():
        if not (isinstance(value, bool | str) and _DEFAULTS.get(name) == value):
            raise InvalidTypeError(f"np.{ufunc.__name__} of a Vector does not take {name}=: {HOST_ADVICE}")
