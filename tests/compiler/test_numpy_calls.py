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
