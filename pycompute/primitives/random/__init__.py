"""The host side of the random kernels. Every range here is bound to the call."""

from __future__ import annotations

from typing import Any, NamedTuple

from pycompute.primitives.common import (
    divide_up,
    is_streamed,
    round_up,
    split_chunks,
    split_tiles,
)
from pycompute.ranges.base import Range
from pycompute.runtime.call import Call, Kernels
from pycompute.runtime.kernels.geometry import Geometry, Needs
from pycompute.runtime.kernels.loader import Primitive

SHUFFLE_ROUNDS = 16

_WORD = 4
_MINSTD_GROUPS_PER_UNIT = 8
# A Feistel network on fewer bits than this is measurably biased.
_SHORTEST_SIDE_BITS = 4
_SHUFFLED_BY_EACH = 4


class Distribution(NamedTuple):
    """A branch of random/distributions.cl, and the words that it takes for each value."""

    name: str
    words: int


RAW = Distribution("RAW", 1)


def _no_local_memory(_: Geometry) -> int:
    return 0


class _Draw(Primitive):
    name = "random"
    roles = ("stream", "first", "second", "out")

    def needs(self, codes: dict[str, Any], options: tuple[str, Distribution, bool]) -> Needs:
        # Vectors are measured in the stream's words, so that each takes one vector of words.
        size = _WORD * options[1].words
        return Needs("random", size, size, _no_local_memory, odd_rows=False)

    def constants(
        self, codes: dict[str, Any], options: tuple[str, Distribution, bool]
    ) -> dict[str, int | str]:
        engine, (name, words), streams = options
        return {f"ENGINE_{engine}": True, f"DRAW_{name}": True, "WORDS": words, "STREAMS": streams}


class _OnWords(Primitive):
    def __init__(self, name: str, *roles: str) -> None:
        self.name, self.roles = name, roles

    def needs(self, codes: dict[str, Any], options: None) -> Needs:
        return Needs("random", _WORD, _WORD, _no_local_memory, odd_rows=False)


class _Shuffle(_OnWords):
    def constants(self, codes: dict[str, Any], options: None) -> dict[str, int | str]:
        return {"ROUNDS": SHUFFLE_ROUNDS}


_DRAW = _Draw()
_MINSTD = _OnWords("random/minstd", "state", "out")
_TWISTER = _OnWords("random/twister", "state", "out")
_SHUFFLE = _Shuffle("random/shuffle", "keys", "in", "out")


def draw_range(
    call: Call, engine: str, stream: Range, shape: Distribution, first: Range, second: Range, target: Range
) -> None:
    """`stream` is the position of a counter-based engine or, for "STORED", the words themselves."""
    n = target._length
    kernels = call.kernels(
        _DRAW, (stream, first, second, target), (engine, shape, is_streamed(call.queue, target))
    )
    if kernels.module.chunked:
        chunks, span = split_chunks(kernels.module, n)
        kernels.launch("draw", chunks, n, span)
    else:
        kernels.launch("draw", divide_up(n, kernels.module.tile), n)


def minstd_range(call: Call, state: Range, target: Range) -> None:
    kernels, n = call.kernels(_MINSTD, (state, target)), target._length
    module = kernels.module
    groups, span = (
        split_chunks(module, n) if module.chunked else split_tiles(module, n, _MINSTD_GROUPS_PER_UNIT)
    )
    kernels.launch("generate", groups, n, span)


def twister_range(call: Call, state: Range, target: Range) -> None:
    """Write the Mersenne Twister's next words, and advance `state`."""
    call.kernels(_TWISTER, (state, target)).launch("generate", 1, target._length)


def shuffle_range(call: Call, keys: Range, source: Range, target: Range) -> None:
    """Writes the first elements of the order of `source` that the keys pick."""
    n, total = target._length, source._length
    shift = max(total.bit_length() // 2, _SHORTEST_SIDE_BITS)
    # With an odd number of rows, every round would be an even permutation.
    rows = max(round_up(divide_up(total, 1 << shift), 2), 1 << _SHORTEST_SIDE_BITS)
    kernels = call.kernels(_SHUFFLE, (keys, source, target))
    groups, span = _split_shuffle(kernels, n)
    kernels.launch("gather", groups, n, span, total, rows, shift)


def _split_shuffle(kernels: Kernels, n: int) -> tuple[int, int]:
    if kernels.module.chunked:
        return split_chunks(kernels.module, n)
    span = kernels.module.group * _SHUFFLED_BY_EACH
    return divide_up(n, span), span
