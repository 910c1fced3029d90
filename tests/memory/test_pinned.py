"""Page-locked memory that the library keeps for a context."""

import gc
import weakref

import numpy as np
import pytest

import pycompute as pc
from pycompute.memory import pinned


def read_a_small_result(queue):
    assert pc.asvector(np.arange(3), on=queue).to_numpy().tolist() == [0, 1, 2]
    assert queue._state.host_slots


def stage_a_transfer(queue):
    queue.write(pc.Buffer(queue.context, 1 << 16), np.zeros(1 << 16, np.uint8))
    assert queue.context._shared.staging


@pytest.mark.parametrize("use", [read_a_small_result, stage_a_transfer])
def test_it_is_freed_with_its_context(use, device, monkeypatch):
    monkeypatch.setattr(pinned, "CHUNK_BYTES", 1 << 14)
    monkeypatch.setattr(pinned, "STAGED_BYTES", 1 << 15)
    unmapped, unmap = [], pinned.Pinned.unmap
    monkeypatch.setattr(pinned.Pinned, "unmap", lambda self: unmapped.append(unmap(self)))
    queue = pc.Queue(pc.Context(device))
    queue.device._is_cpu = False
    use(queue)
    queue.finish()
    shared = weakref.ref(queue.context._shared)
    del queue
    gc.collect()
    assert shared() is None
    assert unmapped


def test_a_pinned_array_outlives_its_context(device):
    array = pc.pinned_empty(1000, np.int32, on=pc.Queue(pc.Context(device)))
    gc.collect()
    array[:] = 3
    assert pc.asvector(array).to_numpy().sum() == 3000
