"""Code that fills a struct, copies it and fills it again. Left alone, Mesa drops the first stores."""

import numpy as np
import pytest

import pycompute as pc
from pycompute.runtime.kernels.volatile import with_volatile_members
from tests.support import any_bits, assert_same, keys_in_runs


def test_set_operations():
    x, y = [1, 2, 3], [2, 3, 4]
    assert list(pc.set_union(x, y)) == [1, 2, 3, 4]
    assert list(pc.set_intersection(x, y)) == [2, 3]
    assert list(pc.set_difference(x, y)) == [1]
    assert list(pc.set_symmetric_difference(x, y)) == [1, 4]


def test_reduce_by_key_of_vector_types():
    keys = np.repeat(np.int32([7, 8, 9]), [300, 500, 200])
    unique, totals = pc.reduce_by_key(keys, np.array([(1, 2)] * 1000, pc.types.int2))
    assert (unique.tolist(), totals.tolist()) == ([7, 8, 9], [(300, 600), (500, 1000), (200, 400)])


def test_zipped_ranges(rng):
    x, y = rng.integers(-99, 99, (2, 70_000), "i4")
    pairs = pc.copy(pc.views.zip(x, y))
    assert_same(pairs["f0"], x)
    assert_same(pairs["f1"], y)
    assert pc.inner_product(x, y) == x.astype("i8") @ y


def test_structs_that_the_compiler_pads(rng):
    """A kernel pairs each 2-byte value with a 4-byte count."""
    keys, values = keys_in_runs(rng, 5000, "i4"), any_bits(rng, 5000, [("low", "u1"), ("high", "u1")])
    totals = pc.reduce_by_key(keys, values, lambda s, t: (s["low"] ^ t["low"], s["high"] + t["high"]))[1]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    assert_same(totals["low"], np.bitwise_xor.reduceat(values["low"], starts))
    assert_same(totals["high"], np.add.reduceat(values["high"], starts, dtype="u1"))


def test_a_struct_in_a_users_function():
    first_of_two = pc.function("""
        typedef struct {
            int value;  // a comment; with * and {
            char tag;
        } Box;
        int first_of_two(int x) {
            Box box, copies[2];
            box.value = x;
            copies[0] = box;
            box.value = -1;
            copies[1] = box;
            return copies[x < 0].value;
        }""")
    assert list(pc.transform(np.int32([5, 6, -7]), first_of_two)) == [5, 6, -1]


@pytest.mark.parametrize(
    "text",
    [
        "typedef struct { @int a, b; @uint c[A * B]; } T; int d;",
        "struct __attribute__((packed)) Name { global const uchar *@p; @PATH(place) x; };",
        "union {\n  @int a; // it; has * and }\n#if X\n  @long b;\n#endif\n} u = {0};",
        'struct {\n#line 2 "int a; {"\n@int\n#line 3 "b;"\nb; }',
        "struct { int n; union { @int a; } u; };",
        "// struct { int a; }\nstruct T f(void) { int a; }",
    ],
)
def test_where_volatile_goes(text):
    assert with_volatile_members(text.replace("@", "")) == text.replace("@", "volatile ")
