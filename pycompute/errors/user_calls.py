"""Which of the user's calls is in progress. Graphs and the profiler file each command under it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

# The graphs that are recording and the profiler, of all threads. Only while there is one are calls noted.
observers: list[Any] = []


class UserCall:
    """`arguments` are dropped when the call ends. `tally` is the profiler's."""

    __slots__ = ("arguments", "name", "tally")

    def __init__(self, name: str, arguments: tuple[Any, ...] = ()) -> None:
        self.name, self.arguments = name, arguments
        self.tally: Any = None


_in_progress: ContextVar[UserCall | None] = ContextVar("pycompute.call", default=None)


def call_in_progress(otherwise: str) -> UserCall:
    """The outermost call, or a new one of the name `otherwise` for a command that belongs to none."""
    return _in_progress.get() or UserCall(otherwise)


@contextmanager
def user_call(name: str, *arguments: Any) -> Iterator[None]:
    """The block is a call of this name, unless it is a part of another."""
    if _in_progress.get() is not None:
        yield
        return
    call = UserCall(name, arguments)
    token = _in_progress.set(call)
    try:
        yield
    finally:
        _in_progress.reset(token)
        call.arguments = ()
