"""From the `on=` of a call to the queue that runs it."""

from collections.abc import Callable
from typing import Any

from pycompute.core import defaults
from pycompute.core.calls import is_pyopencl
from pycompute.core.context import Context
from pycompute.core.device import Device
from pycompute.core.queue import Queue
from pycompute.errors import InvalidTypeError

# Queues for devices and for pyopencl's objects, by handle. pyopencl's take no weak references, and without
# this each call on one would start with no kernels and an empty pool.
MAX_REMEMBERED = 16
_remembered: dict[int, Queue] = {}


class Target:
    """Somewhere other than one queue that runs algorithms: the host, or a group of devices."""

    def _run(self, algorithm: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Do the work of a public algorithm. `kwargs` has no `on`, and `algorithm` runs it on one queue."""
        raise NotImplementedError


def resolve_queue(on: Any) -> Queue:
    """None gives the default queue. A context or device always gives the same queue."""
    if type(on) is Queue:
        return on
    if on is None:
        queue = defaults._queue
        return queue if queue is not None and queue._ptr else defaults.default_queue()
    if isinstance(on, Queue):
        return on
    if isinstance(on, Context):
        return _queue_of_context(on)
    if is_pyopencl(on, "CommandQueue"):
        return _remember(on.int_ptr, lambda: _adopt(on))
    if is_pyopencl(on, "Context"):
        return _remember(on.int_ptr, lambda: _queue_of_context(Context._coerce(on)))
    if isinstance(on, Device) or is_pyopencl(on, "Device"):
        default = defaults._queue
        if default is not None and default._ptr and default.device._ptr == on.int_ptr:
            return default
        return _remember(on.int_ptr, lambda: _queue_of_context(Context(on)))
    raise InvalidTypeError(f"on= takes a Queue, Context or Device, not {on!r}")


def _adopt(foreign: Any) -> Queue:
    default = defaults._queue
    return default if default is not None and default._ptr == foreign.int_ptr else Queue._coerce(foreign)


def _queue_of_context(context: Context) -> Queue:
    default, handle = defaults._queue, context.int_ptr
    if default is not None and default._ptr and default._context_ptr == handle:
        return default
    shared = context._shared
    with defaults._choosing:
        if shared.queue is None or not shared.queue._ptr:
            shared.queue = Queue(context)
        return shared.queue


def _remember(handle: int, make: Callable[[], Queue]) -> Queue:
    with defaults._choosing:
        queue = _remembered.pop(handle, None)
        if queue is None or not queue._ptr:
            queue = make()
        _remembered[handle] = queue
        if len(_remembered) > MAX_REMEMBERED:
            del _remembered[next(iter(_remembered))]
        return queue
