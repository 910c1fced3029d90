"""Events: the end of a command, or a signal from the host."""

from collections.abc import Callable, Generator, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np

from pycompute import upward
from pycompute._native import Native, lib, own_event, register
from pycompute.errors import InvalidTypeError, InvalidValueError, Status, public
from pycompute.opencl.base import waiting
from pycompute.opencl.base.calls import call, create
from pycompute.opencl.base.handle import Handle
from pycompute.opencl.base.info import Info, number
from pycompute.opencl.base.peer import is_pyopencl
from pycompute.opencl.context import Context

if TYPE_CHECKING:
    from pycompute.memory.hazards import Hazard
    from pycompute.memory.storage import Storage
    from pycompute.opencl.queue import Queue

_STATES = {lib.CL_COMPLETE: "complete", lib.CL_RUNNING: "running", lib.CL_SUBMITTED: "submitted"}


def _time(constant: str) -> Info[int]:
    return Info(number, constant, function=lib.clGetEventProfilingInfo)


class Event(Handle):
    """The progress of one command. It can be waited for, awaited, and passed in `wait_for=`."""

    __slots__ = ("_cause", "_hazard")
    _cause: "Hazard | None"  # of the data or future that it stands for; a call that waits takes it on
    _hazard: "Hazard"  # of the call that it ends, if that has one
    _C_TYPE = "cl_event"
    _INVALID = Status.INVALID_EVENT
    _PREFIX = "CL_EVENT_"
    _PYOPENCL = "Event"
    _QUERY = lib.clGetEventInfo
    _RETAIN = lib.clRetainEvent
    _RELEASE = lib.clReleaseEvent

    context = Info(lambda raw: Context._share(number(raw)))
    command_type = Info(number)
    command_execution_status = Info(lambda raw: int.from_bytes(raw, "little", signed=True))
    reference_count = Info(number)

    # Device times in nanoseconds, for an ended command of a queue with profiling=True.
    queued = _time("CL_PROFILING_COMMAND_QUEUED")
    submit = _time("CL_PROFILING_COMMAND_SUBMIT")
    start = _time("CL_PROFILING_COMMAND_START")
    end = _time("CL_PROFILING_COMMAND_END")

    @classmethod
    def _from_pyopencl(cls, foreign: Any) -> Self:
        if is_pyopencl(foreign, "UserEvent"):
            waiting.expect_long_wait()
        return super()._from_pyopencl(foreign)

    @property
    def duration(self) -> float:
        """Seconds that the command ran for. Needs an ended command, on a queue with `profiling=True`."""
        return (self.end - self.start) * 1e-9

    @property
    def done(self) -> bool:
        """Whether the command has ended, well or not. Does not block."""
        lib.pc_flush_event(self.int_ptr)  # unflushed, a polled command might never start
        return self.command_execution_status <= 0

    @public
    def wait(self) -> None:
        """Block until the command has ended. If it failed, the error has its code."""
        waiting.block(self, "clWaitForEvents", lib.pc_wait)

    def _clone(self) -> Self:
        clone: Self = own_event(self)
        return super()._clone() if clone is self else clone

    def _end(self) -> "Event":
        return self

    @public
    def add_callback(self, callback: Callable[["Event"], object]) -> None:
        """Call `callback(event)` once the command has ended, well or not. Does not block.

        Callbacks run one at a time on a thread of the library's, where any call is allowed. An exception
        goes to `threading.excepthook`. Those still due when the process exits do not run.
        """
        upward.callbacks.watch(self, callback)

    def __await__(self) -> Generator[Any, None, None]:
        yield from upward.callbacks.woken_by(lambda wake: upward.callbacks.notice(self, wake)).__await__()
        self.wait()

    __del__ = Native.__del__  # in C

    def _summary(self) -> str:
        status = self.command_execution_status
        return f"failed with {Status(status).name}" if status < 0 else _STATES.get(status, "queued")


register(event_type=Event)


class UserEvent(Event):
    """An event that the host ends, to hold back the commands that wait for it."""

    __slots__ = ()
    _PYOPENCL = "UserEvent"

    def __init__(self, context: Context) -> None:
        self._ptr = create(lib.clCreateUserEvent, Context._coerce(context).native_handle)
        self._describe()

    def _describe(self) -> None:
        waiting.open_user_events.add(id(self))

    def _free(self, forget: Any = waiting.forget_user_event) -> None:
        forget(id(self))
        super()._free()

    def __del__(self) -> None:
        self._free()

    @public
    def set_status(self, status: int = 0) -> None:
        """End the event, once: 0 lets the commands behind it run, and a negative code fails them.

        Failing them is no way to cancel: later commands may still run, and PoCL 3.1 ends the process.
        """
        if not isinstance(status, int) or not -(1 << 31) <= status <= 0:
            raise InvalidValueError(f"the status must be 0 or a negative code, not {status!r}")
        if self.done:
            raise InvalidValueError("this UserEvent has already ended", Status.INVALID_OPERATION)
        call(lib.clSetUserEventStatus, self.native_handle, status)
        waiting.open_user_events.discard(id(self))

    @public
    def complete(self) -> None:
        """Let the commands behind this event run."""
        self.set_status(lib.CL_COMPLETE)


class AnyEvent(Protocol):
    """Ours or pyopencl's."""

    def wait(self) -> object: ...


class Written(Protocol):
    """A vector, a view, a container, or an array of ours or pyopencl's. It stands for its last write."""

    @property
    def dtype(self) -> object: ...


Awaited = AnyEvent | Written
WaitFor = Awaited | Iterable[Awaited | Iterable[Awaited]] | None


def wait_list(wait_for: Any) -> list[Event]:
    """A new list from None, one event or device data, or an iterable of them, ours or pyopencl's."""
    if wait_for is None:
        return []
    if isinstance(wait_for, Event):
        return [wait_for]
    events = []
    for item in awaited_items(wait_for):
        if isinstance(item, Event):
            events.append(item)
        elif (places := places_of(item)) is not None:
            for storage, queue in places:
                events.append(storage.last_write(queue))
                events[-1]._cause = storage.hazard
        else:
            events.append(Event._coerce(item))
    return events


def wait_on_host(wait_for: Any) -> None:
    """Block for a `wait_for`, and raise what a command that waited for it would take on."""
    for event in wait_list(wait_for):
        event.wait()
        if (cause := getattr(event, "_cause", None)) is not None:
            cause.settle()
            cause.raise_error()


def awaited_items(wait_for: Any, depth: int = 3) -> Iterator[Any]:
    """The events and data in a `wait_for`. A list may hold futures, and results that are nested pairs."""
    if isinstance(wait_for, np.ndarray) and wait_for.dtype.kind != "O":
        raise InvalidTypeError(
            "a NumPy array has no event to wait for: pass that of the transfer", Status.INVALID_EVENT
        )
    if depth and isinstance(wait_for, Iterable) and not (_is_data(wait_for) or isinstance(wait_for, str)):
        for item in wait_for:
            yield from awaited_items(item, depth - 1)
    elif wait_for is not None:
        yield wait_for


def _is_data(value: object) -> bool:
    return hasattr(value, "_places") or is_pyopencl(value, "Array", "pyopencl.array")


def places_of(value: Any) -> "list[tuple[Storage, Queue]] | None":
    """The device memory behind data, each with its queue; None for what is not data."""
    if not _is_data(value):
        return None
    parts = upward.foreign.array_parts(value)
    return value._places() if parts is None else [(parts.storage, parts.queue)]
