"""What the primitives share: dividing the work, and the passes that link tiles."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pycompute.compiler import has_floats
from pycompute.compiler.ir.code import Code
from pycompute.memory.persistent_scratch import PERSISTENT_SLOT_BYTES
from pycompute.opencl import Queue
from pycompute.ranges.base import Range
from pycompute.ranges.layout import Contiguous, Layout, Strided, Unaligned
from pycompute.ranges.vector import Vector
from pycompute.ranges.view_layouts import CastLayout
from pycompute.runtime.call import Call, Kernels
from pycompute.runtime.kernels.loader import Module

# From here on counts take 64 bits. A radix sort's look-back keeps two marks in a word, and counts padding.
WIDE_LENGTH = (1 << 30) - (1 << 16)
# An output this large would only push the input out of a CPU's caches.
STREAMED_BYTES = 1 << 25

CHUNKS_PER_CORE = 4
# Waking another core costs about as much as this many elements.
SMALLEST_CHUNK = 1 << 15
CHUNK_MULTIPLE = 64
# One work-group checks this many offsets in less time than a launch takes (group/count_bad.cl).
MOST_CHECKED = 8192

_LOOK_BACK_BLOCK = 32
_CACHE_LINE_BYTES = 128
# The best distance for a prefetch on an H200. From twice as far, the cache drops the input before its turn.
_AHEAD_BYTES_PER_UNIT = 84 << 10
# OpenCL does not tell the size of NVIDIA's second-level cache. From this generation on it is large enough.
_PREFETCHING_CAPABILITY = 90
_CLEARED_WORD = 16
_CLEAR_GROUP = 256
_SUM_TYPES = {4: "uint", 8: "ulong"}
_EXACT_ON_FLOATS = ("minimum", "maximum", "fmin", "fmax")


class OffsetCheck(NamedTuple):
    bad: Range  # whether each offset is bad
    faults: Range  # readable room for the number of bad offsets
    run: Callable[[], object]  # counts them into `faults`, with launches of its own


def divide_up(a: int, b: int) -> int:
    return -(-a // b)


def round_up(a: int, b: int) -> int:
    return -(-a // b) * b


def is_wide(n: int) -> bool:
    return n >= WIDE_LENGTH


def is_streamed(queue: Queue, target: Range) -> bool:
    return target._length * target._code.width >= STREAMED_BYTES and queue.device._is_cpu


def split_chunks(module: Module, n: int, per_core: int = CHUNKS_PER_CORE) -> tuple[int, int]:
    """The number of chunks and the length of each."""
    if n < 2 * SMALLEST_CHUNK:
        return 1, n
    chunks = min(module.units * per_core, n // SMALLEST_CHUNK)
    span = round_up(divide_up(n, chunks), CHUNK_MULTIPLE)
    return divide_up(n, span), span


def split_tiles(module: Module, n: int, per_unit: int, most_tiles: int = 0) -> tuple[int, int]:
    """The number of work-groups and the length that each takes, in whole tiles."""
    tiles = divide_up(divide_up(n, module.tile), module.units * per_unit)
    span = module.tile * min(tiles, most_tiles or tiles)
    return divide_up(n, span), span


def fold_constants(op: Code) -> dict[str, int | str]:
    """What chunk/fold.cl and chunk/cascade.cl ask about an operator."""
    in_lanes = op.builtin == "add" and op.dtype in (np.float32, np.float64)
    return {
        "INEXACT": has_floats(op.dtype) and op.builtin not in _EXACT_ON_FLOATS,
        "LANES": 8 if in_lanes else 1,
        "LANES_TYPE": "double8" if op.dtype == np.float64 else "float8",
    }


def term_constants(op: Code, source: Layout) -> dict[str, int | str]:
    """What the folds ask about the terms of a sum."""
    terms = source.inner if isinstance(source, CastLayout) else source
    narrow = terms.dtype.kind in "biu" and terms.dtype.itemsize <= 2
    return {
        "NARROW_TERMS": op.builtin == "add" and op.dtype.kind in "iu" and op.dtype.itemsize > 2 and narrow,
        "STORED_TERMS": isinstance(terms, Contiguous | Strided | Unaligned),
    }


def held_in_fold(source: Layout, op: Code) -> int:
    """The bytes of registers for each element. A commuting fold widens one only as it adds it."""
    return source.width if op.commutes and source.width else source.dtype.itemsize


def cleared(call: Call, kernels: Kernels, nbytes: int) -> int:
    """The handle of scratch memory that is zeroed."""
    words = divide_up(nbytes, _CLEARED_WORD)
    state = call.scratch(words * _CLEARED_WORD)
    group = min(_CLEAR_GROUP, kernels.module.group)
    kernels.launch("clear", divide_up(words, group), state, words, group=group)
    return state


def sum_constants(op: Code) -> dict[str, int | str]:
    """What group/scan.cl asks about an operator on its items."""
    wraps = op.builtin == "add" and op.dtype.kind in "iu" and op.dtype.itemsize in _SUM_TYPES
    return {"SUM_TYPE": _SUM_TYPES[op.dtype.itemsize]} if wraps else {}


def look_back_slots(tiles: int) -> int:
    return tiles + 2 * divide_up(tiles, _LOOK_BACK_BLOCK)


def fresh_slots(call: Call, kernels: Kernels, slots: int, item_size: int) -> int:
    """The handle of state for group/slots.cl: the queue's own, which needs no clearing, if that will do."""
    nbytes = _CLEARED_WORD + slots * 2 * round_up(item_size, 4)
    fits = kernels.module.ptx and nbytes <= PERSISTENT_SLOT_BYTES
    persistent = call.persistent_scratch() if fits else None
    return cleared(call, kernels, nbytes) if persistent is None else persistent


def prefetch_constants(codes: dict[str, Any], *roles: str) -> dict[str, int | str]:
    """How many elements of these ranges share a cache line, for kernels that prefetch."""
    return {f"{role}_PER_LINE": divide_up(_CACHE_LINE_BYTES, codes[role].width or 1) for role in roles}


def tiles_ahead(call: Call, kernels: Kernels, *sources: Range) -> int:
    """The distance for PREFETCH_TILE in common.cl. A view may read each of its regions at its full width."""
    element_bytes = sum(source._code.width * len(source._regions) for source in sources)
    if not element_bytes or call.queue.device._nvidia_capability < _PREFETCHING_CAPABILITY:
        return 0
    return kernels.module.units * _AHEAD_BYTES_PER_UNIT // (kernels.module.tile * element_bytes)


def across_tiles(call: Call, kernels: Kernels, name: str, n: int, item_size: int, *args: int) -> None:
    """Run a kernel `name(state, n, *args, counting)` that is written against group/across_tiles.cl."""
    tiles = divide_up(n, kernels.module.tile)
    if kernels.module.one_pass:
        state = fresh_slots(call, kernels, look_back_slots(tiles), item_size)
    else:
        state = call.scratch(tiles * item_size)
        if tiles > 1:
            kernels.launch(name, tiles, state, n, *args, 1)
            kernels.launch("scan_totals", 1, state, tiles)
    kernels.launch(name, tiles, state, n, *args, 0)


def write_counted(call: Call, n: int, capacity: int, length: Range, run: Callable[[Range, int], Any]) -> None:
    """Call `run(length, needed)` as `output_fits` in common.cl expects, so a short output stays untouched."""
    needed = 0
    if capacity < n:
        count: Vector = call.vector(1, length.dtype)
        run(count, 0)
        needed = count._args[0]
    run(length, needed)
