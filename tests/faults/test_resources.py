"""Leaks, too little memory, and a driver that is updated."""

import os

import numpy as np
import pytest

import pycompute as pc
from tests.faults.soak import soak
from tests.support import assert_same

MIB = 1 << 20
SCALE = "kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }"


def test_no_object_is_leaked(on_shim):
    on_shim(no_leaks)


def test_a_short_soak(on_shim):
    on_shim(soak, 14_000)


def test_out_of_memory(on_shim):
    on_shim(out_of_memory)


def test_a_new_driver_version_rebuilds(on_shim, tmp_path):
    on_shim(new_driver, str(tmp_path))


def no_leaks(shim):
    queue = pc.Queue(pc.Context(pc.devices()[0]))
    kept = use_everything(queue)
    assert {"cl_command_queue", "cl_mem", "cl_program", "cl_kernel", "cl_event"} < set(shim.live())
    del kept
    queue.finish()  # a dropped bound launch holds its host arrays until the queue is seen to be idle
    del queue
    assert not (left := shim.live()), left

    with pc.Context(pc.devices()[0]) as context, pc.Queue(context) as queue:
        kept = use_everything(queue)
        for thing in kept:
            thing.release()
        queue.finish()
    assert shim.nbytes == 0, f"release() and `with` left {shim.nbytes} bytes"
    del kept, thing, context, queue
    assert not (left := shim.live()), left


def use_everything(queue):
    context, device = queue.context, queue.device
    host = np.arange(1000, dtype=np.float32)
    buffer = pc.Buffer(context, host.nbytes)
    shared = pc.Buffer(context, host.nbytes, host=host.copy())
    program = pc.Program(context, SCALE).build()
    scale, gate = program.kernel("scale"), pc.UserEvent(context)
    step = scale.bind(queue, 1000, None, shared, pc.ARG)
    kept = [buffer, buffer.sub_buffer(0, 16), shared, program, scale, step, gate]
    kept += [queue.write_async(buffer, host, wait_for=gate), scale(queue, 1000, None, buffer, 2)]
    gate.complete()
    step(2)
    with queue.map(buffer, np.float32) as mapped:
        assert_same(mapped, 2 * host)
    if device.supports("images"):
        kept += [pc.Image(context, (np.uint8, 4), (2, 2)), pc.Sampler(context)]
    if device.supports("pipes"):
        kept.append(pc.Pipe(context, 4, 4))
    if device.supports("svm"):
        kept.append(pc.SVM(context, 1000, np.float32))
        queue.copy(buffer, kept[-1])
    pc.pinned_empty(10, np.uint8, on=queue)
    with pytest.raises(pc.BuildError):
        pc.Program(context, "nonsense").build()
    for on in (queue, context):
        assert_same(pc.sort(pc.asvector(np.uint32([3, 1, 2]), on=on)), np.uint32([1, 2, 3]))
    queue.finish()
    return kept


def out_of_memory(shim):
    shim.limit_memory(16 * MIB)
    queue = pc.Queue(pc.Context(pc.devices()[0]))
    assert queue.device.global_mem_size == 16 * MIB
    data = np.random.default_rng(2).integers(0, 1 << 32, MIB, np.uint32)
    keys, ballast = pc.asvector(data, on=queue), pc.empty(9 * MIB, np.uint8, on=queue)

    attempts = [
        lambda: pc.empty(17 * MIB, np.uint8, on=queue),
        lambda: pc.empty(4 * MIB, np.uint8, on=queue),
        lambda: pc.Buffer(queue.context, 4 * MIB),
        lambda: pc.sort(keys),
    ]
    for attempt in attempts:
        with pytest.raises(pc.OutOfMemoryError) as caught:
            attempt()
        assert isinstance(caught.value, MemoryError)
        assert caught.value.code == pc.Status.MEM_OBJECT_ALLOCATION_FAILURE
    del caught
    assert_same(keys, data)

    with pc.error_policy("code"):
        failure = pc.sort(keys)
    del ballast
    assert_same(pc.sort(keys), np.sort(data))
    assert pc.status(failure) == pc.Status.MEM_OBJECT_ALLOCATION_FAILURE

    # Memory that idles in the pool is given up for any allocation, the user's own too.
    for allocate in (lambda n: pc.empty(n, np.uint8, on=queue), lambda n: pc.Buffer(queue.context, n)):
        pc.empty(3 * MIB, np.uint8, on=queue)
        assert shim.nbytes >= 7 * MIB
        allocate(11 * MIB)
    keys = None
    queue.context.pool.trim()
    assert shim.nbytes == 0, "the Failure pins memory"


def new_driver(shim, folder):
    os.environ.update(PYCOMPUTE_CACHE="1", PYCOMPUTE_CACHE_DIR=folder)
    for version, expected in (("1.0", (1, 0)), ("1.0", (1, 1)), ("1.1", (2, 1)), ("1.0", (2, 2))):
        shim.report_driver_version(version)
        queue = pc.Queue(pc.Context(pc.devices()[0]))
        x = pc.asvector(np.float32([1, 2]), on=queue)
        pc.Program(queue.context, SCALE).build().kernel("scale")(queue, 2, None, x, 3)
        assert_same(x, np.float32([3, 6]))
        stats = pc.cache.stats()
        assert (stats.builds, stats.disk_hits) == expected, version
