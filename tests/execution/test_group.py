"""Split algorithms against NumPy, or against one device where NumPy has no such call."""

import copy

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import pycompute as pc
from tests.execution.groups import MIB, affine, affine_maps, floats_with_ties, working_devices
from tests.support import assert_same, keys_in_runs, stable_order

N = 300_007
SAXPY = """kernel void saxpy(global float *y, global const float *x, float a)
{ y[get_global_id(0)] += a * x[get_global_id(0)]; }"""


@pytest.fixture(scope="module")
def trio(queue):
    """Three members that share the default context's programs."""
    return pc.DeviceGroup([queue] * 3)


@pytest.fixture(scope="module", params=["resident", "streamed"])
def group(request, trio, queue):
    return trio if request.param == "resident" else pc.DeviceGroup([queue] * 2, memory=2 * MIB)


def test_elementwise(group, rng):
    x = rng.integers(-99, 99, N, np.int32)
    assert_same(pc.transform(x, lambda v: v * 3, on=group), x * 3)
    assert_same(pc.copy(x[::-2], on=group), x[::-2])
    assert_same(pc.copy_if(x, lambda v: v > 50, on=group), x[x > 50])
    assert_same(pc.copy_if(x, mask=x < -200, on=group), x[:0])
    assert_same(pc.transform_if(x, lambda v: v * 3, lambda v: v > 50, on=group), x[x > 50] * 3)
    replaced = np.where(x == 5, 7, x)
    assert_same(pc.replace_copy(x, 5, 7, on=group), replaced)
    assert pc.replace(x, 5, 7, on=group) is x
    assert_same(x, replaced)
    assert_same(pc.iota(x, 4, on=group), np.arange(4, N + 4, dtype=np.int32))
    assert_same(pc.generate(x, lambda i: i % 7, on=group), np.arange(N, dtype=np.int32) % 7)
    assert_same(pc.fill(x, 2, on=group), np.full(N, 2, np.int32))


def test_reductions(group, rng):
    x = rng.integers(-99, 99, N, np.int32)
    assert_same(pc.reduce(x, init=5, on=group), x.sum() + 5)
    assert_same(pc.transform_reduce(x, lambda v: v * 3, on=group), (x * 3).sum())
    assert_same(pc.inner_product(x, x, on=group), x.astype(np.int64) @ x)
    assert_same(pc.count(x, 5, on=group), int((x == 5).sum()))
    x[-1] = 100
    answers = [ask(x, lambda v: v > 99, on=group) for ask in (pc.all_of, pc.any_of, pc.none_of)]
    assert answers == [False, True, False]
    assert pc.minmax_element(x, on=group) == (x.argmin(), N - 1)
    # The blocks' totals overflow a float16, and the whole sum does not.
    assert_same(pc.reduce(np.repeat(np.float16([1, -1]), 150_000), init=3, on=group), np.float16(3))


def test_operators_need_not_commute(group, rng):
    x, init = affine_maps(rng, N), np.uint64((3 << 32) + 5)
    assert_same(pc.reduce(x, affine, init=init, on=group), pc.reduce(x, affine, init=init))
    assert_same(pc.inclusive_scan(x, affine, on=group), pc.inclusive_scan(x, affine))
    expected = pc.exclusive_scan(x, affine, init=init)
    assert pc.exclusive_scan(x, affine, init=init, out=x, on=group) is x
    assert_same(x, expected)
    values = affine_maps(rng, N)
    for keys in (
        keys_in_runs(rng, N, np.int32),
        np.zeros(N, np.int32),
        np.arange(N, dtype=np.int32) // 90_000,
    ):
        found = pc.reduce_by_key(keys, values, affine, on=group)
        for part, whole in zip(found, pc.reduce_by_key(keys, values, affine), strict=True):
            assert_same(part, whole)


@pytest.mark.parametrize("bins", [(7,), (7, (-1, 2)), (np.float32([-1, 0, 0.5]),)])
def test_histogram(group, rng, bins):
    x = rng.standard_normal(N, np.float32)
    for found, expected in zip(pc.histogram(x, *bins, on=group), np.histogram(x, *bins), strict=True):
        assert_same(found, expected)


@pytest.mark.parametrize("reverse", [False, True])
def test_sorts_are_stable(group, rng, reverse):
    keys, values = floats_with_ties(rng, N), np.arange(N, dtype=np.int32)
    order = stable_order(keys, reverse)
    assert_same(pc.sort(keys.copy(), reverse=reverse, on=group), keys[order])
    pc.sort_by_key(keys, values, reverse=reverse, on=group)
    assert_same(values, order.astype(np.int32))


