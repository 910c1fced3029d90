"""Prints saved runs as Markdown tables, the same that close a run."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from bench.results import OURS, Results, Row, contenders_of, grouped, mean_ratio, size_label

UNIFORM, TENTH, ONE_CORE = "uniform", "a tenth", "1 core"
CLIFF = 1.5
# The share of a copy's bandwidth from which a job counts as running at memory speed.
MEMORY_SPEED = 0.6
NAMES = {
    OURS: "Ours",
    "cub": "CUB",
    "boost": "Boost.Compute",
    "numpy": "NumPy",
    "c": "Plain C",
    "torch": "PyTorch",
    "cupy": "CuPy",
    "polars": "Polars",
    "duckdb": "DuckDB",
    "jax": "jax.jit",
    "numba": "Numba",
}


def title(contender: str) -> str:
    return NAMES.get(contender, contender)


def _duration(seconds: float) -> str:
    for unit, scale in (("µs", 1e6), ("ms", 1e3)):
        if seconds * scale < 999.5:
            return f"{seconds * scale:#.3g}".rstrip(".") + f" {unit}"
    return f"{seconds:.2f} s"


def _time(row: Row, contender: str) -> str:
    if contender not in row.seconds:
        return ""
    seconds = row.seconds[contender]
    return "FAILED" if seconds is None else ">" * (contender in row.smaller) + _duration(seconds)


def _number(value: float | None) -> str:
    return f"{value:.2f}" if value else ""


def _ratio(row: Row, peer: str) -> str:
    return ">" * (peer in row.smaller) + _number(row.ratios().get(peer))


def _mean(rows: list[Row], peer: str) -> str:
    return ">" * any(peer in row.smaller for row in rows) + _number(mean_ratio(rows, peer))


def _share(row: Row) -> str:
    rate = row.rate()
    return f"{rate / row.copy_rate:.0%}" if rate and row.copy_rate else ""


def _table(lines: list[list[str]]) -> Iterator[str]:
    """The first line is the heading. A column with nothing under it is left out."""
    columns = [column for column in zip(*lines, strict=True) if any(column[1:])]
    widths = [max(3, *map(len, column)) for column in columns]
    heading, *body = zip(*columns, strict=True)
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    for name, *cells in (heading, rule, *body):
        yield f"| {' | '.join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])} |"
    yield ""


def _peers(rows: list[Row]) -> list[str]:
    return [name for name in contenders_of(rows) if name != OURS]


def _beside_peers(rows: list[Row], sizes: bool = True) -> Iterator[str]:
    peers = _peers(rows)
    lines = [["", "Size", "Ours", "Of copy bandwidth"]]
    lines[0] += [heading for peer in peers for heading in (title(peer), "Ratio")]
    for row in rows:
        lines.append([row.name, size_label(row.size) if sizes else "", _time(row, OURS), _share(row)])
        lines[-1] += [cell for peer in peers for cell in (_time(row, peer), _ratio(row, peer))]
    yield from _table(lines)


def _over_sizes(rows: list[Row], peer: str) -> Iterator[str]:
    sizes = dict(sorted(grouped(rows, "size").items()))
    lines = [[f"Over {title(peer)}", *map(size_label, sizes)]]
    for name, alike in grouped(rows, "name").items():
        cells = {row.size: _ratio(row, peer) for row in alike}
        if any(cells.values()):
            lines.append([name, *(cells.get(size, "") for size in sizes)])
    lines.append(["Geometric mean", *(_mean(alike, peer) for alike in sizes.values())])
    yield from _table(lines)


def _algorithms(rows: list[Row]) -> Iterator[str]:
    sizes = grouped(rows, "size")
    for size, alike in sizes.items():
        rate = next((row.copy_rate for row in alike if row.copy_rate), None)
        yield f"{size_label(size)} elements" + (f"; a copy moves {rate / 1e9:,.1f} GB/s." if rate else ".")
        yield ""
        yield from _beside_peers(alike, sizes=False)
        for peer in _peers(alike):
            if ratios := {row.name: row.ratios()[peer] for row in alike if peer in row.ratios()}:
                least = min(ratios, key=ratios.__getitem__)
                mean = f"geometric mean {_mean(alike, peer)} in {len(ratios)} rows"
                yield f"Over {title(peer)}: {mean}, least {ratios[least]:.2f} ({least})."
                yield ""
    if len(sizes) > 1:
        for peer in _peers(rows):
            yield from _over_sizes(rows, peer)


def _programs(rows: list[Row]) -> Iterator[str]:
    yield from _beside_peers(rows)
    whole = [row for row in rows if row.info.get(OURS, {}).get("is_whole_program") and row.best_peer()]
    for size, alike in grouped(whole, "size").items():
        lines = [[f"Whole programs, {size_label(size)}", "Ours", "Best peer", "Its time", "Ratio"]]
        kinds: dict[str, dict[str, float]] = {"All": {}}
        for row in alike:
            peer = row.best_peer()
            lines.append([row.name, _time(row, OURS), title(peer), _time(row, peer), _ratio(row, peer)])
            slower = min(row.rate() or 0, row.rate(peer) or 0)
            is_bound = row.copy_rate and slower >= MEMORY_SPEED * row.copy_rate
            kind = "Both at memory speed" if is_bound else "The rest, less the matrix product"
            for name in ["All"] if row.name == "matrix product" else ["All", kind]:
                kinds.setdefault(name, {})[row.name] = row.ratios()[peer]
        yield from _table(lines)
        for name, ratios in kinds.items():
            least, mean = min(ratios, key=ratios.__getitem__), geometric_mean(ratios.values())
            yield f"{name}: geometric mean {mean:.2f} in {len(ratios)} rows,"
            yield f"least {ratios[least]:.2f} ({least})."
        yield ""


def _cost_over_uniform(row: Row) -> float | None:
    rate, uniform = row.rate(), row.rate(UNIFORM)
    return uniform / rate if rate and uniform else None


def _cliffs(rows: list[Row]) -> Iterator[str]:
    for size, alike in grouped(rows, "size").items():
        costs = {row.name: _cost_over_uniform(row) for row in alike}
        steep = [row for row in alike if (costs[row.name] or 0) > CLIFF]
        cells: dict[str, dict[str, str]] = {}
        for row in alike:
            primitive, variation = row.name.split("/")
            shown = _number(costs[row.name]) or "FAILED"
            cells.setdefault(primitive, {})[variation] = f"**{shown}**" if row in steep else shown
        variations = list(dict.fromkeys(name for line in cells.values() for name in line))
        yield f"Cost per byte moved over the uniform case, at {size_label(size)} elements."
        yield f"{len(steep)} of {len(alike)} are above {CLIFF}."
        yield ""
        lines = [
            [name, *(line.get(variation, "") for variation in variations)] for name, line in cells.items()
        ]
        yield from _table([["", *variations], *lines])
        if steep:
            lines = [[row.name, _time(row, OURS), _time(row, UNIFORM), _share(row)] for row in steep]
            yield from _table([[f"Above {CLIFF}", "Time", "Uniform", "Of copy bandwidth"], *lines])


def _cores(rows: list[Row]) -> Iterator[str]:
    counts = contenders_of(rows)
    lines = [["Speed over one core's", "Size", *counts]]
    for row in rows:
        one, times = row.seconds.get(ONE_CORE), [row.seconds.get(count) for count in counts[1:]]
        gains = [_number(one / time) if one and time else "" for time in times]
        lines.append([row.name, size_label(row.size), _time(row, ONE_CORE), *gains])
    yield from _table(lines)


def _growth(rows: list[Row]) -> Iterator[str]:
    lines = [["", "Size", "Time", "A tenth of the size", "Growth"]]
    for row in rows:
        growth = 1 / row.ratios()[TENTH] if row.ratios() else None
        lines.append([row.name, size_label(row.size), _time(row, OURS), _time(row, TENTH), _number(growth)])
    yield from _table(lines)


def _auto(rows: list[Row]) -> Iterator[str]:
    def misses(row: Row) -> bool:
        if not all(map(row.seconds.get, (OURS, "host", "device"))):
            return True
        return row.seconds[OURS] > 1.3 * min(row.seconds["host"], row.seconds["device"]) + 5e-6

    missed = list(filter(misses, rows))
    yield '"auto" is within 1.3 times plus 5 µs of the better target'
    yield f"in {len(rows) - len(missed)} of {len(rows)} rows."
    yield ""
    if missed:
        yield from _beside_peers(missed)


def _overhead(rows: list[Row]) -> Iterator[str]:
    lines = [["Host time for a call", "Ours", "Peer", "Peer's", "Ours / peer's", "At most", "Met", "Note"]]
    for row in rows:
        bounds = next(iter(row.info.values()))["bounds"]
        fewer = row.info.get(OURS, {}).get("fewer_pending")
        for peer in dict.fromkeys([*bounds, *_peers([row])]):
            speed, bound = row.ratios().get(peer), bounds.get(peer)
            cost = 1 / speed if speed else None
            met = "" if not bound else "NO" if cost and cost > bound else "yes" if cost and not fewer else "?"
            note = f"only {fewer:,} pending" if fewer else ""
            times = _time(row, OURS), title(peer), _time(row, peer)
            lines.append([row.name, *times, _number(cost), _number(bound), met, note])
    yield from _table(lines)
    outcomes = [met for *_, met, _ in lines[1:] if met]
    yield f"{outcomes.count('yes')} of {len(outcomes)} bounds are met."
    yield ""


LAYOUTS = {
    "overhead": _overhead,
    "auto": _auto,
    "algorithms": _algorithms,
    "functions": _algorithms,
    "programs": _programs,
    "new_lengths": _algorithms,
    "cliffs": _cliffs,
    "cores": _cores,
    "growth": _growth,
}


def markdown(results: Results) -> Iterator[str]:
    yield "{name}; {driver}; strategy: {strategy}.".format(**results.device)
    yield from (f"The peer is {version}." for version in results.versions)
    yield "Times are medians. A ratio is our speed over that of the contender to its left."
    yield ""
    for table, rows in results.tables.items():
        yield from LAYOUTS.get(table, _beside_peers)(rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.report", description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+", help="files from --benchmark-json or --benchmark-save")
    for path in parser.parse_args().runs:
        print(*markdown(Results.load(path)), sep="\n")


if __name__ == "__main__":
    main()
