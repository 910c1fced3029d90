"""The wrapper of a public algorithm: it runs the call's plan or picks a target, under the error policy."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence, Sized
from types import FunctionType, NoneType
from typing import Any, TypeVar, cast

import numpy as np

import pycompute.runtime.plans.compiler  # noqa: F401  (it registers itself with the extension)
from pycompute import upward
from pycompute._native import launch_plan, register
from pycompute.errors import UnsupportedError
from pycompute.errors.context_variables import with_value
from pycompute.errors.policy import cause_to_report, report
from pycompute.errors.user_calls import observers, user_call
from pycompute.memory.hazards import outermost_algorithm
from pycompute.opencl import Queue
from pycompute.opencl.base.hook import is_recording
from pycompute.opencl.base.lifetime import keep_until_idle
from pycompute.opencl.base.peer import is_pyopencl
from pycompute.opencl.event import wait_list
from pycompute.opencl.target import Target, explicit_target, oversize_target, resolve_queue, used_target
from pycompute.ranges.base import Range, ShapedData
from pycompute.runtime.call_context import CallContext, DeferredResult
from pycompute.runtime.kernels.strategy import forced_strategy

_Function = TypeVar("_Function", bound=Callable[..., Any])

_TARGETS = (str, Target)
_PLAIN = frozenset({np.ndarray, FunctionType, int, NoneType})


def algorithm(function: _Function) -> _Function:
    """As `public`, and runs the call where it belongs. Two wrappers would cost too much."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            outcome = launch_plan(function, args, kwargs, None)
            if outcome is None:
                return run_without_plan(function, args, kwargs, CallContext(kwargs.get("on")))
            return outcome.read() if type(outcome) is DeferredResult else outcome
        except Exception as caught:
            cause = cause_to_report(caught, function.__name__, (*args, *kwargs.values()))
            if cause is None:
                raise
        except BaseException as interrupt:
            # Ctrl-C can come between a transfer and its record. The frames hold all that it uses.
            keep_until_idle(interrupt.__traceback__)
            raise
        return report(cause)

    return cast(_Function, call)


_WRAPPER = algorithm(len).__code__


def is_algorithm(function: object) -> bool:
    return getattr(function, "__code__", None) is _WRAPPER


def run_without_plan(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], context: CallContext
) -> Any:
    """Hand a call to its target, or run its algorithm to build a bound plan."""
    if type(context.on) is CallContext:  # it is a part of another call
        return function(*args, **kwargs)
    context.name = outermost_algorithm.get() or function.__name__
    if kwargs.get("wait_for") is not None:  # data there is no operand
        kwargs = kwargs | {"wait_for": wait_list(kwargs["wait_for"])}
    run = upward.shaped_calls.run if _involves_arrays(args, kwargs) else run_on_ranges
    named = outermost_algorithm, context.name, run, function, args, kwargs, context
    if not observers:
        return with_value(*named)
    return user_call(function.__name__, (*args, *kwargs.values()), with_value, *named)


def has_shape(value: Any) -> bool:
    """Whether this is an array of NumPy's or pyopencl's with several dimensions."""
    return (type(value) is np.ndarray or is_pyopencl(value, "Array", "pyopencl.array")) and value.ndim > 1


def _involves_arrays(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    if "axis" in kwargs or (args and has_shape(args[0])) or has_shape(kwargs.get("out")):
        return True
    for value in (*args, *kwargs.values()):
        if isinstance(value, ShapedData) or (
            type(value) is tuple and any(isinstance(e, ShapedData) for e in value)
        ):
            return True
    return False


def run_on_ranges(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], context: CallContext
) -> Any:
    target = _target_of(function, args, kwargs)
    options = {name: value for name, value in kwargs.items() if name != "on"}
    if target is None:
        return function(*args, **options, on=context)
    if is_recording():
        raise UnsupportedError("a graph records on its own queue: name that with on=, or no target")
    context.on = None
    return target._run(function, args, options, context)


def _queue_of(on: Any) -> Queue | None:
    is_elsewhere = used_target() if on is None else type(on) is CallContext or isinstance(on, _TARGETS)
    return None if is_elsewhere else resolve_queue(on)


def operands(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Sequence[Any]:
    """The arguments that may be ranges, with `out` last."""
    if not kwargs:
        return args
    out = kwargs.get("out")
    outputs = out if isinstance(out, tuple | list) and len(out) == 2 else (out,)
    return (*args, *[kwargs[name] for name in kwargs if name != "out"], *outputs)


def first_placed(values: Sequence[Any]) -> Any:
    """The first range that lies on a device or on a group, or None."""
    for value in values:
        if type(value) in _PLAIN:
            continue
        if isinstance(value, Range):
            if hasattr(value, "_target") or any(region.queue is not None for region in value._regions):
                return value
        elif is_pyopencl(value, "Array", "pyopencl.array"):
            return value
    return None


def device_target(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Target | None:
    """The target that a call on host data needs if the data is too large for one queue."""
    length = nbytes = 0
    for value in operands(args, kwargs):
        if isinstance(value, np.ndarray):
            length, nbytes = max(length, value.size), nbytes + value.nbytes
        elif isinstance(value, Range):
            for region in value._regions:
                length, nbytes = max(length, region.length), nbytes + region.length * region.itemsize
        elif isinstance(value, Sized):  # a pandas column, a buffer or a list
            length, nbytes = max(length, len(value)), nbytes + getattr(value, "nbytes", 8 * len(value))
    return oversize_target(function, args, kwargs, length, nbytes)


def _target_of(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Target | None:
    on = kwargs.get("on")
    if isinstance(on, _TARGETS):
        return explicit_target(on)
    placed = first_placed(operands(args, kwargs))
    if placed is not None:
        return getattr(placed, "_target", None) if on is None else None
    target = used_target() if on is None else None
    return target or device_target(function, args, kwargs)


register(queue_type=Queue, queue_of=_queue_of, wait_list=wait_list, forced_strategy=forced_strategy)
