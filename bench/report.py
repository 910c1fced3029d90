"""The table of times and ratios."""

from dataclasses import dataclass, field
from statistics import geometric_mean

from bench.lineup import OURS


def _duration(seconds: float) -> str:
    for unit, scale in (("us", 1e6), ("ms", 1e3)):
        if seconds * scale < 1000:
            return f"{seconds * scale:#.4g} {unit}"
    return f"{seconds:#.4g} s"


def _size(size: int) -> str:
    return f"2^{size.bit_length() - 1}" if size.bit_count() == 1 else str(size)


@dataclass
class Row:
    """One benchmark at one size: each contender's median time, or None where it failed."""

    name: str
    size: int | None
    seconds: dict[str, float | None] = field(default_factory=dict)
    # The size at which a slow peer was timed instead, which makes its time and ratio lower bounds.
    smaller: dict[str, int] = field(default_factory=dict)

    def ratios(self) -> dict[str, float]:
        """Our speed over each peer's."""
        ours = self.seconds.get(OURS)
        return {peer: time / ours for peer, time in self.seconds.items() if ours and time and peer != OURS}

    def cell(self, contender: str) -> str:
        if contender not in self.seconds:
            return "-"
        seconds = self.seconds[contender]
        if seconds is None:
            return "FAILED"
        ratio = self.ratios().get(contender)
        shown = (">" if contender in self.smaller else "") + _duration(seconds)
        return f"{shown} {ratio:6.2f}x" if ratio else shown


def means(rows: list[Row]) -> list[str]:
    """A line for each peer, with the geometric mean of the ratios and the least."""
    by_peer: dict[str, list[tuple[float, str]]] = {}
    for row in rows:
        for peer, ratio in row.ratios().items():
            by_peer.setdefault(peer, []).append((ratio, row.name))
    return [
        f"Over {peer}: geometric mean {geometric_mean(ratio for ratio, _ in found):.2f}x "
        f"in {len(found)} rows, least {min(found)[0]:.2f}x ({min(found)[1]})."
        for peer, found in by_peer.items()
    ]


def table(rows: list[Row], contenders: list[str]) -> list[str]:
    columns = [name for name in contenders if any(name in row.seconds for row in rows)]
    lines = [["", "size", *columns]]
    lines += [[row.name, _size(row.size) if row.size else "", *map(row.cell, columns)] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ["   ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) for name, *cells in lines]
