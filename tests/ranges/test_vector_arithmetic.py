import operator

import numpy as np
import pytest

import pycompute as pc
from tests.support import assert_same, builds, with_one_nan

A = np.int32([7, -3, 0, 12, -8])
B = np.int32([2, 5, 1, 3, 4])
X = np.float32([0.5, -2, np.nan, 9, 0])

ARITHMETIC = (
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "lshift",
    "rshift",
    "and",
    "or",
    "xor",
)


@pytest.mark.parametrize("name", [*ARITHMETIC, "lt", "le", "gt", "ge", "eq", "ne"])
def test_each_operator_in_each_form(name):
    plain = getattr(operator, f"__{name}__")
    a, b = pc.asvector(A), pc.asvector(B)
    for found, expected in ((plain(a, b), plain(A, B)), (plain(A, b), plain(A, B))):
        assert isinstance(found, pc.Vector)
        assert_same(found, expected)
    if name in ARITHMETIC:
        assert_same(getattr(b, f"__r{name}__")(a), plain(A, B))
    if name in ARITHMETIC and name != "truediv":
        assert getattr(operator, f"__i{name}__")(a, b) is a
        assert_same(a, plain(A, B))


EXPRESSIONS = {
    "weak float": lambda a, x: x * 2.5,
    "strong float": lambda a, x: x * np.float64(2.5),
    "integer with float": lambda a, x: a + 0.5,
    "mixed": lambda a, x: a + x,
    "list": lambda a, x: [1, 2, 3, 4, 5] - a,
    "reflected": lambda a, x: 10 - a,
    "numpy scalar first": lambda a, x: np.int64(10) - a,
    "no dimensions": lambda a, x: a - np.array(3, "i8"),
    "unary": lambda a, x: abs(-(+a)) + ~a,
    "huge bound": lambda a, x: a < 2**70,
    "square": lambda a, x: x**2,
    "root": lambda a, x: abs(x[:2]) ** 0.5,
    "integer power": lambda a, x: a**3,
    "ufunc": lambda a, x: np.fmax(x, 1),
    "predicate": lambda a, x: np.isnan(x),
    "dtype": lambda a, x: np.multiply(a, 2**30, dtype="i8"),
    "one element": lambda a, x: a * a[:1],
    "slices": lambda a, x: a[1:] - a[::-1][1:],
    "empty": lambda a, x: a[:0] + a[:0],
    "sum": lambda a, x: np.sum(a),
    "max": lambda a, x: np.max(a),
    "all": lambda a, x: np.all(a > -9),
    "running": lambda a, x: np.add.accumulate(a),
}


@pytest.mark.parametrize("name", EXPRESSIONS)
def test_expressions_match_numpy(name):
    found, expected = EXPRESSIONS[name](pc.asvector(A), pc.asvector(X)), EXPRESSIONS[name](A, X)
    assert_same(with_one_nan(found), with_one_nan(expected))


def test_two_results():
    for found, expected in zip(divmod(pc.asvector(A), 5), divmod(A, 5), strict=True):
        assert_same(found, expected)
    rest = pc.empty(5, "i4")
    assert np.divmod(pc.asvector(A), 5, out=(None, rest))[1] is rest
    assert_same(rest, A % 5)


def test_outputs_may_overlap_or_be_on_the_host():
    a, host = pc.asvector(A), B.copy()
    a[1:] += a[:-1]
    assert_same(a, np.int32([7, 4, -3, 12, 4]))
    host += a
    assert_same(host, np.int32([9, 9, -2, 15, 8]))
    assert_same(np.add(1, 2, out=a), np.full(5, 3, "i4"))


def test_times_and_vector_types():
    days = np.array(["2024-02-28", "NaT"], "M8[D]")
    assert_same(pc.asvector(days) + np.timedelta64(36, "h"), days + np.timedelta64(36, "h"))
    points = pc.asvector(np.float32([[1, 2], [3, 4]]), pc.types.float2)
    assert (points * (2, 3)).to_numpy().tolist() == [(2, 6), (6, 12)]


def test_new_scalars_build_nothing():
    a = pc.asvector(A)
    a + 0.5, a**3, 10 - a
    before = builds()
    for k in range(20):
        a[k % 3 :] + k / 3, a**k, k - a
    assert builds() == before


def test_other_objects_get_their_turn():
    class Other:
        def __radd__(self, left):
            return "theirs"

    a = pc.asvector(A)
    assert a + Other() == "theirs"
    assert operator.eq(a, None) is False
    assert (12 in a, 2**40 in a, "x" in a) == (True, False, False)
    with pytest.raises(TypeError):
        hash(a)


REFUSED = {
    "lengths must be equal": lambda a: a + a[1:],
    "out.0. has 5": lambda a: np.add(a[1:], 1, out=a),
    "without loss": lambda a: operator.itruediv(a, 2),
    "does not fit": lambda a: operator.iadd(a, 2**40),
    "negative power": lambda a: a**-1,
    "one dimension": lambda a: a + np.ones((5, 5)),
    "where=": lambda a: np.add(a, 1, where=B > 2, out=a),
    "add.outer": lambda a: np.add.outer(a, a),
    "no axis 1": lambda a: np.sum(a, axis=1),
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_input_raises_under_any_policy_and_changes_nothing(message):
    a = pc.asvector(A)
    with pc.error_policy("code"), pytest.raises(pc.Error, match=message):
        REFUSED[message](a)
    assert_same(a, A)


def test_a_failure_is_not_an_operand():
    with pc.error_policy("code"), pytest.raises(pc.Error, match="between 0 and"):
        pc.asvector(A) + pc.empty(-1)
