"""Reductions along the last axis as steps of expressions, so that one kernel reads each row once.

Such a step is (RowFold, operand, Totals). An expression that has one either has the shape of the rows, or is
*per row*: it has a value for each row, made of folds and numbers alone. Hold the lock for all of this.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pycompute.algorithms.along_axis import computed_rows
from pycompute.array.shapes import Shape
from pycompute.array.values.placement import Placement
from pycompute.compiler.dtypes import DType
from pycompute.primitives.fused_rows.steps import COLUMN, ELEMENT, ROW, UNIFORM, RowFold, RowSteps
from pycompute.ranges.layout import LAYOUTS_KEPT
from pycompute.ranges.lazy import Uniform
from pycompute.ranges.vector import Vector
from pycompute.ranges.view_layouts import DiscardLayout, interned
from pycompute.runtime.arguments.folding import Fold

if TYPE_CHECKING:
    from pycompute.opencl import Queue

# They commute, as the kernels need.
_OPERATORS = frozenset(
    {np.add, np.multiply, np.maximum, np.minimum, np.fmax, np.fmin, np.bitwise_and, np.bitwise_or}
)
_NO_MEMBER = Uniform(interned(DiscardLayout, np.dtype(np.uint8)), (), 1)


class Totals:
    """What has become of one fold. Nothing writes to `vector`, since no array is given it."""

    is_consumed = False
    vector: Vector | None = None


class RowReduction(NamedTuple):
    """A fold's code, the types to which its operand is cast in turn, and the type of its results."""

    code: RowFold
    casts: tuple[DType, ...]
    dtype: DType


@lru_cache(maxsize=LAYOUTS_KEPT)
def row_reduction(op: np.ufunc, element: DType, dtype: DType | None) -> RowReduction | None:
    """None if such a reduction cannot be a step."""
    if op not in _OPERATORS or element.kind not in "biuf" or (dtype is not None and dtype.kind not in "biuf"):
        return None
    fold = Fold(op, element, dtype)
    casts = () if element == fold.dtype == fold.working else (fold.dtype, fold.working)
    return RowReduction(RowFold(fold.function._code, op, fold.working), casts, fold.dtype)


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
