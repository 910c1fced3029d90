"""From its second call on, a kernel takes its arguments in csrc/kernel.c, which must act as Python does."""

import gc
import sys
import time
import weakref
from contextlib import contextmanager

import numpy as np
import pytest

import pycompute as pc
from tests.opencl.support import download, held, need, upload
from tests.support import assert_same

cl = pytest.importorskip("pyopencl")
cla = pytest.importorskip("pyopencl.array")
tools = pytest.importorskip("pyopencl.tools")

N = 8
DATA = np.arange(N, dtype=np.int32)
SOURCE = """
kernel void add(global const int *x, global int *y, int a) { y[get_global_id(0)] = x[get_global_id(0)] + a; }

kernel void reverse(global int *x, local int *tile)
{
    size_t i = get_local_id(0);
    tile[i] = x[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[i] = tile[get_local_size(0) - 1 - i];
}
"""


def pool_of(queue):
    return tools.MemoryPool(tools.ImmediateAllocator(queue.to_pyopencl()))


def their_array(queue, data, allocator=None):
    return cla.to_device(queue.to_pyopencl(), data, allocator=allocator)


ORDERED = {"vector": lambda queue, data: pc.asvector(data, on=queue), "their array": their_array}
POINTERS = {
    **ORDERED,
    "buffer": upload,
    "adopted buffer": lambda queue, data: pc.from_pyopencl(their_array(queue, data).data),
    "their buffer": lambda queue, data: their_array(queue, data).data,
    "their pooled buffer": lambda queue, data: their_array(queue, data, pool_of(queue)).data,
    "their 2-D array": lambda queue, data: their_array(queue, data.reshape(2, -1)),
}


def over(kinds):
    return pytest.mark.parametrize("make", kinds.values(), ids=kinds)


def contents(queue, memory):
    found = np.empty(N, np.int32)
    queue.read(memory, found)
    return found


@pytest.fixture(scope="module")
def program(context):
    return pc.Program(context, SOURCE).build()


@pytest.fixture
def add(program, queue):
    """The kernel, after a first call with pyopencl's queue and a vector for each pointer."""
    kernel, x = program.kernel("add"), pc.asvector(DATA)
    kernel(queue.to_pyopencl(), N, None, x, x, 0).wait()
    return kernel


@contextmanager
def in_c():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pc.Kernel, "_call", lambda *_, **__: pytest.fail("the call ran in Python"))
        yield


def stays_pending(queue, event):
    """Gives a command that is free to run the time to do so."""
    queue.flush()
    time.sleep(0.03)
    return event.to_pyopencl().command_execution_status > cl.command_execution_status.COMPLETE


@over(POINTERS)
@pytest.mark.parametrize("whose", ["our queue", "their queue"])
def test_each_call_has_its_own_arguments(add, queue, make, whose):
    on = queue if whose == "our queue" else queue.to_pyopencl()
    for step in range(1, 4):
        x, y = make(queue, DATA * step), make(queue, DATA * 0)
        with in_c():
            add(on, N - step, None, x, y, step)
        assert_same(contents(queue, y), np.where(N - step > DATA, DATA * step + step, 0))
        assert_same(contents(queue, x), DATA * step)


def test_a_queue_that_pyopencl_made(add, context):
    theirs = cl.CommandQueue(context.to_pyopencl())
    x = cla.to_device(theirs, DATA)
    add(theirs, N, None, x.data, x.data, 1)
    with in_c():
        event = add(theirs, N, None, x.data, x.data, 10)
    assert event.to_pyopencl().command_queue == theirs
    assert_same(x, DATA + 11)


@pytest.mark.parametrize("local", [pc.LocalMemory, cl.LocalMemory], ids=["ours", "theirs"])
def test_local_memory(program, queue, local):
    reverse, x = program.kernel("reverse"), upload(queue, DATA)
    reverse(queue, 1, 1, x, local(4))
    with in_c():
        reverse(queue, N, N, x, local(4 * N))
    assert_same(download(queue, x), DATA[::-1])
    for too_much in (queue.device.local_mem_size + 1, (1 << 32) + 4):
        with pytest.raises(ValueError, match="local memory"):
            reverse(queue, N, N, x, local(too_much))
    with pytest.raises(TypeError, match="LocalMemory"):
        reverse(queue, N, N, x, 4 * N)
    assert_same(download(queue, x), DATA[::-1])


