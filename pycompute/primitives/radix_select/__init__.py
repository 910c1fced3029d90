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
from pycompute.runtime.kernels.strategy import CHUNKED, choose_strategy

_DIGIT_BITS = 11
_CHOICE_BYTES = 64
# For group/phases.cl: two selections among keys of 8 bytes, and two more phases.
_MOST_PHASES = 16
_PHASES_BYTES = 128 + 8 * _MOST_PHASES
_GROUPS_PER_UNIT = 8
# In one launch, more work-groups than run at once would only add to the cost of each phase.
_PHASED_GROUPS_PER_UNIT = 4
# A work-group counts in 32 bits.
_LONGEST_SPAN = 1 << 31
# As BLOCK in radix_select/cpu.cl.
_BLOCK_BITS = 7
# A shortlist pays if it has at most this share of the keys.
_SHORTLIST_SHARE = 3
# A GPU needs about four tiles for each wanted key, and passes that outlast the added ones over their minima.
_KEYS_PER_LISTED_TILE = 1 << 15
_FEWEST_FOR_LISTED_TILES = 1 << 24
# Sorting one extra candidate for this many elements costs less than another pass over them.
_SPARE_SHARE = 1024


class _RadixSelect(Primitive):
    name = "radix_select"
    roles = ("sort_key", "keys", "carried", "out")

    def needs(self, codes: dict[str, Any], options: tuple[bool, bool, bool]) -> Needs:
        def local_bytes(geometry: Geometry) -> int:
            return max(4 << _DIGIT_BITS, geometry.tile_scan_bytes(4) + 16 * geometry.group)

        keys = codes["keys"]
        return Needs("radix_select", max(keys.dtype.itemsize, keys.width), keys.width, local_bytes)

    def constants(self, codes: dict[str, Any], options: tuple[bool, bool, bool]) -> dict[str, int | str]:
        return {
            **key_constants(codes["sort_key"], options[0]),
            "DIGIT_BITS": _DIGIT_BITS,
            "MOST_PHASES": _MOST_PHASES,
            "WIDE_INDEX": options[1],
            "SHORTLIST": options[2],
        }


_RADIX_SELECT = _RadixSelect()


def room_for_first(call: Call, n: int, k: int) -> int:
    """The length of a target for `split_at_rank` with which the first `k` of `n` are found soonest."""
    return k + k // 8 + (0 if _lists_tiles(call, n, k) else n // _SPARE_SHARE)


def split_at_rank(
    call: Call, keys: Range, key: Operand, reverse: bool, rank: int, carried: Range, target: Range
) -> None:
    """Writes `carried`, split stably by whether a key goes before the one of `rank`, ties with it or follows.

    A `target` that is shorter than `keys`, but longer than `rank`, is only promised a selection that holds
    the first `rank + 1` elements of a stable sort, with ties in order. Room to spare then saves passes.
    """
    n, room = keys._length, target._length
    lists_tiles, key_size = room < n and _lists_tiles(call, n, rank + 1), key._code.dtype.itemsize
    kernels = call.kernels(_RADIX_SELECT, (key, keys, carried, target), (reverse, is_wide(n), lists_tiles))
    module, index_size = kernels.module, 8 if is_wide(n) else 4
    choice_bytes = _CHOICE_BYTES + (index_size << _DIGIT_BITS)
    if module.chunked:
        n, shortlist = _shortlist(call, kernels, n, rank, room)
        span = round_up(split_chunks(module, n)[1], 1 << _BLOCK_BITS)
    else:
        span = split_tiles(module, n, _PHASED_GROUPS_PER_UNIT if module.ptx else _GROUPS_PER_UNIT)[1]
    span = min(span, _LONGEST_SPAN // module.tile * module.tile)
    groups, tiles, minima = divide_up(n, span), divide_up(n, module.tile), 0
    sides = call.scratch(groups * 2 * index_size)
    if lists_tiles:
        minima = call.scratch(tiles * max(key_size, 4))
        kernels.launch("find_minima", tiles, minima, n)
    # Until a digit is chosen among the minima, every tile is listed.
    bounds = lists_tiles and bool(rank < tiles)
    if module.ptx:
        state = cleared(call, kernels, 2 * choice_bytes + _PHASES_BYTES)
        kernels.launch("select_at_once", groups, state, sides, n, span, rank, room, minima, bounds)
        return

    if not module.chunked:
        bound = cleared(call, kernels, choice_bytes) if lists_tiles else 0
        for shift in _shifts(key_size) if bounds else ():
            kernels.launch("count_minima", divide_up(tiles, module.tile), bound, minima, tiles, shift)
            kernels.launch("choose_digit", 1, bound, shift, rank, 2 * (rank + 1))
        shortlist = bound, minima
    choice = cleared(call, kernels, choice_bytes)
    for shift in _shifts(key_size):
        kernels.launch("count_digits", groups, choice, n, span, shift, rank, *shortlist)
        kernels.launch("choose_digit", 1, choice, shift, rank, room if room < n else 0)
    kernels.launch("count_sides", groups, choice, sides, n, span, *shortlist)
    kernels.launch("split", groups, choice, sides, n, span, room, *shortlist)


def _shifts(key_size: int) -> list[int]:
    """Where each digit starts. The last may overlap the one before it."""
    return [max(top - _DIGIT_BITS, 0) for top in range(8 * key_size, 0, -_DIGIT_BITS)]


def _lists_tiles(call: Call, n: int, k: int) -> bool:
    on_gpu = choose_strategy(call.queue.device) != CHUNKED
    return on_gpu and n >= _FEWEST_FOR_LISTED_TILES and k * _KEYS_PER_LISTED_TILE <= n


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
