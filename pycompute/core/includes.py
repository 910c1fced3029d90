"""Finds the files that a source includes, so that a cache key can cover them.

The compiler does the including. This search ignores #if, and so may find more files than it uses.
"""

import os
import re
from typing import NamedTuple

from pycompute.errors import InvalidValueError

MAX_FILES = 4096
MAX_FILE_BYTES = 64 << 20

# Comments and continued lines count as spaces, and a comment may come before the #.
_GAP = r"(?:[ \t]|\\\r?\n|/\*[^*]*\*/)*+"
_DIRECTIVE = rf'(?m)(?:^|(?<=\r)|(?<=\*/))[ \t]*#{_GAP}include\b{_GAP}(?:"([^"\n]*)"|<([^>\n]*)>)?'
_FOLDER_OPTION = r'(?:^|\s)-I\s*(?:"([^"]*)"|(\S+))'


class Includes(NamedTuple):
    source: str  # with the includes that lie beside its file given by their full paths
    texts: dict[str, str]  # by path
    complete: bool  # false when a macro names a file


def read_source(path: str) -> str:
    """A kernel file's text. Bytes that are not UTF-8 reach the compiler as they are."""
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        text = file.read(MAX_FILE_BYTES + 1)
    if len(text) > MAX_FILE_BYTES:
        raise InvalidValueError(
            f"{path} is larger than the limit for a kernel file, {MAX_FILE_BYTES >> 20} MiB"
        )
    return text


def find_includes(source: str, folder: str | None, options: str) -> Includes:
    """`folder` is that of the source's file, if it has one."""
    if "include" not in source:
        return Includes(source, {}, True)
    searched = [quoted or bare for quoted, bare in re.findall(_FOLDER_OPTION, options)] + [os.curdir]

    def with_full_path(match: re.Match[str]) -> str:
        # An -I option would do, but drivers split options at spaces.
        path = os.path.abspath(os.path.join(folder or os.curdir, match[1] or ""))
        return f'#include "{path}"' if os.path.isfile(path) and not re.search('["\n]', path) else match[0]

    source = re.sub(_DIRECTIVE, with_full_path, source)
    texts: dict[str, str] = {}
    complete = True
    pending = [(source, os.curdir)]
    for text, beside in pending:
        for quoted, angled in re.findall(_DIRECTIVE, text):
            complete = complete and bool(quoted or angled)
            for place in (beside, *searched):
                path = os.path.abspath(os.path.join(place, quoted or angled))
                if path not in texts and os.path.isfile(path):
                    if len(texts) == MAX_FILES:
                        raise InvalidValueError(f"the source includes more than {MAX_FILES} files")
                    texts[path] = read_source(path)
                    pending.append((texts[path], os.path.dirname(path)))
    return Includes(source, texts, complete)
