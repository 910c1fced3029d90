"""Folds each line of an (outer, n, inner) array into one value."""

from __future__ import annotations

from typing import Any, NamedTuple

from pycompute.primitives.axis import (
    LONGEST_CPU_PART,
    LONGEST_HELD_ROW,
    PART_MULTIPLE,
    AxisShape,
    GroupShape,
    chunk_count,
    dividing_width,
    expected_geometry,
    in_vectors,
    is_chunked,
    shape_group,
    split_tasks,
    strip_length,
)
from pycompute.primitives.common import divide_up, round_up
from pycompute.primitives.copy import asks_for_vector_calls
from pycompute.primitives.reduce import reduce_range
from pycompute.ranges.base import Operand, Range
from pycompute.ranges.vector import Vector
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Geometry, Needs
from pycompute.runtime.kernels.loader import Primitive

# A work-item's steps. The fewest pay for joining a line's shares, and rounding errors grow with the most.
_FEWEST_STEPS = 8
_MOST_STEPS = 128
_LEAST_ACROSS = 32
_GROUPS_PER_UNIT = 6
# Up to this length an input lies in a cache, and fewer launches matter more than wide accesses.
_LONGEST_CACHED = 1 << 21
_CACHED_ACROSS = 8  # elements
_CACHED_STEPS = 32
# Work-items on lines of a step or two take several lines, to pay for finding their place.
_STEPS_PER_PLACE = 8

# On a CPU, in elements: a slab of lines that is too short for vectors, a batch of such, and a joined step.
_SHORT_SLAB = 64
_SHORT_BATCH = 512
_JOINED_ROW = 32
_JOINED_COLUMNS = 256
_LARGEST_VECTORISED = 16  # bytes
# Each part adds a line of totals to what is moved.
_SHORTEST_CPU_PART = 64


class Weights(NamedTuple):
    """Element (o, j, c) counts as `times(element, factors[o // sharing * step + j])`."""

    factors: Range
    times: Operand
    sharing: int
    step: int


class _ReduceAxisVariant(NamedTuple):
    in_rows: bool
    vector_width: int = PART_MULTIPLE
    strip: int = 0
    short_lines: bool = False
    vector_calls: bool = False


class _ReduceAxis(Primitive):
    name = "reduce_axis"
    roles = ("in", "op", "init", "out", "weights", "times")

    def needs(self, codes: dict[str, Any], options: _ReduceAxisVariant) -> Needs:
        size = codes["in"].dtype.itemsize

        def local_bytes(geometry: Geometry) -> int:
            return int(size * geometry.group * (1 if options.in_rows else geometry.vector_width))

        width = codes["in"].width if options.in_rows else max(codes["in"].width, size)
        return Needs(
            "reduce_axis", size, width, local_bytes, odd_rows=False, widest_vector=options.vector_width
        )

    def constants(self, codes: dict[str, Any], options: _ReduceAxisVariant) -> dict[str, int | str]:
        return {
            "IN_ROWS": options.in_rows,
            "STRIP": options.strip,
            "SHORT_LINES": options.short_lines,
            "COMMUTES": codes["op"].commutes,
            "VECTOR_CALLS": options.vector_calls,
            "WEIGHTED": "weights" in codes,
        }


_REDUCE_AXIS = _ReduceAxis()


def reduce_axis(
    call: Call,
    source: Range,
    shape: AxisShape,
    op: Operand,
    init: Range,
    has_init: bool,
    target: Range,
    weights: Weights | None = None,
) -> None:
    """Fold each line into `target`.

    No extent is 0, and `target` has outer * inner elements. All ranges have the operator's type.
    """
    outer, _, inner = shape
    # The flat reduce has neither of the loops in axis/cpu_loads.cl.
    needs_loads = is_chunked(call) and (source._code.is_staged or _asks_for_vector_calls(call, source, op))
    if weights is None and outer * inner == 1 and not needs_loads:
        reduce_range(call, source, op, init, has_init, target, checks=False)
        return
    while (span := _span(call, source, shape)) < shape[1]:
        source, weights = fold_parts(call, source, shape, op, init, span, weights), None
        shape = outer, divide_up(shape[1], span), inner
    _fold(call, source, shape, op, init, has_init, target, shape[1], weights)


def fold_parts(
    call: Call,
    source: Range,
    shape: AxisShape,
    op: Operand,
    init: Range,
    span: int,
    weights: Weights | None = None,
) -> Vector:
    """The (outer, parts, inner) totals of every `span` elements of each line, without `init`.

    `span` is a multiple of PART_MULTIPLE.
    """
    outer, n, inner = shape
    totals = call.vector(outer * divide_up(n, span) * inner, source.dtype)
    _fold(call, source, shape, op, init, False, totals, span, weights)
    return totals


