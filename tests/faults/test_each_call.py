"""Fails each OpenCL call of a job in turn. It must give the right error or answer, and leak nothing."""

import itertools

import numpy as np

import pycompute as pc
from tests.support import assert_same

SCALE = "kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }"
# Enough for several chunks or tiles.
N = 70_001
# Each policy meets another code: one that the library may answer by freeing memory, and two that it cannot.
CODES = {"raise": -9999, "code": pc.Status.OUT_OF_HOST_MEMORY, "handler": pc.Status.INVALID_COMMAND_QUEUE}


def test_algorithms(on_shim):
    on_shim(algorithms)


def test_from_a_new_context(on_shim):
    on_shim(from_a_new_context)


def under(policy, job):
    """The job's result and None, or None and its error, which must arrive as the policy says."""
    handled = []
    with pc.error_policy(policy if policy != "handler" else lambda error: handled.append(error) or handled):
        if policy == "raise":
            try:
                return job(), None
            except pc.Error as error:
                return None, error.with_traceback(None)
        result = job()
    if handled:
        assert result is handled
        assert len(handled) == 1
        return None, handled[0]
    return (None, result.error) if pc.status(result) else (result, None)


def fail_each_call(shim, policy, job, check, settle):
    """`check` looks at a result, and `settle` gives the live objects. Returns the calls that gave errors."""
    code, showed = CODES[policy], set()
    check(job())
    at_rest = settle()
    for nth in itertools.count(1):
        with shim.failing(nth, code):
            result, error = under(policy, job)
        call = shim.failed_call
        try:
            if error is None:
                check(result)
            else:
                showed.add(call)
                out_of_memory = code == pc.Status.OUT_OF_HOST_MEMORY and isinstance(error, MemoryError)
                assert error.code == code or out_of_memory, repr(error)
            del result, error
            check(job())
            assert settle() == at_rest, (shim.live(), at_rest)
        except BaseException as problem:
            problem.add_note(f"after call {nth}, {call}, failed under the policy {policy!r}")
            raise
        if call is None:
            return showed


def algorithms(shim):
    queue = pc.Queue(pc.Context(pc.devices()[0]))
    rng = np.random.default_rng(3)
    values, keys = rng.integers(0, 1 << 32, N, np.uint32), np.arange(N, dtype=np.uint32) // 1000
    x, k, work = (pc.asvector(data, on=queue) for data in (values, keys, values))
    totals = np.add.reduceat(values, np.arange(0, N, 1000), dtype=np.uint64)
    jobs = {
        "transform": (lambda: pc.transform(x, lambda a: a // 3), values // 3),
        "transform on host data": (lambda: pc.transform(values, lambda a: a // 3, on=queue), values // 3),
        "reduce": (lambda: pc.reduce(x), values.sum()),
        "scan": (lambda: pc.inclusive_scan(x), values.cumsum()),
        "copy_if": (lambda: pc.copy_if(x, lambda a: a % 2 == 0), values[values % 2 == 0]),
        "reduce_by_key": (lambda: pc.reduce_by_key(k, x), totals),
        "sort": (lambda: pc.sort(work), np.sort(values)),
    }

    def settle():
        queue.write(work, values)
        assert_same(x, values)
        assert_same(k, keys)
        queue.finish()
        queue.context.pool.trim()
        return shim.live()

    for (name, (job, expected)), policy in itertools.product(jobs.items(), CODES):
        print(name)

        def check(result, expected=expected):
            assert_same(result[1] if isinstance(result, tuple) else result, expected)

        showed = fail_each_call(shim, policy, job, check, settle)
        assert {"clSetKernelArg", "clEnqueueNDRangeKernel"} <= showed


def from_a_new_context(shim):
    """Covers what is done once: discovery, a build from the disk cache, and a kernel's first call."""

    def check_context(context):
        assert context.num_devices == 1

    showed = fail_each_call(shim, "raise", lambda: pc.Context(pc.devices()[0]), check_context, shim.live)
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

    showed = fail_each_call(shim, "raise", job, lambda x: assert_same(x, np.float32([3, 6])), shim.live)
    assert {"clCreateBuffer", "clCreateKernel", "clEnqueueReadBuffer"} <= showed
    assert pc.cache.stats().disk_hits > 10
    pc.cl.clReleaseContext(handle)
    assert shim.live() == {}
