"""Repeats what a call of an algorithm did, for a later call that differs only in the memory of its vectors.

csrc/recall.c decides which calls are alike, and `Recording` watches one of them. The algorithm's Python,
which takes several times as long as the driver does, then runs no more.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pycompute._native import resend
from pycompute.core.storage import read_small

if TYPE_CHECKING:
    from pycompute.algorithms.stencil import Stencil
    from pycompute.core import Queue
    from pycompute.core.launcher import Launcher
    from pycompute.core.storage import Storage
    from pycompute.ranges.vector import Vector


class Commands(NamedTuple):
    """As csrc/resend.c reads them. Numbers stand for the buffers, from 1: the storages, then the scratch."""

    launches: tuple[tuple[Launcher, int, int, tuple[Any, ...]], ...]  # with both sizes, and the arguments
    writes: tuple[bool | None, ...]  # for each storage; None if it is not used
    scratch: tuple[int, ...]  # the sizes of the pool's blocks


class Replay:
    """`made` are the sizes of the storages that the result keeps, which follow those of the arguments."""

    __slots__ = ("_commands", "_made", "_result")

    def __init__(self, commands: Commands, made: tuple[int, ...], result: Stencil) -> None:
        self._commands, self._made, self._result = commands, made, result

    def run(self, queue: Queue, vectors: list[Vector], storages: list[Storage]) -> Any:
        for nbytes in self._made:
            storages.append(queue.context.pool._allocate(queue, nbytes))
        resend(queue, self._commands, storages, None)
        return self._result(queue, vectors, storages)


class ReadingReplay(Replay):
    """Ends with a read of the last scratch buffer. Its stencil gives a function of what was read."""

    __slots__ = ("_dtype", "_length")

    def __init__(self, commands: Commands, made: tuple[int, ...], finish: Stencil, answer: Vector) -> None:
        super().__init__(commands, made, finish)
        self._length, self._dtype = answer._length, answer.dtype

    def run(self, queue: Queue, vectors: list[Vector], storages: list[Storage]) -> Any:
        for nbytes in self._made:
            storages.append(queue.context.pool._allocate(queue, nbytes))

        def read(handle: int) -> tuple[Any, Any]:
            # The device is at work by now, so these cost no time.
            finish, values = self._result(queue, vectors, storages), np.empty(self._length, self._dtype)
            read_small(queue, handle, 0, values)
            return finish, values

        finish, values = resend(queue, self._commands, storages, read)
        return finish(values)
