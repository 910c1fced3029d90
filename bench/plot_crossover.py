"""Draws the rows of test_auto.py: python -m bench.plot_crossover RUN.json PICTURE.svg"""

import json
import math
import sys
from html import escape
from pathlib import Path

from bench.lineup import OURS

STYLES = {
    "host": 'stroke="#0072b2"',
    "device": 'stroke="#d55e00"',
    "auto": 'stroke="#000" stroke-dasharray="2 3"',
}
WIDTH, HEIGHT, LEFT, TOP = 230, 270, 50, 50
TIMES = {"1 µs": 1e-6, "100 µs": 1e-4, "10 ms": 1e-2, "1 s": 1}


def text(x, y, words, anchor="middle"):
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def line(points, style):
    return f'<polyline fill="none" {style} points="{" ".join(f"{x:.0f},{y:.0f}" for x, y in points)}"/>'


def height_of(seconds):
    return TOP + 28 * (1 - math.log10(seconds))


def panel(left, case, curves):
    def across(size):
        return left + (math.log2(size) - 4) * 9

    yield text(across(2**15), TOP, case)
    for seconds in TIMES.values():
        yield line([(across(size), height_of(seconds)) for size in (2**4, 2**26)], 'stroke="#ddd"')
    for power in (4, 10, 16, 22, 26):
        yield text(across(2**power), HEIGHT - 6, f"2^{power}")
    for target, style in STYLES.items():
        points = [(across(size), height_of(seconds)) for size, seconds in sorted(curves[target].items())]
        yield line(points, f'{style} stroke-width="2"')


def picture(device, cases):
    parts = [text(LEFT, 18, f"Time of a call by length of an int32 array: {device}", "start")]
    width = LEFT + WIDTH * len(cases)
    for place, (target, style) in enumerate(STYLES.items()):
        left = width - 240 + 80 * place
        parts += [line([(left, 14), (left + 20, 14)], f'{style} stroke-width="2"')]
        parts += [text(left + 24, 18, target, "start")]
    parts += [text(LEFT - 6, height_of(seconds) + 4, label, "end") for label, seconds in TIMES.items()]
    for place, (case, curves) in enumerate(cases.items()):
        parts += panel(LEFT + WIDTH * place, case, curves)
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {HEIGHT}" font-family="sans-serif"'
    )
    background = '<rect width="100%" height="100%" fill="#fff"/>'
    return "\n".join([f'{opening} font-size="12">', background, *parts, "</svg>\n"])


def main(source, destination):
    run, cases = json.loads(Path(source).read_text()), {}
    for row in run["rows"]:
        case, _, target = row["name"].rpartition(" on ")
        if target in STYLES:
            cases.setdefault(case, {}).setdefault(target, {})[row["size"]] = row["seconds"][OURS]
    Path(destination).write_text(picture(run["device"], cases), encoding="utf-8")
    for case, curves in cases.items():
        for size, seconds in curves["auto"].items():
            best = min(curves["host"][size], curves["device"][size])
            if seconds > 1.3 * best + 5e-6:
                print(f"{case} of {size}: auto takes {seconds * 1e6:.0f} µs, and the better {best * 1e6:.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
