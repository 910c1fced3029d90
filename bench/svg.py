"""A few SVG shapes. The ground is clear, and every colour can be read on white and on black."""

import math
from collections.abc import Callable, Iterable
from html import escape

INK = "#767f8a"
COLOURS = ("#2f86d6", "#d9692b", "#1f9d74", "#b66cb0", "#a68b00")


def text(x: float, y: float, words: str, anchor: str = "start", bold: bool = False) -> str:
    weight = ' font-weight="bold"' if bold else ""
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{weight}>{escape(words)}</text>'


def _polyline(points: Iterable[tuple[float, float]], style: str) -> str:
    return f'<polyline fill="none" {style} points="{" ".join(f"{x:.0f},{y:.0f}" for x, y in points)}"/>'


def rule(start: tuple[float, float], end: tuple[float, float], opacity: float = 0.3) -> str:
    return _polyline((start, end), f'stroke="{INK}" opacity="{opacity}"')


def curve(points: list[tuple[float, float]], series: int) -> str:
    """The first series is solid and the others are dashed, so colour is not the only sign."""
    dashes = f' stroke-dasharray="{9 - 2 * series} 3"' if series else ""
    return _polyline(points, f'stroke="{COLOURS[series]}" stroke-width="2"{dashes}')


def bar(left: float, right: float, middle: float, series: int) -> str:
    place = f'x="{left:.1f}" y="{middle - 6:.0f}" width="{right - left:.1f}" height="12"'
    return f'<rect {place} fill="{COLOURS[series]}"/>'


def log_scale(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    return lambda value: start + (end - start) * math.log(value / low) / math.log(high / low)


def document(width: float, height: float, title: str, shapes: Iterable[str]) -> str:
    size = f'viewBox="0 0 {width:.0f} {height:.0f}" width="{width:.0f}"'
    style = f'font-family="sans-serif" font-size="12" fill="{INK}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>'
    return "\n".join([opening, f"<title>{escape(title)}</title>", *shapes, "</svg>\n"])
