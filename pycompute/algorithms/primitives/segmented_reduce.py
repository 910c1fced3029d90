"""Folds the elements between each two offsets."""

from __future__ import annotations

from typing import Any

import numpy as np

from pycompute.algorithms.call import Call
from pycompute.algorithms.primitives.common import (
    divide_up,
    fold_constants,
    look_back_slots,
    round_up,
    slot_bytes,
    split_chunks,
    split_tiles,
    standing_slots,
)
from pycompute.algorithms.primitives.copy import copy_range
from pycompute.kernels.geometry import Geometry, Needs
from pycompute.kernels.loader import Primitive
from pycompute.lang import alignment
from pycompute.ranges.base import Operand, Range
from pycompute.ranges.inner_views import Guarded

_WORD = 4
_PLACE_BYTES = 8
_GROUPS_PER_UNIT = 12
# One work-group checks this many offsets in less time than a launch takes.
_MOST_CHECKED = 8192
_MOST_CHECKED_BY_ALL = 1024


def _item_size(value: np.dtype[Any]) -> int:
    """The size of `item_t` in tiles/segmented_reduce.cl."""
    return round_up(round_up(value.itemsize, _WORD) + _WORD, alignment(value))


class _SegmentedReduce(Primitive):
    name = "segmented_reduce"
    roles = ("in", "offsets", "op", "init", "out", "bad", "faults")

    def needs(self, codes: dict[str, Any], options: bool) -> Needs:
        dtype = codes["in"].dtype

        def local_bytes(shape: Geometry) -> int:
            ended: int = (shape.group * shape.each + 2) * dtype.itemsize
            return shape.tile_scan_bytes(_item_size(dtype)) + shape.rows * shape.group * _WORD + ended

        return Needs("segmented", dtype.itemsize, codes["in"].width, local_bytes, odd_rows=False)

    def constants(self, codes: dict[str, Any], options: bool) -> dict[str, int | str]:
        return {"HAS_INIT": options, **fold_constants(codes["op"])}


_SEGMENTED_REDUCE = _SegmentedReduce()


def checks_offsets(source: Range, offsets: Range, faults: Range) -> bool:
    """Whether `reduce_segments` can count the bad offsets itself."""
    return bool(source._length) and 1 < offsets._length <= _MOST_CHECKED and faults._code.readable


def reduce_segments(
    call: Call,
    source: Range,
    offsets: Range,
    op: Operand,
    init: Range,
    has_init: bool,
    target: Range,
    bad: Range,
    faults: Range,
) -> None:
    """An empty segment gets `init` in any case. Unless `faults` holds zero, no offset is followed.

    `faults` holds the number of `bad` offsets, or else gets it where `checks_offsets` says so.
    """
    n, segments = source._length, target._length
    if not n or not segments:
        copy_range(call, init._part(0, segments), Guarded(target, faults, segments))
        return
    kernels = call.kernels(_SEGMENTED_REDUCE, (source, offsets, op, init, target, bad, faults), has_init)
    module = kernels.module
    if module.chunked:
        groups, span = split_chunks(module, n)
        step = span
    else:
        groups, span = split_tiles(module, n, _GROUPS_PER_UNIT)
        step = module.tile
    edges, item_size = divide_up(n, step) + 1, _item_size(source.dtype)
    checked = offsets._length if checks_offsets(source, offsets, faults) else 0
    cleared = slot_bytes(look_back_slots(groups), item_size) if module.one_pass else 0
    owned = call.scratch(edges * _PLACE_BYTES)
    if (
        0 < checked <= _MOST_CHECKED_BY_ALL
        and span == step
        and (state := standing_slots(call, kernels, cleared))
    ):
        kernels.launch("fold_segments", groups, owned, state, n, span, checked)
        return
    state = call.scratch(cleared or groups * 2 * item_size)
    searchers = divide_up(edges, module.group) + bool(checked)
    kernels.launch("locate", searchers, owned, n, step, segments + 1, checked, state, cleared // _WORD)
    kernels.launch("fold_segments", groups, owned, state, n, span, *() if module.chunked else (0,))
    if groups > 1 and not module.one_pass:
        kernels.launch("join_spans", 1, owned, state, n, span)
