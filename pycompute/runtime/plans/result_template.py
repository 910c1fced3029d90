"""The steps that make a plan's result from the frame of each call.

They keep nothing of the first call alive.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from types import FunctionType, NoneType, NotImplementedType
from typing import Any

from pycompute._native import make_vector
from pycompute.compiler.symbolic import SYMBOLIC, NoPlanError
from pycompute.opencl.enqueue.plan import Place, Step
from pycompute.ranges.vector import Vector
from pycompute.runtime.call_context import DeferredResult
from pycompute.runtime.outputs import Output
from pycompute.runtime.plans.parameters import HOME, QUEUE, Parameters, SymbolicStorage


def result_steps(parameters: Parameters, outcome: Any) -> tuple[Step, ...]:
    template = _ResultTemplate(parameters)
    operand = template.operand(outcome)
    return tuple(template.steps) or ((_same, operand),)


class _ResultTemplate:
    def __init__(self, parameters: Parameters) -> None:
        self.steps: list[Step] = []
        self._parameters, self._program = parameters, parameters.program
        self._made: dict[int, Place] = {}

    def operand(self, value: Any) -> Any:
        """A constant, or the place in each call's frame that corresponds to `value`."""
        if _is_constant(value):
            return value
        if type(value) in SYMBOLIC:
            return self._program.operand(value)
        if id(value) in self._parameters.mentions:
            return self._program.operand(self._parameters.mentions[id(value)][1])
        if type(value) is Vector:
            if id(value) not in self._made:
                self._made[id(value)] = self._vector(value)
            return self._made[id(value)]
        if isinstance(value, Output):
            made = value._made if value._given is None else None
            return self._step(Output.finished, value._given, value._name, made)
        if type(value) is DeferredResult:
            return self._step(DeferredResult, *value)
        if type(value) is tuple and DeferredResult not in map(type, value):
            return self._step(_tuple, *value)
        if type(value) is partial and not value.keywords:
            return self._step(partial, value.func, *value.args)
        raise NoPlanError

    def _step(self, function: Callable[..., Any], *values: Any) -> Place:
        return self._add((function, *map(self.operand, values)))

    def _add(self, step: Step) -> Place:
        self.steps.append(step)
        return Place.of(Place.OBJECT, self._program.object_count + len(self.steps) - 1)

    def _vector(self, vector: Vector) -> Place:
        region = vector._regions[0]
        storage: Any = region.storage
        if type(storage) is not SymbolicStorage:
            raise NoPlanError
        queue = Place.of(Place.OBJECT, QUEUE if region.queue is self._parameters.queue else HOME)
        shape = map(self.operand, (region.offset, region.stride, region.length, region.itemsize))
        traits = len(vector._args) == 3, hasattr(vector, "_owner")
        return self._add(
            (make_vector, Place.of(Place.STORAGE, storage.index), queue, vector._code, *shape, *traits)
        )


def _is_constant(value: Any) -> bool:
    kind = type(value)
    if kind is tuple:
        return all(map(_is_constant, value))
    if kind is partial:
        return not value.keywords and _is_constant((value.func, *value.args))
    if kind is FunctionType:
        return not (value.__closure__ or value.__defaults__ or value.__kwdefaults__)
    return kind in (NoneType, NotImplementedType, bool, int, str, type)


def _same(value: Any) -> Any:
    return value


def _tuple(*values: Any) -> tuple[Any, ...]:
    return values
