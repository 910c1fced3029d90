"""Counts elements between edges."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from pycompute.compiler.dtypes import FLOAT64, INT64, DType
from pycompute.primitives.common import (
    divide_up,
    is_wide,
    round_up,
    split_chunks,
    split_tiles,
)
from pycompute.primitives.histogram.float64_keys import float64_keys, without_float64
from pycompute.ranges.base import Range
from pycompute.ranges.lazy import read_as
from pycompute.ranges.vector import Vector
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Module, Primitive

# The higher bit of the status; the lower says that the edges are out of order.
NOT_FINITE = 2
# A slot's estimate is a fixed-point number of 30 bits.
MAX_BINS = 1 << 29

_LOCAL_SLOTS = 16 * (256 + 2)
# In one launch, every work-group has to measure the estimate's error at all the limits.
_MOST_AT_ONCE = 1024
# As many work-items as a unit runs at once, since each work-group has a table to clear and to add up.
_ITEMS_PER_UNIT = 1536
_LONGEST_SPAN = 1 << 31
_ERROR_BOUNDS_BYTES = 12
_MOST_MEASURING_GROUPS = 64
_COPIES = 4
# Beyond this, copies of a table would not fit a core's first cache.
_COPIED_SLOTS = 2048 + 2


class _BinOptions(NamedTuple):
    given: DType  # the elements' own type
    wide: bool
    fp64: bool
    keyed: bool  # whether elements and limits are the keys of float64_keys.py


class _Histogram(Primitive):
    name = "histogram"
    roles = ("in", "limits", "edges", "counts", "out_edges", "status")

    def needs(self, codes: dict[str, Any], options: _BinOptions) -> Needs:
        size, width = options.given.itemsize, codes["in"].width
        return Needs("histogram", max(size, width), width, lambda _: 4 * _LOCAL_SLOTS, odd_rows=False)

    def constants(self, codes: dict[str, Any], options: _BinOptions) -> dict[str, int | str]:
        # An estimate in float32 is right for any type. For wide integers it leaves more to the search.
        given, single = options.given, codes["limits"].dtype == np.float32 or not options.fp64
        return {
            "REAL": "float" if single or (given.kind != "f" and given.itemsize <= 2) else "double",
            "WHOLE_NUMBERS": given.kind != "f" and not single,
            "BYTES": given.itemsize == 1,
            "LEAST_BYTE": -128 if given.kind == "i" else 0,
            "KEYED": options.keyed,
            "WIDE_INDEX": options.wide,
            "LOCAL_SLOTS": _LOCAL_SLOTS,
        }


_HISTOGRAM = _Histogram()


def count_bins(
    call: Call, source: Range, edges: Range, even: bool, counts: Range, out_edges: Range, status: Range
) -> None:
    """Writes the int64 `counts` and a copy of `edges`, unless those are bad; `status` gets their problems.

    With `even`, the edges must be finite and distinct.
    """
    n, bins, wide = source._length, edges._length - 1, is_wide(source._length)
    compared = np.result_type(source.dtype, edges.dtype, np.uint8)
    fp64 = call.queue.device.supports("fp64")
    keyed = compared == FLOAT64 and not fp64
    if keyed:
        source, compared_edges, compared = float64_keys(source), float64_keys(edges), INT64
        if isinstance(out_edges, Vector):  # a view would convert the bits, and is refused for its float64
            edges, out_edges = without_float64(edges), without_float64(out_edges)
    else:
        # C has no arithmetic on halves.
        compared = np.promote_types(compared, np.float32) if compared.kind == "f" else compared
        compared_edges = read_as(edges, compared)
    # Short integers reach the estimate's float32 soonest from their own type.
    short = source.dtype.kind in "iu" and source.dtype.itemsize == 2
    values = source if short else read_as(source, compared)
    operands = (values, compared_edges, edges, counts, out_edges, status)
    kernels = call.kernels(_HISTOGRAM, operands, _BinOptions(source.dtype, wide, fp64, keyed))
    module, slots = kernels.module, bins + 2
    groups, span = _split(module, n, slots)
    if module.ptx and bins <= _MOST_AT_ONCE and (persistent := call.persistent_scratch()) is not None:
        limits = call.scratch(groups * (bins + 1) * compared.itemsize)
        kernels.launch("count_at_once", groups, limits, bins, even, persistent, n, span)
        return
    copies = _COPIES if slots <= _COPIED_SLOTS else 1
    tables = groups * copies if module.chunked else 1

    limits = call.scratch((bins + 1) * compared.itemsize)
    counters = call.scratch(tables * slots * (8 if wide else 4))
    parts = 1 if module.chunked else min(divide_up(slots, module.tile), _MOST_MEASURING_GROUPS)
    errors = call.scratch(parts * _ERROR_BOUNDS_BYTES)
    kernels.launch("prepare", parts, limits, bins, errors, even, counters, 0 if module.chunked else slots)
    counting = (limits, bins, errors, parts, counters, n, span)
    if module.chunked:
        kernels.launch("count", groups, *counting, copies)
    else:
        fits = slots <= _LOCAL_SLOTS or source.dtype.itemsize == 1
        kernels.launch("count_locally" if fits else "count_globally", groups, *counting)
    finishers = split_chunks(module, slots)[0] if module.chunked else divide_up(slots, module.group)
    kernels.launch("finish", finishers, bins, errors, parts, counters, tables)


def _split(module: Module, n: int, slots: int) -> tuple[int, int]:
    """The number of work-groups, at least one, and the length that each takes."""
    if n <= module.tile:
        return 1, n
    if module.chunked:
        # A chunk must be worth the table that it fills.
        span = max(split_chunks(module, n, per_core=2)[1], 4 * slots)
    else:
        per_unit = max(_ITEMS_PER_UNIT // module.group, 1)
        span = min(split_tiles(module, n, per_unit)[1], round_up(_LONGEST_SPAN, module.tile))
    return divide_up(n, span), span
