"""Sorts by a number or a time, stably and in place."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from pycompute.compiler.composition import same_value
from pycompute.compiler.dtypes import DType
from pycompute.compiler.ir.code import Code
from pycompute.primitives.common import (
    CHUNKS_PER_CORE,
    cleared,
    divide_up,
    is_wide,
    split_chunks,
    split_tiles,
)
from pycompute.ranges.base import Operand, Range
from pycompute.ranges.lazy import Zipped
from pycompute.runtime.arguments.ordering import KEY_KINDS
from pycompute.runtime.call import Call, Kernels
from pycompute.runtime.kernels import tuning
from pycompute.runtime.kernels.geometry import Geometry, Needs
from pycompute.runtime.kernels.loader import Primitive
from pycompute.runtime.kernels.strategy import CHUNKED, choose_strategy

_DIGITS = 256
# NVIDIA's local memory, less what a pass needs beside its counters and staged elements.
_ROOM_BYTES = 45 << 10
_GROUPS_PER_UNIT = 8
# Up to this length, NVIDIA's GPUs compare all pairs sooner than the host can launch the passes.
_SHORT_LENGTH = 8192
_SHORT_SHARERS = 16
# See radix_sort/gpu_fused.cl.
_BLOCK_TILES = 16
_MOST_MOVES = 8
# The staged keys of radix_sort/gpu_short.cl, at most.
_ENUMERATION_BYTES = 8 << 10
_CHUNK_PLAN_BYTES = 64
_BUCKET_LENGTH_BITS = 12
# A common key takes two of the buckets.
_FEWEST_BUCKET_BITS = 2
_MOST_BUCKET_BITS = 10
# A GPU moves the data once for each byte of the key, or once for each bit of the length beyond about these.
_UNMERGED_BITS = 12
_MOST_CHUNKED_KEY_BYTES = 48
_FEWEST_CHUNKED_KEYS = 1 << 12


class _RadixOptions(NamedTuple):
    reverse: bool
    wide: bool
    bytes_alone: bool
    segmented: bool  # whether it can take a table of long segments, which costs a CPU nothing
    fused: bool = False  # whether one launch runs all passes
    takes_ptx: bool = False


def key_constants(key: Code, reverse: bool) -> dict[str, int | str]:
    """What radix_sort/key.cl asks about a key."""
    return {"KEY_KIND": KEY_KINDS[key.dtype.kind], "KEY_BITS": 8 * key.dtype.itemsize, "REVERSE": reverse}


def _staged_size(codes: dict[str, Any]) -> int:
    return int(max(codes[role].dtype.itemsize for role in ("keys", "values") if role in codes))


class _RadixSort(Primitive):
    name = "radix_sort"
    roles = ("sort_key", "keys", "spare_keys", "values", "spare_values")

    def needs(self, codes: dict[str, Any], options: _RadixOptions) -> Needs:
        size, index_size = _staged_size(codes), 8 if options.wide else 4

        def local_bytes(geometry: Geometry) -> int:
            counters, staged = _DIGITS * 4 * geometry.warps, geometry.group * geometry.items * size
            room = counters + staged
            if options.fused:
                digits = geometry.group * geometry.items if "values" in codes else 0
                room = max(counters, _MOST_MOVES * _DIGITS * 4, staged) + digits
            # See RANKS_FIRST and ROUNDS in radix_sort/gpu_pass.cl.
            elif geometry.ptx and ("values" in codes or room > _ROOM_BYTES):
                rounds = 2 if staged > _ROOM_BYTES else 1
                room = max(counters, geometry.group * divide_up(geometry.items, rounds) * size)
            return room + _DIGITS * index_size + geometry.group_scan_bytes(index_size)

        table = "radix_sort_pairs" if "values" in codes else "radix_sort"
        return Needs(table, size, codes["keys"].dtype.itemsize, local_bytes, in_vectors=False, odd_rows=False)

    def constants(self, codes: dict[str, Any], options: _RadixOptions) -> dict[str, int | str]:
        return {
            **key_constants(codes["sort_key"], options.reverse),
            "HAS_VALUES": "values" in codes,
            "STAGED_SIZE": _staged_size(codes),
            "ROOM": _ROOM_BYTES,
            "SHORT_SHARERS": _SHORT_SHARERS,
            "COMBINES_WRITES": all(
                codes[role].width in (1, 2, 4, 8) for role in codes if role.startswith("spare")
            ),
            "FUSED": options.fused,
            "TAKES_PTX": options.takes_ptx,
            "BLOCK_TILES": _BLOCK_TILES,
            "MOST_MOVES": _MOST_MOVES,
            "WIDE_INDEX": options.wide,
            "BYTES_ALONE": options.bytes_alone,
            "SEGMENTED": options.segmented,
        }


class _SortFirst(_RadixSort):
    name = "radix_sort/first"

    def needs(self, codes: dict[str, Any], options: _RadixOptions) -> Needs:
        return Needs("radix_select", 4, 4, lambda geometry: _ENUMERATION_BYTES + 4 * geometry.group)


_RADIX_SORT, _SORT_FIRST = _RadixSort(), _SortFirst()


def is_bare_integer(element: DType, key: Code) -> bool:
    """Whether equal keys are equal elements, so that a sort can write them from their counts."""
    return element.kind in "biu" and key is same_value(element)._code


class LongSegments(NamedTuple):
    """The table of merging/long_segments.cl. The default stands for the whole input."""

    table: int = 0
    slot_bits: int = 0
    slots: int = 0


_WHOLE = LongSegments()


def beats_merging(call: Call, n: int, key_bytes: int) -> bool:
    """Whether a sort by each word of a longer key in turn is quicker than a merge sort."""
    if choose_strategy(call.queue.device) == CHUNKED:
        return key_bytes <= _MOST_CHUNKED_KEY_BYTES and n >= _FEWEST_CHUNKED_KEYS
    return key_bytes + _UNMERGED_BITS < n.bit_length()


def spare_for(call: Call, keys: Range) -> Range:
    """Spare memory for a sort's passes.

    A zip's members stay apart, which saves the padding of their tuple.
    """
    if type(keys) is Zipped:
        return Zipped(*[spare_for(call, member) for member in keys._members])
    return call.vector(keys._length, keys.dtype)


def radix_sort(
    call: Call, keys: Range, values: Range | None, words: Sequence[Operand], reverse: bool
) -> None:
    """Orders `keys` by each `word(element)` in turn, whose kind is in KEY_KINDS, and moves `values` alike.

    All memory is taken before the first kernel that moves anything, so running out of it changes no data.
    """
    n = keys._length
    if n < 2:
        return
    chunked = choose_strategy(call.queue.device) == CHUNKED
    bare_bytes = keys.dtype.itemsize == 1 and values is None and is_bare_integer(keys.dtype, words[0]._code)
    bytes_alone = bare_bytes and not chunked
    # A CPU gathers whole elements into cache lines.
    spare = (
        call.vector(1 if bytes_alone else n, keys.dtype) if chunked or bytes_alone else spare_for(call, keys)
    )
    ranges = (keys, spare) if values is None else (keys, spare, values, call.vector(n, values.dtype))
    device = call.queue.device
    is_short = tuning.has_short_shapes(device, _RADIX_SORT.name) and n <= tuning.SHORT_LENGTH
    fused = is_short and not (bytes_alone or is_wide(n))
    options = _RadixOptions(reverse, is_wide(n), bytes_alone, chunked, fused, device._quirks.takes_ptx)
    for word in words:
        kernels = call.kernels(_RADIX_SORT, (word, *ranges), options)
        if chunked:
            _sort_chunks(call, kernels, n, _WHOLE)
        elif bytes_alone:
            _fill_bytes(call, kernels, n)
        elif _is_short(kernels, n):
            _enumerate(kernels, n, n)
            kernels.launch("copy_back", divide_up(n, kernels.module.group), 0, 0, 0, n, 0, 0)
        elif fused:
            _sort_fused(call, kernels, n)
        else:
            _sort_tiles(call, kernels, n, word._code.dtype.itemsize, _WHOLE)


def write_first_if_short(
    call: Call, keys: Range, values: Range, key: Operand, reverse: bool, targets: tuple[Range, Range]
) -> bool:
    """Fills `targets` with the front of the sorted pairs, if one launch can. Returns whether it did."""
    n = keys._length
    if choose_strategy(call.queue.device) == CHUNKED or n > _SHORT_LENGTH:
        return False
    operands = key, keys, targets[0], values, targets[1]
    options = _RadixOptions(reverse, wide=False, bytes_alone=False, segmented=False)
    kernels = call.kernels(_SORT_FIRST, operands, options)
    if not _is_short(kernels, n):
        return False
    _enumerate(kernels, n, targets[0]._length)
    return True


def sort_long_segments(
    call: Call, keys: Range, spare: Range, key: Operand, reverse: bool, long: LongSegments
) -> None:
    """Sorts all the segments of the table at once, each as `radix_sort` would."""
    n = keys._length
    options = _RadixOptions(reverse, is_wide(n), bytes_alone=False, segmented=True)
    kernels = call.kernels(_RADIX_SORT, (key, keys, spare), options)
    if kernels.module.chunked:
        _sort_chunks(call, kernels, n, long)
    else:
        _sort_tiles(call, kernels, n, key._code.dtype.itemsize, long)


def _index_size(n: int) -> int:
    return 8 if is_wide(n) else 4


def _sort_chunks(call: Call, kernels: Kernels, n: int, long: LongSegments) -> None:
    table, slot_bits, slots = long
    chunks, span = split_chunks(kernels.module, n, per_core=CHUNKS_PER_CORE if slots else 2)
    if chunks == 1 and not slots:
        kernels.launch("sort_whole", 1, n)
        return
    bucket_bits = min(max((n - 1).bit_length() - _BUCKET_LENGTH_BITS, _FEWEST_BUCKET_BITS), _MOST_BUCKET_BITS)
    plans, row_bytes = slots or 1, _index_size(n) << bucket_bits
    plan = call.scratch(plans * (_CHUNK_PLAN_BYTES + row_bytes) + (chunks + slots) * row_bytes)
    shared = plan, table, slot_bits, n, span, bucket_bits
    kernels.launch("choose_split", plans, *shared)
    for name in ("check_order", "count_buckets", "fill_buckets"):
        kernels.launch(name, chunks + slots, *shared)
    kernels.launch("sort_buckets", chunks, *shared, plans)


def _fill_bytes(call: Call, kernels: Kernels, n: int) -> None:
    busy, span = split_tiles(kernels.module, n, _GROUPS_PER_UNIT)
    plan = cleared(call, kernels, _plan_bytes(n))
    kernels.launch("count_digits", busy, plan, 0, 0, n, span, span)
    kernels.launch("plan_passes", 1, plan, 0, 0, n, span)
    kernels.launch("fill_bytes", busy, plan, n, span)


def _is_short(kernels: Kernels, n: int) -> bool:
    return n <= (_SHORT_LENGTH if kernels.module.ptx else kernels.module.group)


def _enumerate(kernels: Kernels, n: int, kept: int) -> None:
    kernels.launch("sort_short", divide_up(n, max(kernels.module.group // _SHORT_SHARERS, 1)), n, kept)


def _plan_bytes(n: int) -> int:
    return 8 * _DIGITS * _index_size(n) + 256


def _sort_fused(call: Call, kernels: Kernels, n: int) -> None:
    tiles = divide_up(n, kernels.module.tile)
    rows = tiles + divide_up(tiles, _BLOCK_TILES) * _MOST_MOVES
    kernels.launch("sort_fused", tiles, cleared(call, kernels, _plan_bytes(n) + rows * _DIGITS * 4), n)


def _sort_tiles(call: Call, kernels: Kernels, n: int, passes: int, long: LongSegments) -> None:
    module, (table, slot_bits, slots) = kernels.module, long
    busy, busy_span = split_tiles(module, n, _GROUPS_PER_UNIT)
    span = module.tile if module.one_pass else busy_span
    plans, groups = slots or 1, divide_up(n, span) + slots
    plan = cleared(call, kernels, plans * _plan_bytes(n) + groups * _DIGITS * _index_size(n))
    shared = plan, table, slot_bits, n, span
    kernels.launch("count_digits", busy + slots, *shared, busy_span)
    kernels.launch("plan_passes", plans * passes, *shared)
    for digit in range(passes):
        if not module.one_pass:
            kernels.launch("count_spans", groups, *shared, digit)
            kernels.launch("scan_spans", _DIGITS, *shared, digit, plans)
        kernels.launch("sort_pass", groups, *shared, digit)
    kernels.launch("copy_back", busy + slots, *shared, busy_span)
