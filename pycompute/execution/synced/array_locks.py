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
        self.hides_writable_views = False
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


def lock_of(array: NDArray[Any], writes: bool) -> ArrayLock | None:
    """The array's lock, or its base's if it can have none of its own. `writes` is `is_writable(array)`."""
    lock = _locks.get(id(array))
    if lock is None:
        inherits = writes and not array.flags.writeable
        base = lock_of(array.base, writes) if isinstance(array.base, np.ndarray) else None
        if not ((inherits and base is not None) or _can_be_unlocked(array)):
            return base
        lock = _locks.setdefault(id(array), ArrayLock(array, base))
    lock.hides_writable_views |= writes
    return lock


def is_writable(array: NDArray[Any]) -> bool:
    """Whether the array would be writable with no lock. A view of a locked array starts out read-only."""
    base = _locks.get(id(array.base))
    return array.flags.writeable or id(array) in _locks or (base is not None and base.hides_writable_views)


def _can_be_unlocked(array: NDArray[Any]) -> bool:
    """NumPy never again makes an array writable whose memory came by DLPack or an address."""
    owner: Any = array
    while isinstance(owner, np.ndarray) and owner.base is not None:
        owner = owner.base
    try:
        foreign = not isinstance(owner, np.ndarray) and memoryview(owner).readonly
    except TypeError:
        foreign = not isinstance(array.base, np.ndarray)
    return array.flags.writeable and not foreign
