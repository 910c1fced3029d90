"""The order in which to walk the axes of an expression, so that its full-size arrays are read in sequence."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pycompute.array.shapes import Shape, broadcast_strides, picked
from pycompute.array.values.placement import Placement


def _full_strides(arrays: Sequence[Placement], shape: Shape, size: int) -> list[Shape]:
    """The strides of the full-size arrays; or none, if one of them lies in C order."""
    strides = []
    for each in arrays:
        if each.size == size:
            if each.vector is not None:
                return []
            strides.append(broadcast_strides(each.shape, each.strides, shape))
    return strides


def shared_order(arrays: Sequence[Placement], shape: Shape, size: int) -> Shape | None:
    """The axes in the memory order of the full-size arrays; None for C order or if they differ."""
    found = None
    for strides in _full_strides(arrays, shape, size):
        order = tuple(sorted(range(len(shape)), key=lambda axis: -abs(strides[axis] or math.inf)))
        moving = [axis for axis in order if shape[axis] > 1]
        if moving == sorted(moving) or found not in (None, order):
            return None
        found = order
    return found


def transposition(arrays: Sequence[Placement], shape: Shape, size: int) -> tuple[Shape, Shape] | None:
    """For a batch of transposed matrices: the order of axes that undoes that, and the batch's shape."""
    strides = _full_strides(arrays, shape, size)
    if not strides:
        return None
    moving = [axis for axis, extent in enumerate(shape) if extent > 1]
    fastest = {min(moving, key=lambda axis: abs(own[axis]) or math.inf) for own in strides}
    if len(fastest) > 1 or (last := fastest.pop()) == moving[-1]:
        return None
    first = last
    while first and (
        shape[first - 1] == 1
        or strides[0][first - 1] == strides[0][last] * math.prod(shape[first : last + 1])
    ):
        first -= 1
    groups = range(first), range(last + 1, len(shape)), range(first, last + 1)
    order = tuple(axis for group in groups for axis in group)
    return order, tuple(math.prod(picked(shape, group)) for group in groups)
