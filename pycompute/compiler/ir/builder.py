"""Builds the IR of one function."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from pycompute.compiler.dtypes import DType
from pycompute.compiler.ir import bounds
from pycompute.compiler.ir.code import EXIT, LEAVES, Bounds, Op


class Builder:
    """Equal operations are one value.

    It is computed again only where no earlier statement is sure to have run.

    A block is a list of statements and of lists, which stand for statements that are yet to be added.
    """

    def __init__(self) -> None:
        self.ops: list[Op] = []
        self.block: list[Any] = []
        # What holds at this place, oldest first: each value that is computed, and whatever others note.
        self.facts: dict[Hashable, Any] = {}
        self.serials = count(EXIT + 1)
        self._places: dict[tuple[Op, Hashable], int] = {}

    def add(
        self,
        name: str,
        dtype: DType,
        inputs: tuple[int, ...] = (),
        attribute: Any = None,
        identity: Hashable = None,
        limits: Bounds | None = None,
    ) -> int:
        """The place of an operation. Equal ones stay apart if their identities differ."""
        widest = bounds.of_type(dtype)
        if limits is None and widest is not None:
            limits = bounds.exact(name, [self.ops[each].bounds for each in inputs])
        op = Op(name, dtype, inputs, attribute, limits if bounds.within(limits, widest) else widest)
        place = self._places.setdefault((op, identity), len(self.ops))
        if place == len(self.ops):
            self.ops.append(op)
        if name not in LEAVES and place not in self.facts:
            self.facts[place] = True
            self.block.append(place)
        return place

    def add_distinct(
        self, name: str, dtype: DType, *inputs: int, attribute: Any = None, limits: Bounds | None = None
    ) -> int:
        """The place of an operation that equals no other."""
        return self.add(name, dtype, inputs, attribute, next(self.serials), limits)

    def forget(self, kept: int) -> None:
        """Drop all facts but the first `kept`."""
        while len(self.facts) > kept:
            self.facts.popitem()

    @contextmanager
    def inside(self, block: list[Any], is_here: bool = True) -> Iterator[None]:
        """Add to another block. Unless it `is_here`, what holds here need not hold there."""
        outer, facts, kept = self.block, self.facts, len(self.facts)
        self.block, self.facts = block, facts if is_here else {}
        try:
            yield
        finally:
            self.block, self.facts = outer, facts
            self.forget(kept)
