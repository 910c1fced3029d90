"""Finds the positions of keys, in a hash table or a directly indexed one."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from pycompute.compiler.dtypes import BOOL, INT64, UINT64
from pycompute.primitives.common import divide_up, is_streamed, split_chunks, split_tiles
from pycompute.ranges.base import Range
from pycompute.ranges.vector import Vector
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Module, Primitive

# Positions have 32 bits, and the greatest marks a free entry.
MOST_KEYS = (1 << 32) - 1
# The places in a status: whether a key was repeated, and how many searches found nothing.
REPEATED, UNMATCHED = range(2)

_BYTE = np.dtype(np.uint8)
_CLEARED_WORD = 16
_POSITION_BYTES = 4
_GROUPS_PER_UNIT, _ENDS_PER_UNIT = 32, 4


class _LookupOptions(NamedTuple):
    builds: bool  # or else searches
    streams: bool = False


class _LookupTable(Primitive):
    name = "lookup_table"
    roles = ("keys", "other")
    built_early = ("clear_table", "build")

    def needs(self, codes: dict[str, Any], options: _LookupOptions) -> Needs:
        width = max(codes["keys"].width, codes["other"].width)
        return Needs("lookup_table", codes["keys"].dtype.itemsize, width, lambda _: 0, odd_rows=False)

    def constants(self, codes: dict[str, Any], options: _LookupOptions) -> dict[str, int | str]:
        return {
            "WORD_BITS": 8 * codes["keys"].dtype.itemsize,
            "MEMBERSHIP": codes["other"].dtype == BOOL,
            "BUILDS": options.builds,
            "STREAMS": options.streams,
            "WIDE_INDEX": True,
        }


_LOOKUP_TABLE = _LookupTable()


def table_bytes(word_size: int, slots: int, hashed: bool) -> int:
    """An array has one more position, which stays free, for the keys outside it."""
    return 2 * word_size * slots if hashed else _POSITION_BYTES * (slots + 1)


def find_ends(call: Call, keys: Range, left_out: Range) -> Vector:
    """Each work-group's greatest and least key, for `ends_of`. It shares its program with `build_table`."""
    kernels = call.kernels(_LOOKUP_TABLE, (keys, left_out), _LookupOptions(builds=True))
    groups, span = _split(kernels.module, keys._length, _ENDS_PER_UNIT)
    ends = call.vector(2 * groups, UINT64)
    kernels.launch("find_ends", groups, ends._args[0], keys._length, span)
    return ends


def ends_of(ends: np.ndarray[Any, Any]) -> tuple[int, int]:
    """The least and the greatest word."""
    greatest, inverted_least = ends.reshape(2, -1).max(1).tolist()
    return ~inverted_least % (1 << 64), greatest


def build_table(
    call: Call, keys: Range, left_out: Range, origin: int, slots: int, bits: int
) -> tuple[Vector, Vector]:
    """A table with one position for each of the distinct words in `keys`, and its status.

    With `bits` it is hashed by the seed `origin`, and has more slots than there are keys. Without, the keys
    lie among the `slots` words from `origin` up.
    """
    kernels = call.kernels(_LOOKUP_TABLE, (keys, left_out), _LookupOptions(builds=True))
    words = divide_up(table_bytes(keys.dtype.itemsize, slots, bits > 0), _CLEARED_WORD)
    table, status = call.vector(words * _CLEARED_WORD, _BYTE), call.vector(2, INT64)
    memory = table._args[0], status._args[0]
    kernels.launch("clear_table", _split(kernels.module, words)[0], *memory, words)
    if keys._length:
        groups, span = _split(kernels.module, keys._length)
        kernels.launch("build", groups, *memory, origin, slots, bits, keys._length, span)
    return table, status


def search_table(
    call: Call, table: Range, status: Range, shape: tuple[int, int, int], keys: Range, absent: int, out: Range
) -> None:
    """Writes whether each key is there if `out` holds bools, and else its position or `absent`.

    `shape` has the table's origin, slots and bits.
    """
    if keys._length:
        options = _LookupOptions(builds=False, streams=is_streamed(call.queue, out))
        kernels = call.kernels(_LOOKUP_TABLE, (keys, out), options)
        groups, span = _split(kernels.module, keys._length)
        kernels.launch("search", groups, table._args[0], status._args[0], *shape, absent, keys._length, span)


def _split(module: Module, n: int, per_unit: int = _GROUPS_PER_UNIT) -> tuple[int, int]:
    return split_chunks(module, n) if module.chunked else split_tiles(module, n, per_unit)
