"""Host work on all cores. NumPy lets go of the interpreter lock, so threads are enough."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

CORES = os.cpu_count() or 1
HOST_BYTES = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
# Small enough that a block's temporaries reuse the heap, and large enough that the lock is seldom wanted.
BLOCK = 1 << 19
# NumPy's temporaries for this many elements stay in the cache.
CACHED_BLOCK = 1 << 16


def each(function: Callable[..., Any], *items: Iterable[Any]) -> list[Any]:
    with ThreadPoolExecutor(CORES) as threads:
        return list(threads.map(function, *items))


def blocks(length: int, step: int = BLOCK) -> list[slice]:
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def each_block(length: int, function: Callable[[slice], Any]) -> list[Any]:
    return each(function, blocks(length))


def assembled(length: int, dtype: Any, block: Callable[[slice], Any]) -> np.ndarray:
    """The array whose blocks are `block(part)`, cast to `dtype`."""
    array = np.empty(length, dtype)
    each_block(length, lambda part: np.copyto(array[part], block(part), casting="unsafe"))
    return array
