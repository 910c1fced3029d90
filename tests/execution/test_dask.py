"""pycompute.dask on a cluster of two processes on this machine."""

import itertools
import os
import pickle
import signal
import subprocess
import sys

import numpy as np
import pytest

import pycompute as pc
import pycompute.dask as pcd
from tests.execution.groups import affine, affine_maps, floats_with_ties
from tests.support import assert_same, keys_in_runs, stable_order

distributed = pytest.importorskip("distributed")
dask, da = pytest.importorskip("dask"), pytest.importorskip("dask.array")
db, Delayed = pytest.importorskip("dask.bag"), pytest.importorskip("dask.delayed").Delayed

CHUNKS = (7000, 0, 1, 9000, 3999)
N = sum(CHUNKS)
# Each process of a cluster would wake a hundred times a second to watch itself.
UNMONITORED = {
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.tick.interval": "1s",
    "distributed.worker.memory.monitor-interval": "10s",
    "distributed.worker.profile.enabled": False,
}


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    # Even with no dashboard the scheduler has an HTTP port, which would be on every interface.
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set(UNMONITORED),
        distributed.LocalCluster(**options) as cluster,
        distributed.Client(cluster) as client,
    ):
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


def test_groups_and_membership(client, rng):
    keys, values = rng.integers(0, 50, N, np.int32), rng.integers(0, 9, N).astype(np.float32)
    distinct, (sums, counts) = pcd.group_reduce(blocks(keys), da.from_array(values, 6000), ("sum", "count"))
    expected = np.unique(keys), np.bincount(keys, values).astype(np.float32), np.bincount(keys)
    assert_all_same([distinct, sums, counts, pcd.group_count(blocks(keys))[1]], [*expected, expected[2]])
    assert_same(pcd.isin(blocks(keys), keys[:9]).compute(), np.isin(keys, keys[:9]))


def test_operators_need_not_commute(client, rng):
    keys, values = keys_in_runs(rng, N, np.int32), affine_maps(rng, N)
    assert_same(pcd.inclusive_scan(blocks(values), affine).compute(), pc.inclusive_scan(values, affine))
    found = pcd.reduce_by_key(blocks(keys), da.from_array(values, 6000), affine)
    assert_all_same(found, pc.reduce_by_key(keys, values, affine))


def test_broken_preconditions(client, rng):
    x = rng.permutation(N).astype(np.int32)
    shuffled = pcd.sort(blocks(x), less=lambda a, b: (a * 40503 ^ b) * 1664525 < 0).compute()
    assert_same(np.sort(shuffled), np.sort(x))
    for fold in (pcd.reduce, pcd.inclusive_scan):
        with pytest.raises(ValueError, match="associative"):
            fold(da.from_array(np.arange(3), 1), lambda total, v: total + v * v).compute()
    table = np.arange(N - 1)
    with pytest.raises(IndexError):
        pcd.transform(blocks(x), lambda i: table[i]).compute()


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


def mixed_collections():
    """Our values and arrays, what is derived from them, and Dask's own kinds, each with its result."""
    a = da.arange(6, chunks=3)
    return [
        (pcd.reduce(a), 15),
        (pcd.reduce(a) + 1, 16),
        (pcd.count(a, 3), 1),
        (pcd.inclusive_scan(a), [0, 1, 3, 6, 10, 15]),
        (a * 2, [0, 2, 4, 6, 8, 10]),
        (dask.delayed(abs)(-7), 7),
        (db.from_sequence([8, 9]), [8, 9]),
    ]


def plain(results):
    return [np.asarray(each).tolist() for each in results]


def test_results_keep_their_places_in_any_mix():
    """Each ordered pair starts five mixes in a row, and so meets every way to prepare them."""
    ways = itertools.cycle([lambda *each: each, dask.persist, dask.optimize])
    with dask.config.set(scheduler="synchronous"):
        for mix, prepare in zip(itertools.permutations(mixed_collections(), 3), ways, strict=False):
            collections, expected = zip(*mix, strict=True)
            prepared = prepare(*collections)
            assert plain(dask.compute(*prepared)) == list(expected)
            assert plain([prepared[1].compute()]) == [expected[1]]


def test_results_keep_their_places_on_a_cluster(client):
    pairs = mixed_collections()
    collections, expected = zip(*(pairs[place] for place in (3, 1, 0, 6, 5, 4, 2)), strict=True)
    assert plain(dask.compute(*collections)) == list(expected)
    assert plain(client.gather(client.compute(list(collections)))) == list(expected)
    assert plain(each.compute() for each in dask.persist(*collections)) == list(expected)


def test_a_mix_loads_each_block_once():
    loads = []
    a = da.arange(6, chunks=3).map_blocks(lambda block: loads.append(1) or block, meta=np.arange(0))
    found = dask.compute(pcd.sort(a), dask.delayed(7), pcd.reduce(a), scheduler="synchronous")
    assert (plain(found), len(loads)) == ([[0, 1, 2, 3, 4, 5], 7, 15], 2)


def test_every_kind_of_result_pickles_and_keeps_its_token():
    a = da.from_array(np.array([3, 1, 1, 2]), 2)
    results = [pcd.reduce(a), pcd.count(a, 1), pcd.inner_product(a, a), pcd.any_of(a), pcd.max_element(a)]
    results += [pcd.sort(a), pcd.exclusive_scan(a), pcd.replace(a, 1, 5), pcd.transform(a, np.negative)]
    results += [
        *pcd.histogram(a, 2),
        *pcd.reduce_by_key(a, a),
        *pcd.sort_by_key(a, a),
        pcd.minmax_element(a),
    ]
    assert isinstance(results[0], Delayed)
    loaded = pickle.loads(pickle.dumps(results))
    tokens = [dask.base.tokenize(each) for each in results]
    assert [dask.base.tokenize(each) for each in loaded] == tokens
    assert len(set(tokens)) == len(tokens)
    with dask.config.set(scheduler="synchronous"):
        assert plain(dask.compute(*loaded)) == plain(each.compute() for each in results)


@pytest.mark.parametrize("result", ["reduce", "sort"])
def test_a_result_keeps_its_place_in_another_process(result):
    script = """
import pickle, sys, dask
value = pickle.load(sys.stdin.buffer)
print(*dask.compute(dask.delayed(1), value, dask.delayed(2), scheduler="synchronous"))
"""
    stored = pickle.dumps(getattr(pcd, result)(da.arange(3, chunks=2)))
    printed = subprocess.check_output([sys.executable, "-c", script], input=stored)
    assert printed.decode().strip() == {"reduce": "1 3 2", "sort": "1 [0 1 2] 2"}[result]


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
