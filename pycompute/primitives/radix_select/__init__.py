"""Splits a range around the key of a given rank, without sorting it."""

from __future__ import annotations

from typing import Any

from pycompute.primitives.common import (
    cleared,
    divide_up,
    is_wide,
    round_up,
    split_chunks,
    split_tiles,
)
from pycompute.primitives.radix_sort import key_constants
from pycompute.ranges.base import Operand, Range
from pycompute.runtime.call import Call, Kernels
from pycompute.runtime.kernels.geometry import Geometry, Needs
from pycompute.runtime.kernels.loader import Primitive

_DIGIT_BITS = 11
_CHOICE_BYTES = 64
_GROUPS_PER_UNIT = 8
# A work-group counts in 32 bits.
_LONGEST_SPAN = 1 << 31
# As BLOCK in radix_select/cpu.cl.
_BLOCK_BITS = 7
# A shortlist pays if it has at most this share of the keys.
_SHORTLIST_SHARE = 3


class _RadixSelect(Primitive):
    name = "radix_select"
    roles = ("sort_key", "keys", "carried", "out")

    def needs(self, codes: dict[str, Any], options: tuple[bool, bool]) -> Needs:
        def local_bytes(geometry: Geometry) -> int:
            return max(4 << _DIGIT_BITS, geometry.tile_scan_bytes(4) + 16 * geometry.group)

        keys = codes["keys"]
        return Needs("radix_select", max(keys.dtype.itemsize, keys.width), keys.width, local_bytes)

    def constants(self, codes: dict[str, Any], options: tuple[bool, bool]) -> dict[str, int | str]:
        return {
            **key_constants(codes["sort_key"], options[0]),
            "DIGIT_BITS": _DIGIT_BITS,
            "WIDE_INDEX": options[1],
        }


_RADIX_SELECT = _RadixSelect()


def split_at_rank(
    call: Call, keys: Range, key: Operand, reverse: bool, rank: int, carried: Range, target: Range
) -> None:
    """Writes `carried`, split stably by whether a key goes before the one of `rank`, ties with it or follows.

    A `target` that is shorter than `keys`, but longer than `rank`, is only promised a selection that holds
    the first `rank + 1` elements of a stable sort, with ties in order. Room to spare then saves passes.
    """
    n, room = keys._length, target._length
    kernels = call.kernels(_RADIX_SELECT, (key, keys, carried, target), (reverse, is_wide(n)))
    module, index_size = kernels.module, 8 if is_wide(n) else 4
    shortlist: tuple[int, ...] = ()
    if module.chunked:
        n, shortlist = _shortlist(call, kernels, n, rank, room)
        span = round_up(split_chunks(module, n)[1], 1 << _BLOCK_BITS)
    else:
        span = split_tiles(module, n, _GROUPS_PER_UNIT)[1]
    span = min(span, _LONGEST_SPAN)
    groups = divide_up(n, span)
    sides = call.scratch(groups * 2 * index_size)
    choice = cleared(call, kernels, _CHOICE_BYTES + (index_size << _DIGIT_BITS))
    # The last digit may overlap the one before it.
    for top in range(8 * key._code.dtype.itemsize, 0, -_DIGIT_BITS):
        shift = max(top - _DIGIT_BITS, 0)
        kernels.launch("count_digits", groups, choice, n, span, shift, rank, *shortlist)
        kernels.launch("choose_digit", 1, choice, shift, rank, room if room < n else 0)
    kernels.launch("count_sides", groups, choice, sides, n, span, *shortlist)
    kernels.launch("split", groups, choice, sides, n, span, room, *shortlist)


def _shortlist(call: Call, kernels: Kernels, n: int, rank: int, room: int) -> tuple[int, tuple[int, ...]]:
    """How many keys the passes must read, and the arguments that say where those are."""
    # This length of a page balances one core's choice of pages against all cores' reading of those chosen.
    page_bits = max((n // (rank + 1)).bit_length() // 2 + 1, _BLOCK_BITS)
    # The last page may be short, and the others must still fill the room.
    listed = max(rank + 1, (room >> page_bits) + 2)
    if _SHORTLIST_SHARE * listed << page_bits > n:
        return n, (0, 0, n)
    pages = divide_up(n, 1 << page_bits)
    least, chosen = call.scratch(8 * pages), call.scratch(4 * listed)
    span = round_up(split_chunks(kernels.module, n)[1], 1 << page_bits)
    kernels.launch("find_page_minima", divide_up(n, span), least, n, span, page_bits)
    kernels.launch("choose_pages", 1, least, pages, chosen, listed)
    return listed << page_bits, (chosen, page_bits, n)
