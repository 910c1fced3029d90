"""Views that only algorithms make. They go straight to a primitive, so none can be sliced."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from pycompute.compiler import tuple_dtype
from pycompute.compiler.dtypes import BOOL
from pycompute.compiler.lowering.values import literal
from pycompute.ranges.base import ELEMENTWISE, Range, Relocate
from pycompute.ranges.layout import LAYOUTS_KEPT, Layout, Prelude, Writer
from pycompute.ranges.lazy import read_as
from pycompute.ranges.makers import counting
from pycompute.ranges.view_layouts import interned

_PREFETCH_DISTANCE = 32


@lru_cache(maxsize=LAYOUTS_KEPT)
def can_fault(layout: Layout) -> bool:
    """Whether an access to a range with this layout can fault."""
    source = Prelude(fp64=True, vector_width=1)
    layout.emit(source)
    return bool(source.fault_sites)


class _Wrapping(Layout):
    def __init__(self, inner: Layout) -> None:
        super().__init__(inner.dtype)
        self.inner = inner
        self.readable, self.writable = inner.readable, inner.writable
        self.cost, self.width = inner.cost, inner.width


class _NeighboursLayout(_Wrapping):
    def __init__(self, inner: Layout) -> None:
        super().__init__(inner)
        self.dtype = tuple_dtype((inner.dtype, inner.dtype, np.dtype(np.bool_)))
        self.writable = False

    def define(self, writer: Writer) -> None:
        source = writer.source
        inner, element = self.inner.emit(source), source.type(self.inner.dtype)
        before, here, first = (source.member(self.dtype, name) for name in ("f0", "f1", "f2"))
        writer.follows(inner)
        writer.wide(f"{inner}_wide(e)")
        writer.load(
            f"{writer.type} v; v.{here} = v.{before} = {inner}_load(e, i); v.{first} = !i; "
            f"if (i) v.{before} = {inner}_load(e, i - 1); return v;",
            f"{element} x[{writer.vector_width + 1}]; {inner}_load_vector(e, i, x + 1); "
            f"x[0] = {inner}_load(e, i - (i > 0)); "
            + writer.each(f"v[k].{before} = x[k]; v[k].{here} = x[k + 1]; v[k].{first} = !k && !i;"),
        )


class _ReversedLayout(_Wrapping):
    """Arguments: the inner range's, then its length."""

    def define(self, writer: Writer) -> None:
        inner, length = self.inner.emit(writer.source), writer.source.parameter("long", "q")
        vector = f"{writer.type} x[{writer.vector_width}];"
        start, last = f"{length} - {writer.vector_width} - i", writer.vector_width - 1
        writer.wide(f"{inner}_wide(e) && {length} % {writer.vector_width} == 0")
        if self.readable:
            writer.load(
                f"return {inner}_load(e, {length} - 1 - i);",
                f"{vector} {inner}_load_vector(e, {start}, x); {writer.each(f'v[k] = x[{last} - k];')}",
            )
        if self.writable:
            writer.store(
                f"{inner}_store(e, {length} - 1 - i, v);",
                f"{vector} {writer.each(f'x[{last} - k] = v[k];')} {inner}_store_vector(e, {start}, x);",
            )


class _GuardedLayout(_Wrapping):
    """Arguments: the inner range's, then those of the count."""

    def __init__(self, inner: Layout, bad_count: Layout) -> None:
        super().__init__(inner)
        self.bad_count = bad_count
        self.readable = False

    def define(self, writer: Writer) -> None:
        inner, bad_count = self.inner.emit(writer.source), self.bad_count.emit(writer.source)
        allowed = f"if (!{bad_count}_load(e, 0))"
        writer.wide(f"{inner}_wide(e)")
        writer.store(f"{allowed} {inner}_store(e, i, v);", f"{allowed} {inner}_store_vector(e, i, v);")


class _MaskedLayout(_Wrapping):
    """Arguments: the inner range's, then the mask's."""

    def __init__(self, inner: Layout, mask: Layout) -> None:
        super().__init__(inner)
        self.mask = mask
        self.writable = False

    def define(self, writer: Writer) -> None:
        inner, mask = self.inner.emit(writer.source), self.mask.emit(writer.source)
        zero = literal(writer.source, bytes(self.dtype.itemsize), self.dtype)
        writer.wide("true")
        writer.load(f"if ({mask}_load(e, i)) return {inner}_load(e, i); return {zero};")


