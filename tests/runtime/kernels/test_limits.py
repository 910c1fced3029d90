"""The primitives at the edges of a device and of 32 bits, and within their allowance of memory."""

import numpy as np
import pytest

import pycompute as pc
from pycompute.primitives import common
from pycompute.runtime.call import Kernels
from pycompute.runtime.kernels import tuning
from tests.algorithms.test_conformance import BY_NAME, check
from tests.opencl.support import need_pocl, run
from tests.support import any_bits, assert_same, builds
from tests.test_limits import with_arrays

SHAPED_BY_LENGTH = [
    "inclusive_scan",
    "copy_if",
    "sort",
    "sort_by_key",
    "reduce_by_key",
    "merge",
    "set_union",
    "histogram",
    "top_k",
    "sort-less",
    "segmented_sort",
    "segmented_inclusive_scan",
    "reduce",
    "min_element",
    "find",
]


@pytest.mark.parametrize("name", ["copy_if", "sort_by_key", "reduce_by_key"])
def test_wide_counts(name, strategy, rng, monkeypatch):
    monkeypatch.setattr(common, "WIDE_LENGTH", 0)
    for n in (33, 200_003):
        check(BY_NAME[name], rng, n)


@pytest.mark.forced
@pytest.mark.parametrize("name", SHAPED_BY_LENGTH)
def test_short_and_tuned_shapes(name, device, queue, rng, monkeypatch):
    """NVIDIA's other tests get the short shapes, and other devices' get none."""
    if device._is_cpu and not name.endswith("by_key"):
        pytest.skip("only its shape differs, and wide groups build slowly on a CPU")
    monkeypatch.setenv("PYCOMPUTE_STRATEGY", "lookback")
    monkeypatch.setattr(tuning, "has_short_shapes", lambda device, table: True)
    monkeypatch.setattr(tuning, "SHORT_LENGTH", 150_000)

    def shapes_for(*lengths):
        queue._state.forget_kernels()
        for n in lengths:
            check(BY_NAME[name], rng, n)
        return {(module.group, module.tile) for module in queue._state.modules.values()}

    assert shapes_for(1, 33, 4096, 4097, 70_001) != shapes_for(400_003)


@pytest.mark.parametrize("name", ["copy", "inclusive_scan", "copy_if", "sort", "reduce_by_key"])
def test_a_long_range(name, rng):
    check(BY_NAME[name], rng, 2**24 + 1, "i4")


def test_a_sum_past_32_bits():
    assert pc.reduce(pc.views.constant(2**32 + 5, 1, "u1")) == 2**32 + 5


def test_past_4_gib(device, context):
    n = 2**32 + 12_345
    if device._is_cpu or device.max_mem_alloc_size < 4 * n:
        pytest.skip("needs a GPU that can allocate 16 GiB at once")
    context.pool.trim()
    positions = pc.views.counting(n)
    # Each byte value appears 2**24 times, and the first 12,345 positions add a few more.
    x = pc.transform(positions, lambda i: i * 77, dtype="u1")
    extra = np.bincount(np.arange(12_345) * 77 % 256)
    assert pc.inclusive_scan(x, dtype="u4")[-1] == (np.arange(256) * (extra + 2**24)).sum() % 2**32
    kept = pc.copy_if(x, lambda a: a != 0)
    assert (len(kept), kept[-1]) == (n - 2**24 - extra[0], (n - 1) * 77 % 256)
    keys, counts = pc.reduce_by_key(pc.sort(x), pc.views.constant(n, 1, "u4"), dtype="u4")
    assert_same(keys, np.arange(256, dtype="u1"))
    assert_same(counts, (extra + 2**24).astype("u4"))
    del x, kept, keys, counts

    n = 2**31 + 1001
    shuffled = pc.transform(positions[:n], lambda i: i * 1_000_003 % n, dtype="u4")
    assert pc.equal(pc.sort(shuffled), positions[:n])
    pc.scatter(positions[:n], pc.views.counting(n, n - 1, -1), shuffled)
    assert pc.equal(shuffled[::-1], positions[:n])


