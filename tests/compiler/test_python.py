"""Python's own constructs in a traced function: branches, loops, helpers and built-in names."""

import functools
import math
import operator
import threading
from math import cos

import numpy as np
import pytest

import pycompute as pc
from tests.compiler.support import check, need_fp64, run

X = np.array([-3.5, -1, -0.25, 0, 0.5, 2, 7.75, np.nan], "float32")
N = np.array([5, 0, -7, 3, 1, -2, 27, 6], "int32")


def by_loop(f, *arrays):
    return [f(*row) for row in zip(*arrays, strict=True)]


def test_branches_match_a_host_loop():
    def classify(x, n):
        if x > 0 and n > 1:
            kind = 1
        elif x < -2 or not n:
            kind = 2
        elif -1 <= x < 1:
            return n and 10 // n, n in (1, 3)
        else:
            kind = n or 9
        return kind, bool(x)

    assert run(classify, X, N).tolist() == by_loop(classify, X, N)


def test_branches_promote_as_where():
    need_fp64()
    cases = {
        "weak": (lambda x, n: x if n > 0 else 0, lambda x, n: np.where(n > 0, x, 0)),
        "mixed": (lambda x, n: x if n > 0 else n, lambda x, n: np.where(n > 0, x, n)),
        "numbers": (lambda x, n: 1 if x < 0 else 2.5, lambda x, n: np.where(x < 0, 1, 2.5)),
        "bools": (lambda x, n: not x, lambda x, n: x == 0),
        "constant": (lambda x, n: 2**63, lambda x, n: np.uint64(2**63)),
    }
    traced, oracles = ({name: pair[k] for name, pair in cases.items()} for k in range(2))
    check(traced, X, N, oracles=oracles)


def collatz_steps(n):
    for step in range(10):
        if n <= 1:
            return step
        n = np.where(n % 2 == 0, n // 2, 3 * n + 1)
    return -1


def test_a_fixed_loop_may_end_early():
    assert run(collatz_steps, N).tolist() == by_loop(collatz_steps, N)


def test_256_paths_are_allowed():
    def count_bits(n):
        return sum(1 if n >> bit & 1 else 0 for bit in range(8))

    values = np.arange(256, dtype="uint8")
    assert run(count_bits, values).tolist() == [n.bit_count() for n in range(256)]


def norm(*values):
    return math.sqrt(sum(value * value for value in values))


def power(x, n):
    return 1 if n == 0 else x * power(x, n - 1)


def test_builtin_names_mean_the_ufuncs():
    need_fp64()
    largest = max
    cases = {
        "min": (lambda x, n: min(x, 1), lambda x, n: np.minimum(x, 1)),
        "max by closure": (lambda x, n: largest(1, x, n), lambda x, n: np.maximum(np.maximum(1, x), n)),
        "min of a generator": (lambda x, n: min(n * k for k in (1, -2)), lambda x, n: np.minimum(n, -2 * n)),
        "max with a key": (lambda x, n: max(n, 4, key=abs), lambda x, n: np.where(abs(n) < 4, 4, n)),
        "host numbers": (lambda x, n: x * min(2, math.sqrt(9)) * int("3"), lambda x, n: x * 6),
        "float": (lambda x, n: float(x), lambda x, n: x.astype(float)),
        "int": (lambda x, n: int(n / 2), lambda x, n: (n / 2).astype(int)),
        "complex": (lambda x, n: complex(n, 2), lambda x, n: n + 2j),
        "types as dtypes": (lambda x, n: pc.cast(n, np.uint8).astype(int), lambda x, n: n.astype(int) % 256),
        "isinstance": (lambda x, n: n + isinstance(2, int) + np.iinfo(np.int8).max, lambda x, n: n + 128),
        "round": (lambda x, n: (round(x), math.floor(x)), lambda x, n: (np.rint(x), np.floor(x))),
        "recursion": (lambda x, n: power(n, 3), lambda x, n: n**3),
        "helper": (lambda x, n: norm(x, 2), lambda x, n: np.sqrt(x * x + 4)),
        "imported name": (lambda x, n: cos(x), lambda x, n: np.cos(x)),
        "atan2": (lambda x, n: math.atan2(x, 2), lambda x, n: np.arctan2(x, 2)),
        "log with a base": (lambda x, n: math.log(x, 2), lambda x, n: np.log2(x)),
        "hypot": (lambda x, n: math.hypot(x, 3, 4), lambda x, n: np.hypot(x, 5)),
        "erf": (lambda x, n: math.erf(x), lambda x, n: np.array(by_loop(math.erf, x), "float32")),
    }
    traced, oracles = ({name: pair[k] for name, pair in cases.items()} for k in range(2))
    ulps = dict.fromkeys(("imported name", "atan2", "log with a base", "hypot", "erf"), 16)
    check(traced, X, N, oracles=oracles, ulps=ulps)


class Scaler:
    def __call__(self, x):
        return math.fabs(x)

    def method(self, x):
        return max(x, -x)


@pytest.mark.parametrize(
    "f", [abs, np.abs, operator.abs, math.fabs, Scaler(), functools.partial(np.fabs), Scaler().method]
)
def test_kinds_of_callable(f):
    np.testing.assert_array_equal(run(f, X), abs(X))


class Onlooker(threading.Thread):
    def run(self):
        self.seen = (math.sqrt, cos, min, np.float32)


def test_other_threads_see_the_real_names_during_a_trace():
    onlooker = Onlooker()

    def f(x):
        onlooker.start()
        onlooker.join()
        return min(np.float32(math.fabs(x)), 100 * cos(0))

    np.testing.assert_array_equal(run(f, X), abs(X))
    assert all(map(operator.is_, onlooker.seen, (math.sqrt, math.cos, min, np.float32)))
