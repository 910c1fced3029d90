"""What a function's bytecode says about the names and constants that it uses."""

from __future__ import annotations

import dis
import itertools
from collections.abc import Iterator
from functools import cached_property
from types import CodeType

_MAX_SUMMARIES = 2048
_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF")
_ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD")
_CONSTANT_LOADS = ("LOAD_CONST", "LOAD_SMALL_INT")
# These reach state that is not captured, or could tell a Symbol from a number without an exception.
_OPAQUE = ("STORE_ATTR", "DELETE_", "IMPORT_", "PUSH_EXC_INFO", "MATCH_", "LOAD_BUILD_CLASS")


class Summary:
    """The facts about one code object, with the functions defined inside it."""

    def __init__(self, code: CodeType) -> None:
        self.code = code
        self.attributes: dict[str, set[str | None]] = {}  # what follows each name; None is a bare use
        self.compares_identity = False
        self.assigns_captures = False
        self.transparent = True  # the result depends only on the arguments and the captures
        self.pure_modules: set[tuple[int, object]] = set()
        global_names: dict[str, None] = {}
        for before, this in itertools.pairwise(_instructions(code)):
            if before.opname in _LOADS:
                attribute = this.argval if this.opname in _ATTRIBUTE_LOADS else None
                self.attributes.setdefault(before.argval, set()).add(attribute)
            if this.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                global_names[this.argval] = None
            if this.opname == "IS_OP" and (before.opname, before.argval) != ("LOAD_CONST", None):
                self.compares_identity = True
            if this.opname == "STORE_GLOBAL" or (
                this.opname == "STORE_DEREF" and this.argval in code.co_freevars
            ):
                self.assigns_captures = True
            if self.compares_identity or self.assigns_captures or _is_opaque(this):
                self.transparent = False
        self.globals = tuple(global_names)
        self.names = code.co_freevars + self.globals

    @cached_property
    def instructions(self) -> dict[int, tuple[int, list[object]]]:
        """For each offset, where its instruction starts and the literals that it takes.

        This only chooses between a constant and a kernel argument, so a miss cannot change a result.
        """
        found: dict[int, tuple[int, list[object]]] = {}
        stack: list[tuple[int, object]] = []
        depth = start = 0
        for instruction, following in itertools.pairwise(dis.get_instructions(self.code)):
            if instruction.opname in ("EXTENDED_ARG", "KW_NAMES", "PRECALL"):
                continue
            if instruction.opname == "CALL":
                depth -= (instruction.arg or 0) + 1
            else:
                depth += dis.stack_effect(instruction.opcode, instruction.arg, jump=False)
            taken = []
            while stack and stack[-1][0] >= depth:
                taken.append(stack.pop()[1])
            # A running frame may point at the instruction's prefix, or at its inline cache.
            found.update(dict.fromkeys(range(start, following.offset, 2), (start, taken)))
            if instruction.opname in _CONSTANT_LOADS:
                stack.append((depth, instruction.argval))
            start = following.offset
        return found


def _is_opaque(instruction: dis.Instruction) -> bool:
    if instruction.opname in _ATTRIBUTE_LOADS:
        return bool(instruction.argval.startswith("_"))
    return instruction.opname.startswith(_OPAQUE)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from (each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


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
