"""File names and lines in a compiler's log."""

import re
from bisect import bisect_left

_LINE_DIRECTIVE = r'\s*#\s*line\s+(\d+)(?:\s+"(.*)")?'


def with_line_directive(source: str, name: str) -> str:
    """The source, with its lines counted under `name`."""
    # Intel's compiler mishandles escapes in a #line.
    name = name.replace("\\", "/").replace('"', "'")
    name = "".join(character if character.isprintable() else "?" for character in name)
    return f'#line 1 "{name}"\n{source}\n'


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

    return re.sub(r"<kernel>:(\d+):", relocate, log)
