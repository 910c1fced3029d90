"""The inputs. Each is made once per size, from a fixed seed, and is read-only."""

import functools
from collections.abc import Callable

import numpy as np

Input = Callable[[int], np.ndarray]


@functools.lru_cache(maxsize=6)
def load(make: Input, size: int) -> np.ndarray:
    array = make(size)
    array.flags.writeable = False
    return array


def words(size: int) -> np.ndarray:
    return np.random.default_rng(1).bit_generator.random_raw(size // 2 + 1).view(np.uint32)[:size]


def floats(size: int) -> np.ndarray:
    return np.random.default_rng(2).random(size, np.float32)


def positions(size: int) -> np.ndarray:
    return np.arange(size, dtype=np.uint32)


def runs_of_16(size: int) -> np.ndarray:
    return load(positions, size) >> 4
