"""Sorts by a number or a time, stably and in place."""

from __future__ import annotations

from typing import Any

from pycompute.compiler.composition import same_value
from pycompute.compiler.dtypes import DType
from pycompute.compiler.ir.code import Code
from pycompute.primitives.common import cleared, divide_up, is_wide, split_chunks, split_tiles
from pycompute.ranges.base import Operand, Range
from pycompute.runtime.arguments.ordering import KEY_KINDS
from pycompute.runtime.call import Call, Kernels
from pycompute.runtime.kernels.geometry import Geometry, Needs
from pycompute.runtime.kernels.loader import Primitive
from pycompute.runtime.kernels.strategy import CHUNKED, choose_strategy

_DIGITS = 256
_TILE_PLAN_BYTES = 8 * _DIGITS * 8 + 256
# NVIDIA's local memory, less what a pass needs beside its counters and staged elements.
_ROOM_BYTES = 45 << 10
_GROUPS_PER_UNIT = 8
# Up to this length, NVIDIA's GPUs compare all pairs sooner than the host can launch the passes.
_SHORT_LENGTH = 8192
_SHORT_SHARERS = 16
_CHUNK_PLAN_BYTES = 64
_BUCKET_LENGTH_BITS = 12
# A common key takes two of the buckets.
_FEWEST_BUCKET_BITS = 2
_MOST_BUCKET_BITS = 10


def key_constants(key: Code, reverse: bool) -> dict[str, int | str]:
    """What radix_sort/key.cl asks about a key."""
    return {"KEY_KIND": KEY_KINDS[key.dtype.kind], "KEY_BITS": 8 * key.dtype.itemsize, "REVERSE": reverse}


def _staged_size(codes: dict[str, Any]) -> int:
    return int(max(codes[role].dtype.itemsize for role in ("keys", "values") if role in codes))


class _RadixSort(Primitive):
    name = "radix_sort"
    roles = ("sort_key", "keys", "spare_keys", "values", "spare_values")

    def needs(self, codes: dict[str, Any], options: tuple[bool, bool, bool]) -> Needs:
        size, index_size = _staged_size(codes), 8 if options[1] else 4

        def local_bytes(geometry: Geometry) -> int:
            counters, staged = _DIGITS * 4 * geometry.warps, geometry.group * geometry.items * size
            room = counters + staged
            # See RANKS_FIRST and ROUNDS in radix_sort/gpu_pass.cl.
            if geometry.ptx and ("values" in codes or room > _ROOM_BYTES):
                rounds = 2 if staged > _ROOM_BYTES else 1
                room = max(counters, geometry.group * divide_up(geometry.items, rounds) * size)
            return room + _DIGITS * index_size + geometry.group_scan_bytes(index_size)

        table = "radix_sort_pairs" if "values" in codes else "radix_sort"
        return Needs(table, size, codes["keys"].dtype.itemsize, local_bytes, in_vectors=False, odd_rows=False)

    def constants(self, codes: dict[str, Any], options: tuple[bool, bool, bool]) -> dict[str, int | str]:
        return {
            **key_constants(codes["sort_key"], options[0]),
            "HAS_VALUES": "values" in codes,
            "STAGED_SIZE": _staged_size(codes),
            "ROOM": _ROOM_BYTES,
            "SHORT_SHARERS": _SHORT_SHARERS,
            "COMBINES_WRITES": all(
                codes[role].width in (1, 2, 4, 8) for role in codes if role.startswith("spare")
            ),
            "WIDE_INDEX": options[1],
            "BYTES_ALONE": options[2],
        }


_RADIX_SORT = _RadixSort()


def is_bare_integer(element: DType, key: Code) -> bool:
    """Whether equal keys are equal elements, so that a sort can write them from their counts."""
    return element.kind in "biu" and key is same_value(element)._code


