"""Removes the faults that Python's result does not depend on."""

from __future__ import annotations

from collections import defaultdict
from functools import reduce
from typing import Any

from pycompute.compiler.dtypes import BOOL
from pycompute.compiler.ir.builder import Builder
from pycompute.compiler.ir.code import WRITES, Check, FaultSite, Op, blocks_of, reads_of, walk

# The low bits of these follow from the low bits of their operands.
_MODULAR = frozenset({
    "add", "subtract", "multiply", "square", "negative", "invert", "bitwise_and", "bitwise_or", "bitwise_xor",
})  # fmt: skip

# For each value, the checks that it depends on and that are yet to be made, with whether each holds.
_Owed = dict[int, dict[FaultSite, int]]


def masked_overflows(ops: list[Op], body: list[Any], result: int) -> set[Check]:
    """The checks of arithmetic whose high bits are masked away, as in a hash. It may wrap."""
    statements = list(walk(body))
    users = defaultdict(list)
    for place in {each for each in statements if type(each) is int}:
        for operand in ops[place].inputs:
            users[operand].append(place)
    exposed = {result}.union(*map(reads_of, statements))
    for place in reversed(range(len(ops))):
        if not all(_hides(ops, place, user, exposed) for user in users.get(place, ())):
            exposed.add(place)
    return {
        each
        for each in statements
        if type(each) is Check and ops[each.holds].name.endswith("_fits") and each.subject not in exposed
    }


def _hides(ops: list[Op], place: int, user: int, exposed: set[int]) -> bool:
    """Whether `user` shows nothing of the bits of `place` that lie above 64."""
    name, _, inputs, _, _ = ops[user]
    if name.endswith("_fits"):
        return True
    if name in ("bitwise_and", "remainder") and inputs[0] != inputs[1]:
        low, high = ops[inputs[inputs[0] == place]].bounds or (-1, -1)
        if name == "bitwise_and" and low == high >= 0:
            return True
        if name == "remainder" and inputs[0] == place and low == high > 0 and low.bit_count() == 1:
            return True
    return (name in _MODULAR or (name == "left_shift" and inputs[1] != place)) and user not in exposed


def defer_past_where(builder: Builder, body: list[Any], result: int) -> None:
    """Make the check of a value that goes into a side of `np.where` only where that side is used."""
    ops, sides = builder.ops, set[int]()
    for place in reversed(range(len(ops))):
        if ops[place].name == "where" or place in sides:
            sides.update(ops[place].inputs[place not in sides :])
    deferred = defaultdict(list)
    for each in walk(body):
        if type(each) is Check and each.subject in sides:
            deferred[each.subject].append(each)
    if deferred:
        body += _checks_of(_Deferral(builder, deferred).rewrite(body, {}), (result,))


class _Deferral:
    def __init__(self, builder: Builder, deferred: dict[int, list[Check]]) -> None:
        self._builder, self._deferred = builder, deferred

    def rewrite(self, block: list[Any], owed: _Owed) -> _Owed:
        statements, block[:] = block.copy(), []
        for statement in statements:
            if type(statement) is Check and statement.subject in self._deferred:
                own = {statement.site: statement.holds}
                owed[statement.subject] = self._merged(block, [owed.get(statement.subject, {}), own])
            elif type(statement) is int and self._builder.ops[statement].name not in (*WRITES, "opencl"):
                block.append(statement)
                owed[statement] = self._inherited(block, statement, owed)
            else:
                used = self._builder.ops[statement].inputs if type(statement) is int else reads_of(statement)
                block += [*_checks_of(owed, used), statement]
                for inner in blocks_of(statement):
                    self.rewrite(inner, owed)
        return owed

    def _inherited(self, block: list[Any], place: int, owed: _Owed) -> dict[FaultSite, int]:
        op = self._builder.ops[place]
        parts = [owed.get(each, {}) for each in op.inputs]
        if op.name == "where":
            condition = op.inputs[0]
            for side, excused in ((1, self._add(block, "invert", condition)), (2, condition)):
                parts[side] = {
                    site: self._add(block, "bitwise_or", excused, holds)
                    for site, holds in parts[side].items()
                }
        # A value that is computed again is not checked again.
        own = [{each.site: each.holds} for each in self._deferred.get(place, ()) if place in owed]
        return self._merged(block, parts + own)

    def _merged(self, block: list[Any], parts: list[dict[FaultSite, int]]) -> dict[FaultSite, int]:
        return {
            site: reduce(
                lambda a, b: self._add(block, "bitwise_and", a, b),
                dict.fromkeys(part[site] for part in parts if site in part),
            )
            for part in parts
            for site in part
        }

    def _add(self, block: list[Any], name: str, *inputs: int) -> int:
        with self._builder.inside(block, is_here=False):
            return self._builder.add(name, BOOL, inputs)


def _checks_of(owed: _Owed, used: tuple[int, ...]) -> list[Check]:
    return [Check(holds, site) for place in used for site, holds in owed.get(place, {}).items()]
