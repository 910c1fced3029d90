"""A progress bar on a terminal, below the lines that stay."""

import sys

_WIDTH = 30


class Progress:
    def __init__(self) -> None:
        self._shown = ""

    def show(self, fraction: float, text: str) -> None:
        filled = int(min(fraction, 1) * _WIDTH)
        self._draw(f"[{'#' * filled:<{_WIDTH}}] {text}")

    def say(self, line: str) -> None:
        bar = self._shown
        self.clear()
        print(line, flush=True)
        self._draw(bar)

    def clear(self) -> None:
        self._draw("")

    def _draw(self, bar: str) -> None:
        if sys.stderr.isatty():
            print(f"\r{bar:<{len(self._shown)}}\r", end="", file=sys.stderr, flush=True)
        self._shown = bar
