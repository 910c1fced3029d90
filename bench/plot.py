"""Draws saved runs as SVG."""

import argparse
import math
from collections.abc import Callable, Iterator
from pathlib import Path

from bench import svg
from bench.report import title
from bench.results import OURS, Results, Row, contenders_of, grouped, size_label

COLUMNS, PANEL_WIDTH, PANEL_HEIGHT, MARGIN = 4, 205, 150, 56
CHART_WIDTH, LABEL_WIDTH, BAR_PITCH = 420, 160, 19

Curves = dict[str, list[tuple[int, float]]]  # For each contender, a value at each size.


def _rows(run: Results, group: str) -> list[Row]:
    rows = grouped(run.rows, "group").get(group, [])
    if not rows:
        raise SystemExit(f"the run on {run.device} has no rows of test_{group}.py")
    return rows


def _curves(rows: list[Row], value: Callable[[int, float], float]) -> Curves:
    """A time that was taken on less data is left out."""
    curves: Curves = {}
    for row in sorted(rows, key=lambda row: row.size):
        for name, seconds in row.seconds.items():
            if seconds and name not in row.smaller:
                curves.setdefault(name, []).append((row.size, value(row.size, seconds)))
    return curves


def _few(ticks: list) -> list:
    return ticks[:: math.ceil(len(ticks) / 4)]


def _panel(left: float, top: float, name: str, curves: Curves, order: list[str]) -> Iterator[str]:
    """Both axes are logarithmic."""
    sizes = sorted({size for curve in curves.values() for size, _ in curve})
    powers = [math.log10(value) for curve in curves.values() for _, value in curve]
    if len(sizes) < 2:
        raise SystemExit(f"{name} was timed at one size only")
    low, high = math.floor(min(powers)), math.floor(max(powers)) + 1
    right, bottom = left + PANEL_WIDTH - MARGIN, top + PANEL_HEIGHT - 44
    across = svg.log_scale(sizes[0], sizes[-1], left, right)
    up = svg.log_scale(10**low, 10**high, bottom, top + 12)

    yield svg.text(left, top, name, bold=True)
    for power in _few(list(range(low, high + 1))):
        height = up(10**power)
        yield svg.rule((left, height), (right, height))
        yield svg.text(left - 5, height + 4, f"{10**power:,g}", "end")
    for size in _few(sizes):
        yield svg.text(across(size), bottom + 16, size_label(size), "middle")
    for contender, curve in curves.items():
        yield svg.curve([(across(size), up(value)) for size, value in curve], order.index(contender))


def _grid(heading: str, rows: list[Row], value: Callable[[int, float], float], ours: str) -> str:
    order, names = contenders_of(rows), grouped(rows, "name")
    shapes = [svg.text(8, 16, heading)]
    for series, contender in enumerate(order):
        left = 8 + 140 * series
        shapes.append(svg.curve([(left, 33), (left + 24, 33)], series))
        shapes.append(svg.text(left + 29, 37, ours if contender == OURS else title(contender)))
    for place, (name, alike) in enumerate(names.items()):
        line, column = divmod(place, COLUMNS)
        shapes += _panel(
            MARGIN + PANEL_WIDTH * column, 64 + PANEL_HEIGHT * line, name, _curves(alike, value), order
        )
    height = 44 + PANEL_HEIGHT * math.ceil(len(names) / COLUMNS)
    return svg.document(PANEL_WIDTH * COLUMNS + 24, height, heading, shapes)


def sizes(run: Results) -> str:
    heading = f"Billions of elements a second, by length: {run.device}"
    return _grid(heading, _rows(run, "algorithms"), lambda size, seconds: size / seconds / 1e9, "pycompute")


def crossover(run: Results) -> str:
    heading = f"Milliseconds for a call, by length of an int32 array: {run.device}"
    return _grid(heading, _rows(run, "auto"), lambda _, seconds: seconds * 1e3, "auto")


def _bars(left: float, run: Results) -> tuple[list[str], float]:
    """Our speed over the first peer's at the largest size, and the chart's height. Bars start at 1."""
    size, rows = max(grouped(_rows(run, "algorithms"), "size").items())
    peer = next((peer for row in rows for peer in row.ratios()), None)
    if not peer:
        raise SystemExit(f"the run on {run.device} has no peer")
    ratios = {row.name: row.ratios()[peer] for row in rows if peer in row.ratios()}
    least, most = min(1, *ratios.values()), max(2, *ratios.values())
    across = svg.log_scale(least, most, left + LABEL_WIDTH, left + CHART_WIDTH - 56)
    bottom = 48 + BAR_PITCH * len(ratios)

    shapes = [
        svg.text(left + 8, 16, f"Speed over {title(peer)}'s, {size_label(size)} elements", bold=True),
        svg.text(left + 8, 33, run.device),
        svg.rule((across(1), 42), (across(1), bottom - 4), opacity=1),
    ]
    for place, (name, ratio) in enumerate(sorted(ratios.items(), key=lambda item: -item[1])):
        middle, (start, end) = 53 + BAR_PITCH * place, sorted((across(1), across(ratio)))
        shapes.append(svg.text(left + LABEL_WIDTH - 8, middle + 4, name, "end"))
        shapes.append(svg.bar(start, end, middle, series=int(ratio < 1)))
        shapes.append(
            svg.text(end + 5, middle + 4, f"{ratio:.{2 if ratio < 10 else 0}f}\N{MULTIPLICATION SIGN}")
        )
    return shapes, bottom


def headline(*runs: Results) -> str:
    charts, heights = zip(*(_bars(CHART_WIDTH * place, run) for place, run in enumerate(runs)), strict=True)
    shapes = [shape for chart in charts for shape in chart]
    return svg.document(CHART_WIDTH * len(runs), max(heights), "pycompute's speed over its peers'", shapes)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.plot", description=__doc__)
    kinds = parser.add_subparsers(required=True)
    for draw, count, purpose in (
        (sizes, 1, "each algorithm's throughput over size"),
        (headline, "+", "bars of ratios, for each run"),
        (crossover, 1, "the times of test_auto.py"),
    ):
        kind = kinds.add_parser(draw.__name__, help=purpose)
        kind.add_argument("runs", type=Path, nargs=count, help="from --json")
        kind.add_argument("picture", type=Path)
        kind.set_defaults(draw=draw)
    options = parser.parse_args()
    if options.picture.suffix != ".svg":
        parser.error(f"the picture's name must end in .svg, unlike {options.picture}")
    options.picture.write_text(options.draw(*map(Results.load, options.runs)), encoding="utf-8")


if __name__ == "__main__":
    main()
