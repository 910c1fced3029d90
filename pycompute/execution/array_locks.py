"""Keeps the arrays of synced vectors read-only, since nothing else could tell that one has changed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray


class ArrayLock:
    """While it lives, a writable array is read-only, and so is the array that it is a view of."""

    def __init__(self, array: NDArray[Any], base: ArrayLock | None) -> None:
        self._array, self._base, self._writers = array, base, 0
        array.flags.writeable = False

    @contextmanager
    def lifted(self) -> Iterator[None]:
        self._add_writers(1)
        try:
            yield
        finally:
            self._add_writers(-1)

    def _add_writers(self, count: int) -> None:
        # NumPy makes a view writable only if its base is.
        if self._base is not None:
            self._base._add_writers(count)
        self._writers += count
        self._array.flags.writeable = self._writers > 0

    def __del__(self) -> None:
        if self._base is not None:
            self._base._add_writers(1)
        self._array.flags.writeable = True
        if self._base is not None:
            self._base._add_writers(-1)


_locks: WeakValueDictionary[int, ArrayLock] = WeakValueDictionary()


def lock_of(array: NDArray[Any]) -> ArrayLock | None:
    """The one lock of an array; of its base if it is read-only itself; None if neither can be written."""
    lock = _locks.get(id(array))
    if lock is not None:
        return lock
    base = lock_of(array.base) if isinstance(array.base, np.ndarray) else None
    if not array.flags.writeable:
        return base
    return _locks.setdefault(id(array), ArrayLock(array, base))


def is_writable(array: NDArray[Any]) -> bool:
    """Whether the array would be writable with no lock."""
    return array.flags.writeable or id(array) in _locks
