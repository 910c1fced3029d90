"""From the `on=` of a call, or the `use` block around it, to the queue or target that runs it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from pycompute import upward
from pycompute._native import register
from pycompute.errors import InvalidTypeError, InvalidValueError, public
from pycompute.opencl import defaults
from pycompute.opencl.base.peer import is_pyopencl
from pycompute.opencl.context import Context
from pycompute.opencl.device import Device
from pycompute.opencl.queue import Queue

if TYPE_CHECKING:
    from pycompute.runtime.call_context import CallContext

# Queues for devices and for pyopencl's objects, by handle. pyopencl's objects take no weak references.
# Without this table, each call on one would start with no kernels and an empty pool.
MAX_REMEMBERED = 16
_remembered: dict[int, Queue] = {}
register(adopted_queues=_remembered)

_NAMED = ("host", "auto")
_FEWEST_STREAMED = 1 << 14


class Target:
    """Somewhere other than one queue that runs algorithms: the host, or a group of devices."""

    def _run(
        self,
        algorithm: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        context: "CallContext",
    ) -> Any:
        """Run a public algorithm. `kwargs` has no `on`; with `on=context` it runs on one queue."""
        raise NotImplementedError


# The target of the innermost `use` block if it names one, and the queue of the innermost that names a queue.
_used: ContextVar[tuple[Target | None, Queue | None]] = ContextVar("pycompute.use", default=(None, None))


@public
def use(target: Any) -> AbstractContextManager[None]:
    """Inside a `with` block, run calls that have no `on=` and no device range on `target`.

    `target` is whatever `on=` takes. A queue, context or device also gets the vectors that are made in the
    block. It holds for the current thread or task alone.
    """
    if target is None:
        raise InvalidTypeError('use takes a Queue, Context, Device, DeviceGroup, "host" or "auto", not None')
    return _using(explicit_target(target) if isinstance(target, str | Target) else resolve_queue(target))


@contextmanager
def _using(place: Target | Queue) -> Iterator[None]:
    token = _used.set((place, _used.get()[1]) if isinstance(place, Target) else (None, place))
    try:
        yield
    finally:
        _used.reset(token)


def used_target() -> Target | None:
    return _used.get()[0]


def explicit_target(on: str | Target) -> Target:
    return _named_target(on) if isinstance(on, str) else on


def _named_target(name: str) -> Target:
    if name not in _NAMED:
        raise InvalidValueError(
            f'the named targets are "host" and "auto", not {name!r}: pick a device from pc.devices()'
        )
    return upward.HOST if name == "host" else upward.AUTO


def oversize_target(
    algorithm: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], length: int, nbytes: int
) -> Target | None:
    """The target that streams a call on host data, if its ranges may not fit on the device."""
    if length < _FEWEST_STREAMED:
        return None
    queue = resolve_queue(kwargs.get("on"))
    context = queue.context
    room = min(context._shared.largest_buffer, queue.device.global_mem_size - context.pool._in_use)
    # More than any algorithm takes: a sort's copies, and a result of the widest number.
    if 3 * nbytes + 16 * length <= room:
        return None
    return upward.streaming_target(algorithm, args, kwargs, queue)


def resolve_queue(on: Any) -> Queue:
    """None gives the queue in use, else the default. A context or device always gives the same queue."""
    if type(on) is Queue:
        return on
    if on is None:
        if (used := _used.get()[1]) is not None:
            return used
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
    if isinstance(on, Target) or (isinstance(on, str) and on in _NAMED):
        raise InvalidTypeError(
            f"this call needs one device: on= takes a Queue, Context or Device, not {on!r}"
        )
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
