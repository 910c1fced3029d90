"""The steps of an expression, and the range through which a kernel computes them."""

from __future__ import annotations

from typing import Any, TypeAlias

from pycompute._native import flatten
from pycompute.array.shapes import Shape
from pycompute.array.values.placement import Placement
from pycompute.ranges.base import Range
from pycompute.ranges.computed import Computed

# A step: its Code, and then its operands, each of which is a step, a Placement, or a Uniform for a number.
Node: TypeAlias = tuple[Any, ...]


def node_range(node: Node, order: Shape | None, shape: Shape, size: int) -> Range:
    """The values of a step with no folds, broadcast to `shape`, with the axes in this order."""
    steps, members = flatten(node)
    extents: dict[int, Shape] = {}
    for place, each in enumerate(members):
        if type(each) is not Placement:
            continue
        if each.vector is not None and order is None and each.size == size:
            members[place] = each.vector
            continue
        members[place], divisors = each.as_range(shape, order)
        if divisors is not None:
            extents[place] = divisors
    if not extents:
        return Computed(steps, members, size)
    firsts = {divisors: place for place, divisors in reversed(extents.items())}
    leaders = tuple([firsts[extents[k]] if k in extents else None for k in range(len(members))])
    return Computed(steps, members, size, leaders)
