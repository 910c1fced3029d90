"""What cannot be traced or held is refused, with its name, before anything is built."""

import functools
import itertools
import math

import numpy as np
import pytest

import pycompute as pc
from tests.compiler.support import builds, run

N = np.arange(4, dtype="int32")
POINTS = np.zeros(2, [("x", "f4"), ("y", "f4"), ("n", "i4")])


def long_text(x):
    return sum([x ^ k for k in range(10**9)])


def recurses(x):
    return 1 if x < 2 else x * recurses(x - 1)


def grows(x):
    found = []
    while x > 0:
        found.append(x)
        x -= 1
    return len(found)


def changes_kind(x):
    value = "none"
    for k in range(x):
        value = k
    return value


def endless(x):
    while True:
        x += 1


def always_raises(x):
    raise KeyError("not yet")


def generates(x):
    def upto():
        yield from range(x)

    return sum(upto())


def nested(value, depth):
    return functools.reduce(lambda inner, _: (inner,), range(depth), value)


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (lambda x: [k for k in range(x)], "must be a `for` or `while` statement"),  # noqa: C416
        (lambda x: {x: 2}[1], "dict key"),
        (lambda x: np.zeros(x)[0], "fixed length"),
        (lambda x: range(x / 2)[0], "range takes integers"),
        (lambda x: x is x + 1, "compare them with =="),
        (lambda x: print(x), "printed"),
        (lambda x: f"{x}", "formatted"),
        (lambda x: "text", "type str"),
        (lambda x: x + N, "whole ndarray"),
        (lambda x: x.bit_length(), "bit_length"),
        (lambda x: x[0], "cannot be indexed"),
        (lambda x: np.cumsum(x), "np.cumsum"),
        (lambda x: np.linalg.norm(x), r"np\.linalg\.norm.*write a loop"),
        (lambda x: np.zeros((2, 2), x.dtype).sum(0), "np.sum cannot be traced with an axis"),
        (lambda x: pow(x, 5, 7), "pow with a modulus"),
        (lambda x: np.add.reduce(x), r"np\.add\.reduce"),
        (lambda x: np.add(x, 1, dtype="i8"), "dtype="),
        (lambda x: math.factorial(x), "math.factorial"),
        (always_raises, "fails for every element: KeyError: 'not yet'"),
        (recurses, "write a loop"),
        (grows, "change the length of a list"),
        (changes_kind, "for 'value', the rounds of a loop give different values"),
        (endless, "never returns"),
        (generates, "source text is at hand.*it uses `yieldfrom`"),
        (lambda x: x if x else None, "returns None"),
        (lambda x: None, "returns None"),
        (lambda x: (x, x) if x else x, "different numbers of values"),
        (lambda x: x if x else np.datetime64("2026"), "no common type"),
        (lambda x: np.float32(x) & 1, "bitwise_and is not defined for float32"),
        (lambda x: x**-1, "negative integer power"),
        (lambda x: x + 2**31, "2147483648 does not fit int32"),
        (lambda x: x + 1 // 0, "ZeroDivisionError"),
        (lambda x: pc.cast(x, str), "cannot hold"),
        (lambda x, y: x, "takes 2 arguments"),
        (np.add, "takes 2 arguments"),
        (3, "expected a function"),
        (long_text, "limit of 20000 operations"),
        (lambda x: (x,) * 257, "limit of 1024"),
        (lambda x: nested(x, 1000), "limit of 16"),
    ],
)
def test_untraceable_constructs_are_named(f, message):
    before = builds()
    with pytest.raises(pc.Error, match=message):
        run(f, N)
    assert builds() == before


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (lambda p: p.z, "its fields are x, y, n"),
        (lambda p: p["z"], "no field 'z'"),
        (lambda p: p[3], "outside"),
        (lambda p: p + p, "compute with their fields"),
        (lambda p: 1 if p else 0, "no truth value"),
        (lambda p: p == (1, 2), "different numbers of members"),
        (lambda p: pc.cast(p, np.float32), "cannot convert"),
    ],
)
def test_misused_structs(f, message):
    with pytest.raises(pc.Error, match=message):
        run(f, POINTS)


def test_an_index_must_be_an_integer():
    table = pc.asvector(N)
    with pytest.raises(TypeError, match="must be an integer"):
        run(lambda p: table[p.x], POINTS)


def test_impure_functions_are_caught_where_it_shows():
    counter, kept = itertools.count(), []
    with pytest.raises(pc.Error, match="captured iterator"):
        run(lambda x: 1 if x > next(counter) else 2, N)
    with pytest.raises(pc.Error, match="cannot change a captured list"):
        run(kept.append, N)
    assert (next(counter), kept) == (0, [])


def test_a_failure_to_trace_obeys_the_policy():
    with pc.error_policy("code"):
        result = pc.transform(pc.asvector(N), lambda x: pc.cast(x, object))
    assert pc.status(result) != 0
    assert "cannot hold" in str(result.error)


@pytest.mark.parametrize(
    ("dtype", "message"),
    [
        (object, "cannot hold"),
        ("U3", "cannot hold"),
        ("V8", "cannot hold"),
        (np.longdouble, "cannot hold"),
        ([("name", "S4")], "cannot hold"),
        ([("none", "i4", 0)], "cannot hold"),
        ("no such type", "not a dtype"),
        ([("big", "u1", 1025)], "limit of 1024"),
        ({"names": ["a", "b"], "formats": ["i4", "i4"], "offsets": [0, 2]}, "overlap"),
        (functools.reduce(lambda inner, _: [("a", inner)], range(20), "i4"), "limit of 16"),
    ],
)
def test_element_types_that_a_device_cannot_hold(dtype, message):
    with pytest.raises(TypeError, match=message):
        pc.empty(1, dtype)


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (300, "uint8"),
        (-1, "uint64"),
        (np.int64(300), "int8"),
        (0.5, "int32"),
        (math.nan, "int32"),
        (2, "bool"),
        (1e300, "float32"),
        (1j, "float32"),
        ("1", "int32"),
        (None, "float32"),
        (np.timedelta64(1500, "ms"), "m8[s]"),
        ("soon", "M8[s]"),
        ((1, 2), POINTS.dtype),
        (1, POINTS.dtype),
    ],
)
def test_values_that_do_not_fit(value, dtype):
    with pytest.raises(pc.Error, match=r"does not fit|cannot be|is not a|members|tuple"):
        pc.full(1, value, dtype)


@pytest.mark.parametrize(
    "risky", [lambda x: 1 / float(x), lambda x: 7 % int(x), lambda x: math.sqrt(x - 3), lambda x: int(x / x)]
)
def test_a_try_cannot_wait_for_arithmetic_to_raise(risky):
    def f(x):
        try:
            return risky(x)
        except (ZeroDivisionError, ValueError):
            return -1

    with pytest.raises(pc.Error, match=r"`try` cannot catch.*line \d+"):
        run(f, N)
