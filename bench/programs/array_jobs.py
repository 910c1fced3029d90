"""Short jobs on float32 arrays. NumPy's result in float64 is the reference."""

import math
from functools import lru_cache

import numpy as np

from bench.programs.numpy_style import NumPyStyle
from bench.programs.program import LastResult, Program, assert_close

# NumPy and Numba add a column's float32 values one by one.
TOLERANCE, PEERS_TOLERANCE = 2e-4, 5e-3
SQUARE = -1


@lru_cache(maxsize=1)
def _values(size: int) -> list[np.ndarray]:
    rng = np.random.default_rng(16)
    return [rng.random(size, np.float32) + np.float32(0.5) for _ in range(3)]


def _job(name, method, passes, width=0, count=1, whole=True, exact=False, share=1, vectors=0) -> Program:
    """`width` is the length of a row, or 0 for a vector.

    The job takes `count` arrays of size / `share`, and then `vectors` of a row's length.
    """

    def inputs(size, on_cpu):
        n = size // share
        row = math.isqrt(n) if width == SQUARE else min(width, n)
        shape = (n,) if not width else (row if width == SQUARE else n // row, row)
        arrays = [each[: math.prod(shape)].reshape(shape) for each in _values(size)[:count]]
        return arrays + [each[:row] for each in _values(size)[count : count + vectors]]

    @LastResult
    def expected(*arrays):
        return getattr(NumPyStyle(), method)(*[each if exact else each.astype(float) for each in arrays])

    def check(arrays, results, is_ours):
        assert results[0].dtype == np.float32 or not is_ours
        assert_close(results[0], expected(arrays), 0 if exact else TOLERANCE if is_ours else PEERS_TOLERANCE)

    return Program(name, method, inputs, check, ("arrays", "programs") if whole else ("arrays",), passes)


def _by_rows(name, method, passes, whole=True, exact=False) -> list[Program]:
    return [
        _job(
            f"{name}, rows of {width:,}", method, passes, width, whole=whole and width < 1 << 20, exact=exact
        )
        for width in (16, 1024, 1 << 20)
    ]


PROGRAMS = [
    _job("formula and sum", "formula", 3, count=3),
    _job("Black-Scholes", "black_scholes", 4, count=3, whole=False),
    *_by_rows("sum of each row", "row_sums", 1),
    *_by_rows("sum of each column", "column_sums", 1),
    *_by_rows("softmax", "softmax", 2),
    _job("layer norm, rows of 768", "layer_norm", 2, 768, vectors=2),
    _job("standardise", "standardise", 3, 1024, whole=False),
    *_by_rows("cumulative sum", "row_cumsums", 2),
    *_by_rows("sort", "row_sorts", 2, exact=True),
    *_by_rows("top 8", "row_tops", 1, whole=False, exact=True),
    _job("transposing copy", "transposed", 2, SQUARE, exact=True),
    _job("stencil", "stencil", 2, SQUARE, whole=False),
    _job("median", "median", 1),
    _job("top 100", "top_100", 1, exact=True),
    _job("x[x > 1]", "select", 1.5, exact=True),
    _job("matrix product", "matmul", 0, SQUARE, count=2, share=4),
]
