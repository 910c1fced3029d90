"""A view of a binary function over two ranges, for the algorithms that compare them."""

from __future__ import annotations

from pycompute.compiler.ir.code import Code
from pycompute.ranges.base import Operand, Range, Relocate
from pycompute.ranges.captures import relocated_function
from pycompute.ranges.layout import Layout, Writer
from pycompute.ranges.view_layouts import interned


class PairedLayout(Layout):
    """Arguments: the left range's, the right range's, then the function's."""

    def __init__(self, left: Layout, right: Layout, function: Code) -> None:
        super().__init__(function.dtype)
        self.left = left
        self.right = right
        self.function = function
        self.cost = left.cost + right.cost + function.cost
        self.width = max(left.width, right.width)

    def define(self, writer: Writer) -> None:
        source = writer.source
        left, right, function = self.left.emit(source), self.right.emit(source), self.function.emit(source)
        writer.follows(left, right)
        writer.wide(f"{left}_wide(e) && {right}_wide(e)")
        writer.load(
            f"return {function}(e, {left}_load(e, i), {right}_load(e, i));",
            f"{source.type(self.left.dtype)} a[{writer.vector_width}]; {left}_load_vector(e, i, a); "
            f"{source.type(self.right.dtype)} b[{writer.vector_width}]; {right}_load_vector(e, i, b); "
            + writer.each(f"v[k] = {function}(e, a[k], b[k]);"),
        )


class Paired(Range):
    """`function(left[i], right[i])`, up to the length of the shorter range."""

    __slots__ = ("_function", "_left", "_right")

    def __init__(self, left: Range, right: Range, function: Operand) -> None:
        self._left = left
        self._right = right
        self._function = function
        self._code = interned(PairedLayout, left._code, right._code, function._code)
        self._args = left._args + right._args + function._args
        self._regions = left._regions + right._regions + function._regions
        self._length = min(left._length, right._length)

    def _relocated(self, relocate: Relocate, use: int) -> Range:
        left, right = self._left._relocated(relocate, use), self._right._relocated(relocate, use)
        return Paired(left, right, relocated_function(self._function, relocate))


def without_first(source: Range) -> Range:
    """`source[1:]`, to pair each element with its neighbour."""
    return source._part(1, source._length - 1) if source._length > 1 else source._part(0, 0)
