"""The jobs of test_array_code.py, each written once as NumPy code for a namespace `xp`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

ROW_LENGTHS = (16, 1024, 1 << 20)
SMALL_LENGTH, SMALL_CALLS = 4096, 200


def formula(xp, a, b, c):
    return (a * b + c * 2 - a / (b + 1)).sum()


def normal_cdf(xp, d):
    """Abramowitz and Stegun, 26.2.17."""
    k = 1 / (1 + 0.2316419 * abs(d))
    series = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))))
    tail = 0.3989422804014327 * xp.exp(-0.5 * d * d) * series
    return xp.where(d > 0, 1 - tail, tail)


def black_scholes(xp, price, strike, years, rate=0.02, volatility=0.3):
    spread = volatility * xp.sqrt(years)
    d1 = (xp.log(price / strike) + (rate + 0.5 * volatility**2) * years) / spread
    return price * normal_cdf(xp, d1) - strike * xp.exp(-rate * years) * normal_cdf(xp, d1 - spread)


def softmax(xp, x):
    e = xp.exp(x - xp.amax(x, axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)


def standardise(xp, x):
    return (x - x.mean(axis=0)) / xp.std(x, axis=0)


def stencil(xp, u):
    return 0.2 * (u[1:-1, 1:-1] + u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])


@dataclass(frozen=True)
class Job:
    """`width` is the length of a row: 0 for a vector, and None for a square.

    `passes` count reads and writes.
    """

    name: str
    work: Callable
    passes: float
    width: int | None = 0
    inputs: int = 1

    def shape(self, size: int) -> tuple[int, ...]:
        if self.width == 0:
            return (size,)
        side = math.isqrt(size // 4 if self.name == "matmul" else size)
        width = side if self.width is None else min(self.width, size)
        return side if self.width is None else size // width, width


def _by_rows(name: str, work: Callable, passes: float) -> list[Job]:
    return [Job(f"{name}, rows of {width:,}", work, passes, width) for width in ROW_LENGTHS]


JOBS = [
    Job("formula and sum", formula, 3, inputs=3),
    Job("Black-Scholes", black_scholes, 4, inputs=3),
    *_by_rows("sum of each row", lambda xp, x: x.sum(axis=1), 1),
    *_by_rows("sum of each column", lambda xp, x: x.sum(axis=0), 1),
    Job("softmax", softmax, 4, 1024),
    Job("standardise", standardise, 5, 1024),
    *_by_rows("cumulative sum", lambda xp, x: x.cumsum(axis=1), 2),
    *_by_rows("sort", lambda xp, x: xp.sort(x, axis=1), 2),
    *_by_rows("top 8", lambda xp, x: xp.top(x, 8), 1),
    Job("transposing copy", lambda xp, x: xp.packed(x.T), 2, None),
    Job("stencil", stencil, 2, None),
    Job("matmul", lambda xp, a, b: a @ b, 3, None, 2),
]


@lru_cache(maxsize=1)
def _values(size: int) -> list[np.ndarray]:
    rng = np.random.default_rng(16)
    return [rng.random(size, np.float32) + np.float32(0.5) for _ in range(3)]


def inputs_of(job: Job, size: int) -> list[np.ndarray]:
    shape = job.shape(size)
    return [each[: math.prod(shape)].reshape(shape) for each in _values(size)[: job.inputs]]
