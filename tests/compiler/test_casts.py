"""Casts, and the promotion of mixed operands."""

import itertools

import numpy as np
import pytest

import pycompute as pc
from tests.compiler.support import FLOATS, INTEGERS, check, edges, need_fp64, pairs, run
from tests.support import assert_same

NUMBERS = ["bool", *INTEGERS, *FLOATS, "complex64"]


def columns(dtypes):
    """One array for each type, in which the edge values meet in many combinations."""
    rng = np.random.default_rng(1)
    return [rng.choice(edges(np.dtype(dtype).type(0).real.dtype), 2000).astype(dtype) for dtype in dtypes]


def defined(value, target):
    """NumPy leaves a float outside an integer type to the processor."""
    if value.dtype.kind not in "fc" or np.dtype(target).kind not in "iu":
        return value
    return np.where(
        (value.real > -1 if target.startswith("u") else value.real > -128) & (value.real < 127), value, 0
    )


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
def test_every_cast_is_astype():
    need_fp64()
    cases = {
        f"{source} to {target}": lambda *row, k=k, target=target: pc.cast(defined(row[k], target), target)
        for (k, source), target in itertools.product(enumerate(NUMBERS), NUMBERS)
    }
    check(cases, *columns(NUMBERS))


def to_integers(x):
    return np.uint8(x), np.int32(x), np.uint32(x), np.int64(x), np.uint64(x)


def test_floats_outside_an_integer_type_have_fixed_results():
    x = np.array([np.nan, np.inf, -1e30, -1, 300, 3e9, 1e19], "float32")
    found = run(to_integers, x)
    low32, low64, large = -(2**31), -(2**63), int(x[-1])
    assert found.tolist() == [
        *[(0, low32, 0, low64, 2**63), (0, low32, 0, low64, 0), (0, low32, 0, low64, 2**63)],
        (255, -1, 2**32 - 1, -1, 2**64 - 1),
        (44, 300, 300, 300, 300),
        (0, low32, 3 * 10**9, 3 * 10**9, 3 * 10**9),
        (0, low32, 0, low64, large),
    ]


@pytest.mark.parametrize("source", FLOATS)
def test_the_host_gives_those_results_too(source):
    """NumPy's own depend on the processor."""
    sizes = [0.5, 1, 300, 2**31, 3e9, 2**32, 2**40, 2**63, 1e19, 2**64, np.inf, np.nan]
    with np.errstate(over="ignore"):
        x = np.tile(np.array([*sizes, *np.negative(sizes)], source), 3)
    # Values that float32 holds need no other kernel.
    x = x.astype("f4").astype(source)
    on_device = run(to_integers, x.astype("f4"))
    for field in on_device.dtype.names:
        expected = on_device[field]
        target = expected.dtype
        assert_same(pc.cast(x, target), expected)
        assert [pc.cast(value, target) for value in x] == expected.tolist()
        assert_same(pc.transform(x, lambda v, target=target: v.astype(target), on="host"), expected)
        assert_same(pc.cast(x[:3], target), expected[:3])


def test_float16_rounds_once_at_every_tie():
    need_fp64()
    halves = np.arange(1 << 16, dtype="uint16").view("float16")
    with np.errstate(all="ignore"):
        ties = (halves.astype("float64") + np.roll(halves, -1)) / 2
    ties[0x7BFF] = 65520  # halfway to infinity
    cases = {"widen": lambda h, tie: np.float32(h)}
    for shift in (1, 1 + 2**-40, 1 - 2**-40, 1 + 2**-22):
        cases[f"double {shift}"] = lambda h, tie, shift=shift: np.float16(tie * shift)
        cases[f"float {shift}"] = lambda h, tie, shift=shift: np.float16(np.float32(tie * shift))
    check(cases, halves, ties)


def test_mixed_types_promote_as_in_numpy():
    need_fp64()
    cases = {
        f"{NUMBERS[j]} + {NUMBERS[k]}": lambda *row, j=j, k=k: row[j] + row[k]
        for j, k in itertools.combinations(range(len(NUMBERS)), 2)
    }
    cases |= {
        "weak": lambda *row: (row[0] + 1, row[1] + 1, row[1] + 0.5, row[9] * 0.1, row[10] + 1j, row[2] / 300),
        "strong": lambda *row: (
            row[1] + np.int32(1),
            np.float64(0.1) * row[10],
            np.array(3, "uint8") + row[1],
        ),
        "comparisons": lambda *row: (row[5] < row[6], row[7] == row[11], np.float32(1) < row[1], row[0] == 2),
        "float functions": lambda *row: (np.sqrt(row[2]), np.sqrt(row[4]), np.sqrt(row[5]), row[1] / row[2]),
        "logic": lambda *row: (np.logical_and(row[10], row[1]), np.logical_or(row[0], 0.0)),
    }
    check(cases, *columns(NUMBERS))


def test_int64_compares_exactly_with_uint64():
    signed = np.array([-(2**63), -1, 0, 2**53, 2**53 + 1, 2**63 - 1], "int64")
    unsigned = np.array([0, 2**53, 2**53 + 1, 2**63 - 1, 2**63, 2**64 - 1], "uint64")
    cases = {
        ufunc.__name__: lambda a, b, ufunc=ufunc: (ufunc(a, b), ufunc(b, a), ufunc(a.astype("int8"), b))
        for ufunc in (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal)
    }
    check(cases, *pairs(signed, unsigned))


def test_cast_also_runs_on_the_host():
    assert pc.cast(np.array([1.9, -1.9]), np.int8).tolist() == [1, -1]
    assert type(pc.cast(3, np.float32)) is np.float32
    assert pc.cast((1, 2), pc.types.float2).item() == (1.0, 2.0)


def test_float64_is_needed_only_where_numpy_gives_it(monkeypatch):
    monkeypatch.setattr(pc.Device, "supports", lambda device, capability: False)
    x = pc.asvector(np.array([-1, 4], "float32"), on=pc.Context(pc.default_device()))

    def f(x):
        return (
            x * 0.1 + 2 // x,
            np.float32(int(x)) / 2,
            np.float16(x) ** 2,
            abs(x * 1j),
            1.5 if x > 0 else 0.5,
        )

    assert pc.transform(x, f, dtype="f4,f4,f4,f4,f4").to_numpy()[1].item() == (np.float32(0.4), 2, 16, 4, 1.5)
    with pytest.raises(pc.UnsupportedError, match="no float64"):
        pc.transform(x, lambda x: np.float32(int(x) / 2))