def test_sorts_with_functions_and_zips(group, rng):
    x = rng.integers(0, 1 << 20, N, np.int32)
    found = pc.sort(x.copy(), key=lambda v: v % 5, less=lambda a, b: a > b, on=group)
    assert_same(found, x[stable_order(x % 5, reverse=True)])
    first, second = x.copy(), np.arange(N, dtype=np.int32)
    pc.sort(pc.views.zip(first, second), key=lambda a, b: a, on=group)
    assert_same(second, stable_order(x).astype(np.int32))
    assert_same(np.sort(pc.sort(x.copy(), less=lambda a, b: a > b, on=group)), np.sort(x))


@settings(max_examples=40)
@given(st.lists(st.integers(0, 2), max_size=9))
def test_short_ranges(trio, items):
    x = np.int32(items)
    assert_same(pc.sort(x.copy(), on=trio), np.sort(x))
    assert_same(pc.reduce(x, on=trio), x.sum())
    assert_same(pc.exclusive_scan(x, on=trio), np.cumsum(x) - x)
    # Filtering shards leaves empty ones.
    kept, expected = pc.copy_if(trio.shard(x), lambda v: v > 0), x[x > 0]
    assert_same(pc.inclusive_scan(kept), np.cumsum(expected))
    for part, whole in zip(pc.reduce_by_key(kept, kept), pc.reduce_by_key(expected, expected), strict=True):
        assert_same(part, whole)
    assert_same(pc.sort(kept), np.sort(expected))


def test_outputs(group, rng):
    x = rng.integers(-99, 99, N, np.int32)
    expected, room = x[x > 50], np.full(N, -1, np.int64)
    assert_same(pc.copy_if(x, lambda v: v > 50, out=room[::2], on=group), expected.astype(np.int64))
    assert (room[1::2] == -1).all() and (room[2 * len(expected) :] == -1).all()
    vector = pc.empty(N, np.int32)
    assert pc.copy(x, out=vector, on=group) is vector
    tripled = pc.transform(vector, lambda v: v * 3, on=group)
    assert type(tripled) is pc.Vector
    assert_same(tripled, x * 3)
    shifted = x.copy()
    pc.copy(shifted[:-1], out=shifted[1:], on=group)
    assert_same(shifted[1:], x[:-1])
    assert pc.sort([3, 1, 2], on=group) == [1, 2, 3]
    items = [0, 0, 0]
    assert (pc.copy(np.int32([7, 8]), out=items, on=group), items) == ([7, 8], [7, 8, 0])
    with pytest.raises(ValueError, match="too short"):
        pc.copy_if(x, lambda v: v > 50, out=room[:5], on=group)
    with pytest.raises(TypeError, match="without losing"):
        pc.copy(x / 2, out=room, on=group)
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        pc.sort(x, on=group)


def test_shards_stay_on_their_devices(trio, rng):
    x = rng.integers(-99, 99, N, np.int32)
    sharded = trio.shard(x)
    tripled = pc.transform(sharded, lambda v: v * 3)
    assert [shard.queue for shard in tripled.shards] == [shard.queue for shard in sharded.shards]
    assert len({shard.queue for shard in tripled.shards}) == 3
    assert pc.sort(tripled) is tripled
    assert max(map(len, tripled.shards)) < 0.4 * N
    # The sort has moved the cuts, so these two are split differently.
    total = pc.transform(pc.views.zip(sharded, tripled), lambda a, b: a + b, on=trio)
    assert_same(total, x + np.sort(x * 3))
    assert_same(pc.copy_if(x, lambda v: v > 50, out=sharded), x[x > 50])
    assert_same(sharded, np.concatenate([x[x > 50], x[(x > 50).sum() :]]))
    with pytest.raises(pc.UnsupportedError, match="on="):
        pc.views.zip(sharded, tripled).to_numpy()


def test_a_users_kernel(group, rng):
    x, y = rng.integers(0, 99, (2, N)).astype(np.float32)
    expected, sharded = y + 2 * x, group.shard(y)
    x.flags.writeable = False
    for target in (y, sharded):
        group.launch(SAXPY, "saxpy", target, x, 2)
        assert_same(target, expected)
    with pytest.raises(ValueError, match="y has 5"):
        group.launch(SAXPY, "saxpy", y[:5], x, 2)
    with pytest.raises(TypeError, match="3 arguments"):
        group.launch(SAXPY, "saxpy", y)


def test_only_exact_work_follows_the_measured_speeds(queue, rng, monkeypatch):
    group, x = pc.DeviceGroup([queue] * 2), rng.random(N, np.float32)
    for _ in range(2):
        pc.copy(pc.views.counting(N), on=group)
    (work,) = group._measured
    for _ in range(8):
        group._note_speeds(work, [3.0, 1.0])
    assert len(pc.copy(pc.views.counting(N), on=group).shards[0]) == pytest.approx(0.75 * N, rel=0.01)

    before = pc.inclusive_scan(x, on=group)
    monkeypatch.setattr(group, "_shares", lambda work: group._fixed if work is None else [0.9, 0.1])
    assert_same(pc.inclusive_scan(x, on=group), before)


