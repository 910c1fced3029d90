"""The table of times and ratios."""

from dataclasses import dataclass, field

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
        return f"{_duration(seconds)} {ratio:6.2f}x" if ratio else _duration(seconds)


def table(rows: list[Row], contenders: list[str]) -> list[str]:
    columns = [name for name in contenders if any(name in row.seconds for row in rows)]
    lines = [["", "size", *columns]]
    lines += [[row.name, _size(row.size) if row.size else "", *map(row.cell, columns)] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ["   ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) for name, *cells in lines]
