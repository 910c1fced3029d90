"""A layout is the part of a range that is compiled: its element type and how an element is reached.

`emit` returns a prefix P and defines, for a kernel to use:

    T    P_load(e, i)             void P_store(e, i, value)
    void P_load_vector(e, i, out)    void P_store_vector(e, i, values)
    bool P_wide(e)                void P_fetch(e, i)

A vector is `Prelude.vector_width` consecutive elements that start at a multiple of that number. The vector
functions use the widest memory accesses, and may be called only when `P_wide` holds. On an `addressable`
layout, a vector may also start at any element whose address is aligned for it.

`P_fetch` asks the device to cache the memory behind an element. It reads nothing, so `i` may be anything.

A CPU cannot vectorise a loop that finds each element's row by a division. So a layout with rows `is_staged`:
`P_stage(e, i, count, s)` prepares a private `P_stage_t` for up to STAGE_LENGTH elements, and gives how many
it took. `P_staged(e, s, i, k)` is then element i + k. Short rows are copied into the stage, and of a long row
it holds the address. If the layout is writable, it has `P_store_span(e, i, count, v)`.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any, cast

import numpy as np

from pycompute.compiler import Source, alignment

WIDEST_ACCESS = 16
LAYOUTS_KEPT = 4096
# A stage's length is a power of two between these, and as far as that allows its bytes stay in a core's
# cache.
_SHORTEST_STAGE, _LONGEST_STAGE, _STAGE_BYTES = 16, 1024, 1 << 15

_WORDS = {1: "uchar", 2: "ushort", 4: "uint", 8: "uint2", 16: "uint4"}


class Prelude(Source):
    """The generated head of one program.

    With `streams`, vectors are stored past a CPU's caches.
    """

    def __init__(self, fp64: bool, vector_width: int, streams: bool = False) -> None:
        super().__init__(fp64)
        self.vector_width = vector_width
        self.streams = streams
        self.stage_length = _SHORTEST_STAGE

    def fit_stages(self, layouts: list[Layout]) -> None:
        """Choose the length of a stage, before any of these is emitted."""
        most = _STAGE_BYTES // max([each.staged_bytes + each.dtype.itemsize for each in layouts], default=1)
        self.stage_length = min(1 << max(most, _SHORTEST_STAGE).bit_length() - 1, _LONGEST_STAGE)


class Writer:
    """Defines one range's C functions from their bodies."""

    def __init__(self, source: Source, dtype: np.dtype[Any]) -> None:
        self.source = source
        self.vector_width = cast(Prelude, source).vector_width
        self.streams = cast(Prelude, source).streams
        self.type = source.type(dtype)
        self.prefix = source.fresh("range")
        self.fetched: list[str] = []

    def each(self, statement: str) -> str:
        """A loop over the places `k` of a vector."""
        return f'_Pragma("unroll") for (int k = 0; k < {self.vector_width}; k++) {{ {statement} }}'

    def wide(self, condition: str) -> None:
        self.define("bool", "wide(const Env *e)", f"return {condition};")

    def load(self, single: str, vector: str | None = None) -> None:
        self.define(self.type, "load(const Env *e, ulong i)", single)
        vector = vector or self.each(f"v[k] = {self.prefix}_load(e, i + k);")
        self.define("void", f"load_vector(const Env *e, ulong i, {self.type} *v)", vector)

    def store(self, single: str, vector: str | None = None) -> None:
        self.define("void", f"store(const Env *e, ulong i, {self.type} v)", single)
        vector = vector or self.each(f"{self.prefix}_store(e, i + k, v[k]);")
        self.define("void", f"store_vector(const Env *e, ulong i, const {self.type} *v)", vector)

    def address(self, expression: str) -> None:
        pointer = f"global {self.type} *"
        self.define(pointer, "address(const Env *e, ulong i)", f"return ({pointer})({expression});")
        self.fetched.append(f"PREFETCH({self.prefix}_address(e, i), false);")

    def stage(self, members: str, fill: str, load: str) -> None:
        """`fill` may lower `count`."""
        stage = f"{self.prefix}_stage_t"
        self.source.add(f"#define STAGE_LENGTH {cast(Prelude, self.source).stage_length}")
        self.source.add(f"typedef struct {{ {members} }} {stage};")
        self.define(
            "ulong", f"stage(const Env *e, ulong i, ulong count, {stage} *s)", f"{fill} return count;"
        )
        self.define(self.type, f"staged(const Env *e, const {stage} *s, ulong i, ulong k)", load)

    def stage_as(self, inner: str, kind: str, value: str) -> None:
        """Stage what the range `inner` does. `value` is an expression of its element `x`, of type `kind`."""
        load = f"{kind} x = {inner}_staged(e, &s->inner, i, k); return {value};"
        self.stage(f"{inner}_stage_t inner;", f"count = {inner}_stage(e, i, count, &s->inner);", load)

    def follows(self, *inner: str) -> None:
        """Element i comes from element i of the ranges with these prefixes."""
        self.fetched += [f"{prefix}_fetch(e, i);" for prefix in inner]

    def finish(self) -> str:
        # A macro, so that only the programs that use it need to define PREFETCH.
        self.source.add(f"#define {self.prefix}_fetch(e, i) do {{ {' '.join(self.fetched)} }} while (0)")
        return self.prefix

    def define(self, result: str, signature: str, body: str) -> None:
        self.source.add(f"INLINE {result} {self.prefix}_{signature} {{\n  {body}\n}}")