def test_refusals(trio):
    x = np.float32([1, np.nan, 2])
    with pytest.raises(pc.UnsupportedError, match="rotate cannot be split"):
        pc.rotate(x, 1, on=trio)
    with pytest.raises(pc.UnsupportedError, match="result="):
        pc.reduce(x, result=pc.empty(1, np.float32), on=trio)
    with pytest.raises(ValueError, match="not finite"):
        pc.histogram(x, on=trio)
    with pytest.raises(ValueError, match="needs init="):
        pc.reduce(np.uint64([]), affine, on=trio)
    with pytest.raises(ValueError, match="at least one"):
        pc.DeviceGroup([])
    with pytest.raises(ValueError, match="in bytes"):
        pc.DeviceGroup(trio.devices, memory=4)
    with pc.error_policy("code"):
        assert pc.status(pc.sort_by_key(x, x[1:].copy(), on=trio)) == pc.Status.INVALID_VALUE


def check_across(group, rng):
    x, table = rng.integers(0, 1000, N, np.uint32), rng.integers(0, 9, 2000, np.uint32)
    strided = pc.asvector(table)[::-2]
    sharded = pc.transform(group.shard(x), lambda v: strided[v])
    assert [shard.queue.device for shard in sharded.shards] == group.devices
    expected = table[::-2][x]
    assert_same(pc.reduce(sharded), expected.sum())
    assert_same(pc.sort(sharded), np.sort(expected))


def test_across_contexts(rng):
    if len(working_devices()) < 2:
        pytest.skip("there is one device")
    check_across(pc.DeviceGroup(working_devices()), rng)


def test_sub_devices_of_one_context(rng):
    able = [each for each in working_devices() if each.supports("sub_devices") and each.max_compute_units > 1]
    if not able:
        pytest.skip("no device can be partitioned")
    check_across(pc.DeviceGroup(pc.Context(able[0].partition(able[0].max_compute_units // 2)[:2])), rng)


def test_outputs_that_overlap_or_are_too_short_are_left_alone(trio):
    x = np.arange(1000, dtype=np.int32)[::-1].copy()
    before, out = x.copy(), np.zeros(1000, np.int32)
    with pytest.raises(pc.Error, match="overlap"):
        pc.sort_by_key(x[:600], x[400:], on=trio)
    with pytest.raises(pc.Error, match="overlap"):
        pc.reduce_by_key(x, x, out=(out, out), on=trio)
    with pytest.raises(pc.Error, match="too short"):
        pc.copy_if(x, lambda a: a > 0, out=out[:500], on=trio)
    assert not out.any()
    assert_same(x, before)
    assert_same(pc.sort_by_key(x, x, on=trio)[0], before[::-1])


def test_float16_terms_are_rounded_as_on_one_device(trio):
    # Each term is 1 or 1 + 2**-9 as a float16, and a little more as a float32.
    x, y = np.tile(np.float32([1 + 2**-12, -1]), 3000), np.tile(np.float16([1 + 2**-10, 1]), 3000)
    keys, z = np.zeros(6000, np.int32), np.tile(np.float16([1 + 2**-10, -1 - 2**-9]), 3000)
    assert_same(pc.reduce(x, dtype=np.float16, on=trio), np.float16(0))
    assert_same(pc.inclusive_scan(x, dtype=np.float16, on=trio), np.tile(np.float16([1, 0]), 3000))
    assert_same(pc.reduce_by_key(keys, x, dtype=np.float16, on=trio)[1], np.float16([0]))
    assert_same(pc.inner_product(y, z, on=trio), (y * z).sum())


def test_the_part_written_of_a_sharded_output_is_a_live_slice(trio):
    whole = trio.shard(np.zeros(9, np.int32))
    front = pc.copy_if(np.arange(55, 50, -1, dtype=np.int32), lambda v: v > 50, out=whole, on=trio)
    pc.sort(front)
    assert_same(whole, np.int32([51, 52, 53, 54, 55, 0, 0, 0, 0]))
    pc.fill(whole, 2)
    pc.fill(copy.copy(whole), 3)
    assert_same(front, np.full(5, 2, np.int32))
    assert_same(pc.copy_if(front, lambda v: v > 50, out=front), np.int32([]))
    assert_same(whole, np.full(9, 2, np.int32))


def test_fields_that_an_output_leaves_out_are_kept(trio):
    records = np.full(9, 7, [("a", "i4"), ("b", "i4"), ("c", "i4")])
    out = records[["a", "c"]]
    pc.copy(np.zeros(9, out.dtype), out=out, on=trio)
    assert records.tolist() == [(0, 7, 0)] * 9
