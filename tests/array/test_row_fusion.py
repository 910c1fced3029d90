"""Reductions along the last axis fuse with the steps around them, and results do not depend on that."""

import numpy as np
import pyopencl.array as cl_array
import pytest

import pycompute as pc
import pycompute.array as xp
from pycompute.primitives.common import STREAMED_BYTES
from tests.array.support import assert_same, numbers


def lazily(value):
    return value


def at_once(value):
    pc.evaluate(value)
    return value


def softmax(x, step=lazily):
    e = np.exp(x - step(x.max(axis=-1, keepdims=True)))
    return e / step(e.sum(axis=-1, keepdims=True))


def layer_norm(x, scale, step=lazily):
    centred = x - step(x.mean(-1, keepdims=True))
    return centred / np.sqrt(step(x.var(-1, keepdims=True)) + 1e-5) * scale


def shifted(x):
    return x - x.sum(axis=-1, keepdims=True)


def launched(run):
    with pc.profile() as profile:
        pc.evaluate(result := run())
    assert profile.rows
    return result, [span.name for span in profile._spans if span.name != "build"]


@pytest.fixture
def host(rng):
    return numbers(rng, (6, 8))


@pytest.mark.parametrize("n", [12, 16, 100, 512])
def test_softmax_is_one_kernel(strategy, rng, n):
    host = rng.standard_normal((3, 47, n), np.float32)
    host[0, 1, 2], host[0, 2, 1], host[0, 3, 0] = np.nan, np.inf, -np.inf
    x = xp.asarray(host)
    got, kernels = launched(lambda: softmax(x))
    assert kernels == ["fused_rows"]
    with np.errstate(invalid="ignore"):
        assert_same(got, softmax(host), 1e-5)


@pytest.mark.parametrize("n", [12, 63, 200, 1000, 2084, 8000, 32000, 32768, 32772])
def test_fused_sums_have_the_bits_of_stored_ones(strategy, rng, n):
    host, scale = rng.standard_normal((5, n), np.float32), rng.random(n, np.float32)
    x, on_device = xp.asarray(host), xp.asarray(scale)
    fused = layer_norm(x, on_device)
    assert_same(fused, layer_norm(host, scale), 1e-5)
    assert_same(fused, layer_norm(x, on_device, at_once).to_numpy())


def test_any_length_and_alignment(strategy, rng):
    flat = numbers(rng, 600_000)
    on_device = xp.asarray(flat)
    for n in (2, 3, 4, 7, 10, 31, 33, 63, 65, 127, 130, 511, 1025, 16001):
        for rows, start in ((2, 0), (37, 1)):
            cut = np.s_[start : start + rows * n]
            assert_same(shifted(on_device[cut].reshape(rows, n)), shifted(flat[cut].reshape(rows, n)))


@pytest.mark.parametrize("n", [8, 72])
def test_operands_of_every_shape(strategy, rng, n):
    def scaled(x, mask, bias, one):
        y = (x[:, :, 1:] + mask) * bias + one
        return (y - y.min(-1, keepdims=True)) * np.ptp(y, axis=-1)[..., None]

    hosts = [numbers(rng, shape) for shape in ((3, 5, n + 1), (3, 1, n), (3, 5, 1), ())]
    arrays = list(map(xp.asarray, hosts))
    got, kernels = launched(lambda: scaled(*arrays))
    assert kernels == ["fused_rows"]
    assert_same(got, scaled(*hosts))


