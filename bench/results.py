"""pytest-benchmark's records, gathered into rows that have a time for each contender."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

OURS = "ours"
SORTING = "our sort"
BANDWIDTH = "bandwidth"


@dataclass
class Row:
    """One group of benchmarks: the contenders for one job at one size."""

    table: str  # The name of its file, less "test_".
    name: str
    size: int | None
    seconds: dict[str, float | None] = field(default_factory=dict)  # Median for a call; None if it failed.
    info: dict[str, dict] = field(default_factory=dict)  # Each contender's extra_info.
    copy_rate: float | None = None  # Bytes read and written in a second by a copy of this size.

    @property
    def smaller(self) -> list[str]:
        """The slow peers that were timed on less data, whose times and ratios are lower bounds."""
        return [name for name, info in self.info.items() if "smaller_size" in info]

    def ratios(self) -> dict[str, float]:
        """Our speed over each peer's."""
        ours = self.seconds.get(OURS)
        return {peer: time / ours for peer, time in self.seconds.items() if ours and time and peer != OURS}

    def best_peer(self) -> str | None:
        ratios = {peer: ratio for peer, ratio in self.ratios().items() if peer != SORTING}
        return min(ratios, key=ratios.__getitem__, default=None)

    def rate(self, contender: str = OURS) -> float | None:
        """Bytes moved in a second."""
        moved, seconds = self.info.get(contender, {}).get("moved"), self.seconds.get(contender)
        return moved / seconds if moved and seconds else None


class Results:
    """One run, from the extra_info and the median round of each benchmark."""

    def __init__(self, device: dict, medians: Iterable[tuple[dict, float | None]]) -> None:
        rows: dict[tuple, Row] = {}
        for info, median in medians:
            key = info["table"], info["row"], info["size"]
            row = rows.setdefault(key, Row(*key))
            row.seconds[info["contender"]] = median and median / info["calls"]
            row.info[info["contender"]] = info
        self.device = device
        # Of the peers that are compiled from whichever headers are found.
        sides = [info for row in rows.values() for info in row.info.values()]
        self.versions = sorted({info["version"] for info in sides if "version" in info})
        self.tables: dict[str, list[Row]] = grouped(rows.values(), "table")
        copies = self.tables.pop(BANDWIDTH, [])
        rates = {copy.size: max(copy.rate(name) or 0 for name in copy.seconds) for copy in copies}
        for row in rows.values():
            row.copy_rate = rates.get(row.size)

    @classmethod
    def load(cls, path: Path) -> "Results":
        """Read a file from --benchmark-json or --benchmark-save."""
        saved = json.loads(path.read_text())
        medians = ((entry["extra_info"], entry["stats"]["median"]) for entry in saved["benchmarks"])
        return cls(saved["machine_info"]["device"], medians)


def grouped(rows: Iterable[Row], attribute: str) -> dict:
    """The rows for each value of an attribute, in order of appearance."""
    groups: dict = {}
    for row in rows:
        groups.setdefault(getattr(row, attribute), []).append(row)
    return groups


def contenders_of(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row.seconds))


def mean_ratio(rows: list[Row], peer: str) -> float | None:
    """The geometric mean over the rows that the peer has."""
    ratios = [row.ratios()[peer] for row in rows if peer in row.ratios()]
    return geometric_mean(ratios) if ratios else None


def size_label(size: int | None) -> str:
    if not size:
        return ""
    return f"2^{size.bit_length() - 1}" if size.bit_count() == 1 else f"{size:,}"