@over(ORDERED)
def test_a_slice_starts_at_its_offset(add, queue, make):
    skipped = queue.device.mem_base_addr_align // 32
    data = np.arange(skipped + N, dtype=np.int32)
    y = make(queue, DATA)
    add(queue, N, None, make(queue, data)[skipped:], y, 0)
    assert_same(y, data[skipped:])


def test_a_vector_in_svm_is_not_taken_for_a_buffer(add, queue):
    need(queue.device, "svm")
    y = pc.asvector(pc.SVM(queue.context, N, np.int32))
    for step in range(3):
        add(queue, N, None, pc.asvector(DATA), y, step)
        assert_same(y, DATA + step)


@over(ORDERED)
def test_a_stride_is_refused_even_after_one_that_did_not_matter(add, queue, make):
    x, y = make(queue, DATA), make(queue, DATA * 0)
    add(queue, 1, None, x[::2][:1], y, 0)
    add(queue, 1, None, x[::N], y, 0)
    with pytest.raises(ValueError, match="stride"):
        add(queue, N // 2, None, x[::2], y, 0)
    assert_same(y, DATA * 0)


def test_a_stride_is_refused_even_after_a_misaligned_vector(add, queue):
    """The library reads both with one layout, which therefore does not show that a vector is contiguous."""
    x = pc.mapped_view(np.zeros(4 * N + 1, np.uint8)[1:].view(np.int32))
    y = pc.empty(N, np.int32)
    add(queue, 0, None, x, y, 0)
    with pytest.raises(ValueError, match="stride"):
        add(queue, 0, None, x[::2], y, 0)


@over(ORDERED)
def test_another_element_type_is_refused(add, queue, make):
    with pytest.raises(TypeError, match=r"argument 2 .* float32"):
        add(queue, N, None, make(queue, DATA), make(queue, DATA.astype(np.float32)), 0)


@over(POINTERS)
def test_another_context_is_refused(add, queue, make, device):
    other, own = pc.Queue(pc.Context(device)), make(queue, DATA)
    with pytest.raises(ValueError, match="another context"):
        add(queue, N, None, make(other, DATA), own, 1)
    for on in (other, other.to_pyopencl(), other.to_pyopencl()):
        with pytest.raises(ValueError, match="another context"):
            add(on, N, None, own, own, 1)
    assert_same(contents(queue, own), DATA)


def test_read_only_memory_is_refused_only_for_writing(add, queue):
    frozen = DATA.copy()
    frozen.flags.writeable = False
    x, y = pc.mapped_view(frozen), pc.empty(N, np.int32)
    with in_c():
        add(queue, N, None, x, y, 1)
    with pytest.raises(ValueError, match="read-only"):
        add(queue, N, None, y, x, 1)
    assert_same(y, DATA + 1)


@over(POINTERS)
def test_a_bad_call_obeys_the_policy_and_changes_nothing(add, queue, make):
    x = make(queue, DATA)
    with pc.error_policy("code"):
        assert pc.status(add(queue, N, None, x, x, 1 << 40)) == pc.Status.INVALID_ARG_VALUE
        assert pc.status(add(queue, N, None, x, x)) == pc.Status.INVALID_KERNEL_ARGS
        assert pc.status(add(queue, N, None, x, x, 1, wait_for=[3]))
        assert pc.status(add(queue, 1 << 20, 1 << 20, x, x, 1))
    assert_same(contents(queue, x), DATA)


@over(ORDERED)
@pytest.mark.parametrize("second", ["reads the output", "writes the input", "writes the output"])
def test_calls_on_two_queues_keep_their_order(add, queue, context, make, second):
    other = pc.Queue(context)
    x, y, z = make(queue, DATA), make(queue, DATA * 0), pc.asvector(DATA * 100, on=other)
    source, target, expected = {
        "reads the output": (y, z, [DATA, DATA + 1, DATA + 3]),
        "writes the input": (z, x, [DATA * 100 + 2, DATA + 1, DATA * 100]),
        "writes the output": (z, y, [DATA, DATA * 100 + 2, DATA * 100]),
    }[second]
    with held(queue), in_c():
        add(queue, N, None, x, y, 1).release()
        assert stays_pending(other, add(other, N, None, source, target, 2))
    for found, wanted in zip((x, y, z), expected, strict=True):
        assert_same(found, wanted)


def test_two_readers_do_not_wait_for_each_other(add, queue, context):
    other = pc.Queue(context)
    x, y, z = pc.asvector(DATA), pc.empty(N, np.int32), pc.empty(N, np.int32, on=other)
    queue.finish()
    with held(queue), in_c():
        add(queue, N, None, x, y, 1)
        event, deadline = add(other, N, None, x, z, 2), time.monotonic() + 20
        while stays_pending(other, event):
            assert time.monotonic() < deadline
    assert_same(z, DATA + 2)


@over(POINTERS)
@pytest.mark.parametrize("listed", [False, True])
def test_wait_for(add, queue, context, make, listed):
    x, other = make(queue, DATA), pc.Queue(context)
    with held(other), in_c():
        gate = other.marker()
        assert stays_pending(queue, add(queue, N, None, x, x, 1, wait_for=[gate] if listed else gate))
    assert_same(contents(queue, x), DATA + 1)


def their_buffer_over(queue, host):
    return cl.Buffer(queue.context.to_pyopencl(), cl.mem_flags.USE_HOST_PTR, hostbuf=host)


@over(
    {
        "buffer": lambda queue, host: pc.Buffer(queue.context, host.nbytes, host=host),
        "vector": lambda queue, host: pc.mapped_view(host),
        "their buffer": their_buffer_over,
        "adopted buffer": lambda queue, host: pc.from_pyopencl(their_buffer_over(queue, host)),
        "their array": lambda queue, host: cla.Array(
            queue.to_pyopencl(), host.shape, host.dtype, data=their_buffer_over(queue, host)
        ),
    }
)
def test_a_host_array_lives_until_the_launch_ends(add, queue, make):
    host, y = DATA.copy(), pc.empty(N, np.int32)
    watch, x = weakref.ref(host), make(queue, host)
    with held(queue), in_c():
        add(queue, N, None, x, y, 1)
        del host, x
        gc.collect()
        assert watch() is not None
    queue.finish()
    assert_same(y, DATA + 1)
    assert watch() is None


@pytest.mark.parametrize("kind", ["array", "buffer", "adopted buffer"])
def test_their_pool_gets_a_block_back_when_the_launch_ends(add, queue, kind):
    pool, y = pool_of(queue), pc.empty(N, np.int32)
    x = their_array(queue, DATA, pool)
    if kind != "array":
        x = x.data if kind == "buffer" else pc.from_pyopencl(x.data)
    with held(queue), in_c():
        add(queue, N, None, x, y, 1)
        del x
        gc.collect()
        assert pool.active_blocks == 1
    queue.finish()
    assert pool.active_blocks == 0
    assert_same(y, DATA + 1)


@over(POINTERS)
def test_no_reference_is_left_behind(add, queue, make):
    x, theirs, gate = make(queue, DATA), queue.to_pyopencl(), queue.marker()

    def counts_after(calls):
        for _ in range(calls):
            add(theirs, N, None, x, x, 1, wait_for=gate)
            with pytest.raises(TypeError):
                add(theirs, N, None, x, x, "one", wait_for=gate)
        queue.finish()
        gc.collect()
        return [sys.getrefcount(each) for each in (x, theirs, gate, queue, add._quick)]

    assert counts_after(2) == counts_after(20)
