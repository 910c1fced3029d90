"""What all objects share: handles, equality, release, info queries, and pyopencl conversion."""

import copy
import gc
import weakref

import numpy as np
import pytest

import pycompute as pc
from pycompute import cl
from pycompute.opencl.base import waiting
from pycompute.opencl.base.info import Info
from pycompute.opencl.enqueue.library_kernel import LibraryKernel, build_library
from pycompute.opencl.target import resolve_queue
from tests.opencl.support import SET, download, held, need

MAKERS = {
    "Platform": lambda q: q.device.platform,
    "Device": lambda q: q.context.devices[0],
    "Context": lambda q: pc.Context(q.device),
    "Queue": lambda q: pc.Queue(q.context),
    "Buffer": lambda q: pc.Buffer(q.context, 64),
    "Image": lambda q: need(q.device, "images") or pc.Image(q.context, (np.uint8, 4), (2, 3)),
    "Sampler": lambda q: need(q.device, "images") or pc.Sampler(q.context),
    "Pipe": lambda q: need(q.device, "pipes") or pc.Pipe(q.context, 4, 16),
    "SVM": lambda q: need(q.device, "svm") or pc.SVM(q.context, 64),
    "Program": lambda q: pc.Program(q.context, SET).build(),
    "Kernel": lambda q: pc.Program(q.context, SET).build().kernel("set"),
    "Event": lambda q: q.write(pc.Buffer(q.context, 1), b"x"),
    "UserEvent": lambda q: pc.UserEvent(q.context),
}


@pytest.fixture(params=MAKERS)
def thing(request, queue):
    made = MAKERS[request.param](queue)
    assert type(made) is getattr(pc, request.param)
    return made


def test_two_wrappers_of_a_handle_are_equal(thing, queue):
    twin = type(thing).from_int_ptr(thing.int_ptr)
    assert twin == thing
    assert twin is not thing
    assert len({twin, thing, queue}) == 2
    assert int(cl.ffi.cast("uintptr_t", thing.native_handle)) == thing.int_ptr
    twin.release()
    assert twin != thing
    assert type(thing).__name__ in repr(thing)
    assert "released" not in repr(thing)


def test_a_released_object_gives_errors(thing):
    before = hash(thing)
    with thing as entered:
        assert entered is thing
    thing.release()
    assert hash(thing) == before
    assert "released" in repr(thing)
    uses = [lambda: thing.int_ptr, lambda: thing.native_handle, lambda: thing.get_info("x"), thing.__enter__]
    for use in uses:
        with pytest.raises(pc.Error, match="has been released"):
            use()


def test_null_handles_and_copies_are_refused(thing):
    with pytest.raises(ValueError, match="null handle"):
        type(thing).from_int_ptr(0)
    with pytest.raises(TypeError, match="integer"):
        type(thing).from_int_ptr(None)
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(thing)


def test_every_query_gives_a_value_or_an_error(thing):
    kind = type(thing)
    names = [name for name in dir(kind) if kind._is_property(name)]
    refused = []
    for name in names:
        member = getattr(kind, name)
        assert not isinstance(member, Info) or hasattr(cl, member.constant)
        try:
            assert not isinstance(thing.get_info(name), bytes)
        except pc.Error:
            refused.append(name)
    optional = {"array", "queued", "submit", "start", "end", "duration", "half_fp_config"}
    optional |= {"host_timer_resolution", "il_version", "max_num_sub_groups", "pipe_max_packet_size"}
    assert set(refused) <= optional


def test_queries_by_name_and_constant(device, queue):
    for name in ("max_compute_units", "MAX_COMPUTE_UNITS", "CL_DEVICE_MAX_COMPUTE_UNITS"):
        assert device.get_info(name) == device.get_info(cl.CL_DEVICE_MAX_COMPUTE_UNITS) > 0
    assert device.available is True
    assert len(device.max_work_item_sizes) == device.max_work_item_dimensions
    assert queue.get_info(cl.CL_QUEUE_DEVICE) == device
    with pytest.raises(ValueError, match="it has address_bits"):
        device.get_info("speed")


