"""The names of one call of a function that is traced from its text."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator
from functools import lru_cache
from typing import Any

from pycompute.compiler.frontend.captures import MISSING
from pycompute.compiler.frontend.control.optional import UNBOUND, Conflict, Maybe
from pycompute.compiler.frontend.control.regions import BranchRegion
from pycompute.compiler.frontend.control.source_text import Definition
from pycompute.compiler.frontend.control.state import Variables
from pycompute.compiler.frontend.outside import outer_store
from pycompute.compiler.frontend.tracer import Line, Retrace
from pycompute.compiler.frontend.values.faults import check

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_LONGEST_QUOTE = 100


class Frame:
    """`path` tells this call from the others of the same text. The outermost frame holds the captures."""

    def __init__(
        self, definition: Definition, names: frozenset[str], parent: Frame | None, path: Hashable, title: str
    ) -> None:
        self.definition, self.names, self.parent = definition, names, parent
        self.path, self.title = path, title
        self.variables = Variables()
        self.captures: dict[str, Any] = {}
        self.is_ours: bool = parent is not None and parent.is_ours
        self.node: Any = definition.node  # what is being run
        self.end: BranchRegion | None = None  # where `return` goes
        self.loops: list[list[BranchRegion]] = []  # where `break` and `continue` go

    def _held(self) -> tuple[Any, ...]:
        return self.variables, self.parent

    def site(self, node: ast.AST, *part: Hashable) -> Hashable:
        return self.path, node, *part

    def line(self) -> Line:
        number = self.node.lineno
        text = self.definition.lines[number - 1].strip()
        return Line(
            self.title,
            self.definition.file,
            number,
            text[:_LONGEST_QUOTE] + "..." * (len(text) > _LONGEST_QUOTE),
        )

    def _owner(self, name: str) -> Frame:
        frame = self
        while name not in frame.names and frame.parent is not None:
            frame = frame.parent
        return frame

    def read(self, name: str) -> Any:
        frame = self._owner(name)
        if name not in frame.names:
            value = frame.captures.get(name, __debug__ if name == "__debug__" else MISSING)
            if value is MISSING:
                raise NameError(f"name {name!r} is not defined")
            return value
        value = frame.variables.get(name, UNBOUND)
        if value is UNBOUND:
            raise UnboundLocalError(f"{name!r} is read before it has a value")
        if type(value) is Conflict:
            raise Retrace(
                value.site,
                f"{value.reason} for {name!r}"
                if ";" not in value.reason
                else f"for {name!r}, {value.reason}",
            )
        if type(value) is Maybe and value._absent is UNBOUND:
            check(value._present, UnboundLocalError, f"{name!r} is read before it has a value")
            return value._value
        return value

    def write(self, name: str, value: Any) -> None:
        frame = self._owner(name)
        if name not in frame.names:
            raise outer_store(f"the outer name {name!r}")
        frame.variables[name] = value


@lru_cache(maxsize=4096)
def local_names(node: ast.AST) -> frozenset[str]:
    """The names that a function or a comprehension binds."""
    if isinstance(node, COMPREHENSIONS):
        return frozenset(
            each.id
            for clause in node.generators
            for each in ast.walk(clause.target)
            if isinstance(each, ast.Name)
        )
    names, outer = set[str](), set[str]()
    for each in _in_scope(node):
        if isinstance(each, ast.Name) and not isinstance(each.ctx, ast.Load):
            names.add(each.id)
        elif isinstance(each, ast.arg):
            names.add(each.arg)
        elif isinstance(each, ast.alias):
            names.add((each.asname or each.name).partition(".")[0])
        elif isinstance(each, ast.Global | ast.Nonlocal):
            outer.update(each.names)
        elif isinstance(each, ast.FunctionDef | ast.ExceptHandler | ast.MatchAs) and each.name:
            names.add(each.name)
    return frozenset(names - outer)


def _in_scope(node: ast.AST) -> Iterator[ast.AST]:
    stack = list(ast.iter_child_nodes(node))
    while stack:
        each = stack.pop()
        yield each
        if isinstance(each, ast.comprehension):
            stack += [each.iter, *each.ifs]
        elif not isinstance(each, ast.FunctionDef | ast.Lambda):
            stack += ast.iter_child_nodes(each)
