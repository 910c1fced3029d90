"""Structs, tuples, array members and vector types."""

import numpy as np
import pytest

import pycompute as pc
from tests.compiler.support import need_fp64, run

MIXED = [("c", "i1"), ("d", "f8"), ("s", "i2")]
LAYOUTS = [
    np.dtype([("x", "u4", 2), ("y", "f4"), ("z", "u4", 3)]),
    np.dtype(MIXED, align=True),
    np.dtype(MIXED),
    pc.types.float3,
    np.dtype([("global", "i4"), ("größe", "f2"), ("a b; */", "?"), ("dtype", "u1")]),
    np.dtype({"names": ["late", "early"], "formats": ["i4", "i2"], "offsets": [9, 2], "itemsize": 15}),
    np.dtype([("tag", "u1"), ("inner", np.dtype(MIXED, align=True), 2), ("m", "i2", (2, 3)), ("t", "M8[s]")]),
]
POINT = np.dtype([("x", "i4"), ("y", "f4")])
POINTS = np.array([(1, 2.5), (1, -1), (0, 9), (1, 2.5), (-3, np.nan)], POINT)


def filled(dtype, length=5):
    """Bytes below 64, so that no float is a NaN; padding is filled too."""
    array = np.random.default_rng(0).integers(0, 64, length * dtype.itemsize, dtype="uint8").view(dtype)
    for name in dtype.names:
        if dtype[name].kind == "b":
            array[name] = np.arange(length) % 2
    return array


def scalars(value, dtype, at=lambda value, k: value[k]):
    """Every scalar of a struct, in order."""
    if dtype.names:
        return [each for name in dtype.names for each in scalars(value[name], dtype[name], at)]
    if dtype.shape:
        row = np.dtype((dtype.base, dtype.shape[1:]))
        return [each for k in range(dtype.shape[0]) for each in scalars(at(value, k), row, at)]
    return [value]


def test_layouts_keep_every_byte_and_every_field_is_readable():
    need_fp64()
    arrays = [filled(dtype) for dtype in LAYOUTS]
    found = run(lambda *row: tuple((each, tuple(scalars(each, each.dtype))) for each in row), *arrays)
    raw = found.view("uint8").reshape(len(found), -1)
    for name, array in zip(found.dtype.names, arrays, strict=True):
        start = found.dtype.fields[name][1]
        assert raw[:, start : start + array.itemsize].tobytes() == array.view("uint8").tobytes()
        fields = found[name]["f1"]
        expected = scalars(array, array.dtype, lambda value, k: value[:, k])
        assert [fields[each].tolist() for each in fields.dtype.names] == [each.tolist() for each in expected]


def test_fields_by_attribute_name_position_and_unpacking():
    def f(p):
        x, y = p
        return p.x + p["x"] + p[0] + p[-2] + x, y, len(p), p[:1]

    assert run(f, POINTS[:3]).tolist() == [(5, 2.5, 2, (1,)), (5, -1, 2, (1,)), (0, 9, 2, (0,))]


def test_structs_compare_and_choose_as_tuples():
    def f(p, q):
        return (
            p == q,
            p != q,
            p < q,
            p >= q,
            p == (1, 2.5),
            p > first,
            min(p, q).x,
            np.where(p.x, p, (7, 8)).x,
        )

    first = POINTS[1]
    left, right = np.repeat(POINTS, 5), np.tile(POINTS, 5)
    expected = [
        (p == q, p != q, p < q, p >= q, p == (1, 2.5), p > (1, -1), min(p, q)[0], p[0] or 7)
        for p, q in zip(left.tolist(), right.tolist(), strict=True)
    ]
    assert run(f, left, right).tolist() == expected


def test_a_tuple_is_cast_to_a_struct_by_position():
    target = np.dtype([("n", "u1"), ("pair", "f4", 2), ("p", POINT)])
    found = pc.transform(pc.asvector([1, 300], "int32"), lambda n: (n, [n, 0.5], (n, -n)), dtype=target)
    expected = np.array([(1, [1, 0.5], (1, -1)), (44, [300, 0.5], (300, -300))], target)
    np.testing.assert_array_equal(found.to_numpy(), expected)


