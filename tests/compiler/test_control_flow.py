"""Loops, early exits, Python numbers and local objects, against Python running the same function."""

import math
from dataclasses import dataclass

import numpy as np
import pytest

import pycompute as pc
from pycompute.compiler import bind
from tests.compiler.support import assert_as_python, builds, need_fp64, run

N = np.int32([1, 2, 3, 6, 7, 27, 97, 0])


def collatz(n):
    steps = 0
    while n > 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


def newton(n):
    x, target = 1, np.float32(n + 1)
    while abs(x * x - target) > 1e-3:
        x = (x + target / x) / 2
    return np.float32(x)


def smallest_factor(n):
    for k in range(2, n):
        if k * k > n:
            break
        if n % k == 0:
            return k
    else:
        return -1
    return int(n)


def downwards(n):
    total = 0
    for k in range(n, -4, -3):
        for j in reversed(range(k)):
            if j & 1:
                continue
            total += j * k
    return total + sum(k for k in range(0, 50, n + 1))


def best_so_far(n):
    best = None
    for k in range(n):
        score = (k * 7) % 5, k
        if best is None or score < best:
            best = score
    return best[1] if best is not None else -1


def generators(n):
    return (
        any(n % k == 0 for k in range(2, n))
        + 2 * all(k < 20 for k in range(n))
        + 4 * max((k ^ 5 for k in range(n)), default=9)
        + 1000 * next((k for k in range(n) if k * k > n), -1)
        + math.prod(k for k in range(1, n % 6))
    )


def digits(n):
    counts = np.zeros(10, np.int16)
    value = n * 7919
    while value:
        value, digit = divmod(value, 10)
        counts[digit] += 1
    return sum(k * count for k, count in enumerate(counts)) + counts[-1] + counts.max()


def pascal(n):
    row = np.zeros(8, np.int64)
    row[0] = 1
    for _ in range(n % 20):
        new = np.ones_like(row)
        for k in range(1, len(row)):
            new[k] = row[k] + row[k - 1]
        row = new
    return row[n % 8] + row[2:5].sum()


def matrix(n):
    grid = np.full((3, 4), n)
    grid[n % 3] = 0
    grid[1, :] += np.array([1, 2, 3, n], np.int32)
    return grid[n % 2, n % 4] + grid[-1][-1]


def lists(n):
    pair, kept = [0, 1], [k for k in (n, n + 1, n + 2) if k % 3]
    for _ in range(n % 40):
        pair = [pair[1], pair[0] + pair[1]]
    slots = [0, 0, 0]
    slots[n % 3] = 5
    if n > 5:
        kept.append(n)
    return pair[0] + len(kept) + int(sorted(kept)[-1]) + slots[1] + [10, 20][n % 2]


@dataclass
class Point:
    x: int
    y: int

    def __add__(self, other):
        return Point(self.x + other.x, self.y + other.y)

    def size(self):
        return max(abs(self.x), abs(self.y))


def objects(n):
    point = Point(0, 0)
    for k in range(n):
        point = point + Point(k, -1)
        if point.x > 30:
            point.x = 0
    return point.size()


def closures(n):
    total = 0

    def add(k, scale=2):
        nonlocal total
        total += k * scale

    for k in range(n):
        add(k) if k & 1 else add(k, scale=3)
    match total % 4:
        case 0 | 1:
            return total
        case 2 if n > 5:
            return -total
        case other:
            return other


def bools(n):
    return (not n) + (not n & 1) + (n > 2 and not n > 9) * 4 - (int(n) < 7)


def chosen_names(n):
    f, unit = (abs, "a") if n & 1 else (int, "bc")
    if n > 3:
        late = n
    return int(f(-n)) * len(unit) + (int(late) if n > 3 else 0)


def hashed(n):
    h = int(n)
    for k in range(n):
        h = (h * 6364136223846793005 + k) & 0xFFFFFFFF
    return h


def sentinel(n):
    found = -1
    for k in range(n):
        if k == 5:
            found = np.uint8(200)
    return int(found)


def iterators(n):
    items = iter((n, n + 1, n + 2))
    if n & 1:
        next(items)
    return next(items) + sum(a * b for a, b in zip((n, 2), (3, n), strict=True))


CASES = [collatz, newton, smallest_factor, downwards, best_so_far, generators, digits, pascal, matrix]
CASES += [lists, objects, closures, bools, chosen_names, hashed, sentinel, iterators]


@pytest.mark.parametrize("f", CASES)
@pytest.mark.parametrize("on", [None, "host"])
def test_as_python(f, on):
    assert_as_python(f, N, on=on)