@pytest.mark.forced
@pytest.mark.parametrize("limit", [1, 12, 64])
@pytest.mark.parametrize("forced", ["tiled", "lookback"])
def test_small_work_groups(limit, forced):
    """Only PoCL lets its limit be set."""
    need_pocl()
    script = f"""
from tests.algorithms.test_conformance import BY_NAME, check
assert pc.default_device().max_work_group_size == {limit}
for name in ("reduce", "inclusive_scan", "copy_if", "sort_by_key", "reduce_by_key"):
    check(BY_NAME[name], np.random.default_rng(1), 40_001)
"""
    run(
        script,
        PYCOMPUTE_DEVICE="portable",
        PYCOMPUTE_STRATEGY=forced,
        PYCOMPUTE_CACHE=0,
        POCL_MAX_WORK_GROUP_SIZE=limit,
    )


def test_the_largest_element(strategy, rng):
    wide = np.dtype([("key", "i4"), ("rest", "u4", 255)])
    x = any_bits(rng, 700, wide)
    assert_same(pc.copy_if(x, lambda s: s["key"] > 0), x[x["key"] > 0])
    assert_same(pc.sort(x.copy(), key=lambda s: s["key"]), x[np.argsort(x["key"], kind="stable")])


def test_extra_memory(strategy, context, rng):
    n = 1 << 21
    keys, values = pc.asvector(any_bits(rng, n, "i4")), pc.asvector(any_bits(rng, n, "u4"))
    out, other = pc.empty(n, "i4"), pc.empty(n, "i8")
    allowances = [
        (lambda: pc.transform(keys, lambda a: a * a + a, out=out), 0.05),
        (lambda: pc.reduce(keys), 0.05),
        (lambda: pc.inclusive_scan(keys, out=other), 0.05),
        (lambda: pc.copy_if(keys, lambda a: a > 0, out=out), 0.05),
        (lambda: pc.reduce_by_key(keys, keys, out=(out, other)), 0.05),
        (lambda: pc.sort(out.view("f4")), 1.15),
        (lambda: pc.sort(out.view("u1")), 1.15),
        (lambda: pc.sort_by_key(keys, values), 2 * 1.15),
    ]
    pool = context.pool
    for call, share in allowances:
        pool._peak = before = pool._in_use
        call()
        assert pool._peak - before <= share * 4 * n


def test_new_numbers_and_offsets_build_nothing():
    x = np.arange(1000, dtype="f4")
    vector = pc.asvector(x)
    pc.transform(vector, lambda a: a + 0.5)
    before = builds()
    for e in range(100):
        assert_same(pc.transform(vector[e:], lambda a: a + e), x[e:] + e)  # noqa: B023
    assert builds() - before <= 1


@pytest.mark.parametrize(
    "strategy", ["chunked", pytest.param("tiled", marks=pytest.mark.forced)], indirect=True
)
def test_a_work_groups_private_arrays_fit_a_threads_stack(strategy):
    """PoCL crashes if they do not."""
    x = pc.arange(5000, dtype=np.int32)
    assert pc.reduce(pc.transform(x, with_arrays(16))) == 16 * len(x)


def test_the_private_arrays_of_sums_into_a_short_table_fit_too(monkeypatch):
    """Long calls have lanes of their own. A small stack spares the test the arrays that would crash PoCL."""
    groups, launch = [], Kernels.launch

    def noted(kernels, name, *args, group=0):
        groups.append(group or kernels.module.group)
        launch(kernels, name, *args, group=group)

    monkeypatch.setattr(Kernels, "launch", noted)
    monkeypatch.setattr("pycompute.runtime.kernels.loader._STACK_BYTES", 4 * 256)
    n, bins = 1 << 17, pc.zeros(4, "i4")

    def f(i):
        own = np.zeros(256, np.uint8)
        for k in range(i & 3):
            own[k] = 1
        bins[i & 3] += own[i & 1]

    groups.clear()
    pc.for_each(pc.views.counting(n), f)
    assert bins.to_numpy().tolist() == [0, 0, n // 4, n // 4]
    assert not pc.default_device()._is_cpu or max(groups) == 4
