"""Finds the files that a source includes, so that a cache key can cover them.

The compiler does the including. This search ignores #if, and so may find more files than it uses.
"""

import os
import re
from typing import NamedTuple

from pycompute.errors import InvalidValueError
from pycompute.opencl.building.aliases import Aliases
from pycompute.opencl.building.options import BuildOptions

MAX_FILES = 4096
MAX_TEXT = 64 << 20  # of a file, and of all that a source includes

_CONTINUATION = r"\\[ \t]*(?:\r\n?|\n)"
_BLOCK_COMMENT = r"(?>/\*.*?(?:\*/|\Z))"
_GAP = rf"(?:[ \t\f\v]|{_CONTINUATION}|{_BLOCK_COMMENT})*"
_NAME = r'(?P<name>"[^"\n]*"|<[^>\n]*>?)'
_REST_OF_LINE = rf'(?P<macro>(?:{_CONTINUATION}|{_BLOCK_COMMENT}|"[^"\r\n]*"|(?!//)[^\r\n])*+)'
_DIRECTIVE = (
    rf"(?P<head>(?:#|%:){_GAP}(?:include|include_next|import)\b{_GAP}|\b__has_include(?:_next)?{_GAP}\({_GAP})"
    rf"(?:{_NAME}|{_REST_OF_LINE})"
)
# Comments and quotations are matched too, so that nothing inside them is taken for a directive.
_PIECE = rf"""(?s){_DIRECTIVE}|//[^\r\n]*|{_BLOCK_COMMENT}|"(?:\\.|[^"\\\r\n])*"?|'(?:\\.|[^'\\\r\n])*'?"""
_MAYBE_GUARDED = r"\b(?:endif|once|import|include_next)\b"
# Clang's own options that name headers, such as -include and -isystem.
_HEADER_FLAG = r"(?:^|\s)--?i"


class Includes(NamedTuple):
    searched: list[str | None]  # what each place that a compiler may try holds: a file's path, or None
    texts: dict[str, str]  # by path
    complete: bool  # false when a macro or a driver's own option names a file


def read_source(path: str) -> str:
    """A kernel file's text. Bytes that are not UTF-8 reach the compiler as they are."""
    try:
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            text = file.read(MAX_TEXT + 1)
    except OSError as error:
        raise InvalidValueError(f"cannot read the kernel file {path}: {error.strerror}") from None
    if len(text) > MAX_TEXT:
        raise InvalidValueError(f"{path} is larger than the limit for a kernel file, {MAX_TEXT >> 20} MiB")
    return text


def has_includes(source: str) -> bool:
    return bool(_names_in(source))


def find_includes(source: str, folder: str | None, options: BuildOptions) -> Includes:
    """`folder` is that of the source's file, if it has one."""
    searched: list[str | None] = []
    texts: dict[str, str] = {}
    complete, size = not re.search(_HEADER_FLAG, options.flags), 0
    pending = [(source, folder or os.curdir)]
    for text, beside in pending:
        names = _names_in(text)
        complete = complete and "" not in names
        for path in (
            _located(place, name) for name in names for place in (beside, *options.folders, os.curdir)
        ):
            searched.append(path)
            if path and path not in texts:
                texts[path] = read_source(path)
                size += len(texts[path])
                if len(texts) > MAX_FILES or size > MAX_TEXT:
                    raise InvalidValueError(
                        f"the includes are past the limit of {MAX_FILES} files or {MAX_TEXT >> 20} MiB"
                    )
                pending.append((texts[path], os.path.dirname(path)))
    _refuse_cycles(texts)
    return Includes(searched, texts, complete)


def _names_in(text: str) -> list[str]:
    """What the text's directives name, with the quotes or brackets; "" for a file that a macro names."""
    text = re.sub(_CONTINUATION, "", text)
    if "include" not in text and "import" not in text:
        return []
    return list(dict.fromkeys(piece["name"] or "" for piece in re.finditer(_PIECE, text) if piece["head"]))


def _located(folder: str, name: str) -> str | None:
    """A compiler follows a link before the ".." after it, and looks beside a file as that was named."""
    path = os.path.join(folder, name[1:-1])
    head, tail = os.path.split(path)
    return os.path.join(os.path.realpath(head), tail) if os.path.isfile(path) else None


def _refuse_cycles(texts: dict[str, str]) -> None:
    """Refuse include cycles with no guard. Older compilers take for ever over one that branches."""
    import graphlib

    included: dict[str | None, list[str | None]] = {
        path: [_located(os.path.dirname(path), name) for name in _names_in(text) if name.startswith('"')]
        for path, text in texts.items()
        if not re.search(_MAYBE_GUARDED, text)
    }
    try:
        graphlib.TopologicalSorter(included).prepare()
    except graphlib.CycleError as error:
        cycle = " includes ".join(reversed(error.args[1]))
        raise InvalidValueError(f"{cycle}, with no end: give one of them `#pragma once`") from None


def looking_beside(source: str, folder: str | None, aliases: Aliases) -> str:
    """The source, with includes that look in `folder` first. An -I would come after PoCL's own `-I.`."""
    beside = folder or os.path.realpath(os.curdir)

    def rewritten(piece: re.Match[str]) -> str:
        name, macro = piece["name"] or "", piece["macro"]
        if name.startswith('"') and os.path.isfile(os.path.join(beside, name[1:-1])):
            return f'{piece["head"]}"{os.path.join(aliases.of(beside), name[1:-1])}"'
        if macro and folder and not piece["head"].startswith("__has"):
            # Only the compiler can expand the macro, so the directive moves to a header in the folder.
            header = aliases.header_beside(folder, f"#include {macro}\n")
            return f'{piece["head"]}"{header}"' + " \\\n" * macro.count("\n")
        return piece[0]

    return re.sub(_PIECE, rewritten, source)
