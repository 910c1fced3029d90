"""Variations of the main primitives. None should cost much more for each byte moved than its uniform case."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import pycompute as pc
from bench.case import Case
from bench.cases import BY_NAME
from bench.data import (
    SCATTERING,
    Input,
    derived,
    halves,
    load,
    long_words,
    middling_segments,
    one_segment,
    positions,
    rising,
    runs_of_16,
    tiny_segments,
    words,
)
from bench.families.searching import BINS, TOP, assert_counted, numpy_histogram
from bench.parallel import assembled, each

# Multiplying by it spreads a few small numbers over all digits.
SPREAD = np.uint32(SCATTERING)


def falling(size):
    backwards = load(rising, size)[::-1]
    return assembled(size, np.uint32, lambda part: backwards[part])


def zipf(size):
    """The key of rank k has a share near 1/k, among as many ranks as elements."""
    return derived(words, np.uint32, lambda word: (size ** (word / 2**32)).astype(np.uint32) * SPREAD)(size)


KEYS = {
    "sorted": rising,
    "reversed": falling,
    "equal": derived(words, np.uint32, lambda _: 0x12345678),
    "few": derived(words, np.uint32, lambda word: (word >> 28) * SPREAD),
    "zipf": zipf,
}
WIDTHS = {
    "1-byte": (derived(words, np.uint8, lambda word: word >> 24), np.uint8),
    "2-byte": (derived(words, np.uint16, lambda word: word >> 16), np.uint16),
    "8-byte": (long_words, np.uint64),
}


def like(name: str, **fields: Any) -> Case:
    return replace(BY_NAME[name], **fields)


def one_range(name: str) -> Callable[[Input, type], Case]:
    """The named case, whose first input and first output get the keys' type."""

    def case(keys, dtype):
        known = BY_NAME[name]
        outputs = (dtype, *known.outputs[1:]) if known.outputs else ()
        return like(name, inputs=(keys, *known.inputs[1:]), outputs=outputs)

    return case


@functools.cache
def in_sorted_halves(keys: Input) -> Input:
    def make(size):
        array = load(keys, size).copy()
        each(np.ndarray.sort, halves(array))
        return array

    return make


def bins_for(x):
    return BINS, (0, 1 if x.dtype.kind == "f" else 1 << 8 * x.dtype.itemsize)


@functools.cache
def histogram(keys, dtype):
    """Keys of four bytes or more become floats in [0, 1), as in the table's case."""
    if dtype is np.uint32:
        keys = derived(keys, np.float32, lambda word: (word >> 8) / 2**24)
    elif dtype is np.uint64:
        keys = derived(keys, np.float64, lambda word: (word >> 11) / 2**53)
    return like(
        "histogram",
        inputs=(keys,),
        ours=lambda x, counts: len(pc.histogram(x, *bins_for(x), out=(counts, None))[0]),
        numpy=lambda x, counts: numpy_histogram(x, counts, *bins_for(x)),
        verify=lambda x, counts: assert_counted(x, counts, *bins_for(x)),
    )


def reduce_by_key(keys, dtype):
    return like("reduce_by_key", inputs=(keys, positions), outputs=(dtype, np.uint32))


def segmented_reduce(values, dtype):
    return like("segmented_reduce", inputs=(middling_segments, values), outputs=(dtype,))


def plus(a, b):
    return a + b


def itself(a):
    return a


@dataclass(frozen=True)
class Primitive:
    name: str
    case: Callable[[Input, type], Case]  # For these keys, of this type.
    with_lambda: Callable[..., Any] | None = None  # Our call, with a function in place of the built-in.
    heeds_values: bool = True  # Whether the keys' values can change the work.
    keys_at: int = 0  # Their place among the inputs.


