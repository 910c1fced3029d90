"""The memory of a graph's temporaries."""

from weakref import WeakSet

from pycompute.memory.pool import Pool
from pycompute.memory.storage import Storage

_SMALLEST_BLOCK = 512


class Arena:
    """Stands in for the pool. A temporary that is dropped serves a later call of the graph alone."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._in_use: WeakSet[Storage] = WeakSet()
        self._idle: list[Storage] = []
        self.escaped: list[object] = []

    def reuse(self, nbytes: int) -> Storage | None:
        # A result can outlive the graph, and should not then hold a far larger block.
        most = 2 * max(nbytes, _SMALLEST_BLOCK)
        for storage in self._idle:
            if nbytes <= storage.nbytes <= most:
                self._idle.remove(storage)
                storage.nbytes = nbytes
                return storage
        return None

    def track(self, storage: Storage) -> Storage:
        storage._pool = self
        self._in_use.add(storage)
        return storage

    def close(self) -> list[Storage]:
        """All its memory, which now returns to the pool as any other does."""
        alive = list(self._in_use)
        for storage in alive:
            if storage._pool is self:
                storage._pool = self._pool
        idle, self._idle = self._idle, []
        return alive + idle

    def _take_back(self, storage: Storage) -> None:
        block = Storage(storage.context, None, 0)
        storage._move_to(block)
        block.nbytes, block._pool = block._block_bytes, self._pool
        self._idle.append(block)

    def _forget(self, storage: Storage) -> None:
        self._pool._forget(storage)
        self.escaped.append(storage._memory)
