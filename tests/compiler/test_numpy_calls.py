"""NumPy's functions and methods mean the same on rows, private arrays and array fields as in Python."""

import numpy as np
import pytest

import pycompute as pc
from tests.compiler.support import assert_as_python

PLACES = np.arange(3, dtype="i4")
M = np.int32([[1, 5, 3], [4, 2, 6], [9, 0, 2]])
Z = (M + 1j * M[::-1]).astype("c8")
RECORDS = np.zeros(3, [("z", "c8", 3), ("m", "i4", 3)])
RECORDS["z"], RECORDS["m"] = Z, M


def dot_with_a_number(i):
    return np.sum(np.dot(M[i], i + 2) * M[i]) + 1000 * (M[i].dot(2) > 5).sum()


def store_to_a_chosen_array(i):
    a, b = np.array(M[i]), np.array(M[0])
    chosen = a if i else b
    chosen[0] = 7
    return a[0] + 10 * b[0]


def store_after_a_choice(i):
    a, b = np.array(M[i]), np.array(M[0])
    chosen = [a, b][i % 2]
    a[0] = 7
    return chosen[0]


def store_after_an_optional_choice(i):
    a, chosen = np.array(M[i]), None
    if i:
        chosen = a
    a[0] = 7
    return 0 if chosen is None else chosen[0]


def chosen_in_a_loop(i):
    best = np.zeros(3, np.int32)
    for k in range(i + 1):
        doubled = M[k] * 2
        if doubled.sum() > best.sum():
            best = doubled
    return best[1]


def methods_give_arrays(i):
    return (M[i].clip(2, 4) > 2).sum()


def row_chosen_by_key(i):
    return (max(M[i], M[1], key=lambda row: row[0]) > 2).sum()


def row_of_a_long_list(i):
    rows = [M[k % 3, :] + 0 * i for k in range(17)]
    return (rows[i + 14] > 2).sum()


def row_stored_in_a_list(i):
    rows = [M[i], M[i] + 1]
    rows[i % 2] = M[i] * 2
    return (rows[0] > 4).sum() + 10 * (rows[1] > 4).sum()


@pytest.mark.parametrize(
    "f",
    [
        dot_with_a_number,
        store_to_a_chosen_array,
        store_after_a_choice,
        store_after_an_optional_choice,
        chosen_in_a_loop,
        methods_give_arrays,
        row_chosen_by_key,
        row_of_a_long_list,
        row_stored_in_a_list,
    ],
)
def test_rows(f):
    assert_as_python(f, PLACES)


def parts_of_a_field(record):
    return np.imag(record["z"]).sum() + 100 * record["z"].real.max()


def slices_of_a_field(record):
    m = record["m"]
    second, third = m[1:]
    return max(m[:2] + m[1:]) + 100 * max(m[1:] * 2) + 10_000 * (second - third + len(m[3:]))


@pytest.mark.parametrize("f", [parts_of_a_field, slices_of_a_field])
def test_array_fields(f):
    assert_as_python(f, RECORDS)


def test_parts_of_a_whole_row_are_refused():
    with pytest.raises(TypeError, match="take those of its elements"):
        pc.transform(PLACES, lambda i: np.imag(Z[i]).sum())


def test_dot_does_not_broadcast():
    with pytest.raises(TypeError, match="equal lengths, not 3 and 1"):
        pc.transform(PLACES, lambda i: np.dot(M[i], M[i, :1]))


def test_a_number_does_not_compare_with_a_list():
    with pytest.raises(TypeError, match="cannot be compared with a tuple or a list"):
        pc.transform(PLACES, lambda i: np.any(i == [0, 5]))


_RNG = np.random.default_rng(20)
FIELDS = np.zeros(40, [("a", "i4", 3), ("b", "i4", 3), ("square", "i4", (3, 3)), ("k", "i4")])
for _name in FIELDS.dtype.names:
    FIELDS[_name] = _RNG.integers(0, 3, FIELDS[_name].shape)


def assert_all_as(expected, functions):
    """One kernel for all the functions."""
    found = pc.transform(FIELDS, lambda p: tuple(f(p) for f in functions))
    for name, f in zip(found.dtype.names, expected, strict=True):
        assert found[name].tolist() == [f(p) for p in FIELDS.copy()], name


def mask_of_a_loop(p):
    mask = p["a"] > 0
    for k in range(p["k"]):
        mask = mask & (p["b"] != k)
    return mask.sum()


