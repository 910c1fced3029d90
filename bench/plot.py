"""Draws runs that pytest-benchmark saved, in the format that the picture's name ends with."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path

import matplotlib
from matplotlib import ticker
from matplotlib.figure import Figure

from bench.report import title
from bench.results import OURS, Results, Row, contenders_of, grouped, size_label

COLUMNS = 4
# The ground is clear, and every colour can be read on white and on black.
INK = "#767f8a"
COLOURS = ("#2f86d6", "#d9692b", "#1f9d74", "#b66cb0", "#a68b00")
DASHES = ("-", "--", ":", "-.", (0, (8, 2)))
STYLE = {
    **dict.fromkeys(("text.color", "xtick.color", "ytick.color", "grid.color"), INK),
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    **{f"{axis}tick.{kind}.size": 0 for axis in "xy" for kind in ("major", "minor")},
    "axes.titlelocation": "left",
    "axes.titlesize": "medium",
    "axes.titleweight": "bold",
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "grid.alpha": 0.3,
    "savefig.transparent": True,
    "svg.fonttype": "none",  # Text stays text, which keeps the file small.
    "svg.hashsalt": "pycompute",  # The same run then gives the same ids.
}


def _rows(run: Results, table: str) -> list[Row]:
    if table not in run.tables:
        raise SystemExit(f"the run on {run.device['name']} has no rows of test_{table}.py")
    return run.tables[table]


def _grid(heading: str, rows: list[Row], value: Callable[[int, float], float], ours: str) -> Figure:
    """A panel for each algorithm, with a curve for each contender. A time taken on less data is left out."""
    order, panels = contenders_of(rows), grouped(sorted(rows, key=lambda row: row.size), "name")
    lines, curves = math.ceil(len(panels) / COLUMNS), {}
    figure = Figure((9, 0.7 + 1.6 * lines))
    for place, (name, alike) in enumerate(panels.items(), 1):
        if len(alike) < 2:
            raise SystemExit(f"{name} was timed at one size only")
        axes = figure.add_subplot(lines, COLUMNS, place, title=name, xscale="log", yscale="log")
        for who, colour, dashes in zip(order, COLOURS, DASHES, strict=False):
            timed = [row for row in alike if row.seconds.get(who) and who not in row.smaller]
            points = [row.size for row in timed], [value(row.size, row.seconds[who]) for row in timed]
            (curves[ours if who == OURS else title(who)],) = axes.plot(*points, color=colour, ls=dashes)
        marked = [row.size for row in alike[:: math.ceil(len(alike) / 4)]]
        axes.set_xticks(marked, map(size_label, marked))
        low, high = map(math.log10, axes.dataLim.intervaly)
        axes.set_ylim(10 ** math.floor(low), 10 ** (math.floor(high) + 1))
        axes.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,g}"))
        axes.minorticks_off()
        axes.grid(axis="y", clip_on=False)
    figure.suptitle(heading, x=0.005, ha="left", size="medium")
    figure.legend(curves.values(), curves, loc="outside lower left", ncols=len(curves), frameon=False)
    return figure


def sizes(run: Results) -> Figure:
    heading = f"Billions of elements a second, by length: {run.device['name']}"
    return _grid(heading, _rows(run, "algorithms"), lambda size, seconds: size / seconds / 1e9, "pycompute")


def crossover(run: Results) -> Figure:
    heading = f"Milliseconds for a call, by length of an int32 array: {run.device['name']}"
    return _grid(heading, _rows(run, "auto"), lambda _, seconds: seconds * 1e3, "auto")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.plot", description=__doc__)
    kinds = parser.add_subparsers(required=True)
    for draw, purpose in (
        (sizes, "each algorithm's throughput over size"),
        (crossover, "the times of test_auto.py"),
    ):
        kind = kinds.add_parser(draw.__name__, help=purpose)
        kind.add_argument("run", type=Path, help="from --benchmark-json or --benchmark-save")
        kind.add_argument("picture", type=Path)
        kind.set_defaults(draw=draw)
    options = parser.parse_args()
    with matplotlib.rc_context(STYLE):
        options.draw(Results.load(options.run)).savefig(options.picture, metadata={"Date": None})


if __name__ == "__main__":
    main()
