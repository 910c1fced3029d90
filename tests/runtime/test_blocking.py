"""A call that blocks returns once its commands have ended, with its own value."""

import gc
import sys
import threading
import time

import numpy as np
import pytest

import pycompute as pc
from pycompute.memory import storage
from pycompute.opencl.base import lifetime
from tests.runtime.support import N, numbers
from tests.support import assert_same


def test_each_answer_is_its_own(rng, planned):
    def add(a, b):
        return a[0] + b[0], a[1] + b[1]

    totals = []

    def total():
        pairs = rng.integers(0, 9, 2 * N, "i4").view("i4,i4")
        totals.append((pc.reduce(pc.asvector(pairs), add), (pairs["f0"].sum(), pairs["f1"].sum())))

    planned(total)
    total()
    assert all(found.item() == wanted for found, wanted in totals)


def test_outputs_are_in_order_with_what_follows_an_answer(rng, planned, context, queue):
    array, x = numbers(rng, 1 << 22 if not queue.device._is_cpu else N)
    starts, other = np.arange(0, len(x), 250), pc.Queue(context)
    offsets, kept = pc.asvector(np.append(starts, len(x))), array[array > 0]

    def sums_of_a_copy():
        source = pc.copy(x)
        sums = pc.segmented_reduce(source, offsets)
        pc.fill(source, 0, on=other)
        assert_same(pc.copy(sums, on=other), np.add.reduceat(array, starts, dtype="i8"))

    for _ in range(4):
        planned(sums_of_a_copy)
        planned(lambda: assert_same(pc.copy(pc.copy_if(x, lambda a: a > 0), on=other), kept))


def test_memory_that_is_shared_by_its_handle_is_waited_for(rng, planned, context):
    array, unsorted = numbers(rng, 1 << 16)
    buffer, other = pc.Buffer(context, array.nbytes), pc.Queue(context)
    x, offsets, found = pc.asvector(buffer, "i4"), pc.asvector([0, len(array)]), np.empty_like(array)

    def sort_then_read():
        pc.copy(unsorted, out=x)
        pc.segmented_sort(x, offsets)
        other.read(buffer, found)
        assert_same(found, np.sort(array))

    for _ in range(4):
        planned(sort_then_read)


def test_earlier_commands_have_ended_when_an_answer_comes(rng, planned, context, queue):
    (array, x), sent = numbers(rng), rng.integers(1, 99, 1 << 20)
    buffer = pc.Buffer(context, sent.nbytes)
    queue.write(buffer, sent)

    def read_then_reduce():
        received = np.zeros_like(sent)
        queue.read_async(buffer, received)
        assert pc.reduce(x) == array.sum()
        assert received[-1] == sent[-1]

    for _ in range(4):
        planned(read_then_reduce)


def test_bad_offsets_are_reported_by_a_plan(rng, planned):
    array, x = numbers(rng)
    offsets = pc.asvector([0, 10, N])
    for call in (pc.segmented_reduce, pc.segmented_sort, pc.segmented_inclusive_scan):
        offsets[1] = 10
        planned(lambda call=call: call(pc.copy(x), offsets))
        offsets[1] = N + 1
        with pytest.raises(ValueError, match="offsets"):
            call(x, offsets)
        assert_same(x, array)


def test_an_interrupted_read_leaves_the_order_intact(rng, planned, monkeypatch, context, queue):
    array, x = numbers(rng)
    out = pc.zeros(N, "i4")

    def keep():
        return pc.copy_if(x, lambda a: a > 0, out=out)

    def interrupt(*_):
        raise KeyboardInterrupt

    planned(keep)
    pc.fill(out, 0)
    queue.finish()
    gate, in_use = pc.UserEvent(context), context.pool._in_use
    queue.barrier(wait_for=gate)
    try:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(storage, "read_small", interrupt)
            keep()
        waited = not out.event.done
    finally:
        gate.complete()
    assert waited
    assert_same(out[: (array > 0).sum()], array[array > 0])
    queue.finish()
    # What the interrupted call's frames held goes once every queue is idle, other tests' too.
    deadline = time.monotonic() + 10
    while context.pool._in_use > in_use and time.monotonic() < deadline:
        lifetime.sweep(sys.maxsize)
        gc.collect()
    assert context.pool._in_use <= in_use


def test_threads(rng):
    wrong = []

    def work(array, x):
        for _ in range(100):
            if pc.reduce(x) != array.sum() or len(pc.copy_if(x, lambda a: a > 0)) != (array > 0).sum():
                wrong.append(array)

    threads = [threading.Thread(target=work, args=numbers(rng)) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not wrong
