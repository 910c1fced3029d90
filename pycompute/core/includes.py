"""Finds the files that a source includes, so that a cache key can cover them.

The compiler does the including. This search ignores #if, and so may find more files than it uses.
"""

import os
import re
from typing import NamedTuple

from pycompute.errors import InvalidValueError

MAX_FILES = 4096
MAX_TEXT = 64 << 20  # of a file, and of all that a source includes

_CONTINUATION = r"\\[ \t]*(?:\r\n?|\n)"
_BLOCK_COMMENT = r"(?>/\*.*?(?:\*/|\Z))"
_GAP = rf"(?:[ \t\f\v]|{_CONTINUATION}|{_BLOCK_COMMENT})*"
_DIRECTIVE = (
    rf'(?P<head>(?:#|%:){_GAP}(?:include|include_next|import)\b{_GAP})(?P<name>"[^"\n]*"|<[^>\n]*>?)?'
)
# Comments and quotations are matched too, so that nothing inside them is taken for a directive.
_PIECE = rf"""(?s){_DIRECTIVE}|//[^\r\n]*|{_BLOCK_COMMENT}|"(?:\\.|[^"\\\r\n])*"?|'(?:\\.|[^'\\\r\n])*'?"""
_FOLDER_OPTION = r'(?:^|\s)-I\s*(?:"([^"]*)"|(\S+))'


class Includes(NamedTuple):
    source: str  # with the includes that lie beside its file given by their full paths
    texts: dict[str, str]  # by path
    complete: bool  # false when a macro names a file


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


def find_includes(source: str, folder: str | None, options: str) -> Includes:
    """`folder` is that of the source's file, if it has one."""
    searched = [quoted or bare for quoted, bare in re.findall(_FOLDER_OPTION, options)] + [os.curdir]
    names = _names_in(source)
    if not names:
        return Includes(source, {}, True)
    source = _with_full_paths(source, folder or os.curdir)
    texts: dict[str, str] = {}
    complete, size = True, 0
    pending = [(_names_in(source), os.curdir)]
    for names, beside in pending:
        complete = complete and "" not in names
        for path in (os.path.join(place, name) for name in names for place in (beside, *searched)):
            # The compiler follows a link before the ".." after it, and looks beside a file as it was named.
            head, tail = os.path.split(path)
            path = os.path.join(os.path.realpath(head), tail) if os.path.isfile(path) else ""
            if path and path not in texts:
                texts[path] = read_source(path)
                size += len(texts[path])
                if len(texts) > MAX_FILES or size > MAX_TEXT:
                    raise InvalidValueError(
                        f"the includes are past the limit of {MAX_FILES} files or {MAX_TEXT >> 20} MiB"
                    )
                pending.append((_names_in(texts[path]), os.path.dirname(path)))
    return Includes(source, texts, complete)


def _names_in(text: str) -> list[str]:
    """The files that the text's directives name, with "" for one that a macro names."""
    text = re.sub(_CONTINUATION, "", text)
    if "include" not in text and "import" not in text:
        return []
    names = ((piece["name"] or "")[1:-1] for piece in re.finditer(_PIECE, text) if piece["head"])
    return list(dict.fromkeys(names))


def _with_full_paths(source: str, folder: str) -> str:
    """An -I option would do, but drivers split options at spaces."""

    def rewritten(piece: re.Match[str]) -> str:
        if not (piece["name"] or "").startswith('"'):
            return piece[0]
        path = os.path.join(os.path.realpath(folder), piece["name"][1:-1])
        return (
            f'{piece["head"]}"{path}"' if os.path.isfile(path) and not re.search('["\n]', path) else piece[0]
        )

    return re.sub(_PIECE, rewritten, source)