def test_array_fields_compare_and_broadcast_as_numpys():
    functions = [
        lambda p: np.any(p["a"] > 1),
        lambda p: (p["a"] == p["b"]).all(),
        lambda p: np.sum(p["a"] > 0),
        lambda p: sum(1 <= p["a"]),  # noqa: SIM300
        lambda p: any(~(p["a"] < (1, 2, 1))),
        lambda p: (p["a"] < p["b"])[p["k"]],
        lambda p: ((p["a"] > 0) * p["b"]).sum(),
        lambda p: (p["a"] > 0).astype(np.int32).sum(),
        lambda p: np.where(p["a"] > 0, p["b"], -1).sum(),
        lambda p: np.where(p["a"] > 0, (1, 10, 100), 0).sum(),
        lambda p: (p["a"] > 1 if p["k"] else p["b"] > 1).sum(),
        lambda p: np.sum(p["a"] > 1 if p["k"] else True),
        lambda p: (p["square"] + p["a"])[0, 2],
        lambda p: (p["square"] > p["a"]).sum(),
        lambda p: np.where(p["k"], p["square"], p["a"])[2, 0],
        lambda p: 2 in p["square"],
        lambda p: np.sum(p["a"] if p["k"] else 1),
        lambda p: np.sum(p["a"] if p["k"] else p["square"]),
        mask_of_a_loop,
    ]
    assert_all_as(functions, functions)


def test_a_comparison_of_fields_is_that_of_tuples_where_one_bool_is_needed():
    def using(convert):
        def less(p):
            return convert(p["a"]) < convert(p["b"])

        return [
            lambda p: 5 if less(p) else 7,
            lambda p: not less(p),
            lambda p: int(less(p)),
            lambda p: bool(less(p) & (p["k"] > 0)),
            lambda p: bool(p["k"] == 1 or less(p)),
            lambda p: bool(less(p) if p["k"] else convert(p["a"]) == (1, 1, 1)),
            lambda p: convert(p["a"]) in ((0, 1, 2), convert(p["b"])),
            lambda p: (p["k"], convert(p["a"])) < (1, convert(p["b"])),
            lambda p: 5 * (less(p) or p["k"] > 1),
            lambda p: (0, 1, 1) < convert(p["a"]) < convert(p["b"]),
            lambda p: max(p["a"], p["b"], key=convert)[2],
        ]

    assert_all_as(using(tuple), using(lambda field: field))


def test_a_returned_comparison_is_one_bool_for_a_predicate():
    def less(p, q):
        return p["k"] < q["k"] or (p["k"] == q["k"] and p["a"] < q["a"])

    def least(p, q):
        return np.where(p["a"] <= q["a"], p, q)

    rows = [(p["k"], *p["a"]) for p in FIELDS]
    assert pc.min_element(FIELDS, less=less) == rows.index(min(rows))
    assert tuple(pc.reduce(FIELDS, least)["a"]) == min(row[1:] for row in rows)
    counts = pc.count_if(FIELDS.reshape(2, -1), lambda p: p["a"] < p["b"], axis=1)
    assert counts.sum() == sum(tuple(p["a"]) < tuple(p["b"]) for p in FIELDS)
    masks = pc.transform(FIELDS, lambda p: p["a"] > 1)
    assert masks.tolist() == list(map(tuple, FIELDS["a"] > 1))


def update_with_two_names(p):
    u = v = p["a"] * 2
    u += p["b"]
    u[0] = 9
    return v.sum()


def update_in_a_loop(p):
    total, mask = p["a"] * 0, p["a"] > 0
    for _ in range(p["k"]):
        total += p["b"]
        mask &= p["b"] > 0
    return total.sum() + 100 * mask.sum()


def name_of_one_branch(p):
    a = np.array(p["a"])
    if p["k"]:
        b = a
    a[0] = 7
    return b[0] if p["k"] else 0


def name_of_one_branch_for_a_chosen_array(p):
    if p["k"]:
        a = b = np.array(p["a"])
    else:
        a = np.array(p["b"])
    a[0] = 7
    return b[0] if p["k"] else 0


@pytest.mark.parametrize(
    "f", [update_with_two_names, update_in_a_loop, name_of_one_branch, name_of_one_branch_for_a_chosen_array]
)
def test_a_change_reaches_every_name_of_an_array(f):
    assert_as_python(f, FIELDS)


def update_of_a_field(p):
    u = p["a"]
    u += 1
    return p["a"][0]


def store_to_a_chosen_field(p):
    u = p["a"] if p["k"] else np.zeros(3, np.int32)
    u[0] = 1
    return p["a"][0]


@pytest.mark.parametrize("f", [update_of_a_field, store_to_a_chosen_field])
def test_an_array_field_cannot_be_changed(f):
    with pytest.raises(TypeError, match="cannot be changed in place"):
        pc.transform(FIELDS, f)
