"""Finds the first or last position with a given flag, and stops soon after it."""

from __future__ import annotations

from typing import Any, NamedTuple

from pycompute.primitives.common import SMALLEST_CHUNK, cleared, divide_up, fresh_slots, round_up
from pycompute.primitives.copy import copy_range
from pycompute.ranges.base import Operand, Range
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Primitive

_GROUPS_PER_UNIT = 8
# Tickets stay below 2**31, and offsets within a span below 2**32, at the longest length.
_MOST_SPANS = 3 << 29
_COUNTER_BYTES = 4
_DISTANCE_BYTES = 8


class Pattern(NamedTuple):
    """What a position must also satisfy: `same(text[i + k], pattern[k])` for every k."""

    text: Range
    pattern: Range
    same: Operand


class _Find(Primitive):
    name = "find"
    built_early = ("find_nearest",)
    roles = ("in", "found", "missing", "out", *Pattern._fields)

    def needs(self, codes: dict[str, Any], options: None) -> Needs:
        width = codes["in"].width
        return Needs("find", width or 4, width, lambda geometry: geometry.group * 8, odd_rows=False)

    def constants(self, codes: dict[str, Any], options: None) -> dict[str, int | str]:
        return {"HAS_PATTERN": "pattern" in codes}


_FIND = _Find()


def find_flag(
    call: Call,
    flags: Range,
    wanted: bool,
    found: Range,
    missing: Range,
    target: Range,
    backward: bool = False,
    pattern: Pattern | None = None,
) -> None:
    """Writes `found[i]` for the first i, or the last, with `flags[i] == wanted`; else `missing[0]`."""
    n = flags._length
    if not n:
        copy_range(call, missing, target)
        return
    kernels = call.kernels(_FIND, (flags, found, missing, target, *(pattern or ())))
    module = kernels.module
    span = round_up(divide_up(n, _MOST_SPANS), 2 * SMALLEST_CHUNK if module.chunked else module.tile)
    spans = divide_up(n, span)
    groups = min(spans, module.units * (1 if module.chunked else _GROUPS_PER_UNIT))
    pattern_length = pattern.pattern._length if pattern else 0
    search = n, span, spans, wanted, backward, pattern_length
    if module.ptx:
        kernels.launch("find_at_once", groups, fresh_slots(call, kernels, groups, _DISTANCE_BYTES), *search)
        return
    counter = cleared(call, kernels, _COUNTER_BYTES) if groups < spans else 0
    distances = call.scratch(groups * _DISTANCE_BYTES) if groups > 1 else 0
    kernels.launch("find", groups, counter, distances, *search)
    if distances:
        kernels.launch("find_nearest", 1, distances, groups, n, backward, pattern_length)
