"""Compiles a call into a plan for all like calls, by running its algorithm on symbolic arguments."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from pycompute._native import register, take_fault_word
from pycompute.compiler.symbolic import NoPlanError, Parameter, apply, present
from pycompute.errors import BuildError
from pycompute.opencl.enqueue.plan import NEW, OVERWRITES, WRITES, Plan
from pycompute.runtime.call_context import CallContext
from pycompute.runtime.device_state import remember
from pycompute.runtime.plans.builder import PlanBuilder
from pycompute.runtime.plans.parameters import QUEUE, Parameters, SymbolicStorage
from pycompute.runtime.plans.result_template import result_steps

if TYPE_CHECKING:
    from pycompute.opencl.base.hook import Purpose
    from pycompute.runtime.kernels.loader import KernelTable

KEYS_KEPT = 1024
# The plans of one key are tried in turn, the newest first.
PLANS_PER_KEY = 32

_scratch_handle, _handle = attrgetter("_scratch._ptr"), attrgetter("handle")


class SymbolicBuilder(PlanBuilder):
    """Takes no memory and enqueues nothing."""

    def __init__(self, parameters: Parameters) -> None:
        super().__init__(parameters.queue)
        self._program = parameters.program
        self._allocations: list[Any] = []
        self.uses = dict.fromkeys(parameters.storages, 0)

    def allocate(self, nbytes: int, purpose: Purpose) -> Any:
        if present(nbytes) >= 2**63:  # C cannot hold it; without a plan, the pool says that it is too large
            raise NoPlanError
        storage = SymbolicStorage(len(self.uses), nbytes)
        self.uses[storage] = WRITES | OVERWRITES | NEW
        self._allocations.append(self._program.operand(nbytes))
        return storage

    def use(self, storage: Any, flags: int) -> None:
        if storage not in self.uses:  # it is none of the call's arguments
            raise NoPlanError
        super().use(storage, flags)

    def persistent_scratch(self) -> Any:
        """A queue that has none yet fails the conversion, and gets one as its call is compiled."""
        if super().persistent_scratch() is None:
            return None
        return apply(_scratch_handle, Parameter(self._program, QUEUE, self.queue))

    def _take_fault_word(self) -> None:
        """Each run takes a word, and all share the sites."""
        queue = Parameter(self._program, QUEUE, self.queue)
        self._fault_word = self._program.convert(take_fault_word, (queue,), None)
        self.fault_handle = self._program.convert(_handle, (self._fault_word,), None)

    def launch(self, kernels: KernelTable, name: str, size: int, group: int, args: tuple[Any, ...]) -> None:
        place = self._program.operand
        super().launch(kernels, name, place(size), place(group), tuple(map(place, args)))

    def plan(self, parameters: Parameters, outcome: Any) -> Plan:
        program, results = self._program, result_steps(parameters, outcome)
        if program.is_too_long:
            raise NoPlanError
        self.build_kernels()
        commands, uses = self._commands(), bytes(self.uses.values())
        return Plan(
            commands,
            uses,
            program.operand(self._fault_word),
            self._sites,
            program.packed(),
            tuple(program.conversions),
            tuple(self._allocations),
            results,
        )


def compile_plan(
    key: Hashable,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    registers: bytes,
    objects: list[Any],
    storages: list[Any],
) -> tuple[Plan, ...]:
    """For csrc/lookup.c: the new plan of a call with this frame, or none if it is to run as a bound plan."""
    table = objects[QUEUE]._plans
    try:
        if kwargs.get("axis") is not None:  # array/shaped_calls.py runs such a call
            raise NoPlanError
        parameters = Parameters(memoryview(registers).cast("q"), objects, storages)
        args, kwargs = parameters.arguments(function, args, kwargs)
        builder = SymbolicBuilder(parameters)
        outcome = function(
            *args, **kwargs, on=CallContext(builder.queue, True, builder, function.__name__.lstrip("_"))
        )
        plan = builder.plan(parameters, outcome)
    except NoPlanError:
        if key not in table:
            remember(table, key, None, KEYS_KEPT)
        return ()
    except BuildError:
        raise  # a second build would take as long to fail
    except Exception:
        return ()  # nothing has run, and with the real arguments the error will be the true one
    remember(table, key, (plan, *(table.get(key) or ())[: PLANS_PER_KEY - 1]), KEYS_KEPT)
    return (plan,)


register(compile_plan=compile_plan)
