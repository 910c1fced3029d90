"""The one wrapper around a public algorithm: it picks a target or a replay, and applies the error policy."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence, Sized
from types import FrameType, FunctionType, NoneType
from typing import Any, TypeVar, cast

import numpy as np

from pycompute._native import recall
from pycompute.algorithms.deferral import Deferral
from pycompute.algorithms.recording import Recording
from pycompute.core.hook import installed, is_recording
from pycompute.core.lifetime import keep_until_idle
from pycompute.core.peer import is_pyopencl
from pycompute.core.target import Target, explicit_target, oversize_target, used_target
from pycompute.errors import UnsupportedError
from pycompute.errors.callers import is_within, needs_exception
from pycompute.errors.policy import _find_cause, _report
from pycompute.ranges.base import Range
from pycompute.ranges.vector import Vector

_Function = TypeVar("_Function", bound=Callable[..., Any])

_TARGETS = (str, Target)
_PLAIN = frozenset({np.ndarray, FunctionType, int, NoneType})


def algorithm(function: _Function) -> _Function:
    """As `public`, and hands the call to a `Target` where one applies. Two wrappers would cost too much."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            if args and type(args[0]) is Vector and ("on" not in kwargs or kwargs["on"] is None):
                known = recall(function, args, kwargs)
                if known is None:
                    return function(*args, **kwargs)
                if type(known) is not Recording:
                    return known
                # Ctrl-C can land inside the methods of a `with`, and would leave the hook there for good.
                try:
                    installed.append(known)
                    outcome = known.context().run(function, *args, **{**kwargs, "wait_for": Deferral()})
                finally:
                    installed.remove(known)
                return known.finish(outcome)
            target = _target_of(function, args, kwargs)
            if target is None:
                return function(*args, **kwargs)
            if is_recording():
                raise UnsupportedError("a graph records on its own queue: name that with on=, or no target")
            return target._run(function, args, {name: kwargs[name] for name in kwargs if name != "on"})
        except Exception as caught:
            if needs_exception(sys._getframe().f_back):
                raise
            cause = _find_cause(caught, function.__name__, (*args, *kwargs.values()))
            if cause is None:
                raise
        except BaseException as interrupt:
            # Ctrl-C can come between a launch and its record. The frames hold all that the launch uses.
            keep_until_idle(interrupt.__traceback__)
            raise
        return _report(cause)

    return cast(_Function, call)


_WRAPPER = algorithm(len).__code__


def is_algorithm(function: object) -> bool:
    return getattr(function, "__code__", None) is _WRAPPER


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
            if hasattr(value, "_target") or any(leaf.queue is not None for leaf in value._leaves):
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
            for leaf in value._leaves:
                length, nbytes = max(length, leaf.length), nbytes + leaf.length * leaf.itemsize
        elif isinstance(value, Sized):  # a pandas column, a buffer or a list
            length, nbytes = max(length, len(value)), nbytes + getattr(value, "nbytes", 8 * len(value))
    return oversize_target(function, args, kwargs, length, nbytes)


def _target_of(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Target | None:
    on = kwargs.get("on")
    if isinstance(on, _TARGETS):
        return explicit_target(on)
    if args and type(args[0]) is Vector:
        return None
    placed = first_placed(operands(args, kwargs))
    if placed is not None:
        return getattr(placed, "_target", None) if on is None else None
    # What is implied holds for the user's call, not for those that carry it out.
    caller = sys._getframe(1).f_back
    if caller is not None and is_within(caller.f_globals.get("__name__")) and not _forwards(caller):
        return None
    target = used_target() if on is None else None
    return target or device_target(function, args, kwargs)


def _forwards(caller: FrameType) -> bool:
    return caller.f_code is forward.__code__


def forward(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Call an algorithm for the user, so that `use` and streaming apply as they would to their own call."""
    return function(*args, **kwargs)
