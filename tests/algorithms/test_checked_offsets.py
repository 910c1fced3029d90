"""Offsets that have passed their check need no second wait, until anything about them changes."""

import threading

import numpy as np
import pytest

import pycompute as pc
import pycompute.array as xp

GOOD, BAD = np.array([0, 3, 3, 10]), np.array([0, 3, 2, 10])
CALLS = [pc.segmented_reduce, pc.segmented_inclusive_scan, pc.segmented_sort]


@pytest.fixture
def x():
    return pc.asvector(np.arange(10))


def passed(call, x, offsets):
    for _ in range(3):
        call(x, offsets)
    return offsets


@pytest.mark.parametrize("place", [pc.asvector, xp.asarray])
def test_a_repeated_call_does_not_wait(x, place, queue):
    offsets = passed(pc.segmented_reduce, x, place(GOOD))
    gate = pc.UserEvent(queue.context)
    queue.barrier(wait_for=gate)
    try:
        sums = pc.segmented_reduce(x, offsets)
    finally:
        gate.complete()
    assert sums.to_numpy().tolist() == [3, 0, 42]


def escaped(values):
    vector = pc.asvector(values)
    assert vector.buffer.nbytes >= values.nbytes
    return vector


@pytest.mark.parametrize("share", [pc.mapped_view, escaped])
@pytest.mark.parametrize("call", CALLS)
def test_a_call_on_shared_memory_still_waits(call, share, queue):
    """After it, the user may change that memory in ways that no queue orders."""
    x = share(np.arange(10))
    offsets = passed(call, x, pc.asvector(GOOD))
    gate = pc.UserEvent(queue.context)
    barrier = queue.barrier(wait_for=gate)
    opener = threading.Timer(0.1, gate.complete)
    opener.start()
    try:
        call(x, offsets)
        assert barrier.done
    finally:
        opener.join()


def by_mapping(offsets):
    with offsets.queue.map(offsets) as mapped:
        mapped[:] = BAD


def by_graph(offsets):
    bad = pc.asvector(BAD)
    with pc.Graph() as graph:
        pc.copy(bad, out=offsets)
    graph.run()


WRITES = [
    lambda offsets: offsets.set(2, 2),
    lambda offsets: pc.copy(pc.asvector(BAD), out=offsets),
    lambda offsets: offsets.queue.write(offsets.buffer, BAD),
    by_mapping,
    by_graph,
]


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("call", CALLS)
def test_a_write_brings_the_check_back(call, x, write):
    offsets = passed(call, x, pc.asvector(GOOD))
    write(offsets)
    for _ in range(2):
        with pytest.raises(ValueError, match="offsets must lie"):
            call(x, offsets)


def test_other_bounds_are_checked(x):
    both = pc.asvector(np.r_[GOOD, BAD])
    for source, offsets, op in [
        (x[:9], both[:4], np.add),
        (x, both[4:], np.add),
        (x, both[:4], lambda a, b: b),
    ]:
        passed(pc.segmented_reduce, x, both[:4])
        with pytest.raises(ValueError, match="offsets must lie"):
            pc.segmented_reduce(source, offsets, op)


def test_offsets_that_the_call_overwrites_are_checked_again(x):
    offsets = pc.asvector(GOOD)
    for _ in range(3):
        offsets[:] = GOOD
        pc.segmented_reduce(x, offsets, out=offsets[:3])
        with pytest.raises(ValueError, match="offsets must lie"):
            pc.segmented_reduce(x, offsets, out=offsets[:3])
