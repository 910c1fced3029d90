"""Searches a sorted range for many values at once."""

from __future__ import annotations

from typing import Any

from pycompute.primitives.common import divide_up, is_wide, split_chunks
from pycompute.ranges.base import Operand, Range
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Primitive

# The values of ANSWER in bounds/common.cl.
LOWER_BOUND, UPPER_BOUND, PRESENCE = range(3)

# A search holds a value, a place and a probe.
_HELD_BYTES = 16


class _Bounds(Primitive):
    name = "bounds"
    roles = ("keys", "values", "less", "out")

    def needs(self, codes: dict[str, Any], options: tuple[int, bool]) -> Needs:
        size = codes["values"].dtype.itemsize
        return Needs("bounds", max(size, _HELD_BYTES), divide_up(size, 2), lambda _: 0, odd_rows=False)

    def constants(self, codes: dict[str, Any], options: tuple[int, bool]) -> dict[str, int | str]:
        return {"ANSWER": options[0], "WIDE_INDEX": options[1]}


_BOUNDS = _Bounds()


def search_values(call: Call, keys: Range, values: Range, less: Operand, answer: int, target: Range) -> None:
    """Writes an int64 bound, or a bool presence, for each value. `less` takes two of their one type."""
    n, length = values._length, keys._length
    if not n:
        return
    kernels = call.kernels(_BOUNDS, (keys, values, less, target), (answer, is_wide(length)))
    module = kernels.module
    span = module.tile
    if module.chunked:
        chunks, _ = split_chunks(module, n * length.bit_length())
        span = divide_up(n, chunks)
    kernels.launch("search_values", divide_up(n, span), n, span, length)
