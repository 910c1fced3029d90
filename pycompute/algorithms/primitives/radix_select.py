"""Splits a range around the key of a given rank, without sorting it."""

from __future__ import annotations

from typing import Any

from pycompute.algorithms.call import Call
from pycompute.algorithms.primitives.common import cleared, divide_up, is_wide, split_chunks, split_tiles
from pycompute.algorithms.primitives.radix_sort import KEY_KINDS
from pycompute.kernels.geometry import Geometry, Needs
from pycompute.kernels.loader import Primitive
from pycompute.ranges.base import Operand, Range

_DIGIT_BITS = 11
_CHOICE_BYTES = 64
_GROUPS_PER_UNIT = 8
# A work-group counts in 32 bits.
_LONGEST_SPAN = 1 << 31


class _RadixSelect(Primitive):
    name = "radix_select"
    roles = ("sort_key", "keys", "carried", "out")

    def needs(self, codes: dict[str, Any], options: tuple[bool, bool]) -> Needs:
        def local_bytes(geometry: Geometry) -> int:
            return max(4 << _DIGIT_BITS, geometry.tile_scan_bytes(4) + 16 * geometry.group)

        keys = codes["keys"]
        return Needs("radix_select", max(keys.dtype.itemsize, keys.width), keys.width, local_bytes)

    def constants(self, codes: dict[str, Any], options: tuple[bool, bool]) -> dict[str, int | str]:
        key = codes["sort_key"].dtype
        return {
            "KEY_KIND": KEY_KINDS[key.kind],
            "KEY_BITS": 8 * key.itemsize,
            "DIGIT_BITS": _DIGIT_BITS,
            "REVERSE": options[0],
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
    _, span = split_chunks(module, n) if module.chunked else split_tiles(module, n, _GROUPS_PER_UNIT)
    span = min(span, _LONGEST_SPAN)
    groups = divide_up(n, span)
    sides = call.scratch(groups * 2 * index_size)
    choice = cleared(call, kernels, _CHOICE_BYTES + (index_size << _DIGIT_BITS))
    # The last digit may overlap the one before it.
    for top in range(8 * key._code.dtype.itemsize, 0, -_DIGIT_BITS):
        shift = max(top - _DIGIT_BITS, 0)
        kernels.launch("count_digits", groups, choice, n, span, shift, rank)
        kernels.launch("choose_digit", 1, choice, shift, rank, room if room < n else 0)
    kernels.launch("count_sides", groups, choice, sides, n, span)
    kernels.launch("split", groups, choice, sides, n, span, room)
