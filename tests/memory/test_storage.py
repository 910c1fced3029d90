"""The pool, and the order of commands on storage."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, strategies as st

import pycompute as pc
from pycompute.memory import pool as pool_module
from pycompute.memory.storage import Storage
from pycompute.opencl.enqueue.library_kernel import LibraryKernel, build_library
from tests.opencl.support import download, held, launch, need

# "mix" is also a built-in function, for which PoCL renames the kernel.
SOURCE = """
kernel void mix(global uint *out, global const uint *in, uint salt) { *out = *out * 31 + *in + salt; }
kernel void raw(global uint *out, uint3 bytes, REAL x) { *out = bytes.z + x; }
"""


@pytest.fixture(scope="module")
def library(queue):
    return build_library(queue, SOURCE, "-DREAL=float")


def put(storage, queue, *values):
    storage.upload(queue, np.uint32(values), 0, [])


def get(storage, queue):
    array = np.empty(storage.nbytes // 4, np.uint32)
    storage.download(queue, array, 0, [])
    return array.tolist()


def waits_of(storage, queue, write):
    waits = []
    storage.order(queue, write, waits)
    return waits


def test_a_launcher(library, queue, stranger):
    launcher, out = LibraryKernel(library, "raw", ["P", "16s", "f"]), queue.context.pool._allocate(queue, 4)
    args = out.handle, np.uint32([1, 2, 3, 0]).tobytes(), 4.0
    launch(launcher, queue, 1, 0, args, [queue.marker()]).wait()
    assert get(out, queue) == [7]
    assert launcher.work_group_size(queue.device) > 0
    with pytest.raises(TypeError, match="do not suit"):
        launch(launcher, queue, 1, 0, (out.handle, b"short", 4.0), None)
    with pytest.raises(ValueError, match=r"'raw'.*INVALID_CONTEXT"):
        launch(launcher, stranger, 1, 0, args, None)
    with pytest.raises(ValueError, match=r"'raw'.*INVALID_WORK_GROUP_SIZE"):
        launch(launcher, queue, 3, 2, args, None)


def test_what_a_use_waits_for(queue, context, stranger):
    second, third, storage = pc.Queue(context), pc.Queue(context), context.pool._allocate(queue, 4)
    with held(queue), held(second):
        write, read, other_read = queue.marker(), queue.marker(), second.marker()
        storage.record(queue, True, write)
        storage.record(queue, False, read)
        assert waits_of(storage, queue, True) == []
        assert waits_of(storage, second, False) == [write]
        storage.record(second, False, other_read)
        assert waits_of(storage, queue, False) == []
        assert waits_of(storage, queue, True) == [other_read]
        assert waits_of(storage, third, True) == [read, other_read]
        assert storage.written == write
    with pytest.raises(ValueError, match="another context"):
        waits_of(storage, stranger, False)


def test_a_released_event_still_orders(queue, context):
    other, storage = pc.Queue(context), context.pool._allocate(queue, 4)
    with held(queue):
        put(storage, queue, 5)
        storage.last_write(queue).release()
        (stand_in,) = waits_of(storage, other, False)
        assert not stand_in.done
    assert get(storage, other) == [5]


@pytest.fixture(scope="module")
def queues(context, device):
    return [
        pc.Queue(context),
        pc.Queue(context),
        pc.Queue(context, out_of_order=device.supports("out_of_order")),
    ]


@given(steps=st.lists(st.tuples(*[st.integers(0, 2)] * 3, st.booleans()), max_size=30))
def test_any_mix_of_queues_gives_program_order(library, queues, context, steps):
    launcher, expected = LibraryKernel(library, "mix", "PPI"), [1, 2, 3]
    storages = [context.pool._allocate(queues[0], 4) for _ in expected]
    for storage, value in zip(storages, expected, strict=True):
        put(storage, queues[0], value)
    with held(queues[0]):  # so that a missing wait lets another queue run ahead
        for salt, (which, out, source, renew) in enumerate(steps):
            queue, waits = queues[which], []
            storages[out].order(queue, True, waits)
            storages[source].order(queue, False, waits)
            event = launch(
                launcher, queue, 1, 1, (storages[out].handle, storages[source].handle, salt), waits
            )
            storages[source].record(queue, False, event)
            storages[out].record(queue, True, event)
            expected[out] = (expected[out] * 31 + expected[source] + salt) % 2**32
            if renew and source != out:
                storages[source] = None
                storages[source] = context.pool._allocate(queues[out], 4)
                put(storages[source], queues[out], salt)
                expected[source] = salt
    assert [get(storage, queues[1])[0] for storage in storages] == expected


def test_threads_share_one_queue_and_pool(library, queue, context):
    launcher = LibraryKernel(library, "mix", "PPI")

    def count(number):
        found = []
        for turn in range(200):
            storage = context.pool._allocate(queue, 4)
            put(storage, queue, number)
            event = launch(launcher, queue, 1, 1, (storage.handle, storage.handle, turn), None)
            storage.record(queue, True, event)
            found += get(storage, queue)
        return found

    with ThreadPoolExecutor(8) as threads:
        for number, found in enumerate(threads.map(count, range(8))):
            assert found == [32 * number + turn for turn in range(200)]


def test_blocks_are_reused_without_waiting_on_another_queue(fresh_queue):
    queue, other, pool = fresh_queue, pc.Queue(fresh_queue.context), fresh_queue.context.pool
    with held(queue):
        storage = pool._allocate(queue, 4)
        put(storage, queue, 1)
        handle, last = storage.handle, storage.written
        del storage
        elsewhere = pool._allocate(other, 4)
        assert elsewhere.handle != handle
        storage = pool._allocate(queue, 8)
        assert (storage.handle, storage.written) == (handle, None)
        assert waits_of(storage, other, True) == [last]
        del storage
    queue.finish()
    assert pool._allocate(other, 4).handle == handle


def test_sizes_and_counts(fresh_queue):
    pool = fresh_queue.context.pool
    for nbytes in (1, 513, 65_537, 1_000_001, (1 << 24) + 1):
        pool._peak = 0
        storage = pool._allocate(fresh_queue, nbytes)
        assert storage.nbytes == nbytes <= pool._peak <= max(1.03 * nbytes, nbytes + 511)
        del storage
    assert (pool._in_use, pool._idle_blocks) == (0, 5)
    pool.trim()
    assert (pool._idle_bytes, pool._idle_blocks) == (0, 0)
    empty = pool._allocate(fresh_queue, 0)
    put(empty, fresh_queue)
    assert (empty.handle, get(empty, fresh_queue)) == (0, [])


def test_idle_memory_is_bounded(fresh_queue):
    pool = fresh_queue.context.pool
    pool._limit = 100_000
    for nbytes in range(1000, 200_000, 7000):
        pool._allocate(fresh_queue, nbytes)
        assert 0 < pool._idle_bytes <= 100_000
    pool._limit = 1 << 30
    [pool._allocate(fresh_queue, 4) for _ in range(1100)]
    assert pool._idle_blocks == 1024


def test_the_pool_holds_a_small_multiple_of_the_recent_peak(fresh_queue):
    pool, held_at_most = fresh_queue.context.pool, 0
    for step in range(1, 401):
        vector = pc.empty(50_000 * step, "u2", on=fresh_queue)
        held_at_most = max(held_at_most, pool._in_use + pool._idle_bytes)
        del vector
    assert held_at_most < 4 * 40_000_000
    for _ in range(10_000):
        pc.empty(1, "u2", on=fresh_queue)
    assert pool._idle_bytes < 20_000_000


def test_a_cycle_of_sizes_stops_allocating(fresh_queue, monkeypatch):
    def cycle():
        for megabytes in range(20, 29):
            pc.empty(megabytes << 20, "u1", on=fresh_queue)
            fresh_queue.finish()

    cycle()
    cycle()
    monkeypatch.setattr(pool_module, "_touched_buffer", None)
    cycle()
    assert fresh_queue.context.pool._idle_blocks > 0


def test_out_of_memory_comes_after_a_trim(fresh_queue, monkeypatch):
    pool, real = fresh_queue.context.pool, pool_module._touched_buffer

    def one_block_fits(queue, size):
        if pool._in_use or pool._idle_blocks:
            raise pc.Error("full", pc.Status.OUT_OF_RESOURCES)
        return real(queue, size)

    with pytest.raises(pc.OutOfMemoryError):
        pool._allocate(fresh_queue, 1 << 70)
    monkeypatch.setattr(pool_module, "_touched_buffer", one_block_fits)
    cycle = [pool._allocate(fresh_queue, 4)]
    cycle.append(cycle)
    del cycle
    storage = pool._allocate(fresh_queue, 4096)
    with pytest.raises(pc.OutOfMemoryError, match="4,096 in vectors") as caught:
        pool._allocate(fresh_queue, 4)
    assert caught.value.code == pc.Status.MEM_OBJECT_ALLOCATION_FAILURE
    assert storage.handle


def test_a_block_from_a_reference_cycle_is_usable(fresh_queue):
    fresh_queue.device._is_cpu = False  # as on a GPU, the block is forced into being
    cycle = [fresh_queue.context.pool._allocate(fresh_queue, 4)]
    cycle.append(cycle)
    handle = cycle[0].handle
    del cycle
    gc.collect()
    storage = fresh_queue.context.pool._allocate(fresh_queue, 4)
    put(storage, fresh_queue, 9)
    assert (storage.handle, get(storage, fresh_queue)) == (handle, [9])


def test_escaped_memory_never_returns(fresh_queue):
    pool = fresh_queue.context.pool
    storage = pool._allocate(fresh_queue, 4)
    put(storage, fresh_queue, 3)
    storage.escape().release()
    buffer = storage.escape()
    assert Storage.over(buffer) is storage
    buffer = pc.Buffer.from_int_ptr(buffer.int_ptr)
    del storage
    put(pool._allocate(fresh_queue, 4), fresh_queue, 4)
    assert download(fresh_queue, buffer)[0] == 3
    assert pool._in_use == 0


def test_where_storage_lies(context, device):
    step, array = device.mem_base_addr_align // 8, np.zeros(64, np.uint32)
    whole = pc.Buffer(context, 2 * step, access="r")
    part = Storage.over(whole.sub_buffer(step, step))
    assert (part.root, part.origin, part.readonly) == (Storage.over(whole).root, step, True)
    for storage in (
        Storage.over(pc.Buffer(context, 8, host=array[2:])),
        Storage.over_host(context, array[2:], True),
    ):
        assert (storage.root, storage.origin) == (0, array.ctypes.data + 8)


def test_no_kernel_writes_a_buffer_that_a_sub_buffer_among_its_arguments_overlaps(context, device):
    step = device.mem_base_addr_align // 8
    buffer = pc.Buffer(context, 2 * step)
    buffers = buffer, buffer.sub_buffer(0, step), buffer.sub_buffer(step, step)
    whole, front, back = (pc.asvector(each, np.int32) for each in buffers)

    def commands(source, target):
        source[:] = np.arange(4, dtype=np.int32)
        with pc.profile() as profile:
            pc.transform(source, np.negative, out=target)
        assert target.to_numpy().tolist() == [0, -1, -2, -3]
        return sum(row.commands for row in profile.rows)

    again = pc.asvector(pc.Buffer.from_int_ptr(buffer.int_ptr), np.int32)
    assert commands(again[-4:], whole[:4]) == commands(back[:4], front[:4]) == 1
    assert commands(back[:4], whole[:4]) == commands(whole[:4], back[:4]) == 2
    for _ in range(3):  # the plan for two wrappers of the whole buffer must not serve a sub-buffer
        pc.swap_ranges(whole[:4], again[-4:])
    with pytest.raises(ValueError, match="sub-buffer"):
        pc.swap_ranges(whole[:4], back[-4:])


def test_storage_over_host_memory(library, queue, context):
    array, fixed = np.uint32([0, 1]), np.uint32([5])
    fixed.flags.writeable = False
    out, source = Storage.over_host(context, array[1:], True), Storage.over_host(context, fixed, False)
    out.record(
        queue,
        True,
        launch(LibraryKernel(library, "mix", "PPI"), queue, 1, 0, (out.handle, source.handle, 0), None),
    )
    out.sync_host(queue, [])
    assert array.tolist() == [0, 36]
    assert get(source, queue) == [5]
    with pytest.raises(ValueError, match="read-only"):
        put(source, queue, 1)


def test_storage_over_svm(library, queue, context):
    need(queue.device, "svm")
    svm = pc.SVM(context, 4)
    storage = Storage.over(pc.SVM.from_int_ptr(svm.int_ptr, nbytes=4), context)
    put(storage, queue, 2)
    launch(LibraryKernel(library, "mix", "SSI"), queue, 1, 0, (storage.handle, storage.handle, 1), None)
    assert (storage.svm, get(storage, queue)) == (True, [65])


@pytest.mark.parametrize("length", [4, 100_000])
def test_an_uploaded_array_may_change_at_once(queue, context, length):
    array, storage = np.ones(length, np.uint32), context.pool._allocate(queue, 4 * length)
    storage.upload(queue, array, 0, [])
    array[:] = 2
    assert get(storage, queue) == [1] * length
