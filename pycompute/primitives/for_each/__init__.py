"""Calls a function for its stores. Sums into a short table go to copies of it, which are added up after.

Atomics on one cache line take turns, so a few bins would hold up the whole device.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from pycompute.compiler.dtypes import DType, scalar_name
from pycompute.compiler.ir.code import Code
from pycompute.compiler.lowering.atomics import written_tables
from pycompute.primitives.common import CHUNKS_PER_CORE, SMALLEST_CHUNK, divide_up, round_up
from pycompute.primitives.copy import copy_range
from pycompute.ranges.base import Operand, Range
from pycompute.ranges.captures import with_table
from pycompute.ranges.layout import LAYOUTS_KEPT, Contiguous, Layout, Writer
from pycompute.ranges.lazy import Transformed
from pycompute.ranges.makers import discarding
from pycompute.ranges.vector import vector_over
from pycompute.ranges.view_layouts import interned
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.loader import Primitive
from pycompute.runtime.kernels.strategy import CHUNKED, choose_strategy

# A shorter call would spend more on the two extra launches than it saves.
_FEWEST_CALLS = 2 * SMALLEST_CHUNK
# The calls that pay for one element of the copies on a GPU. A CPU's atomic costs as much as several elements.
_CALLS_PER_TILED_ELEMENT = 4
# A GPU's copies must stay in its cache, and one work-item adds up each element's.
_MOST_TILED_BYTES, _MOST_TILED_COPIES = 1 << 22, 256
_MOST_CHUNKED_BYTES = 1 << 26
# A CPU's driver vectorises a costlier function across this many work-items, each with its own copy.
_COSTLIEST_SERIAL, _LANES = 64, 16
_MERGED_SPAN = 1 << 12
_LINE_BYTES = 128


class _Copies(Layout):
    """A work-item's private copy of a table, or the copy that its work-group shares with a few others.

    Arguments: pointer, byte offset, the elements from one copy to the next, and the number of copies less
    one.
    """

    def __init__(self, dtype: DType, is_private: bool) -> None:
        super().__init__(dtype)
        self.is_private = is_private

    def define(self, writer: Writer) -> None:
        source = writer.source
        first = f"{source.parameter('global uchar *', 'P')} + {source.parameter('long', 'q')}"
        pitch, mask = source.parameter("long", "q"), source.parameter("long", "q")
        copy = "get_global_id(0)" if self.is_private else f"(get_group_id(0) & {mask})"
        writer.address(f"(global {writer.type} *)({first}) + {copy} * {pitch} + i")


class _AddCopies(Primitive):
    name = "for_each"
    roles = ("table",)

    def needs(self, codes: dict[str, Any], options: None) -> Needs:
        size = codes["table"].dtype.itemsize
        return Needs("copy", size, size, lambda _: 0, odd_rows=False)

    def constants(self, codes: dict[str, Any], options: None) -> dict[str, int | str]:
        dtype = codes["table"].dtype
        word = "ulong" if dtype.itemsize == 8 else "uint"
        return {"WORD": word, "TERM": scalar_name(dtype) if dtype.kind == "f" else word}


class _CallInLanes(Primitive):
    """For a CPU alone."""

    name = "for_each/lanes"
    roles = ("in",)

    def needs(self, codes: dict[str, Any], options: int) -> Needs:
        return Needs("copy", 4, 4, lambda _: 0, odd_rows=False)

    def constants(self, codes: dict[str, Any], options: int) -> dict[str, int | str]:
        return {"LANES": options}


_ADD_COPIES, _CALL_IN_LANES = _AddCopies(), _CallInLanes()


def call_each(call: Call, source: Range, function: Operand, written: list[int]) -> None:
    """`written` has the places among the function's regions of the tables that it writes, in order."""
    n, device, regions = source._length, call.queue.device, function._regions
    is_chunked, chunks = choose_strategy(device) == CHUNKED, device.max_compute_units * CHUNKS_PER_CORE
    is_cheap = source._code.cost + function._code.cost <= _COSTLIEST_SERIAL
    lanes, merges = 1 if is_cheap else min(_LANES, device.max_work_group_size), []
    for table, place in zip(_summed(function._code) if n >= _FEWEST_CALLS else (), written, strict=False):
        region = regions[place]
        if table is None or any(region.overlaps(regions[other]) for other in written if other != place):
            continue
        dtype = function._code.ops[table].dtype
        pitch = round_up(region.length, _LINE_BYTES // dtype.itemsize)
        if count := _count_copies(n, pitch, dtype.itemsize, chunks if is_chunked else 0, lanes):
            copies = call.vector(count * pitch, dtype)
            kernels = call.kernels(_ADD_COPIES, (vector_over(region, dtype),))
            kernels.launch("clear_copies", count, copies._args[0], pitch)
            layout = interned(_Copies, dtype, is_chunked)
            function = with_table(function, table, place, copies, layout, pitch, count - 1)
            merges.append((kernels, copies._args[0], pitch, count, region.length))
    calls = Transformed(source, function)
    if merges and is_chunked:
        kernels = call.kernels(_CALL_IN_LANES, (calls,), lanes)
        if lanes > kernels.module.most_group:  # their private arrays would not fit
            lanes = kernels.module.most_group
            kernels = call.kernels(_CALL_IN_LANES, (calls,), lanes)
        kernels.launch("call_each", chunks, n, round_up(divide_up(n, chunks), lanes), group=lanes)
    else:
        copy_range(call, calls, discarding(n, calls.dtype))
    for kernels, *args, length in merges:
        span = _MERGED_SPAN if is_chunked else kernels.module.group
        kernels.launch("add_copies", divide_up(length, span), *args, length, span)


def _count_copies(n: int, pitch: int, itemsize: int, chunks: int, lanes: int) -> int:
    """How many copies of `pitch` elements pay for `n` calls, or 0. Only a CPU has `chunks`."""
    if chunks:
        count, most = chunks * lanes, min(n * lanes, _MOST_CHUNKED_BYTES // itemsize)
    else:
        count, most = _MOST_TILED_COPIES, min(n // _CALLS_PER_TILED_ELEMENT, _MOST_TILED_BYTES // itemsize)
        while count > 2 and count * pitch > most:
            count //= 2
    return count if 0 < count * pitch <= most else 0


@lru_cache(maxsize=LAYOUTS_KEPT)
def _summed(code: Code) -> list[int | None]:
    """For each written table, its operation if copies can stand in for it."""
    return [
        table if only_sums and type(code.ops[table].attribute) is Contiguous else None
        for table, only_sums in written_tables(code).items()
    ]