def radix_sort(call: Call, keys: Range, values: Range | None, key: Operand, reverse: bool) -> None:
    """Orders `keys` by `key(element)`, whose kind is in KEY_KINDS, and moves `values` alike.

    All memory is taken before the first kernel that moves anything, so running out of it changes no data.
    """
    n = keys._length
    if n < 2:
        return
    bare_bytes = keys.dtype.itemsize == 1 and values is None and is_bare_integer(keys.dtype, key._code)
    bytes_alone = bare_bytes and choose_strategy(call.queue.device) != CHUNKED
    operands: tuple[Operand, ...] = (key, keys, call.vector(1 if bytes_alone else n, keys.dtype))
    if values is not None:
        operands += (values, call.vector(n, values.dtype))
    kernels = call.kernels(_RADIX_SORT, operands, (reverse, is_wide(n), bytes_alone))
    index_size = 8 if is_wide(n) else 4
    if kernels.module.chunked:
        _sort_chunks(call, kernels, n, index_size)
    elif bytes_alone:
        _fill_bytes(call, kernels, n)
    elif n <= (_SHORT_LENGTH if kernels.module.ptx else kernels.module.group):
        _sort_short(kernels, n)
    else:
        _sort_tiles(call, kernels, n, index_size, passes=key._code.dtype.itemsize)


def _sort_chunks(call: Call, kernels: Kernels, n: int, index_size: int) -> None:
    chunks, span = split_chunks(kernels.module, n, per_core=2)
    if chunks == 1:
        kernels.launch("sort_whole", 1, n)
        return
    bucket_bits = min(max((n - 1).bit_length() - _BUCKET_LENGTH_BITS, _FEWEST_BUCKET_BITS), _MOST_BUCKET_BITS)
    plan = call.scratch(_CHUNK_PLAN_BYTES + ((chunks + 1) * index_size << bucket_bits))
    kernels.launch("choose_split", 1, plan, n, bucket_bits)
    kernels.launch("check_order", chunks, plan, n, span)
    kernels.launch("count_buckets", chunks, plan, n, span)
    kernels.launch("fill_buckets", chunks, plan, n, span)
    kernels.launch("sort_buckets", chunks, plan, chunks)


def _counted_plan(call: Call, kernels: Kernels, n: int, busy: int, passes: int, row_bytes: int) -> int:
    """The handle of a plan that has each digit's start, with `row_bytes` of zeros after it."""
    plan = cleared(call, kernels, _TILE_PLAN_BYTES + row_bytes)
    kernels.launch("count_digits", busy, plan, n)
    kernels.launch("plan_passes", passes, plan, n)
    return plan


def _fill_bytes(call: Call, kernels: Kernels, n: int) -> None:
    busy, span = split_tiles(kernels.module, n, _GROUPS_PER_UNIT)
    plan = _counted_plan(call, kernels, n, busy, passes=1, row_bytes=0)
    kernels.launch("fill_bytes", busy, plan, n, span)


def _sort_short(kernels: Kernels, n: int) -> None:
    group = kernels.module.group
    kernels.launch("sort_short", divide_up(n, max(group // _SHORT_SHARERS, 1)), n)
    kernels.launch("copy_back", divide_up(n, group), 0, n)


def _sort_tiles(call: Call, kernels: Kernels, n: int, index_size: int, passes: int) -> None:
    module = kernels.module
    busy, span = split_tiles(module, n, _GROUPS_PER_UNIT)
    groups = divide_up(n, module.tile) if module.one_pass else busy
    plan = _counted_plan(call, kernels, n, busy, passes, row_bytes=groups * _DIGITS * index_size)
    for digit in range(passes):
        if not module.one_pass:
            kernels.launch("count_spans", groups, plan, n, span, digit)
            kernels.launch("scan_spans", _DIGITS, plan, groups, digit)
        kernels.launch("sort_pass", groups, plan, n, span, digit)
    kernels.launch("copy_back", busy, plan, n)