def test_reference_counts(context):
    buffer = pc.Buffer(context, 8)
    twin = pc.Buffer.from_int_ptr(buffer.int_ptr)
    assert buffer.reference_count == 2
    del twin
    assert buffer.reference_count == 1
    cl.clRetainMemObject(buffer.native_handle)
    with pc.Buffer.from_int_ptr(buffer.int_ptr, retain=False):
        assert buffer.reference_count == 2
    assert buffer.reference_count == 1

    event = pc.UserEvent(context)
    event.complete()
    count, twin = event.reference_count, pc.Event.from_int_ptr(event.int_ptr)
    assert event.reference_count == count + 1
    del twin
    assert event.reference_count == count


def test_a_dropped_context_is_freed_with_its_kernels_and_pool(device):
    context = pc.Context(device)
    queue = resolve_queue(context)
    queue._state.modules["kernel"] = LibraryKernel(build_library(queue, SET, ""), "set", "Pi")
    context.pool._allocate(queue, 100)
    shared = weakref.ref(context._shared)
    del context, queue
    gc.collect()
    assert shared() is None


def test_pyopencl_round_trip(thing):
    pyopencl = pytest.importorskip("pyopencl")
    foreign = thing.to_pyopencl()
    assert type(foreign).__module__.startswith(pyopencl.__name__)
    handle = thing.int_ptr
    thing.release()
    back = pc.from_pyopencl(foreign)
    del foreign
    assert back.int_ptr == handle
    assert isinstance(thing, type(back))
    assert " at 0x" not in repr(back) or isinstance(back, pc.Program)


def test_parameters_take_pyopencl_objects(queue):
    pyopencl = pytest.importorskip("pyopencl")
    context, foreign_queue = queue.context.to_pyopencl(), queue.to_pyopencl()
    assert pc.Context(queue.device.to_pyopencl()).devices == [queue.device]
    assert pc.Queue(context).context == queue.context
    kernel = pc.Kernel(pc.Program(context, SET).build(), "set")
    buffer, gate = pyopencl.Buffer(context, 0, 8), pyopencl.UserEvent(context)
    event = kernel(foreign_queue, 2, None, buffer, 5, wait_for=gate)
    assert not event.done
    gate.set_status(0)
    assert download(queue, pc.from_pyopencl(buffer)).tolist() == [5, 5]
    with pytest.raises(TypeError, match="pyopencl's objects"):
        pc.from_pyopencl(np.zeros(1))


def test_host_memory_outlives_its_wrappers_and_commands(queue, set_kernel):
    pytest.importorskip("pyopencl")
    array = np.zeros(1024, np.int32)
    alive = weakref.ref(array)
    foreign = pc.Buffer(queue.context, array.nbytes, host=array).to_pyopencl()
    del array
    with held(queue):
        set_kernel(queue, 1024, None, foreign, 1)
        del foreign
        assert alive() is not None
    queue.finish()
    assert alive() is None


@pytest.mark.parametrize("copied", [False, True])
def test_a_kernel_outlives_its_program(copied, context, queue):
    # Built from a binary, it is in no cache that would keep it.
    with pc.Program.from_binary(context, pc.Program(context, SET).build().binaries).build() as program:
        kernel = program.kernel("set")
        kernel = pc.Kernel.from_int_ptr(kernel.int_ptr) if copied else kernel
    out = pc.zeros(2, np.int32)
    kernel.bind(queue, 2, None, out, np.int32(7))()
    queue.finish()
    assert out.to_numpy().tolist() == [7, 7]
    assert kernel.program.kernel_names == ["set"]


@pytest.mark.parametrize("earlier_waits", [10, 0], ids=["in a tight loop", "outside one"])
def test_a_released_queue_is_named_by_whatever_needs_it(earlier_waits, context, queue):
    with pc.Queue(context) as own:
        x = pc.asvector(np.int32([1, 2]), on=own)
    uses = [
        x.to_numpy,
        lambda: pc.reduce(x),
        lambda: pc.sort(x),
        lambda: pc.empty(4, np.int32, on=own),
        lambda: pc.reduce(np.zeros(1 << 15, np.int32), on=own),
        lambda: pc.pinned_empty(4, np.int32, on=own),
    ]
    for use in [*uses, own.finish]:
        waiting.expect_long_wait()
        for _ in range(earlier_waits):
            queue.finish()
        with pytest.raises(pc.Error, match="this Queue has been released") as caught:
            use()
        assert caught.value.code == pc.Status.INVALID_COMMAND_QUEUE
    assert pc.reduce(x, on=queue) == 3
