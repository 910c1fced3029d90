"""A function together with the present values of its captures, traced again only when it has to be."""

from __future__ import annotations

import contextlib
import operator
from typing import Any

from pycompute import upward
from pycompute.compiler.dtypes import DType
from pycompute.compiler.frontend.captures import Capturing, collect_captures
from pycompute.compiler.frontend.symbols import reader
from pycompute.compiler.ir.code import Code
from pycompute.compiler.scalars import packer
from pycompute.compiler.symbolic import NoPlanError, apply, pinned
from pycompute.errors import Error, InvalidValueError

_MAX_PLANS = 2048


class Function:
    """An operand: a function's code, its kernel arguments, and the memory that it reads and writes."""

    __slots__ = ("_args", "_code", "_regions", "_writes", "dtype")

    _code: Code
    _args: tuple[Any, ...]
    _regions: tuple[Any, ...]
    _writes: tuple[Any, ...]
    dtype: DType

    @classmethod
    def composed(cls, code: Code, *parts: Function) -> Function:
        """`code`, which emits the codes of pure `parts` in this order, with their captures."""
        function = cls()
        function._code, function.dtype = code, code.dtype
        function._args = function._regions = function._writes = ()
        for part in parts:
            part.require_pure()
            function._args += part._args
            function._regions += part._regions
        return function

    def require_pure(self) -> None:
        if self._writes:
            raise InvalidValueError("pc.atomic can be used only in a function given to pc.for_each")


class _Plan:
    """Makes a Function from a trace and the captured variables.

    A trace made with Symbols holds for any variables. One made with the values holds for `pinned` only.
    """

    __slots__ = ("_code", "_inputs", "_written", "constant", "pinned")

    def __init__(self, traced: upward.tracing.Trace, pinned: list[Any] | None) -> None:
        self.pinned = pinned
        self.constant: Function | None = None  # the only result, if the function captures no variable
        self._code = traced.code
        self._written = [reader(table) for table in traced.written]
        self._inputs = [
            (reader(value), None if dtype is None else bytes if type(value) is bytes else packer(dtype))
            for value, dtype in traced.inputs
        ]

    def fill(self, variables: list[Any]) -> Function:
        args: tuple[Any, ...] = ()
        regions: tuple[Any, ...] = ()
        writes: tuple[Any, ...] = ()
        for read, pack in self._inputs:
            if pack is not None:
                args += (apply(pack, read(variables)),)
            else:
                table = read(variables)
                args += table._args
                regions += table._regions
        for read in self._written:
            writes += read(variables)._regions
        function = Function()
        function._code = self._code
        function._args = args
        function._regions = regions
        function._writes = writes
        function.dtype = self._code.dtype
        return function


_plans: dict[tuple[Any, ...], _Plan] = {}


def bind(f: Any, dtypes: tuple[DType, ...], *, result: DType | None = None, spread: bool = False) -> Function:
    """Read the captures of `f`, for parameters of these types.

    `result` casts what it returns. `spread` passes the members of the one parameter as the arguments.
    """
    facts: list[Any] = [dtypes, result, spread]
    variables: list[Any] = []
    capturing = False
    if type(f) is Capturing:
        f, variables, capturing = f.function, f.variables, True
        collect_captures(f, facts, [])
    elif not collect_captures(f, facts, variables):
        return _Plan(upward.tracing.trace(f, dtypes, result, spread, symbolic=False), None).fill(variables)
    key = tuple(facts)
    plan = _plans.get(key)
    if plan is not None and plan.constant is not None:
        return plan.constant
    if plan is None:
        with contextlib.suppress(Error):  # the trace with real values below gives the true error, if any
            plan = _remember(
                key, _Plan(upward.tracing.trace(f, dtypes, result, spread, symbolic=True), None), variables
            )
    if plan is not None and plan.pinned is None:
        with contextlib.suppress(Exception):  # a number no longer fits, or host arithmetic failed: see below
            return plan.fill(variables)
    # From here on the trace depends on the values. A user's function may even read a vector on the host.
    if capturing and any(hasattr(each, "_regions") for each in variables):
        raise NoPlanError
    variables = list(map(pinned, variables))
    if plan is not None and plan.pinned is not None and all(map(operator.is_, variables, plan.pinned)):
        return plan.fill(variables)
    fresh = _Plan(upward.tracing.trace(f, dtypes, result, spread, symbolic=False), variables)
    # Ranges change in place, and a plan must not keep their memory alive.
    if (plan is None or plan.pinned is not None) and not any(hasattr(each, "_regions") for each in variables):
        _remember(key, fresh, variables)
    return fresh.fill(variables)


def _remember(key: tuple[Any, ...], plan: _Plan, variables: list[Any]) -> _Plan:
    if not variables:
        plan.constant = plan.fill(variables)
    if len(_plans) >= _MAX_PLANS:
        _plans.clear()
    _plans[key] = plan
    return plan
