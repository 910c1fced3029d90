"""How `submit` and a recording have an algorithm leave out its final read."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from pycompute.core.event import Event

if TYPE_CHECKING:
    from pycompute.core import Queue
    from pycompute.ranges.vector import Vector


class Deferral(list[Event]):
    """The `wait_for` of a submitted call. Every algorithm hands that to its `Call`, and to no other."""

    queue: Queue | None = None
    last: Event | None = None


class Later(NamedTuple):
    """A result that is `finish` of an array, once a vector that only this call knows has been read."""

    vector: Vector
    finish: Callable[[Any], Any]
