"""What an algorithm's benchmark is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench import data
from bench.checks import assert_same


@dataclass(frozen=True)
class Case:
    """One algorithm on one kind of data.

    Every contender gets the inputs and then the outputs as its own kind of range. A peer takes part
    if it has a function of the case's name. The results are the outputs (the inputs, for a case that
    works in place) and then the returned host value, if there is one.
    """

    name: str
    inputs: tuple[data.Input, ...]
    ours: Callable[..., Any]
    numpy: Callable[..., Any]
    outputs: tuple[type, ...] = ()  # Their dtypes. Each is as long as the first input.
    in_place: bool = False
    returns: type | None = None  # The dtype of the host value.
    trims: bool = False  # The host value is the outputs' length, and is no result of its own.
    verify: Callable[..., None] | None = None  # Gets inputs and results. Without it, they must be NumPy's.
    moved: Callable[..., int] | None = None  # A rule from traffic.py.
    offset: int = 0  # Every range is a slice that starts here.
    in_halves: bool = False  # The input is two ranges, so a shorter one must keep its middle.
    # For a peer that promises no order of the results, nor which of equal elements it takes.
    verify_unordered: Callable[..., None] | None = None

    def load(self, size: int) -> list[np.ndarray]:
        return [data.load(make, size) for make in self.inputs]

    def results(
        self, ranges: list[Any], value: Any, download: Callable[[Any, int], np.ndarray]
    ) -> list[np.ndarray]:
        written = ranges if self.in_place else ranges[len(self.inputs) :]
        if self.trims:
            assert all(0 <= value <= len(part) for part in written), f"{value} is not a possible length"
            return [download(part, int(value)) for part in written]
        arrays = [download(part, len(part)) for part in written]
        return [*arrays, np.array([value], self.returns)] if self.returns else arrays

    def numpys_results(self, size: int) -> list[np.ndarray]:
        inputs = [array.copy() if self.in_place else array for array in self.load(size)]
        ranges = inputs + [np.empty(len(inputs[0]), dtype) for dtype in self.outputs]
        return self.results(ranges, self.numpy(*ranges), lambda array, length: array[:length])

    def check(self, size: int, results: list[np.ndarray]) -> None:
        if self.verify:
            self.verify(*self.load(size), *results)
            return
        expected = references.get((self, size)) or self.numpys_results(size)
        for result, reference in zip(results, expected, strict=True):
            assert_same(result, reference)


# NumPy's results for the cases that are about to run; see ahead.py.
references: dict[tuple[Case, int], list[np.ndarray] | None] = {}
