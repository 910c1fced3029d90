"""A table in which to look up the positions of words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pycompute.algorithms.groups.words import SEED, as_signed
from pycompute.compiler.dtypes import BOOL, INT64
from pycompute.errors import UnsupportedError
from pycompute.opencl import Queue
from pycompute.primitives.lookup_table import (
    MOST_KEYS,
    REPEATED,
    UNMATCHED,
    build_table,
    ends_of,
    find_ends,
    search_table,
    table_bytes,
)
from pycompute.ranges.base import Range, as_integer
from pycompute.ranges.makers import constant
from pycompute.ranges.vector import Vector
from pycompute.runtime.call import Call
from pycompute.runtime.dispatch import algorithm

if TYPE_CHECKING:
    from pycompute.runtime.hints import On

# A hash table is at most half full. One that stays in a cache is emptier, for fewer collisions.
_SLOTS_PER_KEY, _SLOTS_PER_CACHED_KEY = 2, 8
_CACHED_SLOTS = 1 << 15


class Lookup:
    """Has one position for each distinct word of `keys`, but for those that are `left_out`.

    Which one a repeated word gets depends on timing, so callers use it only to name the word.
    """

    def __init__(self, queue: Queue, keys: Range, left_out: Range | None = None) -> None:
        self._queue, n = queue, keys._length
        if n > MOST_KEYS:
            raise UnsupportedError(f"a table holds at most {MOST_KEYS:,} keys, not {n:,}: work in parts")
        wanted = max(n * _SLOTS_PER_KEY, min(n * _SLOTS_PER_CACHED_KEY, _CACHED_SLOTS), _SLOTS_PER_CACHED_KEY)
        bits = min((wanted - 1).bit_length(), 8 * keys.dtype.itemsize)
        left_out = constant(n, False, BOOL) if left_out is None else left_out
        low, high = extent(queue, keys, left_out) if n else (0, 0)
        size, span = keys.dtype.itemsize, high - low + 1
        is_dense = table_bytes(size, span, False) <= table_bytes(size, 1 << bits, True)
        self._shape = (as_signed(low), span, 0) if is_dense else (SEED, 1 << bits, bits)
        self._absent = n
        self._table, self._status = _build_lookup(keys, left_out, *self._shape, on=queue)

    def positions(self, keys: Range) -> Vector:
        """An int64 for each word: its position, or the length of the table's keys if it has none."""
        return _search_lookup(
            self._table, self._status, keys, False, self._absent, *self._shape, on=self._queue
        )

    def contains(self, keys: Range) -> Vector:
        return _search_lookup(
            self._table, self._status, keys, True, self._absent, *self._shape, on=self._queue
        )

    def status(self) -> tuple[bool, int]:
        """Whether the table's keys repeat, and how many searches have found nothing so far. Blocks."""
        status = self._status._download()
        return bool(status[REPEATED]), int(status[UNMATCHED])


def extent(queue: Queue, words: Range, left_out: Range | None = None) -> tuple[int, int]:
    """The least and the greatest of one or more words. `left_out` only picks the program. Blocks."""
    left_out = constant(words._length, False, BOOL) if left_out is None else left_out
    return ends_of(_find_ends(words, left_out, on=queue)._download())


@algorithm
def _find_ends(keys: Range, left_out: Range, *, on: On = None) -> Vector:
    with Call(on, None, (keys, left_out)) as call:
        return find_ends(call, call.read(keys), call.read(left_out))


@algorithm
def _build_lookup(
    keys: Range, left_out: Range, start: int, n: int, bits: int, *, on: On = None
) -> tuple[Vector, Vector]:
    with Call(on, None, (keys, left_out)) as call:
        shape = as_integer(start, "start"), as_integer(n, "n"), bits
        return build_table(call, call.read(keys), call.read(left_out), *shape)


@algorithm
def _search_lookup(
    table: Range,
    status: Range,
    keys: Range,
    membership: bool,
    k: int,
    start: int,
    n: int,
    bits: int,
    *,
    on: On = None,
) -> Vector:
    with Call(on, None, (table, status, keys)) as call:
        status, out = call.update(status), call.vector(keys._length, BOOL if membership else INT64, "result")
        shape = as_integer(start, "start"), as_integer(n, "n"), bits
        search_table(call, call.read(table), status, shape, call.read(keys), as_integer(k, "k"), out)
        return out
