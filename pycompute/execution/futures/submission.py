"""Starts an algorithm and leaves its final read to a future."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from pycompute._native import launch_plan
from pycompute.errors import InvalidTypeError, public
from pycompute.errors.failure import failures_in
from pycompute.errors.user_calls import user_call
from pycompute.execution.futures.future import Future
from pycompute.opencl.base import hook
from pycompute.opencl.event import wait_list
from pycompute.runtime.call_context import CallContext
from pycompute.runtime.dispatch import is_algorithm, run_without_plan


@partial(public, noted=False)
def submit(algorithm: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future:
    """Enqueue `algorithm(*args, **kwargs)` now, and give a `concurrent.futures.Future` of what it returns.

    The future can also be awaited, and passed in `wait_for=`. It holds the algorithm's error, if any.
    Host inputs are copied first. Blocks only to write to given host data, for "host" or a device group,
    and in the calls that group or join keys.
    """
    if not is_algorithm(algorithm):
        raise InvalidTypeError(
            f"submit takes one of pycompute's algorithms, as in submit(pc.reduce, x), not {algorithm!r}"
        )
    future = Future()
    try:
        function, context = algorithm.__wrapped__, CallContext(kwargs.get("on"), defers=True)  # type: ignore[attr-defined]
        waits = kwargs["wait_for"] = wait_list(kwargs.get("wait_for"))
        outcome = launch_plan(function, args, kwargs, context)
        if outcome is None:
            user_call(function.__name__, (), hook.current().need_host)
            outcome = run_without_plan(function, args, kwargs, context)
        future._follow(outcome, context, waits)
    except Exception as error:
        if failures_in((*args, *kwargs.values())):
            raise
        future._fail(error)
    return future
