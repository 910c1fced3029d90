"""What the library keeps for each device of a context."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from pycompute.execution.host.costs import Costs
    from pycompute.memory.faults import FaultWord
    from pycompute.opencl.base.memory import Bytes
    from pycompute.opencl.enqueue.plan import Plan
    from pycompute.opencl.queue import Queue
    from pycompute.runtime.kernels.loader import Module

_T = TypeVar("_T")


class DeviceState:
    """Each table has a bound of its own, so filling one never empties another."""

    __slots__ = ("costs", "fault_words", "host_slots", "modules", "plans", "reading_queue")

    def __init__(self) -> None:
        self.modules: dict[Hashable, Module] = {}
        # By the key of csrc/lookup.c. None marks calls that can have no plan.
        self.plans: dict[Hashable, tuple[Plan, ...] | None] = {}
        self.costs: dict[Hashable, Costs] = {}
        self.reading_queue: Queue | None = None
        self.fault_words: list[FaultWord] = []  # spare ones, each zero
        self.host_slots: list[Bytes] = []  # spare ones

    def forget_kernels(self) -> None:
        self.modules.clear()
        self.plans.clear()

    def clear(self) -> None:
        self.forget_kernels()
        self.reading_queue = None
        self.fault_words.clear()
        self.host_slots.clear()


def remember(table: dict[Hashable, _T], key: Hashable, value: _T, most: int) -> _T:
    """Add an entry, and drop the oldest past `most`."""
    table.pop(key, None)
    table[key] = value
    for old in list(table)[:-most] if len(table) > most else ():
        table.pop(old, None)
    return value