PRIMITIVES = [
    Primitive("transform", one_range("transform"), heeds_values=False),
    Primitive("reduce", one_range("reduce_uint32"), lambda x: pc.reduce(x, plus, dtype=np.uint64), False),
    Primitive("scan", one_range("inclusive_scan"), lambda x, out: pc.inclusive_scan(x, plus, out=out), False),
    Primitive("copy_if", one_range("copy_if")),
    Primitive(
        "unique",
        one_range("unique_copy"),
        lambda x, out: len(pc.unique_copy(x, lambda a, b: a == b, out=out)),
    ),
    Primitive(
        "reduce_by_key",
        reduce_by_key,
        lambda keys, values, *out: len(pc.reduce_by_key(keys, values, plus, out=out)[0]),
    ),
    Primitive("sort", one_range("sort"), lambda x: pc.sort(x, key=itself)),
    Primitive(
        "sort_by_key", one_range("sort_by_key"), lambda keys, values: pc.sort_by_key(keys, values, key=itself)
    ),
    Primitive("sort_less", one_range("sort_less")),
    Primitive(
        "merge",
        lambda keys, dtype: one_range("merge")(in_sorted_halves(keys), dtype),
        lambda x, out: pc.merge(*halves(x), less=lambda a, b: a < b, out=out),
    ),
    Primitive("histogram", histogram),
    Primitive("top_k", one_range("top_k"), lambda x, *out: len(pc.top_k(x, TOP, key=itself, out=out)[0])),
    Primitive(
        "segmented_reduce",
        segmented_reduce,
        lambda offsets, x, out: len(pc.segmented_reduce(x, offsets, plus, out=out)),
        heeds_values=False,
        keys_at=1,
    ),
    Primitive(
        "segmented_sort",
        one_range("segmented_sort"),
        lambda x, offsets: pc.segmented_sort(x, offsets, key=itself),
    ),
]


@functools.cache
def mapped(source: Input, function: Callable[[np.ndarray], np.ndarray]) -> Input:
    """As `derived`, in the source's own type."""
    return lambda size: derived(source, load(source, size).dtype, function)(size)


def minus_ones(x):
    return -np.ones_like(x)


def through_view(
    case: Case, at: int, stored: tuple[Input, ...], view: Callable[..., Any], undo: Callable[..., Any]
) -> Case:
    """The case with one input replaced by `stored` ranges, of which `view` gives that input again."""
    keys, end = case.inputs[at], at + len(stored)

    def taking(function, combine):
        return lambda *given: function(*given[:at], combine(*given[at:end]), *given[end:])

    return replace(
        case,
        inputs=(*case.inputs[:at], *stored, *case.inputs[at + 1 :]),
        ours=taking(case.ours, view),
        numpy=taking(case.numpy, undo),
        verify=taking(case.verify, lambda first, *_: load(keys, len(first))),
    )


def fused(case: Case, at: int) -> Iterator[tuple[str, Case]]:
    def negative(x):
        return pc.views.transform(x, lambda a: -a)

    def product(x, y):
        return pc.views.transform(pc.views.zip(x, y), lambda a, b: a * b)

    negated, factors = mapped(case.inputs[at], np.negative), mapped(case.inputs[at], minus_ones)
    yield "map-view", through_view(case, at, (negated,), negative, np.negative)
    yield "zip-view", through_view(case, at, (negated, factors), product, np.multiply)


def variations(primitive: Primitive, uniform: Case) -> Iterator[tuple[str, Case]]:
    if primitive.heeds_values:
        yield from ((name, primitive.case(keys, np.uint32)) for name, keys in KEYS.items())
    yield from ((name, primitive.case(*keys)) for name, keys in WIDTHS.items())
    yield "offset-1", replace(uniform, offset=1)
    if primitive.with_lambda:
        yield "lambda", replace(uniform, ours=primitive.with_lambda)
    if not uniform.in_place:
        yield from fused(uniform, primitive.keys_at)
    if primitive.name == "sort_by_key":
        yield (
            "zip-view",
            replace(uniform, ours=lambda *both: pc.sort(pc.views.zip(*both), key=lambda pair: pair["f0"])),
        )
    if primitive.name == "reduce_by_key":
        yield "tiny", primitive.case(runs_of_16, np.uint32)
    if middling_segments in uniform.inputs:
        for name, offsets in (("tiny", tiny_segments), ("huge", one_segment)):
            inputs = tuple(offsets if given is middling_segments else given for given in uniform.inputs)
            yield name, replace(uniform, inputs=inputs)


@dataclass(frozen=True)
class Cliff:
    case: Case
    uniform: Case


def _cliffs() -> Iterator[Cliff]:
    for primitive in PRIMITIVES:
        uniform = primitive.case(words, np.uint32)
        for name, case in variations(primitive, uniform):
            yield Cliff(replace(case, name=f"{primitive.name}/{name}"), uniform)


CLIFFS = {cliff.case.name: cliff for cliff in _cliffs()}
