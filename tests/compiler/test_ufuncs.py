"""Every element-wise ufunc, on the edge values of every type."""

import numpy as np
import pytest

from tests.compiler.support import FLOATS, INTEGERS, check, edges, need_fp64, pairs

UFUNCS = {each for each in vars(np).values() if isinstance(each, np.ufunc) and not each.signature}
# OpenCL bounds the error of these, where the others are rounded correctly.
INEXACT = """cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh arcsin arccos arctan arctan2
arcsinh arccosh arctanh hypot power float_power logaddexp logaddexp2"""


def ufunc_cases(dtype):
    """The ufuncs that have a loop for this very type."""
    cases = {}
    for ufunc in sorted(UFUNCS, key=lambda each: each.__name__):
        if any(loop.startswith(np.dtype(dtype).char * ufunc.nin + "-") for loop in ufunc.types):
            cases[ufunc.__name__] = lambda a, b, ufunc=ufunc: ufunc(*(a, b)[: ufunc.nin])
    return cases


def test_bool():
    cases = ufunc_cases(bool)
    cases |= {"floor division": lambda a, b: a // b, "square": lambda a, b: a**2, "sum": lambda a, b: a + 1}
    check(cases, *pairs(edges(bool), edges(bool)))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers(dtype):
    cases = ufunc_cases(dtype)
    top = np.iinfo(dtype).max
    cases |= {
        "power": lambda a, b: a ** (b & top),
        "reciprocal": lambda a, b: np.reciprocal(a | 1),  # NumPy's 1 / 0 depends on the processor
        "fixed powers": lambda a, b: (a**0, a**1, a**2, a**7, a**100),
        "fixed divisors": lambda a, b: (a // 1, a % 1, a // 8, a % 8, a // 7, a % 7, a // 0, a % 0, a // top),
        "fixed shifts": lambda a, b: (a << 3, a >> 3, a << 64, a >> 64, 1 << b),
        "overflow": lambda a, b: (a + 1 > a, -a < 0, abs(a) < 0, a * 2 // 2),
        "beyond the type": lambda a, b: (a < 2**64, a == -(2**70), a > -129, a > -1, a != top + 1),
        "clip": lambda a, b: (np.clip(a, 2, b), np.clip(a, None, 5), np.clip(a, -(2**70), 2**70)),
    }
    check(cases, *pairs(edges(dtype), edges(dtype)))


@pytest.mark.parametrize("dtype", FLOATS)
def test_floats(dtype):
    if dtype == "float64":
        need_fp64()
    cases = ufunc_cases(dtype)
    # Which zero wins depends on NumPy's build.
    for name in ("minimum", "maximum", "fmin", "fmax", *(["nextafter"] if dtype == "float16" else [])):
        cases[name] = lambda a, b, f=cases[name]: f(a, b) + 0
    for name in ("logaddexp", "logaddexp2"):  # near 0 these cancel, so only the absolute error is small
        cases[name] = lambda a, b, f=cases[name]: abs(f(a, b)) + 1
    cases |= {
        "ldexp": lambda a, b: np.ldexp(a, np.clip(np.where(b == b, b, 0), -9999, 9999).astype(np.int32)),
        "frexp": lambda a, b: np.frexp(np.where(np.isfinite(a), a, 1)),
        "no contraction": lambda a, b: a * b + a,
        "exact powers": lambda a, b: (a**0, a**1, a**2, a**-1, abs(a) ** 0.5),
        "powers": lambda a, b: (a**3, a**8, a**9, a**-2, a**1.5, 2**a),
        "round": lambda a, b: (np.round(a), np.round(a, 1), np.round(a, -1)),
        "weak numbers": lambda a, b: (a * 0.1, 3 - a, a < 0.1, a + 1e300, a == 2**70, a * np.inf, a + np.nan),
    }
    ulps = dict.fromkeys([*INEXACT.split(), "powers"], 1 if dtype == "float16" else 16)
    check(cases, *pairs(edges(dtype), edges(dtype)), ulps=ulps)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex(dtype):
    if dtype == "complex128":
        need_fp64()
    halves = [-3, -1.5, -0.25, -0.0, 0, 0.5, 2]
    values = np.array([complex(real, imag) for real in halves for imag in halves], dtype)
    cases = ufunc_cases(dtype)
    cases |= {
        "fixed powers": lambda a, b: (a**0, a**2, a**3, a**-2, a**0.5, a**1.5),
        "halves": lambda a, b: (a.real, a.imag, a.conjugate(), np.angle(a), a.real + 1j * b.imag),
    }
    check(cases, *pairs(values, values), ulps=dict.fromkeys(cases, 32))


def test_complex_nan_and_infinity():
    halves = [0, 1, -2, 1e30, np.inf, np.nan]
    values = np.array([complex(real, imag) for real in halves for imag in halves], "complex64")
    names = """add subtract equal not_equal less less_equal greater greater_equal minimum maximum fmin fmax
    isnan isinf isfinite absolute divide sqrt logical_and"""
    cases = {name: f for name, f in ufunc_cases("complex64").items() if name in names.split()}
    check(cases, *pairs(values, values), ulps=dict.fromkeys(("absolute", "divide", "sqrt"), 8))
