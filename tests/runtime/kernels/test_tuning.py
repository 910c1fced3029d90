"""Where a shape comes from, and files that must not be believed."""

import json
import os
import random
import stat
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import pycompute as pc
from pycompute.opencl.building import disk_cache
from pycompute.runtime.kernels import tuning, tuning_file
from pycompute.runtime.kernels.geometry import Needs
from pycompute.runtime.kernels.tuning_file import (
    Entry,
    Shape,
    Slot,
    read_saved,
    read_shipped,
    save,
    saved_path,
)
from tests.support import assert_same

SCAN = Slot("scan", 4)
MINE = Shape(128, 20)
SAVED = {SCAN: Entry(MINE, 1.5, 'a "größe" card'), Slot("merge", 8): Entry(Shape(64, 7))}


def gpu(capability=90, driver="1", name="card"):
    return SimpleNamespace(_is_cpu=False, _nvidia_capability=capability, _identity=(name, driver), name=name)


def shape_of(device, strategy="lookback", size=4):
    tuning._saved.cache_clear()
    return tuning.look_up(device, strategy, Needs("scan", size, size, None))


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("PYCOMPUTE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("PYCOMPUTE_CACHE", raising=False)
    path = saved_path(gpu(), "lookback")
    save(path, SAVED)
    return Path(path)


def test_the_default_has_every_table():
    tables = [{slot.table for slot in read_shipped(name)} for name in ("nvidia", "default")]
    assert tables[0] <= tables[1]


def test_saved_then_vendor_then_default(path, monkeypatch):
    vendor, default = read_shipped("nvidia"), read_shipped("default")
    assert shape_of(gpu()) == shape_of(gpu(), size=3) == MINE
    assert shape_of(gpu(), size=8) == vendor["scan", 8].shape
    assert shape_of(gpu(), size=1024).items == 1
    assert shape_of(gpu(driver="2")) == vendor[SCAN].shape
    assert shape_of(gpu(), "tiled") == shape_of(gpu(0, "2")) == default[SCAN].shape
    monkeypatch.setenv("PYCOMPUTE_CACHE", "0")
    assert shape_of(gpu()) == vendor[SCAN].shape


def test_short_inputs_have_smaller_shapes_unless_one_is_saved(path, monkeypatch):
    vendor, short = read_shipped("nvidia"), read_shipped("short")
    for slot, (shape, *_) in short.items():
        assert tuning_file.is_allowed(slot.table, shape)
        assert shape.items < vendor[slot].shape.items
    scan = Needs("scan", 4, 4, None)
    assert tuning.look_up(gpu(driver="2"), "lookback", scan, True) == short[SCAN].shape
    assert tuning.look_up(gpu(), "lookback", scan, True) == MINE


def test_an_h100_has_some_shapes_of_its_own():
    h100, own = gpu(name="NVIDIA H100 80GB HBM3"), read_shipped("h100")
    its, others = tuning.shipped(h100, "lookback"), tuning.shipped(gpu(), "lookback")
    assert {slot for slot in others if its[slot] != others[slot]} == set(own)
    assert tuning.shipped(h100, "tiled") == read_shipped("default")


def test_a_saved_shape_reaches_the_kernel(path, device, monkeypatch):
    monkeypatch.setenv("PYCOMPUTE_STRATEGY", "tiled")
    save(saved_path(device, "tiled"), {Slot("copy", 4): Entry(Shape(64, 28))})
    queue, x = pc.Queue(pc.Context(device)), np.arange(10_001, dtype="u4")
    assert_same(pc.copy(pc.asvector(x, on=queue)), x)
    assert 64 * 28 in [module.tile for module in queue._state.modules.values()]


def test_the_file_is_private_and_outlives_the_cache(path, monkeypatch):
    monkeypatch.setattr(disk_cache, "MAX_BYTES", 0)
    disk_cache.store(disk_cache.key_of("evicts"), b"everything")
    pc.cache.clear()
    assert list(path.parent.iterdir()) == [path]
    assert read_saved(path) == SAVED
    if os.name == "posix":
        assert [stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent)] == [0o600, 0o700]


def test_an_interrupted_save_keeps_the_old_file(path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(tuning_file, "as_text", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save(path, {})
    assert list(path.parent.iterdir()) == [path]
    assert read_saved(path) == SAVED


def test_a_file_for_another_device_or_version_is_ignored(path, monkeypatch):
    other = Path(saved_path(gpu(driver="2"), "lookback"))
    other.write_bytes(path.read_bytes())
    assert read_saved(other) == {}
    monkeypatch.setattr(tuning_file, "_version", lambda: -1)
    assert read_saved(path) == {}


def test_damaged_bytes_never_give_another_shape(path):
    whole, rng = path.read_bytes(), random.Random(6)
    samples = [b"", b"[" * 100_000, b"9" * 100_000, b"null", b" " * tuning_file.MAX_BYTES + whole]
    for sample in samples:
        path.write_bytes(sample)
        assert read_saved(path) == {}
    for _ in range(1000):
        start = rng.randrange(len(whole))
        patch = rng.choice([b"", b"1", b"-", b"[", b'"', b"e9", rng.randbytes(3)])
        path.write_bytes(whole[:start] + patch + whole[start + rng.choice([0, 1, 5, 999]) :])
        assert read_saved(path) in ({}, SAVED)


def test_absurd_content_under_a_true_stamp_is_ignored(path):
    rng = random.Random(6)
    junk = [None, True, 0, -64, 1.5, 64.0, 2**70, float("nan"), "64", [], {}, [[64]]]
    for _ in range(500):
        row = {"table": "scan", "size": 4, "shape": list(MINE)}
        rows = [row]
        holder, key = rng.choice(
            [(rows, 0), (row, "shape"), (row, "table"), *[(row["shape"], k) for k in range(4)]]
        )
        holder[key] = rng.choice(junk)
        path.write_text(json.dumps({"stamp": tuning_file._stamp(path, rows), "shapes": rows}))
        assert shape_of(gpu()) in (MINE, read_shipped("nvidia")[SCAN].shape)
    save(path, {Slot("merge", 4): Entry(Shape(64, 33)), SCAN: Entry(Shape(1024, 4, 128))})
    assert read_saved(path) == {}


@pytest.mark.parametrize("make", ["mkdir", "mkfifo"])
def test_something_else_in_the_files_place(path, make):
    if not hasattr(os, make):
        pytest.skip("the system has no named pipes")
    path.unlink()
    getattr(os, make)(path)
    assert read_saved(path) == {}
