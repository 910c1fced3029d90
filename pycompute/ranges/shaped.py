"""The elements of a strided array of any shape, as a range in C order."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from pycompute.ranges.base import ELEMENTWISE, Range, Relocate
from pycompute.ranges.layout import Layout, Writer, is_struct, vector_access
from pycompute.ranges.lazy import Permuted, View
from pycompute.ranges.makers import counting
from pycompute.ranges.region import DeviceRegion

# How the elements of a row lie: side by side, all at one place, or at any stride.
PACKED, REPEATED, SPACED = range(3)
# Below this length, a position is divided by a multiplication (Lemire, Kaser and Kurz, 2019).
SHORT_LENGTH = 1 << 32
# From this length a CPU reads a row in place, since the ends of its vector loops no longer matter.
LONG_ROW = 512
_QUOTIENT = """\
INLINE uint pc_quotient(uint n, ulong reciprocal) {
  return ((ulong)(uint)(reciprocal >> 32) * n + ((ulong)(uint)reciprocal * n >> 32)) >> 32;
}"""


def divisor_args(extent: int) -> tuple[int, bytes]:
    """The kernel arguments for an extent of at least 2."""
    return extent, ((1 << 64) // extent + 1).to_bytes(8, sys.byteorder)


class ShapedLayout(Layout):
    """Arguments: pointer, byte offset, bytes from there to the first element, a stride for each axis, and
    `divisor_args` for each axis but the first.

    It also defines `P_locate(e, i, c)`, which gives a position's coordinates, and `P_load_at(e, c)`.
    """

    writable = True

    def __init__(
        self,
        dtype: np.dtype[Any],
        svm: bool,
        rank: int,
        rows: int,
        is_aligned: bool,
        is_short: bool,
        has_long_rows: bool,
    ) -> None:
        super().__init__(dtype)
        self.svm, self.rank, self.rows, self.is_aligned = svm, rank, rows, is_aligned
        self.index = "uint" if is_short else "ulong"
        self.width, self.straight_line = dtype.itemsize, not is_struct(dtype)
        self.has_long_rows = has_long_rows
        self.staged_bytes = (1 if has_long_rows else dtype.itemsize) * (rank > 1)

    def define(self, writer: Writer) -> None:
        source, own, last = writer.source, writer.prefix, self.rank - 1
        pointer = source.parameter("global uchar *", "S" if self.svm else "P")
        first = " + ".join([pointer, source.parameter("long", "q"), source.parameter("long", "q")])
        strides = [source.parameter("long", "q") for _ in range(self.rank)]
        divisors = [(source.parameter("long", "q"), source.value(np.dtype(np.uint64))) for _ in range(last)]
        strides[last] = {PACKED: str(self.dtype.itemsize), REPEATED: "0"}.get(self.rows, strides[last])

        source.add(_QUOTIENT)
        steps = [f"{self.index} rest = i, next;"]
        for axis, (extent, reciprocal) in reversed(list(enumerate(divisors, 1))):
            quotient = f"pc_quotient(rest, {reciprocal})" if self.index == "uint" else f"rest / {extent}"
            steps.append(f"next = {quotient}; c[{axis}] = rest - next * ({self.index}){extent}; rest = next;")
        writer.define(
            "void", f"locate(const Env *e, ulong i, {self.index} *c)", " ".join(steps) + " c[0] = rest;"
        )
        place = " + ".join(f"(long)c[{axis}] * {stride}" for axis, stride in enumerate(strides))
        writer.define(
            "global uchar *", f"place(const Env *e, const {self.index} *c)", f"return {first} + {place};"
        )
        self._define_access(writer)
        writer.define(
            writer.type,
            f"load_at(const Env *e, const {self.index} *c)",
            f"return {own}_get({own}_place(e, c));",
        )

        located = f"{self.index} c[{self.rank}]; {own}_locate(e, i, c); global uchar *p = {own}_place(e, c);"
        whole_rows = [f"{divisors[-1][0]} % {writer.vector_width} == 0"] if last else []
        load = store = None
        if self.rows == PACKED and self.is_aligned:
            size, load, store = vector_access(writer, self.dtype, "p")
            bits = " | ".join([f"(size_t)({first})", *strides[:-1]])
            whole_rows.append(f"({bits}) % {size} == 0")
        load = load or writer.each(f"v[k] = {own}_get(p + k * {strides[last]});")
        store = store or writer.each(f"{own}_put(p + k * {strides[last]}, v[k]);")
        writer.wide(" && ".join(whole_rows) or "true")
        writer.load(f"{located} return {own}_get(p);", f"{located} {load}")
        writer.store(f"{located} {own}_put(p, v);", f"{located} {store}")
        if last:
            self._define_stage(writer, located, divisors[-1][0], strides)

    def _define_access(self, writer: Writer) -> None:
        kind, size = writer.type, self.dtype.itemsize
        if self.is_aligned:
            get = f"return *(global {kind} *)p{' != 0' if self.dtype.kind == 'b' else ''};"
            put = f"*(global {kind} *)p = v;"
        else:
            union, each = f"union {{ uchar b[{size}]; {kind} v; }} u;", f"for (int k = 0; k < {size}; k++)"
            get, put = f"{union} {each} u.b[k] = p[k]; return u.v;", f"{union} u.v = v; {each} p[k] = u.b[k];"
        writer.define(kind, "get(global uchar *p)", get)
        writer.define("void", f"put(global uchar *p, {kind} v)", put)

    def _define_stage(self, writer: Writer, located: str, length: str, strides: list[str]) -> None:
        own, last = writer.prefix, self.rank - 1
        # Two axes need no division to find the next row.
        onwards = (
            f"c[0]++; c[1] = 0; p = {own}_place(e, c);"
            if self.rank == 2
            else f"{own}_locate(e, i + done, c); p = {own}_place(e, c);"
        )

        def by_rows(statement: str) -> str:
            return (
                f"{located} for (ulong done = 0; done < count;) {{ "
                f"const ulong run = min(count - done, (ulong){length} - c[{last}]); "
                f"for (ulong k = 0; k < run; k++) {statement} done += run; {onwards} }}"
            )

        element = f"p + (long)k * {strides[last]}"
        if self.has_long_rows:
            writer.stage(
                "global uchar *p;",
                f"{located} s->p = p; count = min(count, (ulong){length} - c[{last}]);",
                f"return {own}_get(s->{element});",
            )
        else:
            writer.stage(
                f"{writer.type} x[STAGE_LENGTH];",
                by_rows(f"s->x[done + k] = {own}_get({element});"),
                "return s->x[k];",
            )
        writer.define(
            "void",
            f"store_span(const Env *e, ulong i, ulong count, const {writer.type} *v)",
            by_rows(f"{own}_put({element}, v[done + k]);"),
        )


class Shaped(View):
    """Its region is all the bytes from the lowest element to the highest.

    `geometry` is the arguments after it.
    """

    __slots__ = ()

    def __init__(self, code: Layout, region: DeviceRegion, geometry: tuple[Any, ...], length: int) -> None:
        self._code, self._regions, self._length = code, (region,), length
        self._args = (region.storage.handle, region.offset, *geometry)

    def _part(self, start: int, length: int, step: int = 1) -> Range:
        return Permuted(self, counting(length, start, step))

    def _relocated(self, relocate: Relocate, use: int) -> Range:
        region = relocate(self._regions[0], use & ~ELEMENTWISE)
        return Shaped(self._code, region, self._args[2:], self._length)
