"""Repeats what a call of an algorithm did, for a later call that differs only in the memory of its vectors.

csrc/recall.c decides which calls are alike, and `Recording` watches one of them. The algorithm's Python,
which takes several times as long as the driver does, then runs no more.
"""

from __future__ import annotations

from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pycompute._native import lib, resend
from pycompute.algorithms.landing import BLANK
from pycompute.core.standing import known_standing
from pycompute.core.storage import read_small
from pycompute.core.waiting import block

if TYPE_CHECKING:
    from pycompute.algorithms.landing import Landings
    from pycompute.algorithms.stencil import Stencil
    from pycompute.core import Event, Queue
    from pycompute.core.launcher import Launcher
    from pycompute.ranges.vector import Vector

_pool_of = attrgetter("_pool")


class Commands(NamedTuple):
    """As csrc/resend.c reads them. Numbers stand for the buffers, from 1: the storages, then the scratch."""

    launches: tuple[tuple[Launcher, int, int, tuple[Any, ...]], ...]  # with both sizes, and the arguments
    writes: tuple[bool | None, ...]  # for each storage; None if it is not used
    scratch: tuple[int, ...]  # the sizes of the pool's blocks
    has_event: bool  # whether the last launch gives one


class Replay:
    """Its storages are the arguments', new ones of the `made` sizes, and the standing one if it `stands`."""

    __slots__ = ("_commands", "_made", "_result", "_stands")

    def __init__(self, commands: Commands, made: tuple[int, ...], stands: bool, result: Stencil) -> None:
        self._commands, self._made, self._stands, self._result = commands, made, stands, result

    def run(self, queue: Queue, vectors: list[Vector], storages: list[Any]) -> Any:
        """The call's result, or None if it must run as any other."""
        if (self._made or self._stands) and not self._gather(queue, storages):
            return None
        resend(queue, self._commands, storages, None)
        return self._result(queue, vectors, storages)

    def _gather(self, queue: Queue, storages: list[Any]) -> bool:
        for nbytes in self._made:
            storages.append(queue.context.pool._allocate(queue, nbytes))
        if self._stands:
            storages.append(known_standing(queue))
        return storages[-1] is not None


class ReadingReplay(Replay):
    """Reads the like of `answer` from the last scratch buffer. Its stencil gives a function of that."""

    __slots__ = ("_dtype", "_length")

    def __init__(
        self, commands: Commands, made: tuple[int, ...], stands: bool, finish: Stencil, answer: Vector
    ) -> None:
        super().__init__(commands, made, stands, finish)
        self._length, self._dtype = answer._length, answer.dtype

    def run(self, queue: Queue, vectors: list[Vector], storages: list[Any]) -> Any:
        if (self._made or self._stands) and not self._gather(queue, storages):
            return None

        def read(handle: int, _: object) -> tuple[Any, Any]:
            # The device is at work by now, so these cost no time.
            finish, values = self._result(queue, vectors, storages), np.empty(self._length, self._dtype)
            read_small(queue, handle, 0, values)
            return finish, values

        finish, values = resend(queue, self._commands, storages, read)
        return finish(values)


class LandingReplay(ReadingReplay):
    """Has its answer written to a landing, which is the last of its storages.

    If it `watches`, it returns once the answer shows there, while its launches may still run. Only the pool's
    memory allows that, since others may use the rest by its handle, and wait for no event.
    """

    __slots__ = ("_landings", "_watches")

    def __init__(
        self,
        commands: Commands,
        made: tuple[int, ...],
        stands: bool,
        finish: Stencil,
        answer: Vector,
        landings: Landings,
        watches: bool,
    ) -> None:
        super().__init__(commands, made, stands, finish, answer)
        self._landings, self._watches = landings, watches

    def run(self, queue: Queue, vectors: list[Vector], storages: list[Any]) -> Any:
        given = len(storages)
        if (self._made or self._stands) and not self._gather(queue, storages):
            return None
        landing = self._landings.take(queue)
        if landing is None:
            return None
        storages.append(landing)
        landing.word[0] = BLANK

        def read(_: int, event: Event | None) -> tuple[Any, Any]:
            finish = self._result(queue, vectors, storages)
            values = np.frombuffer(landing.memory, self._dtype, self._length)
            if event is None:
                block(queue, "clFinish", lib.pc_finish, queue._ptr)
            elif self._watches and all(map(_pool_of, storages[:given])):
                watch = lib.pc_wait_for_word
                block(event, "clWaitForEvents", watch, queue._ptr, event._ptr, landing.word, BLANK)
            else:
                block(event, "clWaitForEvents", lib.pc_wait, event._ptr)
            return finish, values.copy()

        try:
            finish, values = resend(queue, self._commands, storages, read)
        except BaseException:
            queue._hold_until_idle(landing.memory)  # a kernel may yet write to it
            raise
        self._landings.idle.append(landing)
        return finish(values)
