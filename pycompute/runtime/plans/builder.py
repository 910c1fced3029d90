"""Collects the memory and the launches of a call."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import starmap
from typing import TYPE_CHECKING, Any

from pycompute._native import run_plan
from pycompute.errors.user_calls import observers
from pycompute.memory.faults import Sites, add_sites
from pycompute.memory.persistent_scratch import persistent_scratch
from pycompute.opencl.base import hook
from pycompute.opencl.enqueue.plan import NEW, OVERWRITES, WRITES, Launch, Plan

if TYPE_CHECKING:
    from pycompute.compiler.ir.code import FaultSite
    from pycompute.memory.storage import Storage
    from pycompute.opencl import Event, Queue
    from pycompute.opencl.base.hook import Purpose
    from pycompute.runtime.kernels.loader import KernelTable


class PlanBuilder:
    """Builds a bound plan, which runs once: its lengths are numbers, and its memory is taken at once."""

    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        # Each has a kernel's table and name, the global and local sizes, and the arguments.
        self.launches: list[tuple[KernelTable, str, Any, Any, tuple[Any, ...]]] = []
        self.uses: dict[Any, int] = {}
        self._sent: list[Event] = []
        self._fault_word: Any = None
        self._sites: Sites = []
        self.fault_handle: Any = None

    def allocate(self, nbytes: int, purpose: Purpose) -> Storage:
        storage = self.queue.context.pool._allocate(self.queue, nbytes, purpose)
        self.uses[storage] = WRITES | OVERWRITES | NEW
        return storage

    def use(self, storage: Storage, flags: int) -> None:
        self.uses[storage] = self.uses.get(storage, 0) | flags

    def persistent_scratch(self) -> int | None:
        return persistent_scratch(self.queue) or None

    def fault_args(self, call: str, sites: Sequence[FaultSite]) -> tuple[Any, ...]:
        """The last shared arguments of kernels that can fault at these sites."""
        if not sites:
            return ()
        if self._fault_word is None:
            self._take_fault_word()
        return self.fault_handle, add_sites(self._sites, call, sites)

    def _take_fault_word(self) -> None:
        self._fault_word, self._sites = hook.current().fault_word(self.queue)
        self.fault_handle = self._fault_word.handle

    def launch(self, kernels: KernelTable, name: str, size: int, group: int, args: tuple[Any, ...]) -> None:
        self.launches.append((kernels, name, size, group, args))

    def build_kernels(self) -> None:
        """Follows the last launch, so that each primitive's new kernels share one program."""
        for kernels, name, _, _, _ in self.launches:
            if name not in kernels:
                kernels.build(self.queue, {launch[1] for launch in self.launches if launch[0] is kernels})

    def _commands(self) -> tuple[Launch, ...]:
        return tuple(
            [
                Launch(kernels[name], size, group, None, args)
                for kernels, name, size, group, args in self.launches
            ]
        )

    def run(self, waits: list[Event]) -> Event:
        """Enqueue the plan, unless an interrupted attempt has."""
        if not self._sent:
            plan = Plan(self._commands(), bytes(self.uses.values()), self._fault_word, self._sites)
            # No Python runs between the enqueue and the note of it.
            run = hook.current().plan if observers else run_plan
            self._sent.extend(starmap(run, [(plan, self.queue, list(self.uses), waits)]))
        return self._sent[0]
