"""The outer names that a function's code reads.

Instructions are read only to leave out names that are attributes. One that a new Python adds keeps its name
in, which costs time and never a result.
"""

from __future__ import annotations

import dis
import itertools
from collections.abc import Iterator
from functools import cached_property
from types import CodeType

_MAX_SUMMARIES = 2048


class Summary:
    """The facts about one code object, with the functions defined inside it."""

    def __init__(self, code: CodeType) -> None:
        self.code = code
        named = [
            each
            for inner in nested_codes(code)
            for each in dis.get_instructions(inner)
            if each.opcode in dis.hasname
        ]
        outer = [each.argval for each in named if "ATTR" not in each.opname and "METHOD" not in each.opname]
        self.globals = tuple(dict.fromkeys(outer))
        self.names = code.co_freevars + self.globals
        # Through these a function can reach any state.
        self.is_opaque = any(each.argval.startswith("__") for each in named)

    @cached_property
    def compares_identity(self) -> bool:
        """Whether it uses `is` with anything but None."""
        return not _identity_operands(self.code) <= _HARMLESS_OPERANDS

    @cached_property
    def has_handlers(self) -> bool:
        """Whether it may have a `try`. Generators and comprehensions can look so too."""
        return any(inner.co_exceptiontable for inner in nested_codes(self.code))


def nested_codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_codes(constant)


def _compiled(text: str) -> CodeType:
    return compile(text, "<probe>", "eval")


def _opcodes_of(text: str) -> set[int]:
    return {each.opcode for each in dis.get_instructions(_compiled(text))}


def _identity_operands(code: CodeType) -> set[tuple[int, str] | None]:
    """The instruction that gives each `is` its right operand, or None where several can."""
    pairs = itertools.pairwise(each for inner in nested_codes(code) for each in dis.get_instructions(inner))
    return {
        None if this.is_jump_target else (before.opcode, before.argrepr)
        for before, this in pairs
        if this.opcode in _IDENTITY
    }


# Both sets are learnt from this Python's compiler. From 3.14 on, it adds an `is` of its own to a call such as
# `any(generator)`, to see whether the name is still the built-in.
_IDENTITY = _opcodes_of("a is b") - _opcodes_of("a + b")
_INLINED_CALLS = [f"{name}(a for a in b)" for name in ("any", "all", "tuple", "list", "set")]
_HARMLESS_OPERANDS = _identity_operands(_compiled(", ".join(["a is None", *_INLINED_CALLS])))

# By id, because hashing a code object reads all of it. Each summary keeps its code, and so its id, alive.
summaries: dict[int, Summary] = {}


def summarise(code: CodeType) -> Summary:
    """The one summary of a code object."""
    summary = summaries.get(id(code))
    if summary is None:
        if len(summaries) >= _MAX_SUMMARIES:
            summaries.clear()
        summary = summaries[id(code)] = Summary(code)
    return summary
