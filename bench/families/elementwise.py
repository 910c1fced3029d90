"""Element-wise algorithms, and those that move elements by position or by index."""

import numpy as np

import pycompute as pc
from bench.case import Case
from bench.data import derived, digits, floats, positions, words

WORD = (np.uint32,)

coins = derived(words, np.uint8, lambda word: word >> 31)


def scattered(size):
    return np.random.default_rng(5).permutation(np.arange(size, dtype=np.uint32))


def zeros(size):
    return np.zeros(size, np.uint32)


def numpy_replace_copy(x, out):
    np.copyto(out, np.where(x == 3, 77, x))


def numpy_adjacent_difference(x, out):
    out[0] = x[0]
    np.subtract(x[1:], x[:-1], out=out[1:])


def numpy_rotate_copy(x, out):
    np.concatenate((x[len(x) // 3 :], x[: len(x) // 3]), out=out)


def numpy_swap_ranges(x, y):
    x[:], y[:] = y, x.copy()


def numpy_scatter_if(x, indices, mask, out):
    chosen = np.flatnonzero(mask)
    out[indices.take(chosen)] = x.take(chosen)


CASES = [
    Case(
        "for_each",
        inputs=(scattered, zeros),
        in_place=True,
        ours=lambda x, counts: pc.for_each(x, lambda i: pc.atomic.add(counts, i, 1)),
        numpy=lambda x, counts: np.add.at(counts, x, np.uint32(1)),
    ),
    Case(
        "iota",
        inputs=(words,),
        in_place=True,
        ours=lambda x: pc.iota(x, 5),
        numpy=lambda x: np.copyto(x, np.arange(5, len(x) + 5, dtype=np.uint32)),
    ),
    Case(
        "generate",
        inputs=(words,),
        in_place=True,
        ours=lambda x: pc.generate(x, lambda _: 7),  # Boost.Compute's generator gets no index.
        numpy=lambda x: x.fill(7),
    ),
    Case(
        "replace",
        inputs=(digits,),
        in_place=True,
        ours=lambda x: pc.replace(x, 3, 77),
        numpy=lambda x: np.putmask(x, x == 3, 77),
    ),
    Case(
        "replace_if",
        inputs=(digits,),
        in_place=True,
        ours=lambda x: pc.replace_if(x, lambda a: a < 3, 77),
        numpy=lambda x: np.putmask(x, x < 3, 77),
    ),
    Case(
        "replace_copy",
        inputs=(digits,),
        outputs=WORD,
        ours=lambda x, out: pc.replace_copy(x, 3, 77, out=out),
        numpy=numpy_replace_copy,
    ),
    Case(
        "adjacent_difference",
        inputs=(floats,),
        outputs=(np.float32,),
        ours=lambda x, out: pc.adjacent_difference(x, out=out),
        numpy=numpy_adjacent_difference,
    ),
    Case("reverse", inputs=(words,), in_place=True, ours=pc.reverse, numpy=lambda x: np.copyto(x, x[::-1])),
    Case(
        "reverse_copy",
        inputs=(words,),
        outputs=WORD,
        ours=lambda x, out: pc.reverse_copy(x, out=out),
        numpy=lambda x, out: np.copyto(out, x[::-1]),
    ),
    Case(
        "rotate",
        inputs=(words,),
        in_place=True,
        ours=lambda x: pc.rotate(x, len(x) // 3),
        numpy=lambda x: numpy_rotate_copy(x.copy(), x),
    ),
    Case(
        "rotate_copy",
        inputs=(words,),
        outputs=WORD,
        ours=lambda x, out: pc.rotate_copy(x, len(x) // 3, out=out),
        numpy=numpy_rotate_copy,
    ),
    Case(
        "swap_ranges", inputs=(words, positions), in_place=True, ours=pc.swap_ranges, numpy=numpy_swap_ranges
    ),
    Case(
        "gather",
        inputs=(words, scattered),
        outputs=WORD,
        ours=lambda x, indices, out: pc.gather(x, indices, out=out, mode="clip"),
        numpy=lambda x, indices, out: x.take(indices, out=out, mode="clip"),
    ),
    # Boost.Compute checks no index, so the default mode's extra pass has a row of its own.
    Case(
        "gather_checked",
        inputs=(words, scattered),
        outputs=WORD,
        ours=lambda x, indices, out: pc.gather(x, indices, out=out),
        numpy=lambda x, indices, out: x.take(indices, out=out),
    ),
    Case(
        "scatter",
        inputs=(words, scattered),
        outputs=WORD,
        ours=lambda *ranges: pc.scatter(*ranges, mode="clip"),
        numpy=lambda x, indices, out: out.put(indices, x, mode="clip"),
    ),
    Case(
        "scatter_if",
        inputs=(words, scattered, coins, zeros),
        in_place=True,
        ours=lambda *ranges: pc.scatter_if(*ranges, mode="clip"),
        numpy=numpy_scatter_if,
    ),
]