def test_a_long_result_whose_rows_end_within_vectors(rng):
    """A CPU streams these past its caches."""
    flat = numbers(rng, STREAMED_BYTES // 4 + 1000)
    on_device = xp.asarray(flat)
    for n in (3, 50, 67, 1001):
        size = len(flat) // n * n
        assert_same(shifted(on_device[:size].reshape(-1, n)), shifted(flat[:size].reshape(-1, n)))


def test_types(strategy, rng):
    def mixed(x):
        halves = x.astype(np.float16)
        return np.where(
            (x > 45).any(1, keepdims=True), halves.sum(1, keepdims=True), halves.max(1)[:, None] - halves
        )

    host = numbers(rng, (9, 8), np.int8)
    assert_same(mixed(xp.asarray(host)), mixed(host))


def test_a_mean_in_float16_of_more_elements_than_it_can_count():
    host = np.zeros((2, 70_000), np.float16)
    host[:, :700] = 1
    assert_same(xp.asarray(host).mean(1, np.float16), host.mean(1, np.float16))


def test_a_result_for_each_row_is_one_kernel(rng):
    host = rng.random((7, 100), np.float32)
    x = xp.asarray(host)
    got, kernels = launched(lambda: x.std(axis=1))
    assert kernels == ["fused_rows"]
    assert_same(got, host.std(axis=1), 1e-5)


def test_rows_that_the_device_cannot_hold(monkeypatch, rng):
    monkeypatch.setattr("pycompute.algorithms.along_axis.fused_rows", lambda *_: False)
    host = numbers(rng, (6, 8), np.int64)
    x = xp.asarray(host)
    got, kernels = launched(lambda: shifted(x))
    assert "fused_rows" not in kernels
    assert_same(got, shifted(host))


def test_a_write_first_computes_the_folds(host):
    x = xp.asarray(host)
    sums, result = x.sum(1), shifted(x)
    x[...] = 0
    assert_same(sums, host.sum(1))
    assert_same(result, shifted(host))


def test_a_write_to_a_fold_changes_nothing_made_from_it(host):
    x = xp.asarray(host)
    sums = x.sum(1, keepdims=True)
    results = [x - sums for _ in range(3)]
    for result in results:
        sums.fill(0)
        assert_same(result, shifted(host))


@pytest.mark.parametrize(
    "view", [lambda s: s[:, None], lambda s: s.reshape(-1, 1), lambda s: np.expand_dims(s, 1)]
)
def test_a_lazy_column_is_a_view(host, view):
    x = xp.asarray(host)
    got, kernels = launched(lambda: x - view(x.sum(1)))
    assert kernels == ["fused_rows"]
    assert_same(got, shifted(host))
    for written in range(3):
        sums = x.sum(1)
        views = sums, view(sums), view(sums)
        views[written].fill(7)
        assert [each.to_numpy().ravel().tolist() for each in views] == [[7] * 6] * 3


def test_sums_without_their_axis_broadcast_as_columns(rng):
    host = numbers(rng, (8, 8))
    x = xp.asarray(host)
    assert_same(x - x.sum(1), host - host.sum(1))
    assert_same(x.sum(1) - x.sum(1)[:, None], host.sum(1) - host.sum(1)[:, None])
    for order in (1, -1):
        got, expected = (np.subtract(*(sums, sums[:, None])[::order]) for sums in (x.sum(1), host.sum(1)))
        assert_same(got, expected)


def test_other_consumers(host):
    def uses(x):
        return shifted(x).sum(), shifted(x).sum(0), x.sum(1) - x[:, 0], shifted(x.reshape(3, 2, 8).sum(2))

    assert_same(uses(xp.asarray(host)), uses(host))


def test_a_fold_is_computed_at_most_twice(host):
    x, zeros = xp.asarray(host), xp.zeros(host.shape, np.int32)
    sums = x.sum(1, keepdims=True)
    passes = [launched(lambda: zeros - sums)[1] for _ in range(4)]
    assert [len(each) for each in passes] == [1, 2, 1, 1]
    assert "fused_rows" not in passes[2] + passes[3]


def test_small_results_do_not_keep_all_their_inputs(context):
    before = context.pool._in_use
    means = [xp.full((256, 1024), k, np.float32).copy().mean(1) for k in range(8)]
    assert context.pool._in_use - before < 2 << 20
    assert [float(each[0]) for each in means] == list(range(8))


def test_a_result_larger_than_its_input_stays_lazy(context, host):
    points = xp.asarray(np.ones((1024, 2), np.int32))
    before = context.pool._in_use
    pairs = (points[:, None] - points).sum(-1)
    assert_same(xp.asarray(host).sum(1), host.sum(1))
    assert context.pool._in_use - before < 1 << 20
    assert not pairs.any()


def test_a_fold_that_fails_does_not_stop_others(monkeypatch, host):
    def fail(*_):
        raise pc.OutOfMemoryError("no room")

    first = xp.asarray(host).sum(1)
    with monkeypatch.context() as patch:
        patch.setattr("pycompute.array.values.fusion.packed", fail)
        second = xp.asarray(-host).sum(1)
    assert_same((first, second), (host.sum(1), -host.sum(1)))


def test_memory_that_others_can_write_is_folded_at_once(queue, host):
    theirs = cl_array.to_device(queue.to_pyopencl(), host)
    shared = xp.asarray(theirs)
    assert len(launched(lambda: shared.sum(1))[1]) == 1
    sums = shared.sum(1)
    theirs.fill(0)
    assert_same(sums, host.sum(1))


def test_graphs(host):
    x = xp.asarray(host)
    before = x.sum(1, keepdims=True)
    with pc.Graph() as graph:
        sums, result = x.sum(1), shifted(x)
    for factor in (2, 3):
        x[...] = host * factor
        graph.run()
        assert_same(sums, host.sum(1) * factor)
        assert_same(result, shifted(host * factor))
    assert_same(before, host.sum(1, keepdims=True))


def test_a_graph_records_steps_on_the_folds_of_a_freed_array(host):
    x = xp.asarray(host)
    with pc.Graph() as graph:
        doubled = at_once(x + x).sum(1) * 2
        result = doubled + x[:, 0]
    for factor in (2, 3):
        x[...] = host * factor
        graph.run()
        assert_same(doubled, host.sum(1) * 4 * factor)
        assert_same(result, (host.sum(1) * 4 + host[:, 0]) * factor)


def test_a_fault_in_the_input_reaches_the_result(host):
    bad = pc.copy(pc.views.permutation(pc.asvector(host.ravel()), pc.asvector(np.arange(48) + 1)))
    with pytest.raises(IndexError):
        shifted(bad.reshape(6, 8)).to_numpy()


def test_a_long_chain_is_cut(host):
    x, expected = xp.asarray(host, np.int64), host.astype(np.int64)
    for _ in range(30):
        x, expected = shifted(x), shifted(expected)
    assert_same(x, expected)


def test_a_fold_of_many_dimensions_is_too_large_to_fuse(host):
    deep = host.reshape((1,) * 30 + host.shape)
    assert_same(shifted(shifted(xp.asarray(deep))), shifted(shifted(deep)))
