"""Which of the user's calls is in progress. Graphs and the profiler file each command under it."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

from pycompute.errors.context_variables import with_value

_Result = TypeVar("_Result")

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


def user_call(name: str, arguments: tuple[Any, ...], function: Callable[..., _Result], *args: Any) -> _Result:
    """Run `function(*args)` as the user's call of this name, unless it is a part of another."""
    if _in_progress.get() is not None:
        return function(*args)
    call = UserCall(name, arguments)
    try:
        return with_value(_in_progress, call, function, *args)
    finally:
        call.arguments = ()
