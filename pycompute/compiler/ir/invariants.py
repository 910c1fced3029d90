"""What stays the same through a loop's rounds, or across work-items."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from pycompute.compiler.dtypes import BOOL
from pycompute.compiler.ir.builder import Builder
from pycompute.compiler.ir.code import WRITES, Assign, Check, Code, If, Jump, Loop, blocks_of, walk

_STAYS = WRITES | {"load", "opencl", "call"}


def hoist_invariants(builder: Builder, block: list[Any]) -> None:
    """Move unchanging checks out of their loops, if the first round reaches them before any store."""
    statements, block[:] = block.copy(), []
    for statement in statements:
        for inner in blocks_of(statement):
            hoist_invariants(builder, inner)
        if type(statement) is Loop:
            block += _taken_from(builder, statement)
        block.append(statement)


def _taken_from(builder: Builder, loop: Loop) -> list[Any]:
    ops = builder.ops
    varying: set[int | None] = {
        each.variable if isinstance(each, Assign) else each
        for each in walk(loop.body)
        if isinstance(each, int | Assign)
    }
    varying |= {each.counter for each in walk([loop]) if type(each) is Loop}
    before: list[Any] = []
    kept: list[Any] = []
    is_reached = True
    for each in loop.body:
        if type(each) is int and ops[each].name not in _STAYS and varying.isdisjoint(ops[each].inputs):
            varying.discard(each)
            before.append(each)
        elif type(each) is Check and is_reached and each.holds not in varying:
            with builder.inside(before, is_here=False):
                holds = each.holds
                if loop.counter is not None:
                    is_empty = builder.add("greater_equal", BOOL, (loop.start, loop.stop))
                    holds = builder.add("bitwise_or", BOOL, (is_empty, holds))
            before.append(Check(holds, each.site))
        else:
            kept.append(each)
            is_reached &= not any(
                type(part) is Jump or (type(part) is int and ops[part].name in WRITES)
                for part in walk([each])
            )
    loop.body[:] = kept
    return before


def has_irregular_loop(code: Code) -> bool:
    """Whether a loop reads captured memory for a number of rounds that may differ between work-items."""
    uniform: set[int] = set()
    for place, op in enumerate(code.ops):
        if op.name not in ("parameter", "variable") and uniform.issuperset(op.inputs):
            uniform.add(place)

    def loads(loop: Loop) -> bool:
        computed = (code.ops[each] for each in walk(loop.body) if type(each) is int)
        return any(op.name == "load" and code.ops[op.inputs[0]].name == "table" for op in computed)

    loops = (each for each in walk(code.body) if type(each) is Loop)
    return any((each.counter is None or not uniform.issuperset(each[2:])) and loads(each) for each in loops)


def only_accumulates(code: Code, loop: Loop) -> bool:
    """Whether a counted loop does nothing but update one integer, as a count does."""
    carried = [each.variable for each in loop.body if type(each) is Assign]
    computed = [code.ops[each] for each in walk(loop.body) if type(each) is int]
    return (
        loop.counter is not None
        and len(carried) == 1
        and all(code.ops[each].dtype.kind in "iu" for each in _changed_in(code, loop))
        and not any(op.name in WRITES for op in computed)
        and any(op.name == "copy" and op.inputs[0] == carried[0] for op in computed)
    )


def has_shared_recurrence(code: Code) -> bool:
    """Whether a loop carries two values, or an array, that are the same for all active work-items."""
    return any(_shared_values(code, each) > 1 for each in walk(code.body) if type(each) is Loop)


def _shared_values(code: Code, loop: Loop) -> int:
    ops, users = code.ops, defaultdict[int, list[int]](list)
    for place, op in enumerate(ops):
        for operand in op.inputs:
            users[operand].append(place)
        if op.name == "store":
            users[place].append(op.inputs[0])
    for each in walk(code.body):
        if type(each) is Assign:
            users[each.value].append(each.variable)
        elif type(each) is Loop and each.counter is not None:
            users[each.start].append(each.counter)
    for each in walk(loop.body):
        if type(each) is If:
            users[each.condition] += _changed_in(code, each)
    stack, varying = list(range(len(code.parameters))), set[int]()
    while stack:
        if (place := stack.pop()) not in varying:
            varying.add(place)
            stack += users[place]
    computed = (ops[each] for each in walk(loop.body) if type(each) is int)
    read = {op.inputs[0] for op in computed if op.name in ("copy", "load")}
    read |= {each.value for each in walk(loop.body) if type(each) is Assign}
    return sum(1 + (ops[each].dtype.kind == "V") for each in (_changed_in(code, loop) & read) - varying)


def _changed_in(code: Code, statement: Any) -> set[int]:
    """The variables and memory that a statement may change."""
    inner = list(walk([statement]))
    stores = (code.ops[each] for each in inner if type(each) is int and code.ops[each].name == "store")
    return {each.variable for each in inner if type(each) is Assign} | {op.inputs[0] for op in stores}
