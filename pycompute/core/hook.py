"""The one hook through which graphs and the profiler see a queue's commands.

Each place that offers something to it first tests `installed`, and so costs nothing while that is empty.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from pycompute._native import Native
from pycompute.core.waiting import open_user_events

if TYPE_CHECKING:
    from pycompute.core.arguments import Argument
    from pycompute.core.event import Event
    from pycompute.core.plan import Launch
    from pycompute.core.pool import Pool
    from pycompute.core.queue import Queue
    from pycompute.core.storage import Storage


class Hook:
    """This one lets everything through. No hook sees markers and barriers, which only keep order."""

    # One that records puts a marker in each command's place.
    records = False
    # Such a hook, and a private one, sees only the thread or task that chose it.
    private = False

    def command(
        self, queue: "Queue", function: Any, args: Sequence[Any], waits: list["Event"], keep: object
    ) -> "Event":
        """Any command but a launch."""
        return queue._send(function, args, waits, keep)

    def launch(self, queue: "Queue", launch: "Launch", waits: list["Event"]) -> "Event":
        return launch.send(queue, waits)

    def allocate(self, pool: "Pool", queue: "Queue", nbytes: int) -> "Storage":
        with unhooked():
            return pool._allocate(queue, nbytes)

    def used(self, storage: "Storage", write: bool) -> None:
        """The commands so far use this memory."""

    def passed(self, argument: "Argument") -> None:
        """A user's kernel was launched with this."""

    def built(self, start: int, end: int) -> None:
        """A program was built from source, between these readings of `perf_counter_ns`."""

    def need_host(self) -> None:
        """The caller cannot go on until the host has values from the device."""

    def note_chance(self) -> None:
        """The call's commands depend on chance, and not on its arguments alone."""

    def before_each_run(self, action: Callable[[], None]) -> None:
        """For a hook that records: have `action` prepare each run of the commands that follow."""
        raise NotImplementedError


PLAIN = Hook()
installed: list[Hook] = []
chosen: ContextVar[Hook | None] = ContextVar("pycompute.hook", default=None)

Native._watch(installed, open_user_events)


def current() -> Hook:
    """The hook that this thread or task has chosen, or else one that watches them all."""
    own = chosen.get()
    if own is not None and (own is PLAIN or own in installed):  # a task can outlive the block that started it
        return own
    return next((hook for hook in tuple(installed) if not (hook.records or hook.private)), PLAIN)


def is_hooked() -> bool:
    return current() is not PLAIN


def is_recording() -> bool:
    return bool(installed) and current().records


@contextmanager
def unhooked() -> Iterator[None]:
    """For the library's own housekeeping, which must run now and is no part of the user's work."""
    token = chosen.set(PLAIN)
    try:
        yield
    finally:
        chosen.reset(token)
