"""Whole generated functions give on the device, and on the host's IR, what Python gives for the same text."""

import runpy

import numpy as np
import pytest

import pycompute as pc
from tests.compiler.programs import module_text
from tests.compiler.support import run

ROW = np.dtype([("f0", "i4"), ("f1", "u1"), ("f2", "i8"), ("f3", "f4")], align=True)


def generated(seed, folder):
    """A function, its inputs, and Python's result for each."""
    rng = np.random.default_rng(seed)
    path = folder / f"program{seed}.py"
    path.write_text(module_text(rng))
    f, rows = runpy.run_path(str(path))["f"], np.zeros(40, ROW)
    for name in ROW.names:
        rows[name] = rng.integers(-40, 40, len(rows)) * rng.choice([1, 1, 2**25], len(rows)) + 0.25 * (
            name == "f3"
        )
    with np.errstate(all="ignore"):
        return f, rows, [f(*row) for row in rows]


def assert_as_python(found, expected):
    expected = np.array(expected)
    assert found.dtype == expected.dtype
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("seed", range(24))
def test_on_the_device(seed, tmp_path):
    f, rows, expected = generated(seed, tmp_path)
    found = run(f, *(rows[name] for name in ROW.names))
    for name, column in zip(found.dtype.names, zip(*expected, strict=True), strict=True):
        assert_as_python(found[name], column)


@pytest.mark.parametrize("seed", range(100, 160))
def test_on_the_host(seed, tmp_path):
    f, rows, expected = generated(seed, tmp_path)
    columns = [rows[name].copy() for name in ROW.names]

    def part(k):
        return f(columns[0][k], columns[1][k], columns[2][k], columns[3][k])[seed % 5]

    assert_as_python(pc.transform(np.arange(len(rows)), part, on="host"), [row[seed % 5] for row in expected])
