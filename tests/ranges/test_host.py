"""Host data as users have it."""

import array

import numpy as np
import pytest

import pycompute as pc
from tests.support import assert_same

LENGTHS = (50, 100_001)  # copied, and used in place by a CPU device


@pytest.fixture(params=LENGTHS)
def clean(request, rng):
    return rng.integers(-1000, 1000, request.param)


def mapped(clean, tmp_path):
    data = np.memmap(tmp_path / "data", clean.dtype, "w+", shape=len(clean))
    data[:] = clean
    return data


WRITABLE = {
    "reversed": lambda clean, _: clean[::-1].copy()[::-1],
    "big-endian": lambda clean, _: clean.astype(">i8"),
    "field": lambda clean, _: np.rec.fromarrays([clean > 0, clean])["f1"],
    "memory-mapped": mapped,
    "list": lambda clean, _: clean.tolist(),
    "buffer": lambda clean, _: array.array("q", clean),
}


def read_only(clean):
    frozen = clean.copy()
    frozen.flags.writeable = False
    return frozen


@pytest.mark.parametrize("form", WRITABLE)
def test_is_read_and_written_back(form, clean, tmp_path):
    data = WRITABLE[form](clean, tmp_path)
    assert_same(pc.asvector(data), clean)
    assert_same(pc.inclusive_scan(data), np.cumsum(clean))
    assert pc.sort(data) is data
    np.testing.assert_array_equal(data, np.sort(clean))


@pytest.mark.parametrize("form", [read_only, lambda clean: tuple(clean.tolist())], ids=["array", "tuple"])
def test_read_only_data(form, clean):
    data = form(clean)
    assert pc.reduce(data) == clean.sum()
    with pytest.raises(ValueError, match="read-only"):
        pc.sort(data)
    np.testing.assert_array_equal(data, clean)


def test_a_pandas_column(clean):
    column = pytest.importorskip("pandas").DataFrame({"a": clean, "b": clean})["b"]
    assert_same(pc.inclusive_scan(column), np.cumsum(clean))


def test_bytes_ranges_and_broadcasts():
    assert pc.reduce(b"\x01\xff") == 256
    assert pc.sort(bytearray(b"cab")) == b"abc"
    assert pc.reduce(range(5)) == 10
    assert pc.reduce(np.broadcast_to(3, 5)) == 15


def test_only_the_written_part_of_a_list_changes():
    out = [9, 9, 9.5]
    assert pc.copy([1, 2], out=out) == [1, 2]
    assert out == [1, 2, 9.5]


def test_overlapping_host_arrays(clean):
    for source, target in (
        (slice(None), slice(None)),
        (slice(-1), slice(1, None)),
        (slice(1, None), slice(-1)),
    ):
        data = clean.copy()
        assert_same(pc.inclusive_scan(data[source], out=data[target]), np.cumsum(clean[source]))
    data = clean.copy()
    assert_same(pc.copy_if(data, lambda a: a > 0, out=data), clean[clean > 0])


def test_host_data_may_change_once_the_call_returns(clean):
    data = clean.copy()
    vector = pc.copy(data, out=pc.empty(len(data), data.dtype))
    data[:] = 0
    assert_same(vector, clean)


def test_a_mapped_view(clean):
    data = clean.copy()
    assert_same(pc.sort(pc.mapped_view(data)).to_numpy(), np.sort(clean))
    assert_same(data, np.sort(clean))
    with pytest.raises(ValueError, match="read-only"):
        pc.sort(pc.mapped_view(read_only(clean)))
    with pytest.raises(ValueError, match="contiguous"):
        pc.mapped_view(data[::2])
