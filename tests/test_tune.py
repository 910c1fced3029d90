"""`python -m pycompute tune`: the search on made-up timings, and its trials on the device."""

import json
import math
import os
import random
import sys
import time
from pathlib import Path

import pytest

import pycompute as pc
from pycompute._cli import main
from pycompute._cli.tune import session, trials, workers
from pycompute._cli.tune.moves import neighbours
from pycompute._cli.tune.search import SHORT_LENGTH, Search
from pycompute._cli.tune.workers import FailedTrial, OutOfTimeError, Workers
from pycompute._cli.tune.workloads import WORKLOADS
from pycompute.runtime.kernels import tuning, tuning_file
from pycompute.runtime.kernels.geometry import Geometry
from pycompute.runtime.kernels.tuning_file import Shape, Slot

COPY = Slot("copy", 4)
START = Shape(256, 8)


def search_with(seconds, wrong=lambda shape: False, unbuilt=lambda shape: False):
    """The shape that a whole search ends on, those that it built, and those that it rejected."""

    def geometry(shape):
        return Geometry(shape.group, shape.items, 1, True, shape.registers)

    def build(shape):
        if unbuilt(shape):
            return FailedTrial("no")
        nearby = {geometry(other): other for other in neighbours("copy", shape, geometry(shape))}
        return trials.Built(geometry(shape), nearby)

    def measure(_, shape, n):
        return trials.Timing(seconds(shape, n), (n, wrong(shape)))

    built, rejected = [], []
    search = Search(COPY, START, 1 << 28, measure, lambda _, shape, __: rejected.append(shape))
    while search.candidates:
        built += search.candidates
        search.advance({shape: build(shape) for shape in search.candidates})
    assert len(set(map(geometry, built))) == len(built)
    return search.shape, built, rejected


def bowl(shape, n):
    return 1 + abs(math.log(shape.group / 512)) + abs(math.log(shape.items / 32)) + (shape.registers != 64)


def test_the_search_descends_to_the_best():
    shape, built, rejected = search_with(bowl)
    assert shape[:3] == (512, 32, 64)
    assert len(built) < 80
    assert not rejected


@pytest.mark.parametrize("fault", ["wrong", "unbuilt"])
def test_a_fast_but_faulty_shape_is_reported_and_not_chosen(fault):
    shape, built, rejected = search_with(bowl, **{fault: lambda shape: shape.group == 512})
    assert shape[:3] == (256, 32, 64)
    assert rejected == [other for other in built if other.group == 512] != []


def test_noise_changes_nothing():
    rng = random.Random(6)
    assert all(search_with(lambda *_: rng.uniform(1, 1.01))[0] == START for _ in range(20))


def test_the_short_length_breaks_a_tie_but_buys_no_loss():
    def seconds(loss):
        return lambda shape, n: shape.items if n == SHORT_LENGTH else 1 + loss(shape)

    assert search_with(seconds(lambda shape: 0))[0].items < START.items
    assert search_with(seconds(lambda shape: 0.05 * (shape.items < START.items)))[0] == START
    # Each halving loses less than the margin, and two lose more.
    assert search_with(seconds(lambda shape: 0.008 * abs(math.log2(8 / shape.items))))[0].items >= 4


def test_workers_outlive_errors_crashes_and_hangs(monkeypatch):
    pool = Workers(2, math.inf)
    try:
        answers = dict(pool.run([(os._exit, 1), (math.sqrt, -1), (abs, -3)]))
        assert answers[0] == FailedTrial("the process crashed")
        assert answers[1].reason.startswith("ValueError")
        assert answers[2] == 3
        monkeypatch.setattr(workers, "JOB_SECONDS", 0.1)
        assert pool.call(time.sleep, 60) == FailedTrial("no answer in 0.1 s")
        pool._deadline = time.monotonic()
        with pytest.raises(OutOfTimeError):
            pool.call(time.sleep, 60)
    finally:
        pool.close()


