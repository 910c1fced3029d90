"""Starts an algorithm and leaves its final read to a future."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pycompute.algorithms.deferral import Deferral
from pycompute.algorithms.dispatch import forward, is_algorithm
from pycompute.core.event import wait_list
from pycompute.errors import InvalidTypeError, public
from pycompute.errors.failure import failures_in

if TYPE_CHECKING:
    from pycompute.execution.future import Future


@public
def submit(algorithm: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future:
    """Enqueue `algorithm(*args, **kwargs)` now, and give a `concurrent.futures.Future` of what it returns.

    The future can also be awaited, and passed in `wait_for=`. It holds the algorithm's error, if any.
    Host inputs are copied first. Blocks only to write to given host data, and for "host" or a group.
    """
    from pycompute.execution.future import Future

    if not is_algorithm(algorithm):
        raise InvalidTypeError(
            f"submit takes one of pycompute's algorithms, as in submit(pc.reduce, x), not {algorithm!r}"
        )
    future = Future()
    try:
        deferral = Deferral(wait_list(kwargs.get("wait_for")))
        future._follow(forward(algorithm, args, {**kwargs, "wait_for": deferral}), deferral)
    except Exception as error:
        if failures_in((*args, *kwargs.values())):
            raise
        future._fail(error)
    return future
