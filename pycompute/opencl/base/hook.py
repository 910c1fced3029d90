"""The one hook through which graphs and the profiler see a queue's commands.

Each place that offers something to it first tests `observers`, and so costs nothing while that is empty.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

from pycompute._native import allocate, register, run_plan, take_fault_word
from pycompute.errors.context_variables import with_value
from pycompute.errors.user_calls import observers

if TYPE_CHECKING:
    from pycompute.memory.faults import FaultWord, Sites
    from pycompute.memory.storage import Storage
    from pycompute.opencl.enqueue.arguments import Argument
    from pycompute.opencl.enqueue.plan import Plan
    from pycompute.opencl.event import Event
    from pycompute.opencl.queue import Queue

_Result = TypeVar("_Result")

# Why memory is taken. A call's own commands write a temporary or a result before anything reads it.
Purpose = Literal["user", "temporary", "result"]


class Hook:
    """The base hook runs every command unchanged. No hook sees markers and barriers."""

    # A recording hook enqueues a marker in each command's place, and sees only its own thread or task.
    records = False

    def command(
        self, queue: "Queue", function: Any, args: Sequence[Any], waits: list["Event"], keep: object
    ) -> "Event":
        """Enqueue a command other than a launch."""
        return queue._send(function, args, waits, keep)

    def plan(self, plan: "Plan", queue: "Queue", storages: list["Storage"], waits: list["Event"]) -> "Event":
        """Run a bound plan that has commands."""
        return cast("Event", run_plan(plan, queue, storages, waits))

    def allocate(self, queue: "Queue", nbytes: int, purpose: Purpose) -> "Storage":
        return cast("Storage", allocate(queue, nbytes))

    def fault_word(self, queue: "Queue") -> tuple["FaultWord", "Sites"]:
        return take_fault_word(queue), []

    def used(self, storage: "Storage", use: int) -> None:
        """Note how the commands just enqueued use `storage`, in a plan's flags."""

    def passed(self, argument: "Argument") -> None:
        """Note that a user's kernel was launched with `argument`."""

    def built(self, start: int, end: int) -> None:
        """A program was built from source, between these readings of `perf_counter_ns`."""

    def need_host(self) -> None:
        """The caller cannot go on until the host has values from the device."""

    def before_each_run(self, action: Callable[[], None]) -> None:
        """For a hook that records: have `action` prepare each run of the commands that follow."""
        raise NotImplementedError


PLAIN = Hook()
chosen: ContextVar[Hook | None] = ContextVar("pycompute.hook", default=None)

register(observers=observers)


def current() -> Hook:
    """The hook that this thread or task has chosen, or else the profiler, which sees every thread."""
    own = chosen.get()
    if own is not None and (own is PLAIN or own in observers):  # a task can outlive the block that started it
        return own
    return next((hook for hook in tuple(observers) if not hook.records), PLAIN)


def is_recording() -> bool:
    return bool(observers) and current().records


def unhooked(function: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> _Result:
    """Run the library's own housekeeping, which must run now and is no part of the user's work."""
    return with_value(chosen, PLAIN, function, *args, **kwargs)
