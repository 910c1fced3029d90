"""The layouts of lazy views. Each declares its parameters in the order of its view's arguments."""

from __future__ import annotations

from collections.abc import Hashable
from functools import lru_cache
from typing import Any

import numpy as np

from pycompute.compiler import tuple_dtype
from pycompute.compiler.checked_casts import can_wrap, checked_cast
from pycompute.compiler.ir.code import Code, FaultSite
from pycompute.errors import InvalidIndexError
from pycompute.ranges.layout import LAYOUTS_KEPT, Layout, Writer, is_struct

_OUTSIDE = FaultSite(InvalidIndexError, "an index of a permutation view is out of range")


@lru_cache(maxsize=LAYOUTS_KEPT)
def interned(kind: type[Layout], *parts: Hashable) -> Layout:
    return kind(*parts)  # type: ignore[arg-type]


class CountingLayout(Layout):
    """Arguments: start, step, and the first index and index step that slicing leaves."""

    def define(self, writer: Writer) -> None:
        source = writer.source
        # Integers wrap without undefined behaviour as ulong; NumPy counts float16 in float32.
        working = counting_dtype(self.dtype)
        start, step = source.value(working), source.value(working)
        first, stride = source.parameter("long", "q"), source.parameter("long", "q")
        index = f"({source.type(working)})({first} + (long)i * {stride})"
        writer.wide("true")
        writer.load(f"return {source.convert(f'({start} + {index} * {step})', working, self.dtype)};")


def counting_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.promote_types(dtype, np.float32) if dtype.kind == "f" else np.dtype(np.uint64)


class ConstantLayout(Layout):
    """Argument: the value."""

    def define(self, writer: Writer) -> None:
        writer.wide("true")
        writer.load(f"return {writer.source.value(self.dtype)};")


class DiscardLayout(Layout):
    readable = False
    writable = True

    def define(self, writer: Writer) -> None:
        writer.wide("true")
        writer.store("")


class TransformLayout(Layout):
    """Arguments: the inner range's, then the function's."""

    def __init__(self, inner: Layout, function: Code) -> None:
        super().__init__(function.dtype)
        self.inner = inner
        self.function = function
        self.cost = inner.cost + function.cost
        self.width, self.staged_bytes = inner.width, inner.staged_bytes

    def define(self, writer: Writer) -> None:
        inner = self.inner.emit(writer.source)
        function = self.function.emit(writer.source)
        if self.is_staged:
            writer.stage_as(inner, writer.source.type(self.inner.dtype), f"{function}(e, x)")
        writer.follows(inner)
        writer.wide(f"{inner}_wide(e)")
        writer.load(
            f"return {function}(e, {inner}_load(e, i));",
            f"{writer.source.type(self.inner.dtype)} x[{writer.vector_width}]; {inner}_load_vector(e, i, x); "
            + writer.each(f"v[k] = {function}(e, x[k]);"),
        )


class CastLayout(Layout):
    """The inner range read as `dtype` or, with `storing`, written from `dtype`.

    A time that does not fit is a fault.
    """

    def __init__(self, inner: Layout, dtype: np.dtype[Any], storing: bool) -> None:
        super().__init__(dtype)
        self.inner = inner
        self.readable = not storing
        self.writable = storing
        self.cost = inner.cost + 1
        self.straight_line = inner.straight_line and not is_struct(dtype)
        self.staged_bytes = 0 if storing else inner.staged_bytes
        self.width = inner.width

    def define(self, writer: Writer) -> None:
        source, other = writer.source, self.inner.dtype
        inner = self.inner.emit(source)
        vector = f"{source.type(other)} x[{writer.vector_width}];"
        writer.follows(inner)
        writer.wide(f"{inner}_wide(e)")
        types = (other, self.dtype) if self.readable else (self.dtype, other)
        checked = checked_cast(*types).emit(source) if can_wrap(*types) else None

        def cast(value: str) -> str:
            return f"{checked}(e, {value})" if checked else source.convert(value, *types)

        if self.readable:
            loaded = cast("x")
            if self.is_staged:
                writer.stage_as(inner, source.type(other), loaded)
            convert = writer.each(f"v[k] = {cast('x[k]')};")
            writer.load(
                f"{source.type(other)} x = {inner}_load(e, i); return {loaded};",
                f"{vector} {inner}_load_vector(e, i, x); {convert}",
            )
        else:
            convert = writer.each(f"x[k] = {cast('v[k]')};")
            writer.store(
                f"{inner}_store(e, i, {cast('v')});",
                f"{vector} {convert} {inner}_store_vector(e, i, x);",
            )


