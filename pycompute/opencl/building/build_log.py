"""File names and lines in a compiler's log."""

import re
from bisect import bisect_left
from collections.abc import Mapping

HEADER_FOLDER = "pycompute-headers-"
_LINE_DIRECTIVE = r'\s*#\s*line\s+(\d+)(?:\s+"(.*)")?'


def with_line_directive(source: str, name: str) -> str:
    """The source, with its lines counted under `name`."""
    # Intel's compiler mishandles backslashes in a #line, and NVIDIA's fails on some signs in a path.
    escaped = re.sub(r"[^A-Za-z0-9_./:<>-]", lambda sign: f"~{ord(sign[0]):x}~", name)
    return f'#line 1 "{escaped}"\n{source}\n'


def with_real_names(log: str, real_paths: Mapping[str, str]) -> str:
    """Undoes the escapes of `with_line_directive`, and replaces the aliases of folders."""

    def unescaped(escape: re.Match[str]) -> str:
        sign = chr(int(escape[1], 16))
        return sign if sign.isprintable() else "?"

    log = re.sub(r"~([0-9a-f]{1,5})~", unescaped, log)
    for alias in sorted(real_paths, key=len, reverse=True):  # one alias may lie inside another
        log = log.replace(alias, real_paths[alias])
    return log


def relocated(log: str, source: str) -> str:
    """NVIDIA's log ignores #line and calls the source "<kernel>", so the directives are applied here."""
    places, starts = [0], [("<kernel>", 1)]
    for place, line in enumerate(source.split("\n"), 1):
        if match := re.match(_LINE_DIRECTIVE, line):
            places.append(place)
            starts.append((match[2] or starts[-1][0], int(match[1])))

    def relocate(match: re.Match[str]) -> str:
        line = int(match[1])
        index = max(0, bisect_left(places, line) - 1)
        name, first = starts[index]
        return f"{name}:{first + line - places[index] - 1}:"

    # A header that was given as text starts with a directive.
    header = rf"\S*/{HEADER_FOLDER}[^/]*/(.+?):(\d+):"
    log = re.sub(header, lambda match: f"{match[1]}:{int(match[2]) - 1}:", log)
    return re.sub(r"<kernel>:(\d+):", relocate, log)
