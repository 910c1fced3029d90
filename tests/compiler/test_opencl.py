"""Functions written in OpenCL C."""

import contextlib
import random

import numpy as np
import pytest

import pycompute as pc
from tests.compiler.support import builds, run
from tests.opencl.support import need

N = np.array([-3, 0, 1, 7], "int32")


def test_a_function_is_an_operator():
    add = "unsigned long add(const unsigned long a, ulong b) { return a + b; }"
    assert pc.reduce(pc.asvector(abs(N)), pc.function(add)) == 11
    before = builds()
    assert pc.reduce(pc.asvector(abs(N)), pc.function(add)) == 11
    assert builds() == before


def test_a_function_may_call_the_drivers_extensions(device):
    need(device, "cl_intel_subgroups")
    own = pc.function("int own(int x) { return intel_sub_group_shuffle_xor(x, 0u); }")
    assert run(own, N[:1]).tolist() == [-3]


def test_a_shared_helper_is_defined_once():
    # A name that a macro declares is not renamed, so a second copy of this text would not build.
    twice = pc.function("""
        #define DECLARE(name) constant int name##_factor = 2
        DECLARE(the);
        void twice(int *x) { *x *= the_factor; }
    """)
    f = pc.function("int f(int x) { twice(&x); return x + 1; }", uses=[twice])
    g = pc.function("int g(int x) { twice(&x); return f(x); }", uses=[f, twice])
    assert run(lambda n: f(n) + g(n) + f(1), N).tolist() == (2 * N + 1 + 4 * N + 1 + 3).tolist()


def test_names_clash_with_nothing():
    first = pc.function("""
        #define INLINE 100
        typedef int Env;
        enum { T = 1, ENV_INIT };
        constant int e[2] = {3, 4}, n = 5;
        inline int min(int a) { return a * 10; }
        int f(int x) { Env i = min(x); return i + T + ENV_INIT + e[1] + n + INLINE; }
    """)
    second = pc.function("#define INLINE 2\nint f(int x) { return min(x, INLINE); }")
    third = pc.function("\ufeff// größe {\r\nint transform(int x) { /* } */ return -x; }\r\n")
    assert run(lambda n: (first(n), second(n), third(n)), N).tolist() == [
        (10 * n + 112, min(n, 2), -n) for n in N
    ]


def test_structs_and_vector_types():
    body = np.dtype([("tag", "u1"), ("mass", "f4"), ("at", pc.types.float3), ("ids", "i2", (2, 2))])
    mass = pc.function("float mass(Body b) { return b.mass * b.ids[1][0]; }", types={"Body": body})
    move = pc.function(
        "Body move(Body b, float3 by) { b.at += by; b.mass = mass(b); b.tag++; return b; }", uses=[mass]
    )
    swap = pc.function("float2 swap(float2 z) { return z.yx; }")
    data = np.array([(1, 2.5, (1, 2, 3), [[0, 1], [2, 3]])], body)
    found = run(lambda b: (move(b, (b.tag, 10, 0.5)), swap(b.mass + 1j)), data)
    np.testing.assert_array_equal(found["f0"], np.array([(2, 5, (2, 12, 3.5), [[0, 1], [2, 3]])], body))
    assert found["f1"].dtype == pc.types.float2
    assert found["f1"].tolist() == [(1, 2.5)]


def test_a_call_on_a_path_that_is_not_taken_does_not_run():
    # With n = 0 this would divide by zero.
    digits = pc.function("int digits(int n) { int k = 0; for (int x = 99; x; x /= n) k++; return k; }")
    assert run(lambda n: digits(n) if n > 1 else -1, N).tolist() == [-1, -1, -1, 3]


def test_a_build_error_shows_the_line():
    broken = pc.function("int broken(int x) {\n    return x + missing;\n}")
    with pytest.raises(pc.BuildError, match=r"return x \+ missing;") as caught:
        run(broken, N)
    assert "missing" in caught.value.log


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pc.function("x * x"), "defines no function"),
        (lambda: pc.function("int f(int x) { return x;"), "unmatched '{'"),
        (lambda: pc.function(b"int f(int x) { return x; }"), "as a str"),
        (lambda: pc.function(" " * 2**21), "limit"),
        (lambda: pc.function("int f(int x) { return x; }", uses=[abs]), "uses="),
        (lambda: pc.function("int f(int x) { return x; }", types={"a b": "i4"}), "types="),
        (lambda: pc.function("int f(int x) { return x; }")(1), "tracing"),
        (lambda: run(pc.function("int f(global int *x) { return *x; }"), N), "by value"),
        (lambda: run(pc.function("Point f(int x) { }"), N), "'Point'"),
        (lambda: run(pc.function("int f(int x, int y) { return x; }"), N), "takes 2 arguments"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(pc.Error, match=message):
        make()


def test_any_text_is_accepted_or_refused_cleanly():
    pieces = [
        *"(){}[];,=*\"'#\\\n",
        "int",
        "f",
        "x",
        "/*",
        "*/",
        "//",
        "enum",
        "__attribute__",
        "int g(int x) {}",
    ]
    rng = random.Random(0)
    accepted = 0
    for _ in range(3000):
        with contextlib.suppress(pc.Error):
            accepted += repr(pc.function(" ".join(rng.choices(pieces, k=rng.randrange(12))))).startswith("<")
    assert 0 < accepted < 3000
