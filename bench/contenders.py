"""Who runs the cases: the interface, and pycompute and NumPy behind it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

import pycompute as pc
from bench.case import Case


def poison_value(dtype: np.dtype) -> np.generic:
    """An element that is the right answer to no case, to show up outputs that were not written."""
    return np.full(dtype.itemsize, 0xA5, np.uint8).view(dtype)[0]


class Contender(ABC):
    """A library with its own kind of range. Every method, and every run, ends with its work done."""

    def has(self, case: Case) -> bool:
        return True

    @abstractmethod
    def prepare(self, case: Case, ranges: list[Any]) -> Callable[[], Any]:
        """The call to time, which returns the case's host value. It may replace items of `ranges`."""

    @abstractmethod
    def upload(self, array: np.ndarray) -> Any: ...

    @abstractmethod
    def empty(self, length: int, dtype: np.dtype) -> Any: ...

    @abstractmethod
    def copy(self, source: Any, target: Any) -> None: ...

    @abstractmethod
    def poison(self, target: Any) -> None: ...

    @abstractmethod
    def download(self, source: Any) -> np.ndarray: ...

    @abstractmethod
    def free(self) -> None:
        """Give back the memory of the last case."""


class Ours(Contender):
    def __init__(self, queue: pc.Queue) -> None:
        self.queue = queue

    def prepare(self, case, ranges):
        algorithm, finish = case.ours, self.queue.finish

        def run():
            value = algorithm(*ranges)
            finish()
            return value

        return run

    def upload(self, array):
        return pc.asvector(array, on=self.queue)

    def empty(self, length, dtype):
        return pc.empty(length, dtype, on=self.queue)

    def copy(self, source, target):
        pc.copy(source, out=target)
        self.queue.finish()

    def poison(self, target):
        pc.fill(target, poison_value(target.dtype))
        self.queue.finish()

    def download(self, source):
        return source.to_numpy()

    def free(self):
        self.queue.context.pool.trim()


class NumPy(Contender):
    def prepare(self, case, ranges):
        return lambda: case.numpy(*ranges)

    def upload(self, array):
        return array

    def empty(self, length, dtype):
        return np.empty(length, dtype)

    def copy(self, source, target):
        np.copyto(target, source)

    def poison(self, target):
        target.fill(poison_value(target.dtype))

    def download(self, source):
        return source

    def free(self):
        """NumPy keeps no large blocks."""
