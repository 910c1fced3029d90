"""The data of five jobs that need loops, and what some of their results must be."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

STEPS, DIMENSIONS, CENTRES = 1000, 16, 1024
SAMPLED = 300


class Job(NamedTuple):
    """Each contender has a kernel `name(i, *arrays, *numbers)` that gives result i."""

    count: int
    dtype: type
    arrays: tuple
    numbers: tuple
    expected: Callable[[int], float]
    agreement: float = 1  # The share of results that must be right. CUDA fuses products, which moves a few.

    def check(self, found: np.ndarray) -> None:
        places = np.random.default_rng(0).integers(0, self.count, SAMPLED)
        right = np.isclose(found[places], [self.expected(int(i)) for i in places], rtol=1e-5, atol=1e-5)
        assert right.mean() >= self.agreement, f"{(~right).sum()} of {SAMPLED} results are wrong"


def mandelbrot(size, rng):
    width = int((size // 16) ** 0.5) + 1
    step = np.float32(3 / width)

    def expected(i):
        re, im = np.float32(i % width) * step - np.float32(2), np.float32(i // width) * step - np.float32(1.5)
        x = y = np.float32(0)
        for count in range(STEPS):
            if x * x + y * y > 4:
                return count
            x, y = x * x - y * y + re, 2 * x * y + im
        return STEPS

    return Job(width * width, np.int32, (), (width, step), expected, 0.97)


def collatz(size, rng):
    def expected(i):
        n, steps = i + 1, 0
        while n != 1:
            n, steps = n // 2 if n % 2 == 0 else 3 * n + 1, steps + 1
        return steps

    return Job(size // 16 + 1, np.int32, (), (), expected)


def sparse_product(size, rng):
    rows = size // 32 + 1
    start = np.concatenate([[0], rng.integers(0, 33, rows).cumsum()]).astype(np.int32)
    column, weight = rng.integers(0, rows, start[-1], np.int32), rng.random(start[-1], np.float32)
    v = rng.random(rows, np.float32)

    def expected(i):
        row = slice(start[i], start[i + 1])
        return weight[row].astype(float) @ v[column[row]]

    return Job(rows, np.float32, (start, column, weight, v), (), expected)


def kmeans_labels(size, rng):
    points, centres = (rng.random((n, DIMENSIONS), np.float32) for n in (size // 256 + 1, CENTRES))
    return Job(
        len(points),
        np.int32,
        (points, centres),
        (),
        lambda i: ((centres - points[i]) ** 2).sum(1).argmin(),
        0.99,
    )


def neighbours(size, rng):
    """Counts the points within one cell's width of each. They are sorted by cell, about eight to each."""
    count = size // 16 + 1
    side = int((count / 8) ** 0.5) + 1
    xs, ys = np.minimum(rng.random((2, count), np.float32) * side, np.nextafter(np.float32(side), 0))
    cells = ys.astype(np.int32) * side + xs.astype(np.int32)
    order = np.argsort(cells)
    xs, ys, first = (
        xs[order],
        ys[order],
        np.searchsorted(cells[order], np.arange(side * side + 1)).astype(np.int32),
    )

    def expected(i):
        near = slice(first[max(int(ys[i]) - 1, 0) * side], first[min(int(ys[i]) + 2, side) * side])
        return ((xs[near] - xs[i]) ** 2 + (ys[near] - ys[i]) ** 2 < 1).sum()

    return Job(count, np.int32, (xs, ys, first), (side,), expected, 0.99)


MAKERS = {make.__name__: make for make in (mandelbrot, collatz, sparse_product, kmeans_labels, neighbours)}


@lru_cache(maxsize=1)
def job_named(name: str, size: int) -> Job:
    return MAKERS[name](size, np.random.default_rng(1))