class ZipLayout(Layout):
    """Arguments: each member's in turn."""

    def __init__(self, *members: Layout) -> None:
        super().__init__(tuple_dtype(tuple(member.dtype for member in members)))
        self.members = members
        self.cost = sum(member.cost for member in members)
        self.readable = all(member.readable for member in members)
        self.writable = all(member.writable for member in members)
        self.width = max(member.width for member in members)

    def define(self, writer: Writer) -> None:
        source = writer.source
        wide, load, load_vector, store, store_vector = [], [], [], [], []
        for place, member in enumerate(self.members):
            inner, field = member.emit(source), source.member(self.dtype, f"f{place}")
            vector = f"{source.type(member.dtype)} x[{writer.vector_width}];"
            writer.follows(inner)
            wide.append(f"{inner}_wide(e)")
            load.append(f"v.{field} = {inner}_load(e, i);")
            load_vector.append(
                f"{{ {vector} {inner}_load_vector(e, i, x); {writer.each(f'v[k].{field} = x[k];')} }}"
            )
            store.append(f"{inner}_store(e, i, v.{field});")
            store_vector.append(
                f"{{ {vector} {writer.each(f'x[k] = v[k].{field};')} {inner}_store_vector(e, i, x); }}"
            )
        writer.wide(" && ".join(wide))
        if self.readable:
            writer.load(f"{writer.type} v; {' '.join(load)} return v;", "\n  ".join(load_vector))
        if self.writable:
            writer.store(" ".join(store), "\n  ".join(store_vector))


class PermutationLayout(Layout):
    """Arguments: the inner range's, its length, then the indices'."""

    def __init__(self, inner: Layout, indices: Layout, is_checked: bool) -> None:
        super().__init__(inner.dtype)
        self.is_checked = is_checked
        self.inner = inner
        self.indices = indices
        self.cost = inner.cost + indices.cost
        self.readable = inner.readable
        self.writable = inner.writable
        self.width = indices.width

    def define(self, writer: Writer) -> None:
        source = writer.source
        inner = self.inner.emit(source)
        length = source.parameter("long", "q")
        indices = self.indices.emit(source)
        vector = (
            f"{source.type(self.indices.dtype)} x[{writer.vector_width}]; {indices}_load_vector(e, i, x);"
        )

        def position(index: str) -> str:
            if self.indices.dtype.kind == "u":
                return f"long j = min((ulong){index}, (ulong){length}); outside |= j == {length};"
            return f"long j = {index}; if (j < 0) j += {length}; outside |= (ulong)j >= (ulong){length};"

        def checked(statements: str, ending: str = "") -> str:
            report = f"if (outside) pc_raise(e, {source.fault(_OUTSIDE)});" if self.is_checked else ""
            return f"bool outside = false; {statements} {report} {ending}"

        writer.follows(indices)
        writer.wide(f"{indices}_wide(e)")
        single = position(f"{indices}_load(e, i)")
        if self.readable:
            element = f"{inner}_load(e, j < 0 ? 0 : j < {length} ? j : {length} - 1)"
            writer.load(
                checked(f"{single} const {writer.type} v = {element};", "return v;"),
                checked(vector + writer.each(f"{position('x[k]')} v[k] = {element};")),
            )
        if self.writable:
            store = f"if (j >= 0 && j < {length}) {inner}_store"
            writer.store(
                checked(f"{single} {store}(e, j, v);"),
                checked(vector + writer.each(f"{position('x[k]')} {store}(e, j, v[k]);")),
            )
