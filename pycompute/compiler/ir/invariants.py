"""What stays the same through a loop's rounds, or across work-items."""

from __future__ import annotations

from typing import Any

from pycompute.compiler.dtypes import BOOL
from pycompute.compiler.ir.builder import Builder
from pycompute.compiler.ir.code import WRITES, Assign, Check, Code, Jump, Loop, blocks_of, walk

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