def _span(call: Call, source: Range, shape: AxisShape) -> int:
    """How many elements of a line make one part, which a CPU worker or some work-items fold."""
    outer, n, inner = shape
    if is_chunked(call):
        strips = outer * divide_up(inner, strip_length(source.dtype.itemsize))
        share = divide_up(n, divide_up(chunk_count(call, source._length), strips))
        shortest = LONGEST_HELD_ROW if inner == 1 else _SHORTEST_CPU_PART
        return round_up(min(max(share, shortest), LONGEST_CPU_PART), PART_MULTIPLE)
    variant, group = _tile_variant(call, source, shape)
    steps, columns = in_vectors(shape, variant.vector_width)
    box = _arranged(group, steps, columns, source, variant)
    busy = call.queue.device.max_compute_units * _GROUPS_PER_UNIT
    each = min(max(box.groups(outer, steps, columns) // (box.along * busy), 2 * _FEWEST_STEPS), _MOST_STEPS)
    if source._length <= _LONGEST_CACHED and steps <= box.along * _CACHED_STEPS:
        each = _CACHED_STEPS
    return round_up(box.along * each * (variant.vector_width if inner == 1 else 1), PART_MULTIPLE)


def _arranged(group: int, steps: int, columns: int, source: Range, variant: _ReduceAxisVariant) -> GroupShape:
    is_cached = source._length <= _LONGEST_CACHED
    across = divide_up(_CACHED_ACROSS, variant.vector_width) if is_cached else _LEAST_ACROSS
    return shape_group(group, divide_up(steps, _FEWEST_STEPS), columns, across)


def _tile_variant(call: Call, source: Range, shape: AxisShape) -> tuple[_ReduceAxisVariant, int]:
    """The GPU kernel's variant, and the likely size of its work-group."""
    _, n, inner = shape
    variant = _ReduceAxisVariant(inner == 1)
    geometry = expected_geometry(call, _REDUCE_AXIS.needs({"in": source._code}, variant))
    width = dividing_width(geometry.vector_width, n if inner == 1 else inner)
    return variant._replace(vector_width=width), geometry.group


def _chunk_variant(source: Range, shape: AxisShape, op: Operand) -> _ReduceAxisVariant:
    _, n, inner = shape
    small = source.dtype.itemsize <= _LARGEST_VECTORISED
    if small and n * inner < _SHORT_SLAB:
        return _ReduceAxisVariant(inner == 1, strip=_SHORT_BATCH, short_lines=True)
    if inner == 1:
        return _ReduceAxisVariant(True, strip=_JOINED_ROW if small and op._code.commutes else 1)
    return _ReduceAxisVariant(False, strip=strip_length(source.dtype.itemsize))


def _fold(
    call: Call,
    source: Range,
    shape: AxisShape,
    op: Operand,
    init: Range,
    has_init: bool,
    target: Range,
    span: int,
    weights: Weights | None,
) -> None:
    outer, n, inner = shape
    parts = divide_up(n, span)
    operands: tuple[Operand, ...] = (source, op, init, target, *(weights or ())[:2])
    last = (int(has_init), *((weights.sharing, weights.step) if weights else (1, 0)))
    variant = _chunk_variant(source, shape, op) if is_chunked(call) else _tile_variant(call, source, shape)[0]
    vector_calls = _asks_for_vector_calls(call, source, op)
    kernels = call.kernels(_REDUCE_AXIS, operands, variant._replace(vector_calls=vector_calls))
    if variant.short_lines:
        chunks, each = split_tasks(call, outer, source._length)
        kernels.launch("reduce_short_lines", chunks, outer, n, inner, each, *last)
    elif kernels.module.chunked:
        tasks = outer * parts * divide_up(inner, variant.strip)
        chunks, each = split_tasks(call, tasks, source._length)
        joins = op._code.commutes and not weights
        joined = 1 << (min(variant.strip, _JOINED_COLUMNS) // inner >> 1).bit_length() if joins else 1
        kernels.launch("reduce_strips", chunks, tasks, n, inner, span, joined, each, *last)
    else:
        steps, columns = in_vectors(shape, variant.vector_width)
        span = span // variant.vector_width if inner == 1 else span
        box = _arranged(kernels.module.group, span, columns, source, variant)
        repeats = divide_up(_STEPS_PER_PLACE, span)
        groups = box.groups(divide_up(outer, repeats), parts, columns)
        kernels.launch("reduce_axis", groups, outer, steps, columns, span, parts, *box[:2], repeats, *last)


def _asks_for_vector_calls(call: Call, source: Range, op: Operand) -> bool:
    """The operator runs in the loop too, and a user's own may have a private array."""
    return op._code.builtin is not None and asks_for_vector_calls(call, source)
