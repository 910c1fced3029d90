"""Parses build options. Each driver splits and unquotes them in its own way, so none is left to do it."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pycompute.errors import InvalidTypeError, InvalidValueError, Status

Options = str | Sequence[str]

_WITH_VALUE = ("-D", "-U", "-I")
# A single quote inside a word is an apostrophe, as in a folder's name.
_WORD = r"""(?:\\"|"(?:\\"|[^"])*"|(?:(?<![^\s="])|(?<=-[DUI]))'(?:\\'(?=')|[^'])*'|\S)+"""
_OPTION_START = r"""["']?--?[A-Za-z]"""
_DEFINITION = r"(?s)(?P<name>(?!\d)[\w$]+(?:\([\w$\s,.]*\))?)(?:=(?P<value>.*))?"
_CHARACTER_CONSTANT = r"'(?:\\.\w*|.|\w{2,4})'"
_QUOTATION_OR_COMMENT = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|//.*|/\*.*?\*/"""


class BuildOptions(NamedTuple):
    macros: tuple[tuple[str, str | None], ...]  # names and values, with None for -U
    folders: tuple[str, ...]  # of -I, as real paths
    flags: str  # all other options, which the driver reads


def parse_options(options: Options) -> BuildOptions:
    """A string is unquoted. In a list, quotes inside a macro's value are part of the value."""
    items = list(options) if isinstance(options, (list, tuple)) else [options]
    if not all(isinstance(item, str) and "\0" not in item for item in items):
        raise InvalidTypeError(f"options must be a string or a list of strings, not {options!r}")
    macros, folders, flags = [], [], []
    pending = map(str, items)
    for item in pending:
        for option in _split(item):
            if option[:1] in "\"'" and option[1:3] in _WITH_VALUE:
                kind, value = option[1:3], _unquoted(option)[2:].lstrip()
            elif option[:2] in _WITH_VALUE:
                kind, value = option[:2], option[2:].lstrip() or next(pending, "")
                if isinstance(options, str) or value.startswith(("'", '"')):
                    value = _unquoted(value)
            else:
                flags.append(option)
                continue
            if not value:
                raise _refusal(kind, "it needs a value")
            if kind == "-I":
                folders.append(os.path.realpath(value))
            else:
                macros.append(_macro(kind, value))
    return BuildOptions(tuple(macros), tuple(folders), " ".join(flags))


def _split(text: str) -> Iterator[str]:
    """Each option with its value, which runs up to the next option and so may have spaces."""
    start = end = 0
    for word in re.finditer(_WORD, text):
        option = text[start:end]
        in_parentheses = option.startswith("-D") and option.count("(") > option.count(")")
        begins = word[0].startswith(_WITH_VALUE) or (re.match(_OPTION_START, word[0]) and not in_parentheses)
        if not option:
            start = word.start()
        elif begins and option not in _WITH_VALUE:
            yield option
            start = word.start()
        end = word.end()
    if end:
        yield text[start:end]


def _unquoted(text: str) -> str:
    """Double quotes go, as OpenCL says. So do a shell's single ones, but not those of a C character."""
    value = text.partition("=")[2]
    if text.startswith("'") or (value.startswith("'") and not re.fullmatch(_CHARACTER_CONSTANT, value)):
        import shlex

        try:
            return " ".join(shlex.split(text))
        except ValueError as error:
            raise _refusal(text, str(error).lower()) from None
    return re.sub(r"""('"')|\\(")|["]""", r"\1\2", text)


def _macro(kind: str, text: str) -> tuple[str, str | None]:
    match = re.fullmatch(_DEFINITION, text)
    if not match or (kind == "-U" and match["value"] is not None):
        raise _refusal(f"{kind} {text}", "write NAME" if kind == "-U" else "write NAME or NAME=value")
    # The definition becomes a line of the source, and must not reach into the next one.
    if re.search(r"[\r\n]|(?:\\|\?\?/)\s*\Z", text) or "/*" in re.sub(_QUOTATION_OR_COMMENT, " ", text):
        raise _refusal(f"{kind} {text}", "a value is one line, with no open comment and no final backslash")
    return match["name"], None if kind == "-U" else "1" if match["value"] is None else match["value"]


def _refusal(option: str, reason: str) -> InvalidValueError:
    return InvalidValueError(f"bad build option {option!r}: {reason}", Status.INVALID_BUILD_OPTIONS)
