"""pycompute.dask on a cluster of two processes on this machine."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest

import pycompute as pc
import pycompute.dask as pcd
from tests.execution.groups import affine, affine_maps, floats_with_ties
from tests.support import assert_same, stable_order, stretches

distributed = pytest.importorskip("distributed")
dask, da = pytest.importorskip("dask"), pytest.importorskip("dask.array")

CHUNKS = (7000, 0, 1, 9000, 3999)
N = sum(CHUNKS)


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    # Even with no dashboard the scheduler has an HTTP port, which would be on every interface.
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


def blocks(array):
    return da.from_array(array, (CHUNKS,))


def assert_all_same(found, expected):
    for part, whole in zip(dask.compute(*found), expected, strict=True):
        assert_same(part, whole)


def test_a_pipeline(client, rng):
    x = rng.integers(-99, 99, N, np.int32)
    triple = pc.function("int triple(int v) { return 3 * v; }")
    tripled = pcd.transform(blocks(x), triple)
    assert (tripled.chunks, tripled.dtype) == ((CHUNKS,), np.int32)
    kept, expected = pcd.copy_if(tripled, lambda v: v > 50), x[x * 3 > 50] * 3
    assert_all_same(
        [kept, pcd.reduce(kept, init=5), pcd.exclusive_scan(kept), pcd.max_element(kept)],
        [expected, expected.sum() + 5, np.cumsum(expected) - expected, int(expected.argmax())],
    )
    assert_all_same(pcd.histogram(kept, 9), np.histogram(expected, 9))


def test_operators_need_not_commute(client, rng):
    keys, values = stretches(rng, N, np.int32), affine_maps(rng, N)
    assert_same(pcd.inclusive_scan(blocks(values), affine).compute(), pc.inclusive_scan(values, affine))
    found = pcd.reduce_by_key(blocks(keys), da.from_array(values, 6000), affine)
    assert_all_same(found, pc.reduce_by_key(keys, values, affine))


def test_a_sort_outlives_a_worker(client, rng, tmp_path):
    keys, values = floats_with_ties(rng, N), np.arange(N, dtype=np.int32)
    order, marker = stable_order(keys, reverse=True), tmp_path / "killed"

    def die_once(block):
        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            return block
        os.kill(os.getpid(), signal.SIGKILL)

    before = set(client.run(os.getpid).values())
    found = pcd.sort_by_key(blocks(keys), blocks(values), reverse=True)
    # The first sorted block kills its worker, which holds runs and pieces that the others need.
    found = found[0].map_blocks(die_once, meta=keys[:0]), found[1]
    assert_all_same(found, [keys[order], values[order]])
    assert marker.exists() and before - set(client.run(os.getpid).values())


def test_refusals():
    x = da.zeros(6, chunks=3)
    with pytest.raises(TypeError, match="Dask array"):
        pcd.sort(np.zeros(3))
    with pytest.raises(ValueError, match="one dimension"):
        pcd.reduce(x.reshape(2, 3))
    with pytest.raises(ValueError, match="lengths must be equal"):
        pcd.sort_by_key(x, x[1:])
    with pytest.raises(pc.UnsupportedError, match="out="):
        pcd.inclusive_scan(x, out=x)
    with pc.error_policy("code"):
        assert all(pc.status(getattr(pcd, name)()) for name in pcd.__all__)


def test_without_dask_the_error_says_what_to_install():
    script = "import sys; sys.modules['dask'] = None; import pycompute.dask as d; d.sort([1])"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "pycompute-cl[dask]" in done.stderr


def test_captured_numbers_are_those_of_the_call():
    x = da.zeros(4, dtype=np.int32, chunks=2)
    for step in (1, 2):
        x = pcd.transform(x, lambda a: a + step)  # noqa: B023
    assert x.compute(scheduler="synchronous").tolist() == [3] * 4


def test_blocks_must_have_the_dtype_of_their_array():
    x = da.arange(4, dtype=np.int64, chunks=2).map_blocks(lambda block: block / 2, dtype=np.int64)
    with pytest.raises(pc.Error, match="block of float64"):
        pcd.sort(x).compute(scheduler="synchronous")