class Layout:
    """Layouts are interned and hashed by identity, so that finding a built kernel is one quick lookup."""

    readable = True
    writable = False
    addressable = False
    # Bytes per element of the widest memory behind the range. It sets the length of a vector, and with that
    # the bits of a float sum, so strides must not change it.
    width = 0
    # About how many simple operations one element takes to compute.
    cost = 0
    # Whether computing an element stores nothing, not even to a private array, so that a compiler may be told
    # that a loop's loads are independent. It is false where any value `is_struct`.
    straight_line = False
    # Whether each work-item has elements of its own, so that their updates need not be atomic.
    is_private = False
    # The private memory that one element takes in a stage.
    staged_bytes = 0

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype

    @property
    def is_staged(self) -> bool:
        return self.staged_bytes > 0

    def emit(self, source: Source) -> str:
        writer = Writer(source, self.dtype)
        self.define(writer)
        return writer.finish()

    def define(self, writer: Writer) -> None:
        raise NotImplementedError


def is_struct(dtype: np.dtype[Any]) -> bool:
    """Intel's compiler crashes where it is told to vectorise a loop over some of these."""
    return dtype.kind in "cV"


class _MemoryLayout(Layout):
    writable = True

    def __init__(self, dtype: np.dtype[Any], svm: bool) -> None:
        super().__init__(dtype)
        self.svm = svm
        self.width = dtype.itemsize
        # NumPy takes any byte but zero for True, and kernels count and compare bools as 0 and 1.
        self.as_value = " != 0" if dtype.kind == "b" else ""

    def first_byte(self, source: Source) -> str:
        pointer = source.parameter("global uchar *", "S" if self.svm else "P")
        return f"{pointer} + {source.parameter('long', 'q')}"

    def byte_of_element(self, source: Source) -> str:
        first = self.first_byte(source)
        return f"{first} + (long)i * {source.parameter('long', 'q')}"


class Contiguous(_MemoryLayout):
    """Arguments: pointer, byte offset."""

    addressable = True

    def define(self, writer: Writer) -> None:
        first = self.first_byte(writer.source)
        writer.address(f"(global {writer.type} *)({first}) + i")
        element = f"{writer.prefix}_address(e, i)"

        size, load, store = vector_access(writer, self.dtype, element)
        writer.wide(f"(size_t)({first}) % {size} == 0")
        writer.load(f"return *{element}{self.as_value};", load)
        writer.store(f"*{element} = v;", store)


def vector_access(writer: Writer, dtype: np.dtype[Any], address: str) -> tuple[int, str, str]:
    """The alignment that a vector at `address` needs, and the statements that load `v` and that store it."""
    nbytes = writer.vector_width * dtype.itemsize
    size = min(nbytes & -nbytes, WIDEST_ACCESS)
    word, words = _WORDS[size], nbytes // size
    union = f"union {{ {word} w[{words}]; {writer.type} v[{writer.vector_width}]; }} u;"
    each_word = f'_Pragma("unroll") for (int k = 0; k < {words}; k++)'
    memory = f"((global {word} *){address})[k]"
    put = f"__builtin_nontemporal_store(u.w[k], &{memory});" if writer.streams else f"{memory} = u.w[k];"
    taken = writer.each(f"v[k] = u.v[k]{' != 0' if dtype.kind == 'b' else ''};")
    return (
        size,
        f"{union} {each_word} u.w[k] = {memory}; {taken}",
        f"{union} {writer.each('u.v[k] = v[k];')} {each_word} {put}",
    )


class Strided(_MemoryLayout):
    """Arguments: pointer, byte offset, byte stride."""

    addressable = True

    def define(self, writer: Writer) -> None:
        writer.address(self.byte_of_element(writer.source))
        writer.wide("true")
        writer.load(f"return *{writer.prefix}_address(e, i){self.as_value};")
        writer.store(f"*{writer.prefix}_address(e, i) = v;")


class Unaligned(_MemoryLayout):
    """As `Strided`, moved byte by byte: a GPU faults on a packed struct's field otherwise."""

    def define(self, writer: Writer) -> None:
        size = self.dtype.itemsize
        setup = (
            f"global uchar *p = {self.byte_of_element(writer.source)}; "
            f"union {{ uchar b[{size}]; {writer.type} v; }} u;"
        )
        each_byte = f"for (int k = 0; k < {size}; k++)"
        writer.wide("true")
        writer.load(f"{setup} {each_byte} u.b[k] = p[k]; return u.v;")
        writer.store(f"{setup} u.v = v; {each_byte} p[k] = u.b[k];")


@lru_cache(maxsize=LAYOUTS_KEPT)
def memory_layouts(dtype: np.dtype[Any], svm: bool) -> tuple[int, Layout, Layout, Layout]:
    """The alignment that `dtype` needs, and its contiguous, strided and unaligned layouts."""
    return alignment(dtype), Contiguous(dtype, svm), Strided(dtype, svm), Unaligned(dtype, svm)


def layout_at(dtype: np.dtype[Any], svm: bool, start: int, stride: int, itemsize: int) -> tuple[Layout, bool]:
    """The layout of elements from byte `start` on, and whether the stride is one of its arguments."""
    align, contiguous, strided, unaligned = memory_layouts(dtype, svm)
    if stride == itemsize and not start % align:
        return contiguous, False
    return unaligned if (start | stride) % align else strided, True
