"""A library writer's own kernel file."""

import numpy as np
import pytest

import pycompute as pc
from tests.support import assert_same, builds

SHIFT = """\
// Décalé d'une place.
#include "step.h"
out_t moved(PC_SCOPE, long i) { return f(x_load(i)) + amount; }
kernel void shift(PC_PARAMS) {
  PC_BEGIN;
  const long i = get_global_id(0);
  if (i + STEP * TIMES < out_length)
    out_store(i + STEP * TIMES, moved(PC_PASS, i));
}
"""


@pytest.fixture
def shift(tmp_path):
    folder = tmp_path / "José's kernels"
    folder.mkdir()
    (folder / "step.h").write_text("#define STEP 1\n")
    (folder / "shift.cl").write_text(SHIFT, encoding="utf-8-sig", newline="\r\n")
    algorithm = pc.Algorithm(folder / "shift.cl")

    def run(x, out, amount=0, kernel="shift", **changes):
        arguments = {
            "reads": {"x": x},
            "writes": {"out": out},
            "functions": {"f": (lambda a: a * 2, np.int64)},
            "values": {"amount": amount},
            "constants": {"TIMES": 2},
        }
        return algorithm.run(kernel, len(x), **arguments | changes)

    return run


def test_ranges_of_every_kind(shift):
    x = np.arange(100_000)
    expected = np.concatenate([x[:2], x[:-2] * 2])
    vector, host = pc.asvector(x), x.copy()
    shift(vector, vector).wait()
    assert_same(vector, expected)
    before = builds()
    shift(host, host, amount=5)
    assert_same(host[2:], expected[2:] + 5)
    shift(vector[:0], vector[:0]).wait()
    assert builds() == before


def test_refusals(shift, tmp_path):
    x = pc.arange(3)
    with pytest.raises(ValueError, match="cannot be a name"):
        shift(x, x, values={"a; b": 1})
    with pytest.raises(ValueError, match="'x' is given twice"):
        shift(x, x, values={"x": 1})
    with pytest.raises(TypeError, match="a tuple of a function"):
        shift(x, x, functions={"f": abs})
    with pytest.raises(pc.Error, match="nothing"):
        shift(x, x, kernel="nothing")
    with pytest.raises(pc.BuildError) as raised:
        shift(x, x, values={})
    assert "shift.cl:3:" in raised.value.log
    with pytest.raises(ValueError, match="cannot read the kernel file"):
        pc.Algorithm(tmp_path / "missing.cl")
    assert list(x) == [0, 1, 2]


def test_programs_can_be_dumped(tmp_path, monkeypatch):
    monkeypatch.setenv("PYCOMPUTE_DUMP_DIR", str(tmp_path / "dump"))
    pc.transform(np.float32([1]), lambda a: np.arctanh(a) * 0.123)
    (dumped,) = (tmp_path / "dump").iterdir()
    assert "atanh(" in dumped.read_text()
