"""What a run measured, and its JSON file."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import geometric_mean

OURS = "ours"


@dataclass
class Row:
    """One benchmark at one size."""

    group: str  # The word after "test_" in its file's name.
    name: str
    size: int | None
    seconds: dict[str, float | None]  # Each contender's median time, or None where it failed.
    # The size at which a slow peer was timed instead, which makes its time and ratio lower bounds.
    smaller: dict[str, int] = field(default_factory=dict)
    moved: dict[str, int | None] = field(default_factory=dict)  # The bytes that a call must move.
    copy_rate: float | None = None  # Bytes read and written in a second by a copy of this size.

    def ratios(self) -> dict[str, float]:
        """Our speed over each peer's."""
        ours = self.seconds.get(OURS)
        return {peer: time / ours for peer, time in self.seconds.items() if ours and time and peer != OURS}

    def rate(self, contender: str = OURS) -> float | None:
        """Bytes moved in a second."""
        moved, seconds = self.moved.get(contender), self.seconds.get(contender)
        return moved / seconds if moved and seconds else None


@dataclass
class Results:
    device: str
    platform: str
    driver: str
    compute_units: int
    strategy: str
    rows: list[Row] = field(default_factory=list)

    @classmethod
    def load(cls, path: Path) -> "Results":
        saved = json.loads(path.read_text())
        return cls(**{**saved, "rows": [Row(**row) for row in saved["rows"]]})

    def save(self, path: Path) -> None:
        """A run that is killed meanwhile leaves the earlier file whole."""
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(f"{path.name}.part")
        unfinished.write_text(json.dumps(asdict(self), indent=1) + "\n")
        unfinished.replace(path)


def grouped(rows: list[Row], attribute: str) -> dict:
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
