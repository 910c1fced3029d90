"""Finds the syntax tree of a function, and makes sure that its code was compiled from that text."""

from __future__ import annotations
import __future__

import ast
import inspect
import linecache
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial, reduce
from operator import or_
from types import CodeType, FunctionType, MethodType
from typing import Any, NamedTuple

from pycompute import upward
from pycompute.compiler.frontend.captures import captured_values, is_library_function
from pycompute.compiler.frontend.code_names import nested_codes, summarise
from pycompute.opencl.base.lifetime import IMPORTED_AT

_FUTURE_FLAGS = (
    reduce(or_, [getattr(__future__, name).compiler_flag for name in __future__.all_feature_names])
    & ~inspect.CO_NESTED
)
_MAX_DEFINITIONS = 2048
_MOST_RECEIVED = 256

FunctionNode = ast.FunctionDef | ast.Lambda


class Definition(NamedTuple):
    node: FunctionNode
    file: str
    lines: list[str]


# By id, and with the code to keep that alive.
_definitions: dict[int, tuple[CodeType, Definition | str]] = {}
# The texts that have come with pickled functions, which lose their file names. The newest is last.
_received: dict[str, None] = {}


def definition_of(code: CodeType, namespace: dict[str, Any]) -> Definition | str:
    """A function's definition, or else why there is none that can be used."""
    if id(code) not in _definitions:
        if len(_definitions) >= _MAX_DEFINITIONS:
            _definitions.clear()
        _definitions[id(code)] = code, _search(code, namespace)
    return _definitions[id(code)][1]


def _search(code: CodeType, namespace: dict[str, Any]) -> Definition | str:
    why = "its source text is not at hand"
    for text in filter(None, _texts(code, namespace)):
        node = _node_in(text, code)
        if node is not None:
            unknown = upward.statements.unknown_construct(node)
            return f"it uses {unknown}" if unknown else Definition(node, code.co_filename, text.split("\n"))
        why = why if text in _received else "its file has changed since it was loaded"
    return why


def _texts(code: CodeType, namespace: dict[str, Any]) -> Iterator[str]:
    """The source texts that a function may have been compiled from."""
    name = code.co_filename
    yield "".join(linecache.getlines(name, namespace))
    with suppress(OSError, IndexError):  # this reads a file afresh, and knows of newer Pythons' consoles
        yield "".join(inspect.findsource(code)[0])
    if name == "<string>" and sys.argv[:1] == ["-c"]:
        yield sys.orig_argv[-len(sys.argv)]
    yield from reversed(list(_received))


@lru_cache(maxsize=16)
def _parsed(text: str) -> ast.Module | None:
    with warnings.catch_warnings(), suppress(SyntaxError, ValueError):
        warnings.simplefilter("ignore")
        return ast.parse(text)
    return None


@lru_cache(maxsize=32)
def _compiled(statements: tuple[ast.stmt, ...], flags: int) -> list[CodeType]:
    with warnings.catch_warnings(), suppress(SyntaxError, ValueError):
        warnings.simplefilter("ignore")
        module = ast.Module(list(statements), [])
        return list(nested_codes(compile(module, "", "exec", flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, True)))
    return []


def _node_in(text: str, code: CodeType) -> FunctionNode | None:
    tree = _parsed(text)
    body = tuple(tree.body if tree else ())
    candidates = [
        (statement, each)
        for statement in body
        if _first_line(statement) <= code.co_firstlineno <= (statement.end_lineno or 0)
        for each in ast.walk(statement)
        if isinstance(each, FunctionNode) and _may_be(each, code)
    ]
    # Several lambdas that fit lie one inside the other, unless the code has no columns to tell them apart.
    if not candidates or (len(candidates) > 1 and not _spans(code)):
        return None
    statement, node = candidates[-1]
    # A notebook compiles each statement alone, which can change its code.
    if any(code in _compiled(each, code.co_flags & _FUTURE_FLAGS) for each in ((statement,), body)):
        return node
    if _has_rewritten_asserts(code) and os.path.getmtime(code.co_filename) <= IMPORTED_AT:
        return node
    return None


def _has_rewritten_asserts(code: CodeType) -> bool:
    """pytest compiles other code for them, so only the file's age tells that its text is the function's."""
    is_rewritten = any(
        name.startswith("@py") for each in nested_codes(code) for name in each.co_names + each.co_varnames
    )
    return is_rewritten and os.path.exists(code.co_filename)


def _first_line(node: Any) -> int:
    return int(min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))))


def _spans(code: CodeType) -> list[tuple[Any, Any]]:
    """Each instruction's start and end, as line and column. Python 3.12 has none for `lambda: 1`."""
    return [
        ((line, column), (last, end))
        for line, last, column, end in code.co_positions()
        if line and column is not None and (line, column) != (last, end)
    ]


def _may_be(node: FunctionNode, code: CodeType) -> bool:
    if _first_line(node) != code.co_firstlineno or getattr(node, "name", "<lambda>") != code.co_name:
        return False
    if not isinstance(node, ast.Lambda):
        return True
    body, spans = node.body, _spans(code)
    # An instruction that belongs to no expression may have the span of the whole lambda.
    whole = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
    inside = [
        (body.lineno, body.col_offset) <= start and end <= (body.end_lineno, body.end_col_offset)
        for start, end in spans
        if (start, end) != whole
    ]
    return all(inside) and (bool(inside) or not spans)


class Texts:
    """The source of a function and of all that it calls, which goes with it to another process."""

    def __init__(self, function: Any) -> None:
        self._texts: dict[str, None] = {}
        stack, seen = [function], set()
        while stack:
            value = stack.pop()
            if id(value) in seen:
                continue
            seen.add(id(value))
            if type(value) is FunctionType and not is_library_function(value):
                definition = definition_of(value.__code__, value.__globals__)
                if isinstance(definition, Definition):
                    self._texts["\n".join(definition.lines)] = None
                stack += captured_values(value, summarise(value.__code__))
            elif isinstance(value, partial | MethodType):
                stack += [value.func, *value.args] if isinstance(value, partial) else [value.__func__]
            elif isinstance(value, tuple | list | dict):
                stack += filter(callable, value.values() if isinstance(value, dict) else value)

    def __reduce__(self) -> tuple[Any, ...]:
        return _receive, (self._texts,)


def _receive(texts: dict[str, None]) -> Texts:
    for text in texts:
        _received.pop(text, None)
    _received.update(texts)
    for old in list(_received)[:-_MOST_RECEIVED]:
        _received.pop(old, None)
    arrived = object.__new__(Texts)
    arrived._texts = texts
    return arrived
