"""Who runs the cases: the interface, and pycompute and NumPy behind it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

import pycompute as pc
from bench.case import Case
from bench.memories import HostMemory, Memory


class Contender(ABC):
    memory: Memory

    def has(self, case: Case) -> bool:
        return True

    def second_form(self, case: Case) -> Case | None:
        """Another way to do the case, where it is not known which is faster."""
        return None

    def as_promised(self, case: Case) -> Case:
        """The case with the check that this contender's results must pass."""
        return case

    @abstractmethod
    def prepare(self, case: Case, ranges: list[Any]) -> Callable[[], Any]:
        """The call to time, which waits for its work and returns the case's host value."""

    def collect(self, value: Any, ranges: list[Any]) -> None:  # noqa: B027
        """Outside the timer, put into `ranges` any results that the call returned instead."""


class Ours(Contender):
    def __init__(self, queue: pc.Queue, memory: Memory) -> None:
        self.queue, self.memory = queue, memory
        self.finish = queue.finish

    def upload(self, array: np.ndarray) -> pc.Vector:
        return pc.asvector(array, on=self.queue)

    def download(self, vector: pc.Vector) -> np.ndarray:
        return vector.to_numpy()

    def prepare(self, case, ranges):
        algorithm, finish = case.ours, self.queue.finish

        def run():
            value = algorithm(*ranges)
            finish()
            return value

        return run


class NumPy(Contender):
    memory = HostMemory()

    def prepare(self, case, ranges):
        return lambda: case.numpy(*ranges)
