"""What a benchmark is, and how its result is checked."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench import data


@dataclass(frozen=True)
class Case:
    """One algorithm on one kind of data.

    Every contender gets the inputs and then the outputs as its own kind of range. A peer takes part
    if it has a function of the case's name. The result is the returned host value, if there is one,
    and the outputs (the inputs, for a case that works in place).
    """

    name: str
    inputs: tuple[data.Input, ...]
    ours: Callable[..., Any]
    numpy: Callable[..., Any]
    outputs: tuple[type, ...] = ()  # Their dtypes. Each is as long as the first input.
    in_place: bool = False
    returns: type | None = None  # The dtype of the host value.
    trims: bool = False  # The host value is the outputs' length.
    tolerance: float = 0.0  # Relative, for float results.
    reference: Callable[..., Any] | None = None  # In place of `numpy`, where that is not exact enough.
    verify: Callable[..., None] | None = None  # Gets inputs and results, where any reference is too slow.

    def load(self, size: int) -> list[np.ndarray]:
        return [data.load(make, size) for make in self.inputs]

    def results(
        self, ranges: list[Any], value: Any, download: Callable[[Any], np.ndarray]
    ) -> list[np.ndarray]:
        written = ranges if self.in_place else ranges[len(self.inputs) :]
        arrays = [download(part) for part in written]
        if self.trims:
            arrays = [array[: int(value)] for array in arrays]
        return [*arrays, np.array([value], self.returns)] if self.returns else arrays

    def check(self, size: int, results: list[np.ndarray]) -> None:
        if self.verify:
            self.verify(*self.load(size), *results)
            return
        for result, expected in zip(results, _expected(self, size), strict=True):
            assert_same(result, expected, self.tolerance)


@functools.lru_cache(maxsize=1)
def _expected(case: Case, size: int) -> list[np.ndarray]:
    inputs = [array.copy() if case.in_place else array for array in case.load(size)]
    ranges = inputs + [np.empty(len(inputs[0]), dtype) for dtype in case.outputs]
    return case.results(ranges, (case.reference or case.numpy)(*ranges), np.asarray)


def _holds_everywhere(length: int, holds: Callable[[slice], Any]) -> bool:
    """Test blocks on all cores. Each overlaps the next by one, so neighbours always share a block."""
    block = 1 << 20
    parts = [slice(start, start + block + 1) for start in range(0, length, block)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return all(pool.map(lambda part: np.all(holds(part)), parts))


def assert_same(result: np.ndarray, expected: np.ndarray, tolerance: float = 0.0) -> None:
    def agree(part: slice) -> np.ndarray:
        if tolerance and expected.dtype.kind == "f":
            return np.isclose(result[part], expected[part], rtol=tolerance, atol=0)
        return result[part] == expected[part]

    if result.shape != expected.shape or not _holds_everywhere(len(result), agree):
        raise AssertionError(f"expected {expected!r}, got {result!r}")


def assert_stable_order(keys: np.ndarray, order: np.ndarray, sorted_keys: np.ndarray | None = None) -> None:
    """Check in linear time that `order` is the stable argsort of `keys`.

    If the pairs (key, position) strictly rise, no position repeats; so all of them are there, in the
    one order that is sorted and stable.
    """

    def in_order(part: slice) -> bool:
        places = order[part]
        if places.min() < 0 or places.max() >= len(keys):
            return False
        found = keys[places]
        if sorted_keys is not None and not np.array_equal(found, sorted_keys[part]):
            return False
        tied = found[:-1] == found[1:]
        return bool(np.all((found[:-1] < found[1:]) | (tied & (places[:-1] < places[1:]))))

    if len(order) != len(keys) or not _holds_everywhere(len(keys), in_order):
        raise AssertionError(f"not the stable order of the keys: {order!r}")
