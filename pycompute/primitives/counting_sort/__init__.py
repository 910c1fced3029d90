"""Sorts narrow integers that have no values attached. Only CPUs have this kernel."""

from __future__ import annotations

from typing import Any

from pycompute.primitives.common import divide_up, is_wide, split_chunks
from pycompute.primitives.radix_sort import is_bare_integer, key_constants
from pycompute.ranges.base import Operand, Range
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Primitive
from pycompute.runtime.kernels.strategy import CHUNKED, choose_strategy

# Copies of a chunk's table, by the keys' size.
_COPIES = {1: 4, 2: 1}
# A chunk must be worth its table, which is then no larger than its keys.
_KEYS_PER_COUNTER = 8


class _CountingSort(Primitive):
    name = "counting_sort"
    roles = ("sort_key", "keys")

    def needs(self, codes: dict[str, Any], options: tuple[bool, bool]) -> Needs:
        return Needs("radix_sort", codes["keys"].dtype.itemsize, codes["keys"].width, lambda _: 0)

    def constants(self, codes: dict[str, Any], options: tuple[bool, bool]) -> dict[str, int | str]:
        copies = _COPIES[codes["keys"].dtype.itemsize]
        return {**key_constants(codes["sort_key"], options[0]), "WIDE_INDEX": options[1], "COPIES": copies}


_COUNTING_SORT = _CountingSort()


def can_count(call: Call, keys: Range, values: Range | None, key: Operand) -> bool:
    """Whether the keys suit this sort, and there are enough of them for a table of counts."""
    return (
        keys.dtype.itemsize in _COPIES
        and keys._length >= _KEYS_PER_COUNTER * _counters(keys)
        and values is None
        and is_bare_integer(keys.dtype, key._code)
        and choose_strategy(call.queue.device) == CHUNKED
    )


def counting_sort(call: Call, keys: Range, key: Operand, reverse: bool) -> None:
    n, counters = keys._length, _counters(keys)
    kernels = call.kernels(_COUNTING_SORT, (key, keys), (reverse, is_wide(n)))
    span = max(split_chunks(kernels.module, n, per_core=2)[1], _KEYS_PER_COUNTER * counters)
    chunks = divide_up(n, span)
    tables = call.scratch(chunks * counters * (8 if is_wide(n) else 4))
    kernels.launch("count_values", chunks, tables, n, span)
    kernels.launch("write_values", chunks, tables, n, span)


def _counters(keys: Range) -> int:
    size = keys.dtype.itemsize
    return _COPIES[size] << 8 * size
