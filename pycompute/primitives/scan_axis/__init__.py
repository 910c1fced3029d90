"""Writes the running fold of each line of an (outer, n, inner) array."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from pycompute.primitives.axis import (
    LONGEST_CPU_PART,
    PART_MULTIPLE,
    AxisShape,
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
from pycompute.primitives.reduce_axis import fold_parts
from pycompute.primitives.scan import scan_range
from pycompute.ranges.base import Operand, Range
from pycompute.runtime.call import Call
from pycompute.runtime.kernels.geometry import Geometry, Needs
from pycompute.runtime.kernels.loader import Primitive

_LEAST_ACROSS = 16
# The kernel adds one round's total after another, and rounding errors grow with their number.
_MOST_ROUNDS = 64
# Parts cost another pass over the input, so lines are cut only if they would leave much of the device idle.
_FEWEST_GROUPS_PER_UNIT = 2
_ROUNDS_PER_PART = 8
_SHORTEST_CPU_PART = 64
_NARROW_COLUMNS = 15

_Operands: TypeAlias = tuple[Range, Operand, Range, Range]
# It takes the kernel's last arguments: the carries' handle, and `has_init`.
_Launch: TypeAlias = Callable[[int, int], None]


class _ScanAxisVariant(NamedTuple):
    in_rows: bool
    exclusive: bool
    vector_width: int = PART_MULTIPLE
    strip: int = 0
    narrow: bool = False
    vector_calls: bool = False


class _ScanAxis(Primitive):
    name = "scan_axis"
    roles = ("in", "op", "init", "out")

    def needs(self, codes: dict[str, Any], options: _ScanAxisVariant) -> Needs:
        # The accumulator alone sets the shape, so float bits do not depend on the ranges' layouts.
        size = codes["in"].dtype.itemsize

        def local_bytes(geometry: Geometry) -> int:
            return int(2 * size * geometry.group * (1 if options.in_rows else geometry.vector_width))

        table = "scan_rows" if options.in_rows else "scan_columns"
        return Needs(table, size, size, local_bytes, odd_rows=False, widest_vector=options.vector_width)

    def constants(self, codes: dict[str, Any], options: _ScanAxisVariant) -> dict[str, int | str]:
        return {name.upper(): value for name, value in options._asdict().items() if name != "vector_width"}


_SCAN_AXIS = _ScanAxis()


def scan_axis(
    call: Call,
    source: Range,
    shape: AxisShape,
    op: Operand,
    init: Range,
    has_init: bool,
    exclusive: bool,
    target: Range,
) -> None:
    """No extent is 0, and all three ranges have the operator's type. An exclusive scan has an `init`.

    `target` may be `source`, element by element.
    """
    outer, n, inner = shape
    if outer * inner == 1:
        scan_range(call, source, op, init, has_init, exclusive, target, checks=False)
        return
    divide = _in_strips if is_chunked(call) else _in_groups
    launch, span = divide(call, (source, op, init, target), shape, _ScanAxisVariant(inner == 1, exclusive))
    carries = 0
    if span < n:
        totals = fold_parts(call, source, shape, op, init, span)
        scan_axis(call, totals, (outer, divide_up(n, span), inner), op, init, has_init, False, totals)
        carries = totals._args[0]
    launch(carries, int(has_init))


def _in_strips(
    call: Call, operands: _Operands, shape: AxisShape, variant: _ScanAxisVariant
) -> tuple[_Launch, int]:
    """A CPU's launch, and the length of a line's parts."""
    source, (outer, n, inner) = operands[0], shape
    strip = 1 if inner == 1 else strip_length(source.dtype.itemsize)
    narrow = inner <= min(strip, _NARROW_COLUMNS)
    strip = min(strip, _NARROW_COLUMNS) if narrow else strip
    strips, wanted = outer * divide_up(inner, strip), chunk_count(call, source._length)
    busy = strips >= min(wanted, call.queue.device.max_compute_units)
    share = n if busy else max(divide_up(n * strips, wanted), _SHORTEST_CPU_PART)
    span = round_up(min(share, LONGEST_CPU_PART), PART_MULTIPLE)
    tasks = strips * divide_up(n, span)
    chunks, each = split_tasks(call, tasks, source._length)
    variant = variant._replace(strip=strip, narrow=narrow, vector_calls=asks_for_vector_calls(call, source))
    kernels = call.kernels(_SCAN_AXIS, operands, variant)
    return partial(kernels.launch, "scan_strips", chunks, tasks, n, inner, span, each), span


def _in_groups(
    call: Call, operands: _Operands, shape: AxisShape, variant: _ScanAxisVariant
) -> tuple[_Launch, int]:
    """A GPU's launch, and the length of a line's parts."""
    outer, n, inner = shape
    widest = expected_geometry(call, _SCAN_AXIS.needs({"in": operands[0]._code}, variant)).vector_width
    width = dividing_width(widest, n if inner == 1 else inner)
    kernels = call.kernels(_SCAN_AXIS, operands, variant._replace(vector_width=width))
    module, (steps, columns) = kernels.module, in_vectors(shape, width)
    held, step_length = module.tile // module.group // width, width if inner == 1 else 1
    box = shape_group(module.group, divide_up(steps, held), columns, _LEAST_ACROSS)
    rounds = divide_up(steps, box.along * held)
    if rounds > _MOST_ROUNDS or box.groups(outer, 1, columns) < module.units * _FEWEST_GROUPS_PER_UNIT:
        rounds = _ROUNDS_PER_PART
    span = round_up(rounds * box.along * held * step_length, PART_MULTIPLE)
    parts = divide_up(n, span)
    extents = outer, steps, columns, span // step_length, parts, box.across, box.along
    return partial(kernels.launch, "scan_axis", box.groups(outer, parts, columns), *extents), span
