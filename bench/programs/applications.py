"""Programs of several steps: their data, and a reference for each in NumPy, in float64."""

import math

import numpy as np

from bench.programs.numpy_style import CLUSTERS, COMPONENTS, DIMENSIONS, HEAT_STEPS, NumPyStyle
from bench.programs.program import LastResult, Program, assert_close

FEATURES = 64
LINKS_PER_PAGE = 16


def _plate(size, on_cpu):
    side = max(math.isqrt(size), 3)
    return [np.random.default_rng(1).random((side, side), np.float32)]


def _points(size, on_cpu):
    """Points around hidden centres, and a first guess near each, so that rounding moves no point."""
    rng, n = np.random.default_rng(2), max(size // DIMENSIONS, CLUSTERS)
    hidden = 10 * rng.standard_normal((CLUSTERS, DIMENSIONS), np.float32)
    labels = rng.permutation(n) % CLUSTERS
    points = hidden[labels] + rng.standard_normal((n, DIMENSIONS), np.float32)
    return [points, hidden + 2 * rng.standard_normal(hidden.shape, np.float32)]


def _links(size, on_cpu):
    """Compressed rows of the links into each page, and each page's links out. A few pages have very many."""
    rng, pages = np.random.default_rng(3), max(size // LINKS_PER_PAGE, 1)
    links_in = np.bincount(
        rng.permutation(pages)[(rng.random(size) ** 3 * pages).astype(int)], minlength=pages
    )
    start, column = np.r_[0, links_in.cumsum()].astype(np.int32), rng.integers(0, pages, size, np.int32)
    return [column, start, np.bincount(column, minlength=pages).astype(np.float32)]


def _image(size, on_cpu):
    side = math.isqrt(size)
    return [np.random.default_rng(4).normal(100, 20, (side, side)).clip(0, 255).astype(np.uint8)]


def _samples(size, on_cpu):
    """Features of falling variance, and classes from a noisy linear rule."""
    rng, n = np.random.default_rng(5), max(size // FEATURES, 8 * FEATURES)
    x = rng.standard_normal((n, FEATURES), np.float32) * np.geomspace(2, 0.5, FEATURES, dtype=np.float32)
    return [x, (x @ rng.standard_normal(FEATURES, np.float32) + rng.logistic(0, 4, n) > 0).astype(np.int32)]


def _program(name, method, inputs, tolerance, passes=0.0) -> Program:
    @LastResult
    def expected(*arrays):
        library, wide = NumPyStyle(), [e.astype(float) if e.dtype == np.float32 else e for e in arrays]
        return getattr(library, method)(*library.load(method, wide))

    def check(arrays, results, is_ours):
        assert_close(results[0].astype(float), expected(arrays), tolerance)

    return Program(name, method, inputs, check, ("programs",), passes)


PROGRAMS = [
    _program("heat equation", "heat", _plate, 1e-5, passes=2 * HEAT_STEPS),
    _program("k-means", "kmeans", _points, 1e-3),
    _program("PageRank", "pagerank", _links, 1e-2),
    # A level of grey may differ by one, since peers round in float32.
    _program("histogram equalisation", "equalise", _image, 1.001 / 255, passes=3),
    _program(f"scikit-learn's PCA, {COMPONENTS} components", "pca", _samples, 1e-3),
    _program("scikit-learn's LogisticRegression", "logistic_regression", _samples, 1e-2),
]
