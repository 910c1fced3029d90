"""Fails each OpenCL call of a job in turn. It must give the right error or answer, and leak nothing."""

import gc
import itertools
import os
from contextlib import nullcontext, suppress
from functools import partial

import numpy as np

import pycompute as pc
import pycompute.array as xp
from tests.faults.sweep import CODES, assert_code, at_rest, noted, sweep, sweep_all, under, without_memory
from tests.support import assert_same

SCALE = "kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }"


def test_algorithms(on_shim):
    on_shim(sweep_all, ["transform", "reduce", "copy_if", "sort"], False)


def test_groups_loops_and_axes(on_shim):
    on_shim(groups_loops_and_axes)


def test_array_programs(on_shim):
    on_shim(array_programs)


def test_sorts_without_memory_leave_their_data(on_shim):
    on_shim(without_memory, ["sort", "sort_by_key", "sort-less", "segmented_sort"])


def test_futures_and_graphs(on_shim):
    on_shim(futures_and_graphs)


def test_calls_that_can_fault(on_shim):
    on_shim(calls_that_can_fault)


def test_from_a_new_context(on_shim):
    on_shim(from_a_new_context)


def fail_each_call(shim, job, check, settle, only=None):
    """`check` looks at a result, and `settle` gives the live objects. Returns the calls that gave errors."""
    showed = set()
    check(job())
    objects = settle()
    gc.freeze()  # spares the many collections what the first call has imported
    for nth in itertools.count(1):
        with shim.failing(nth, CODES["raise"], only=only):
            result, error = under("raise", job)
        with noted(shim, nth):
            if error is None:
                check(result)
            else:
                showed.add(shim.failed_call)
                assert_code(error, CODES["raise"])
            del result, error
            check(job())
            assert settle() == objects, (shim.live(), objects)
        if shim.failed_call is None:
            return showed


def futures_and_graphs(shim):
    data = np.arange(1000, dtype=np.int32)
    x = pc.asvector(data)

    def submitted():
        return pc.submit(pc.reduce, x).result(timeout=60)

    def recorded():
        with pc.Graph(x.queue) as graph:
            total = pc.reduce(x, result=pc.empty(1, np.int64))
        graph.run()
        return total[0]

    checks = (lambda total: assert_same(total, data.sum()), lambda: at_rest(shim))
    for job in (submitted, recorded):
        fail_each_call(shim, job, *checks)
        # A future polls a varying number of times, so counting all calls can step over one.
        for name in ("clEnqueueNDRangeKernel", "clEnqueueReadBuffer"):
            assert fail_each_call(shim, job, *checks, only=name) == {name}


def groups_loops_and_axes(shim):
    for name, place in [("group_count", "long arrays"), ("loop", "vectors"), ("reduce-axis", "short arrays")]:
        sweep(shim, name, place, thorough=False)


def array_programs(shim):
    """A write computes what waits on the memory. If that fails, it still gives the old values later."""
    data = np.arange(1200, dtype=np.int32).reshape(30, 40)

    def program(x):
        doubled = x + x
        try:
            x[1:] = x[:-1]
        finally:
            waited.append(doubled)
        return np.asarray((x - x.sum(axis=0))[x > 600])

    def check(found):
        assert_same(found, expected)
        while waited:
            assert_same(waited.pop(), 2 * data)

    waited = []
    expected = program(data.copy())
    showed = fail_each_call(shim, lambda: program(xp.asarray(data)), check, lambda: at_rest(shim))
    assert {"clEnqueueNDRangeKernel", "clEnqueueReadBuffer"} <= showed


def calls_that_can_fault(shim):
    """Whichever call of the driver fails, a spoilt result is never read as if it were good."""
    data = np.arange(1000, dtype=np.int32)
    x = pc.asvector(data)

    def total(indices, is_recorded):
        with pc.Graph(x.queue) if is_recorded else nullcontext() as graph:
            gathered = pc.copy(pc.views.permutation(x, indices))
        if graph:
            graph.run()
        try:
            return pc.reduce(gathered)
        except IndexError:
            return -1

    def counted(indices):
        try:
            return pc.group_count(pc.views.permutation(x, indices))[1].to_numpy().sum()
        except IndexError:
            return -1

    def settle():
        with suppress(IndexError):  # a fault whose read has failed is still unseen
            x.queue.finish()
        return at_rest(shim)

    for (indices, expected), is_recorded in itertools.product([(x, data.sum()), (x + 1, -1)], (False, True)):
        job, check = partial(total, indices, is_recorded), partial(np.testing.assert_equal, expected)
        assert "clEnqueueNDRangeKernel" in fail_each_call(shim, job, check, settle)
        assert fail_each_call(shim, job, check, settle, only="clEnqueueReadBuffer")
    assert fail_each_call(shim, partial(counted, x + 1), partial(np.testing.assert_equal, -1), settle)


def from_a_new_context(shim):
    """Covers what is done once: discovery, a build from the disk cache, and a kernel's first call."""
    os.environ.pop("PYCOMPUTE_CACHE", None)

    def check_context(context):
        assert context.num_devices == 1

    showed = fail_each_call(shim, lambda: pc.Context(pc.devices()[0]), check_context, shim.live)
    assert {"clGetDeviceIDs", "clCreateContext"} <= showed

    # A GPU's context is slow to make. One that has no wrapper left is as new to the library.
    with pc.Context(pc.devices()[0]) as first:
        handle, pointer = first.native_handle, first.int_ptr
        pc.cl.clRetainContext(handle)

    def job():
        context = pc.Context.from_int_ptr(pointer)
        queue, host = pc.Queue(context), np.float32([1, 2])
        x = pc.asvector(host, on=queue)
        event = pc.Program(context, SCALE).build().kernel("scale")(queue, 2, None, x, 3)
        queue.read(x, host, wait_for=event)
        return host

    showed = fail_each_call(shim, job, lambda x: assert_same(x, np.float32([3, 6])), shim.live)
    assert {"clCreateBuffer", "clCreateKernel", "clEnqueueReadBuffer"} <= showed
    assert pc.cache.stats().disk_hits > 10
    pc.cl.clReleaseContext(handle)
    assert shim.live() == {}
