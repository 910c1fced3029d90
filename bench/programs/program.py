"""A job that each contender does in its own natural way, and the test of its results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

Arrays = Sequence[np.ndarray]


@dataclass(frozen=True)
class Program:
    """A contender takes part if it has `method`, which gets the inputs and returns an array or several.

    `load_<method>`, if it has that, turns the inputs into its own form outside the timer.
    """

    name: str
    method: str
    inputs: Callable[[int, bool], Arrays]  # For a size, and whether the device is a CPU.
    check: Callable[[Arrays, Arrays, bool], None]  # Gets the inputs, the results, and whether they are ours.
    marks: tuple[str, ...]
    passes: float = 0  # The least reads and writes of the first input's size that the job needs.


def assert_close(found: np.ndarray, wanted: np.ndarray, tolerance: float) -> None:
    """The tolerance is relative to the largest value."""
    assert found.shape == wanted.shape
    if wanted.size:
        assert np.abs(found - wanted).max() <= tolerance * np.abs(wanted).max()


class LastResult:
    """Remembers a function's result for the last inputs, which a row's contenders share."""

    def __init__(self, function: Callable[..., object]) -> None:
        self.function, self.inputs = function, None

    def __call__(self, inputs: Arrays):
        if inputs is not self.inputs:
            self.result, self.inputs = self.function(*inputs), inputs
        return self.result
