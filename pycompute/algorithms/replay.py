"""Repeats what a call of an algorithm did, for a later call that differs only in the memory of its vectors.

csrc/recall.c decides which calls are alike, and `Recording` watches one of them. The algorithm's Python,
which takes several times as long as the driver does, then runs no more.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pycompute._native import resend
from pycompute.core.standing import known_standing
from pycompute.core.storage import read_small

if TYPE_CHECKING:
    from pycompute.algorithms.stencil import Stencil
    from pycompute.core import Queue
    from pycompute.core.launcher import Launcher
    from pycompute.ranges.vector import Vector


class Commands(NamedTuple):
    """As csrc/resend.c reads them. Numbers stand for the buffers, from 1: the storages, then the scratch."""

    launches: tuple[tuple[Launcher, int, int, tuple[Any, ...]], ...]  # with both sizes, and the arguments
    writes: tuple[bool | None, ...]  # for each storage; None if it is not used
    scratch: tuple[int, ...]  # the sizes of the pool's blocks


class Replay:
    """The storages are the arguments', new ones of the `made` sizes, and the standing buffer if it `stands`.

    With an `answer`, its like is read from the last scratch buffer, and `result` gives a function of that.
    """

    __slots__ = ("_commands", "_dtype", "_length", "_made", "_result", "_stands")

    def __init__(
        self, commands: Commands, made: tuple[int, ...], stands: bool, result: Stencil, answer: Vector | None
    ) -> None:
        self._commands, self._made, self._stands, self._result = commands, made, stands, result
        self._length, self._dtype = (0, None) if answer is None else (answer._length, answer.dtype)

    def run(self, queue: Queue, vectors: list[Vector], storages: list[Any]) -> Any:
        """The call's result, or None if it must run as any other."""
        for nbytes in self._made:
            storages.append(queue.context.pool._allocate(queue, nbytes))
        if self._stands:
            standing = known_standing(queue)
            if standing is None:
                return None
            storages.append(standing)
        if self._dtype is None:
            resend(queue, self._commands, storages, None)
            return self._result(queue, vectors, storages)

        def read(handle: int) -> tuple[Any, Any]:
            # The device is at work by now, so these cost no time.
            finish, values = self._result(queue, vectors, storages), np.empty(self._length, self._dtype)
            read_small(queue, handle, 0, values)
            return finish, values

        finish, values = resend(queue, self._commands, storages, read)
        return finish(values)
