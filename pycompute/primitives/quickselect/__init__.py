"""Puts the key of a given rank in its place, with the others on its two sides."""

from __future__ import annotations

from typing import Any

from pycompute.primitives.common import SMALLEST_CHUNK, divide_up, split_chunks
from pycompute.primitives.copy import copy_range
from pycompute.primitives.radix_select import split_at_rank
from pycompute.primitives.radix_sort import key_constants
from pycompute.ranges.base import Operand, Range
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Primitive
from pycompute.runtime.kernels.strategy import CHUNKED, choose_strategy

_SAMPLES = 1024
_PART_WORDS = 6
# Two rounds leave about a sixteenth of the keys.
_BITS_PER_TWO_ROUNDS = 4


class _Quickselect(Primitive):
    name = "quickselect"
    roles = ("sort_key", "keys")

    def needs(self, codes: dict[str, Any], options: bool) -> Needs:
        return Needs("radix_select", codes["keys"].dtype.itemsize, codes["keys"].width, lambda _: 0)

    def constants(self, codes: dict[str, Any], options: bool) -> dict[str, int | str]:
        return {
            **key_constants(codes["sort_key"], options),
            "SAMPLES": _SAMPLES,
            "ADDRESSABLE": codes["keys"].addressable,
        }


_QUICKSELECT = _Quickselect()


def settle_rank(call: Call, keys: Range, key: Operand, reverse: bool, rank: int) -> None:
    """A CPU partitions in place. A GPU partitions into a copy, and copies that back."""
    n = keys._length
    if choose_strategy(call.queue.device) != CHUNKED:
        spare = call.vector(n, keys.dtype)
        split_at_rank(call, keys, key, reverse, rank, keys, spare)
        copy_range(call, spare, keys)
        return
    kernels = call.kernels(_QUICKSELECT, (key, keys), reverse)
    chunks, _ = split_chunks(kernels.module, n, per_core=2)
    plan, boundaries = call.scratch(8 * (_PART_WORDS + _SAMPLES)), call.scratch(8 * chunks)
    rounds = 2 * divide_up(((n - 1) // (2 * SMALLEST_CHUNK)).bit_length(), _BITS_PER_TWO_ROUNDS)
    for number in range(rounds):
        kernels.launch("choose_pivot", 1, plan, n, rank, number)
        kernels.launch("split_chunks", chunks, plan, boundaries)
        kernels.launch("exchange", chunks, plan, boundaries)
    kernels.launch("finish", 1, plan, n, rank, rounds)