class _PrefetchingLayout(_Wrapping):
    """Arguments: the indices', their number, then the table's."""

    def __init__(self, indices: Layout, table: Layout) -> None:
        super().__init__(indices)
        self.table = table
        self.writable = False

    def define(self, writer: Writer) -> None:
        source = writer.source
        indices, length = self.inner.emit(source), source.parameter("long", "q")
        ahead = f"{self.table.emit(source)}_address(e, {indices}_load(e, i + {_PREFETCH_DISTANCE}))"
        writer.wide("false")
        writer.load(
            f"if (i + {_PREFETCH_DISTANCE} < {length}) __builtin_prefetch((const void *)(size_t){ahead}); "
            f"return {indices}_load(e, i);"
        )


class _PositionsLayout(Layout):
    def define(self, writer: Writer) -> None:
        writer.wide("true")
        # Narrow sums fill more vector lanes, and unsigned ones wrap.
        word = "ulong" if self.dtype.itemsize == 8 else "uint"
        writer.load("return i;", writer.each(f"v[k] = ({word})i + k;"))


class Positions(Range):
    """The numbers below `length` as an integer type, without the 64-bit products of a counting view."""

    __slots__ = ()

    def __init__(self, length: int, dtype: np.dtype[Any]) -> None:
        self._code = interned(_PositionsLayout, dtype)
        self._args, self._regions, self._length = (), (), length


class Prefetching(Range):
    """Bound indices, whose reader has a CPU fetch the elements of `table` that later ones point at.

    A prefetch never faults, so the indices may be anything.
    """

    __slots__ = ()

    def __init__(self, indices: Range, table: Range) -> None:
        self._code = interned(_PrefetchingLayout, indices._code, table._code)
        self._args, self._regions = (*indices._args, indices._length, *table._args), indices._regions
        self._length = indices._length


class Neighbours(Range):
    """Tuples of the element before, the element, and whether it is the first, which stands for both."""

    __slots__ = ("_inner",)

    def __init__(self, inner: Range) -> None:
        self._inner = inner
        self._code = interned(_NeighboursLayout, inner._code)
        self._args, self._regions, self._length = inner._args, inner._regions, inner._length

    def _relocated(self, relocate: Relocate, use: int) -> Range:
        return Neighbours(self._inner._relocated(relocate, use & ~ELEMENTWISE))


class Reversed(Range):
    """A range from back to front. Unlike a slice with a step of -1, it keeps wide accesses."""

    __slots__ = ("_inner",)

    def __init__(self, inner: Range) -> None:
        self._inner = inner
        self._code = interned(_ReversedLayout, inner._code)
        self._args, self._regions, self._length = (*inner._args, inner._length), inner._regions, inner._length

    def _relocated(self, relocate: Relocate, use: int) -> Range:
        return Reversed(self._inner._relocated(relocate, use & ~ELEMENTWISE))


class _Masked(Range):
    __slots__ = ("_inner", "_mask")

    def __init__(self, inner: Range, mask: Range) -> None:
        self._inner, self._mask = inner, mask
        self._code = interned(_MaskedLayout, inner._code, mask._code)
        self._args, self._regions = inner._args + mask._args, inner._regions + mask._regions
        self._length = inner._length

    def _relocated(self, relocate: Relocate, use: int) -> Range:
        return _Masked(self._inner._relocated(relocate, use), self._mask._relocated(relocate, use))


def needed_where(mask: Range, source: Range) -> Range:
    """`source`, for a kernel that loads every element. It can fault only where `mask` is true."""
    return _Masked(source, read_as(mask, BOOL)) if can_fault(source._code) else source


class Guarded(Range):
    """A bound output of `length` that drops every store unless the one element of `bad_count` is zero."""

    __slots__ = ()

    def __init__(self, inner: Range, bad_count: Range, length: int) -> None:
        self._code = interned(_GuardedLayout, inner._code, bad_count._code)
        self._args, self._regions = inner._args + bad_count._args, inner._regions + bad_count._regions
        self._length = length


class _UnfaultedLayout(Layout):
    def define(self, writer: Writer) -> None:
        word = writer.source.parameter("global const uint *", "P")
        writer.wide("true")
        writer.load(f"return !*{word};")


class Unfaulted(Range):
    """One bool: whether a call's fault word is still clear."""

    __slots__ = ()

    def __init__(self, word: Any) -> None:
        self._code = interned(_UnfaultedLayout, BOOL)
        self._args, self._regions, self._length = (word,), (), 1


def repeated_length(value: int, length: int) -> Range:
    """An int64 at every position. Unlike a constant view, it takes the value as one of a plan's integers."""
    return counting(length)._part(value, length, 0)