def test_array_members_compute_and_take_a_traced_index():
    data = np.zeros(4, [("v", "i4", 3), ("m", "i4", (2, 2)), ("i", "i1")])
    data["v"], data["m"], data["i"] = (
        np.arange(12).reshape(4, 3),
        np.arange(16).reshape(4, 2, 2),
        [-1, 1, 2, -3],
    )
    found = run(lambda s: (s.v * 2 + s.v, s.v[s.i], s.m[1, 0], np.sum(s.m), np.dot(s.v, s.v), max(s.v)), data)
    v, m = data["v"], data["m"]
    expected = (v * 3, v[range(4), data["i"]], m[:, 1, 0], m.sum((1, 2)), (v * v).sum(1), v.max(1))
    for name, values in zip(found.dtype.names, expected, strict=True):
        np.testing.assert_array_equal(found[name], values)


@pytest.mark.parametrize(("dtype", "width"), [(pc.types.float3, 3), (pc.types.uchar16, 16)])
def test_vector_types_compute_lane_by_lane(dtype, width):
    lanes = (np.arange(4 * width).reshape(4, width) * 7).astype(dtype[0])
    data = np.zeros(4, dtype)
    for k, name in enumerate(dtype.names):
        data[name] = lanes[:, k]
    found = run(lambda v: (v * v + 1, v.y - v, max(v, 9), v * np.float32(0.5), v + tuple(range(width))), data)
    steps = np.arange(width, dtype=lanes.dtype)
    expected = (
        lanes * lanes + 1,
        lanes[:, 1:2] - lanes,
        np.maximum(lanes, 9),
        lanes * np.float32(0.5),
        lanes + steps,
    )
    assert found.dtype[0] == dtype
    assert found.dtype[3] == getattr(pc.types, f"float{width}")
    for name, values in zip(found.dtype.names, expected, strict=True):
        np.testing.assert_array_equal(found[name].tolist(), values)


def test_vector_types_have_opencl_sizes():
    assert [dtype.itemsize for dtype in (pc.types.char2, pc.types.float3, pc.types.double16)] == [2, 16, 128]
    assert pc.types.float4.names == ("x", "y", "z", "w")


def test_an_operator_on_structs_keeps_their_field_names():
    data = POINTS[:4]
    total = pc.reduce(pc.asvector(data), lambda p, q: (p.x + q.x, max(p.y, q.y)))
    assert total.dtype == POINT
    assert total.item() == (3, 9)


def test_host_values_become_elements():
    fields = [
        (True, "float16"),
        (2.0, "uint8"),
        (np.int64(-3), "int8"),
        (1.5, "complex64"),
        ("2026-01-02", "M8[s]"),
        (np.timedelta64(2, "s"), "m8[ms]"),
        ((1, [2, 3]), [("a", "u1"), ("b", "i2", 2)]),
    ]
    value = tuple(value for value, _ in fields)
    dtype = np.dtype([(f"m{k}", dtype) for k, (_, dtype) in enumerate(fields)])
    np.testing.assert_array_equal(pc.full(2, value, dtype).to_numpy(), np.array([value] * 2, dtype))


def test_any_byte_but_zero_in_a_bool_field_is_true():
    dtype = np.dtype([("on", "?"), ("flags", "?", 2)])
    raw = np.uint8([[2, 0, 255], [0, 7, 0], [1, 1, 4]])
    data, truth = raw.view(dtype).reshape(-1), (raw != 0).astype(np.int64)
    in_c = pc.function("int f(Flags s) { return s.on + s.flags[1]; }", types={"Flags": dtype})
    found = run(lambda s: (~s.on, s.on == s.flags[1], np.sum(s.flags), s.flags[s.on + 0] + 0, in_c(s)), data)
    assert found.tolist() == [(not on, on == b, a + b, (a, b)[on], on + b) for on, a, b in truth.tolist()]
    assert pc.copy(pc.asvector(data)).to_numpy().tobytes() == raw.tobytes()


def test_sums_of_vector_types_are_as_wide_as_numpys():
    rows = np.full((300, 2), (200, 3), np.uint8)
    x = pc.asvector(rows, pc.types.uchar2)
    total = pc.reduce(x)
    assert (total.dtype, total.item()) == (pc.types.ulong2, tuple(rows.sum(axis=0)))
    assert pc.inner_product(x, x).item() == (300 * 200 * 200, 300 * 9)