@pytest.fixture
def tiled(monkeypatch):
    monkeypatch.setenv("PYCOMPUTE_STRATEGY", "lookback")
    yield
    trials._data.cache_clear()


@pytest.mark.parametrize("table", WORKLOADS)
@pytest.mark.forced
def test_each_workload_reaches_its_table_and_matches_numpy(table, device, tiled):
    slot = Slot(table, 4 if 4 in WORKLOADS[table].sizes else 8)
    built = trials.build(slot, tuning.shipped(device, "lookback")[slot].shape)
    assert len(built.neighbours) > 3


def test_a_trial_that_writes_nothing_fails_both_checks(monkeypatch, tiled):
    shape, n = Shape(64, 12), trials._CHECKED_LENGTH
    right = trials.measure(COPY, shape, n).checksum

    def all_but_the_last(x, out):
        WORKLOADS["honest"].run(x[:-1], out[:-1])
        return out

    monkeypatch.setitem(WORKLOADS, "honest", WORKLOADS["copy"])
    monkeypatch.setitem(WORKLOADS, "copy", WORKLOADS["copy"]._replace(run=all_but_the_last))
    assert trials.measure(COPY, shape, n).checksum != right
    with pytest.raises(pc.Error, match="differs from NumPy"):
        trials.build(COPY, shape)


@pytest.fixture
def tune(monkeypatch, capsys, tmp_path, tiled):
    monkeypatch.delenv("PYCOMPUTE_CACHE", raising=False)
    monkeypatch.setenv("PYCOMPUTE_CACHE_DIR", str(tmp_path))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["pycompute", "tune", *map(str, arguments)])
        return (main(), "".join(capsys.readouterr()))

    return run


@pytest.mark.forced
def test_tune_interrupt_show_export_and_reset(tune, device, tmp_path, monkeypatch):
    advance = session.Session._advance

    def interrupt_the_second_round(self, search, outcomes):
        advance(self, search, outcomes)
        del search.candidates[2:]
        if search.rounds == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(session.Session, "_advance", interrupt_the_second_round)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    code, output = tune("copy:4", "--length", 5000, "--export", tmp_path / "all.json")
    assert code == 0
    assert "Stopped early" in output
    assert "| 3 shapes built" in output
    assert "rejected" not in output

    path = tuning_file.saved_path(device, "lookback")
    [(slot, entry)] = tuning_file.read_saved(path).items()
    assert (slot, entry.device) == (COPY, device.name)
    exported = tuning_file._entries(json.loads((tmp_path / "all.json").read_text())["shapes"])
    assert exported == tuning.shipped(device, "lookback") | {COPY: entry}
    assert tune("--show")[1].count(" saved, ") == 1
    assert "removed: 0" in tune("--reset", "scan")[1]
    assert "removed: 1" in tune("--reset")[1]
    assert not os.path.exists(path)
    Path(path).write_text("{")
    assert "ignored" in tune("--show")[1]


def test_the_time_limit_ends_a_run(tune):
    code, output = tune("--seconds", 0.01)
    assert code == 0
    assert "Searches finished: 0 of" in output


def test_chunks_have_nothing_to_tune(tune, monkeypatch, tmp_path):
    monkeypatch.setenv("PYCOMPUTE_STRATEGY", "chunked")
    code, output = tune()
    assert code == 0
    assert "nothing to tune" in output
    code, output = tune("--export", tmp_path / "all.json")
    assert code == 1
    assert "nothing to export" in output


def test_bad_input_is_refused_before_any_search(tune, monkeypatch, tmp_path):
    for arguments, cause in [
        (["scna"], "'scna' matches none"),
        (["scan:3"], "scan:4"),
        (["--length", 0], "--length"),
        (["--seconds", "nan"], "--seconds"),
        (["--export", tmp_path / "absent" / "x.json"], "absent"),
    ]:
        code, output = tune(*arguments)
        assert code == 1
        assert cause in output
    monkeypatch.setenv("PYCOMPUTE_CACHE", "0")
    assert "unset PYCOMPUTE_CACHE" in tune()[1]
