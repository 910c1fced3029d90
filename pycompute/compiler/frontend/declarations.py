"""Finding what a piece of OpenCL C declares, without compiling it."""

from __future__ import annotations

import re
from typing import NamedTuple

from pycompute.errors import InvalidValueError

_NOT_CODE = r"""(?s)//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?"""
_DIRECTIVE = r"(?m)^[ \t]*#(?:\\\n|[^\n])*"
_CLOSERS = {"(": ")", "{": "}", "[": "]"}
_QUALIFIERS = frozenset({"static", "inline", "__inline", "extern", "const", "private", "__private", "INLINE"})

Group = tuple[str, list[str]]  # a word or sign with no tokens, or an opening bracket with those inside it


class CFunction(NamedTuple):
    """A function, with each type as text."""

    name: str
    result: str
    parameters: tuple[str, ...]


class Declarations(NamedTuple):
    functions: list[CFunction]
    other_names: list[str]  # types, enumerators and constants
    macros: list[str]


def without_comments(text: str) -> str:
    """The text with comments and quotations blanked, and every line in its place."""
    return re.sub(_NOT_CODE, lambda match: " " + "\n" * match[0].count("\n"), text)


def declarations(text: str) -> Declarations:
    """What the text declares outside its functions' bodies."""
    code = without_comments(text)
    found = Declarations([], [], re.findall(r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)", code))
    statement: list[Group] = []
    for group in _groups(re.findall(r"\w+|\S", re.sub(_DIRECTIVE, "", code))):
        if group[0] == "(" and statement and statement[-1][0] == "__attribute__":
            statement.pop()
        elif (
            group[0] == "{"
            and len(statement) > 2
            and statement[-1][0] == "("
            and statement[-2][0].isidentifier()
        ):
            *result, name, _ = (word for word, _ in statement)
            parameters = [words for words in _split(statement[-1][1]) if words not in ([], ["void"])]
            types = tuple(
                _type_text(words[:-1] if words[-1].isidentifier() else words) for words in parameters
            )
            found.functions.append(CFunction(name, _type_text(result), types))
            statement = []
        elif group[0] == ";":
            found.other_names.extend(_declared_names(statement))
            statement = []
        else:
            statement.append(group)
    return found


def _groups(tokens: list[str]) -> list[Group]:
    groups: list[Group] = []
    open_brackets: list[str] = []
    for token in tokens:
        if token in _CLOSERS.values() and (not open_brackets or _CLOSERS[open_brackets.pop()] != token):
            raise InvalidValueError(f"the OpenCL function has an unmatched {token!r}")
        if open_brackets:
            groups[-1][1].append(token)
        elif token not in _CLOSERS.values():
            groups.append((token, []))
        if token in _CLOSERS:
            open_brackets.append(token)
    if open_brackets:
        raise InvalidValueError(f"the OpenCL function has an unmatched {open_brackets[-1]!r}")
    return groups


def _split(tokens: list[str]) -> list[list[str]]:
    return [item.split() for item in " ".join(tokens).split(",")]


def _type_text(words: list[str]) -> str:
    return " ".join(word for word in words if word not in _QUALIFIERS)


def _declared_names(statement: list[Group]) -> list[str]:
    """The names in a typedef, or in the definition of a struct, an enum or constants."""
    names = []
    in_value = False
    for (word, inside), (following, _) in zip(statement, [*statement[1:], (",", [])], strict=False):
        in_value = word == "=" or (in_value and word != ",")
        if word == "{" and any(keyword == "enum" for keyword, _ in statement[:2]):
            names += [words[0] for words in _split(inside) if words]
        elif not in_value and following in ",=[{" and word not in ("struct", "union", "enum"):
            names.append(word)
    return [name for name in names if name.isidentifier()]
