"""Turns what a builder holds into a Code, less all that its result, stores and faults do not need."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container
from typing import Any

from pycompute.compiler.dtypes import DType
from pycompute.compiler.ir.code import (
    WRITES,
    Assign,
    Check,
    Code,
    If,
    Jump,
    Label,
    Loop,
    Op,
    Statement,
    blocks_of,
    intern_code,
    reads_of,
    walk,
)


def flattened(block: list[Any]) -> list[Any]:
    """A block with the statements of its inner lists in their places."""
    statements = []
    for each in block:
        if type(each) is list:
            statements += flattened(each)
        else:
            statements.append(each)
            for inner in blocks_of(each):
                inner[:] = flattened(inner)
    return statements


def prune(ops: list[Op], body: list[Any], result: int, dropped: Container[Check] = ()) -> set[int]:
    """Remove dead statements and the `dropped` checks. Gives the places of the live operations."""
    needs = defaultdict[int, list[int]](list)  # of each variable
    roots = [result]
    for each in walk(body):
        if type(each) is Assign:
            needs[each.variable].append(each.value)
        elif type(each) is int and ops[each].name in WRITES:
            memory = ops[each].inputs[0]
            (needs[memory] if ops[memory].name == "variable" else roots).append(each)
        elif type(each) is Loop and each.counter is not None:
            roots += [each.counter, each.start, each.stop]
        elif type(each) is Check and each not in dropped:
            (roots if _is_needed_anyway(ops, each) else needs[each.subject or 0]).append(each.holds)
    live: set[int] = set()
    while roots:
        while roots:
            place = roots.pop()
            if place not in live:
                live.add(place)
                roots += [*ops[place].inputs, *needs.get(place, ())]
        kept = _kept(
            body,
            live,
            lambda check: check not in dropped and (_is_needed_anyway(ops, check) or check.subject in live),
        )
        roots = [place for each in walk(kept) for place in reads_of(each) if place not in live]
    body[:] = kept
    return live


def _is_needed_anyway(ops: list[Op], check: Check) -> bool:
    """An integer that nothing uses need not fit its type."""
    return check.subject is None or not ops[check.holds].name.endswith("fits")


def _kept(block: list[Any], live: set[int], is_made: Callable[[Check], bool]) -> list[Any]:
    kept: list[Any] = []
    for each in block:
        if type(each) is If:
            each = If(each.condition, _kept(each.then, live, is_made), _kept(each.otherwise, live, is_made))
            is_live = bool(each.then or each.otherwise)
        elif type(each) is Loop:
            each, is_live = each._replace(body=_kept(each.body, live, is_made)), True
        elif type(each) is Check:
            is_live = is_made(each)
        else:
            is_live = isinstance(each, Jump | Label) or (each if type(each) is int else each.variable) in live
        if is_live:
            kept.append(each)
    return kept


def renumbered(
    parameters: tuple[DType, ...], ops: list[Op], body: list[Any], result: int, live: set[int]
) -> Code:
    """The parameters are the first operations, and are kept."""
    numbers = {place: new for new, place in enumerate(sorted({*range(len(parameters)), *live}))}
    labels = {0: 0}

    def statement(each: Any) -> Statement:
        if type(each) is int:
            return numbers[each]
        if type(each) is Assign:
            return Assign(numbers[each.variable], numbers[each.value])
        if type(each) is Check:
            return Check(numbers[each.holds], each.site)
        if type(each) is If:
            return If(numbers[each.condition], block(each.then), block(each.otherwise))
        if type(each) is Loop:
            counted = () if each.counter is None else (numbers[place] for place in each[1:])
            return Loop(block(each.body), *counted)
        return (Jump if type(each) is Jump else Label)(labels.setdefault(each.label, len(labels)))

    def block(statements: list[Any]) -> tuple[Statement, ...]:
        return tuple(map(statement, statements))

    kept = [
        ops[place]._replace(inputs=tuple([numbers[each] for each in ops[place].inputs])) for place in numbers
    ]
    return intern_code(parameters, tuple(kept), block(body), numbers[result])
