"""Computes the steps that fold rows, with the steps around them or apart from those.

A fold is a step (RowFold, operand, Totals). An expression with one either has the shape of the rows, or is
*per row*: it has a value for each row, made of folds and numbers alone. Hold the lock for all of this.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute._native import flatten
from pycompute.algorithms.along_axis import computed_rows, reduce_lines
from pycompute.array.shapes import Shape
from pycompute.array.values.nodes import node_range
from pycompute.array.values.placement import Placement
from pycompute.primitives.fused_rows.steps import COLUMN, ELEMENT, ROW, UNIFORM, RowFold, RowSteps
from pycompute.ranges.lazy import Uniform
from pycompute.ranges.vector import Vector
from pycompute.ranges.view_layouts import DiscardLayout, interned
from pycompute.runtime.kernels.strategy import CHUNKED, choose_strategy

if TYPE_CHECKING:
    from pycompute.opencl import Queue

_NO_MEMBER = Uniform(interned(DiscardLayout, np.dtype(np.uint8)), (), 1)


class Totals:
    """The state of one fold, which all the expressions that have it share.

    It `is_consumed` once a kernel has computed it. `vector` is its stored result, which no user can write to.
    """

    is_consumed = False
    vector: Vector | None = None


def folds_in(members: list[Any]) -> list[Totals]:
    return [each for each in members if type(each) is Totals]


def without_folds(part: Any, rows: Shape, shape: Shape, queue: Queue, done: dict[int, Any]) -> Any:
    """A step or an operand, with each fold's result as an array of this shape. `done` is a memo."""
    if type(part) is not tuple:
        return part
    if id(part) not in done:
        if type(part[0]) is RowFold:
            totals = part[2]
            if totals.vector is None:
                operand = without_folds(part[1], rows, (*rows[:-1], 1), queue, {})
                totals.vector, totals.is_consumed = folded(part[0], operand, rows, queue), True
            done[id(part)] = Placement.over(totals.vector, shape)
        else:
            done[id(part)] = part[0], *[without_folds(each, rows, shape, queue, done) for each in part[1:]]
    return done[id(part)]


def folded(code: RowFold, operand: Any, rows: Shape, queue: Queue) -> Vector:
    """The result of one fold, whose operand has no others."""
    if not folds_alone(queue):
        made = in_one_pass(*flatten((code, operand, Totals())), rows, queue)
        if made is not None:
            return made
    size = math.prod(rows)
    terms = node_range(operand, None, rows, size) if type(operand) is tuple else operand.as_range(rows)[0]
    return reduce_lines(terms, (size // rows[-1], rows[-1], 1), code.ufunc, None, code.dtype, on=queue)


def folds_alone(queue: Queue) -> bool:
    """Whether a lone fold is left to `reduce_lines`. A CPU's is quicker, and sums in the same order."""
    return queue.device._is_cpu and choose_strategy(queue.device) == CHUNKED


def in_one_pass(
    steps: Any, members: list[Any], rows: Shape, queue: Queue, out: Vector | None = None
) -> Vector | None:
    """The values of flattened steps from one kernel; or None if the device cannot hold their rows."""
    size, n = math.prod(rows), rows[-1]
    levels: list[int | None] = []
    for place, each in enumerate(members):
        if type(each) is Placement:
            if each.vector is None:
                level = None
            elif each.size == size:
                level = ELEMENT
            elif each.shape and each.shape[-1] == n:
                level = COLUMN if each.size == n else None
            else:
                level = ROW if each.size * n == size else UNIFORM if each.size == 1 else None
            members[place] = each.as_range(rows)[0] if level is None else each.vector
            levels.append(ELEMENT if level is None else level)
        elif type(each) is Totals:
            members[place] = _NO_MEMBER
            levels.append(None)
        else:
            levels.append(UNIFORM)
    return computed_rows(RowSteps(steps, members, size, tuple(levels)), (size // n, n), out, on=queue)