def test_each_assignment_has_its_own_type():
    def f(n):
        x = np.int8(n)
        y = x + np.int8(100)
        x = np.float32(x)
        for k in range(n):
            y += k % 3
        return x, y, int(n) * np.int8(1), float(n) * x

    need_fp64()
    found = run(f, N)
    assert [found.dtype[k].name for k in range(4)] == ["float32", "int8", "int8", "float32"]
    with np.errstate(over="ignore"):
        assert found.tolist() == [f(n) for n in N]


def test_the_rounds_of_a_loop_promote_to_a_fixed_point():
    def f(n):
        a = b = c = np.int8(1)
        for _ in range(n):
            a, b, c = b, c, np.int64(2**40)
        return a

    assert run(f, N).tolist() == [f(n) for n in N]


def test_a_fixed_loop_whose_python_numbers_outgrow_64_bits_is_the_hosts():
    def exp(x):
        total, factorial = x * 0 + 1, 1
        for k in range(1, 26):
            factorial *= k
            total += x**k / float(factorial)
        return total

    x = np.float32([-1, 0.5, 2])
    np.testing.assert_allclose(run(exp, x), np.exp(x), rtol=1e-5)


def test_a_loop_that_needs_its_counter_on_the_host_is_unrolled():
    steps = [abs, np.negative, np.square] * 7

    def f(n):
        k = 0
        while k < len(steps):
            n = steps[k](n) % 11
            k += 1
        for k in range(20):
            n = n + int(f"{k}1")
        return n + collatz(n)

    assert_as_python(f, N)


def test_the_text_of_a_loop_does_not_grow_with_its_rounds():
    def power_of(rounds):
        def f(x):
            for _ in range(rounds):
                for k in range(1_000_000):
                    if x & k:
                        break
                x = x * 3
            return x

        return f

    assert pc.source_of(power_of(3), "i4") == pc.source_of(power_of(10**9), "i4")
    assert len(pc.source_of(power_of(3), "i4")) < 3000
    counts = []
    for rounds in (1, 5, 300):
        with np.errstate(over="ignore"):
            assert_as_python(power_of(rounds), N[:-1])
        counts.append(builds())
    assert counts[0] == counts[-1]


def test_branches_in_a_row_do_not_multiply():
    assert_as_python(lambda n: sum([k if n >> k % 7 & 1 else 0 for k in range(300)]), N)


def test_math_on_integers_is_pythons():
    need_fp64()
    big = np.int32([50_000, 3, 2**31 - 1])
    found = run(
        lambda a: (
            math.pow(a, 2),
            math.exp(np.int8(a % 9)),
            math.gcd(a, 6) * a,
            math.isqrt(a),
            math.floor(a) * 4,
        ),
        big,
    )
    assert [found.dtype[k].name for k in range(5)] == ["float64", "float64", "int32", "int64", "int64"]
    assert found["f0"].tolist() == [math.pow(a, 2) for a in big]
    assert found["f1"] == pytest.approx([math.exp(a % 9) for a in big], rel=1e-14)
    assert found[["f3", "f4"]].tolist() == [(math.isqrt(a), int(a) * 4) for a in big]


def test_type_tests_answer_as_for_a_numpy_scalar():
    def f(a):
        tests = [
            isinstance(a, np.integer),
            isinstance(a, int),
            np.isscalar(a),
            type(a) is np.int32,
            a is None,
        ]
        tests += [isinstance(int(a), int | float), type(a > 1) is bool, (a > 1) is True, (not a) is True]
        tests += [isinstance(limit, int), type(limit) is float, np.ndim(a) == 0, hasattr(a, "keys")]
        return sum(test << k for k, test in enumerate(tests))

    limit = 3
    assert_as_python(f, N)


def test_min_over_a_long_literal_range_is_a_loop():
    table = np.random.default_rng(1).permutation(200).astype("i4")

    def nearest(n):
        return min(range(200), key=lambda k: abs(table[k] - n))

    assert_as_python(nearest, N)
    assert bind(nearest, (N.dtype,))._code.has_loop
    assert_as_python(lambda n: n + (5, 6, 7)[max(range(100), key=lambda k: -abs(k - 2))], N)


def test_max_over_a_long_literal_range_takes_any_keys_that_the_host_knows():
    assert_as_python(lambda n: n + max(range(100), key=str) + max(range(100), key=lambda k: 3**k % 1000), N)


def test_a_tuple_key_may_have_plain_integers():
    table = np.int32([4, 1, 4, 9, 1])
    assert_as_python(lambda n: min(range(5), key=lambda k: (abs(table[k] - n), -k)), N)
