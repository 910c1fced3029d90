"""The one wrapper around a public algorithm: it picks the target, and applies the error policy."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, TypeVar, cast

import numpy as np

from pycompute.core.calls import is_pyopencl
from pycompute.core.target import Target, explicit_target, oversize_target, used_target
from pycompute.errors.callers import is_within, needs_exception
from pycompute.errors.policy import _find_cause, _report
from pycompute.ranges.base import Range
from pycompute.ranges.region import HostRegion
from pycompute.ranges.vector import Vector

_Function = TypeVar("_Function", bound=Callable[..., Any])


def algorithm(function: _Function) -> _Function:
    """As `public`, and hands the call to a `Target` where one applies. Two wrappers would cost too much."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            if args and type(args[0]) is Vector and ("on" not in kwargs or kwargs["on"] is None):
                return function(*args, **kwargs)
            target = _target_of(function, args, kwargs)
            if target is None:
                return function(*args, **kwargs)
            return target._run(function, args, {name: kwargs[name] for name in kwargs if name != "on"})
        except Exception as caught:
            if needs_exception(sys._getframe().f_back):
                raise
            cause = _find_cause(caught, function.__name__, (*args, *kwargs.values()))
            if cause is None:
                raise
        return _report(cause)

    return cast(_Function, call)


_WRAPPER = algorithm(len).__code__


def running_algorithm() -> str | None:
    """The name of the outermost algorithm that this thread is in. It walks the stack, so calls pay nothing."""
    name = None
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if frame.f_code is _WRAPPER:
            name = frame.f_locals["function"].__name__
        frame = frame.f_back
    return name


def is_algorithm(function: object) -> bool:
    return getattr(function, "__code__", None) is _WRAPPER


def operands(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Iterator[Any]:
    """The arguments that may be ranges, inputs before outputs."""
    yield from args
    for name, value in kwargs.items():
        if name not in ("out", "result", "on", "wait_for"):
            yield value
    out = kwargs.get("out")
    yield from out if isinstance(out, tuple) or (isinstance(out, list) and len(out) == 2) else (out,)
    yield kwargs.get("result")


def _target_of(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Target | None:
    on = kwargs.get("on")
    if isinstance(on, str | Target):
        return explicit_target(on)
    length = nbytes = 0
    for value in operands(args, kwargs) if kwargs else args:
        if isinstance(value, Range):
            if on is None and hasattr(value, "_target"):
                return cast(Target, value._target)
            for leaf in value._leaves:
                if leaf.queue is not None:
                    return None
                if isinstance(leaf, HostRegion):
                    length, nbytes = max(length, leaf.length), nbytes + leaf.array.nbytes
        elif isinstance(value, np.ndarray):
            length, nbytes = max(length, value.size), nbytes + value.nbytes
        elif is_pyopencl(value, "Array", "pyopencl.array"):
            return None
    # What is implied holds for the user's call, not for those that carry it out.
    caller = sys._getframe(1).f_back
    if caller is not None and is_within(caller.f_globals.get("__name__")) and not _forwards(caller):
        return None
    target = used_target() if on is None else None
    return target or oversize_target(function, args, kwargs, length, nbytes)


def _forwards(caller: FrameType) -> bool:
    return caller.f_code is forward.__code__


def forward(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Call an algorithm for the user, so that `use` and streaming apply as they would to their own call."""
    return function(*args, **kwargs)
