"""Where a contender's ranges live. Every method ends with its work done."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

import pycompute as pc

# No case has this in every byte of a right answer, so it shows up outputs that were not written.
POISON = 0xA5


class Memory(ABC):
    """Its ranges have a length and a dtype."""

    @abstractmethod
    def empty(self, length: int, dtype: np.dtype) -> Any: ...

    @abstractmethod
    def write(self, target: Any, array: np.ndarray) -> None: ...

    @abstractmethod
    def read(self, source: Any, array: np.ndarray) -> None:
        """Fill `array` from the front of `source`."""

    @abstractmethod
    def copy(self, source: Any, target: Any) -> None: ...

    @abstractmethod
    def poison(self, target: Any) -> None: ...

    def part(self, whole: Any, start: int, stop: int) -> Any:
        return whole[start:stop]

    @abstractmethod
    def free(self) -> None:
        """Give back the memory of the last case."""


class HostMemory(Memory):
    def empty(self, length, dtype):
        return np.empty(length, dtype)

    def write(self, target, array):
        np.copyto(target, array)

    def read(self, source, array):
        np.copyto(array, source[: len(array)])

    def copy(self, source, target):
        np.copyto(target, source)

    def poison(self, target):
        target.view(np.uint8).fill(POISON)

    def free(self):
        """NumPy keeps no large blocks."""


class OpenCLMemory(Memory):
    """pycompute's vectors."""

    def __init__(self, queue: pc.Queue) -> None:
        self.queue = queue

    def empty(self, length, dtype):
        return pc.empty(length, dtype, on=self.queue)

    def write(self, target, array):
        self.queue.write(target, array)

    def read(self, source, array):
        self.queue.read(source, array)

    def copy(self, source, target):
        self.queue.copy(source, target)
        self.queue.finish()

    def poison(self, target):
        self.queue.fill(target, bytes([POISON] * target.dtype.itemsize))
        self.queue.finish()

    def free(self):
        """The pool keeps its blocks for the next case, which mostly wants the same sizes."""


@dataclass
class BufferRange:
    buffer: pc.Buffer
    vector: pc.Vector  # Over that buffer.

    def __len__(self) -> int:
        return len(self.vector)

    @property
    def dtype(self) -> np.dtype:
        return self.vector.dtype


class BufferMemory(OpenCLMemory):
    """Plain buffers, whose handles the OpenCL peers can take."""

    def empty(self, length, dtype):
        buffer = pc.Buffer(self.queue.context, max(length, 1) * dtype.itemsize)
        return BufferRange(buffer, pc.asvector(buffer, dtype, on=self.queue)[:length])

    def write(self, target, array):
        super().write(target.vector, array)

    def read(self, source, array):
        super().read(source.vector, array)

    def copy(self, source, target):
        super().copy(source.vector, target.vector)

    def poison(self, target):
        super().poison(target.vector)
