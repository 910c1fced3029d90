"""Which of the user's calls a command belongs to. It is read off the stack, so that calls pay nothing."""

import sys
from contextvars import Context, ContextVar, copy_context
from itertools import pairwise
from types import FrameType

from pycompute.algorithms.call import Call
from pycompute.algorithms.outputs import Output
from pycompute.algorithms.staging import Staging
from pycompute.errors.callers import is_within

_KEY = "pycompute call"
_MAKE_TEMPORARIES = {Call.scratch.__code__, Call.vector.__code__, Staging.place.__code__}
_MAKE_RESULTS = {Output.open.__code__, Output.open_up_to.__code__}
_LAUNCHES = ("Kernel._call", "BoundLaunch._call")
_TARGETS = ("Auto._run", "DeviceGroup._run", "Host._run")
_PUBLIC_NAMES = {"Operators._apply": "Vector operator", "SyncedStorage.opened": "SyncedVector.host"}
# These only pass a user's call on.
_GO_BETWEENS = ("<locals>", "submit", "forward")
_handed_over: ContextVar[tuple[FrameType, ...]] = ContextVar("pycompute.frames", default=())


class Caller:
    """One call that the user made."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name


def library_frames() -> list[FrameType]:
    """The frames since the user's code last had control, outermost first."""
    frames = []
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and is_within(frame.f_globals.get("__name__")):
        frames.append(frame)
        frame = frame.f_back
    return [*_handed_over.get(), *frames[::-1]]


def helper_context() -> Context:
    """For a thread that works for the call in progress, so that its commands belong to that call."""
    context = copy_context()
    # This frame holds the context, so keeping it would make a cycle.
    context.run(_handed_over.set, tuple(library_frames()[:-1]))
    return context


def entry_of(frames: list[FrameType]) -> FrameType:
    """The frame of the function that the user called."""
    for frame in frames:
        if not any(part in _GO_BETWEENS for part in frame.f_code.co_qualname.split(".")):
            return frame
    return frames[0]


def caller_of(frames: list[FrameType]) -> Caller:
    """The same object for as long as the call lasts. It lives on the frame, so it keeps no argument alive."""
    notes = frames[0].f_locals
    if _KEY not in notes:
        entry = entry_of(frames)
        name = entry.f_code.co_qualname
        if name in _LAUNCHES:
            name = entry.f_locals["self"]._name
        elif name in _TARGETS:
            name = entry.f_locals["algorithm"].__name__
        notes[_KEY] = Caller(_PUBLIC_NAMES.get(name, name))
    caller: Caller = notes[_KEY]
    return caller


def is_submitted(frames: list[FrameType]) -> bool:
    return any(frame.f_code.co_qualname == "submit" for frame in frames)


def is_scoped(frames: list[FrameType]) -> bool:
    """Whether the memory being allocated is written by the call's own commands before anything reads it."""
    return any(frame.f_code in _MAKE_TEMPORARIES for frame in frames)


def is_result(frames: list[FrameType]) -> bool:
    """Whether the memory being allocated is for what the call returns."""
    return not is_scoped(frames) or any(
        frame.f_code in _MAKE_RESULTS and inner.f_code is Call.vector.__code__
        for frame, inner in pairwise(frames)
    )
