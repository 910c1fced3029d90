"""How one of the user's calls is to be run."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pycompute.compiler.symbolic import NoPlanError

if TYPE_CHECKING:
    from pycompute.opencl import Event, Queue
    from pycompute.ranges.vector import Vector
    from pycompute.runtime.plans.builder import PlanBuilder

_NONE_BAD = np.zeros(1, np.int64)


class CallContext:
    """What an algorithm gets as `on`, and hands to its `Call` and to the algorithms that it is made of.

    Those then run on one queue, whatever `pc.use` says. `on` is the user's. If the context `defers`, the
    final read is left to its maker. With a `builder`, the call is compiled into that, and not run.
    """

    __slots__ = ("builder", "defers", "last", "name", "on", "queue")

    def __init__(
        self, on: Any = None, defers: bool = False, builder: PlanBuilder | None = None, name: str = "copy"
    ) -> None:
        self.on, self.defers, self.builder = on, defers, builder
        self.name = name  # for its faults. Assignment and growth are copies
        # Where the call has run, and its last command.
        self.queue: Queue | None = None
        self.last: Event | None = None


class DeferredResult(NamedTuple):
    """A result that is `finish` of an array, once a vector that only this call knows has been read.

    With `checked`, it holds the number of bad elements there, which depends only on them and on `bounds`.
    Then `operands` has a vector over each storage that the call was given.
    """

    vector: Vector
    finish: Callable[[Any], Any]
    checked: Vector | None = None
    bounds: tuple[Any, ...] = ()
    operands: tuple[Vector, ...] = ()

    def read(self) -> Any:
        """Blocks, unless the same check has passed and its memory has not been written since."""
        # The user may count on the wait before touching shared memory, such as a mapped view's array.
        if self.checked is None or not all(v._regions[0].storage.sees_all_writes for v in self.operands):
            return self.finish(self.vector._download())
        region, own = self.checked._regions[0], self.vector._regions[0].storage
        storage, written = region.storage, region.storage.written
        # The call may itself have written to that memory, after its check.
        if written is None or written is own.written:
            return self.finish(self.vector._download())
        check = region.offset, region.stride, region.length, self.checked._code, self.bounds
        if storage.passed is not None and storage.passed[0] is written and storage.passed[1] == check:
            return self.finish(_NONE_BAD)
        result = self.finish(self.vector._download())
        storage.passed = written, check
        return result


def refuse_plan(on: Any) -> None:
    """For an algorithm that must run at each call, since it does more than launch."""
    if type(on) is CallContext and on.builder is not None:
        raise NoPlanError
