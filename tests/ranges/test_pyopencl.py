"""pyopencl's arrays as vectors and the reverse: values, the order of commands, and lifetimes."""

import gc
import subprocess
import sys
import threading
import time
import weakref
from contextlib import contextmanager, nullcontext

import numpy as np
import pytest

import pycompute as pc
from tests.support import assert_same

cl = pytest.importorskip("pyopencl")
cla = pytest.importorskip("pyopencl.array")
tools = pytest.importorskip("pyopencl.tools")

pytestmark = pytest.mark.filterwarnings("ignore::pyopencl.CompilerWarning")

DATA = np.random.default_rng(5).permutation(1024).astype(np.uint32)
PARTS = {
    "whole": np.s_[:],
    "offset": np.s_[3:900],
    "strided": np.s_[5::3],
    "reversed": np.s_[::-1],
    "one": np.s_[7:8],
    "empty": np.s_[4:4],
}
ADD = "kernel void add(global uint *x, uint a) { x[get_global_id(0)] += a; }"


@pytest.fixture(scope="module")
def theirs(context):
    """A queue that pyopencl made. It shares the default context, and so the kernels built there."""
    return cl.CommandQueue(context.to_pyopencl())


@pytest.fixture(scope="module")
def add(context):
    return pc.Program(context, ADD).build().kernel("add")


@pytest.fixture(scope="module")
def their_add(theirs):
    return cl.Program(theirs.context, ADD).build(cache_dir=False).add


def allocator_of(kind, theirs):
    if "svm" in kind and not pc.from_pyopencl(theirs.device).supports("svm"):
        pytest.skip("the device has no SVM")
    if kind == "pooled":
        return tools.MemoryPool(tools.ImmediateAllocator(theirs))
    if kind == "svm":
        return tools.SVMAllocator(theirs.context, queue=theirs)
    if kind == "pooled svm":
        return tools.SVMPool(tools.SVMAllocator(theirs.context, queue=theirs))
    return None


@pytest.fixture(params=["plain", "pooled", "svm", "pooled svm"])
def array(request, theirs):
    return cla.to_device(theirs, DATA, allocator=allocator_of(request.param, theirs))


@contextmanager
def held(context):
    """A pyopencl user event that ends with the block. If a call blocks on it, the test fails and goes on."""
    gate, left = cl.UserEvent(context), threading.Event()
    in_time = []

    def open_gate():
        in_time.append(left.wait(20))
        gate.set_status(cl.command_execution_status.COMPLETE)

    opener = threading.Thread(target=open_gate)
    opener.start()
    try:
        yield gate
    finally:
        left.set()
        opener.join()
    assert in_time == [True], "a call blocked"


def stays_pending(queue, event):
    """Gives a command that is free to run the time to do so."""
    queue.flush()
    time.sleep(0.03)
    return event.command_execution_status > cl.command_execution_status.COMPLETE


def address(memory):
    return memory.svm_ptr if isinstance(memory, cl.SVMPointer) else memory.int_ptr


@pytest.mark.parametrize("part", PARTS.values(), ids=PARTS)
def test_an_algorithm_changes_just_its_part_of_an_array(array, part):
    view, expected = array[part], DATA.copy()
    assert_same(pc.from_pyopencl(view), DATA[part])
    pc.transform(view, lambda x: x * 2, out=view)
    expected[part] *= 2
    assert_same(array, expected)


def test_sort_returns_the_array_that_it_was_given(array):
    assert pc.sort(array) is array
    assert_same(array, np.sort(DATA))


@pytest.mark.parametrize("part", PARTS.values(), ids=PARTS)
def test_a_round_trip_shares_memory(array, part):
    view = array[part]
    back = pc.from_pyopencl(view).to_pyopencl()
    assert (back.shape, back.dtype, back.queue) == (view.shape, view.dtype, view.queue)
    if view.size:
        assert (address(back.base_data), back.offset) == (address(view.base_data), view.offset)
    assert_same(pc.from_pyopencl(back), DATA[part])


@pytest.mark.parametrize("part", PARTS.values(), ids=PARTS)
def test_a_vector_as_an_array(part):
    vector = pc.asvector(DATA)
    array = vector[part].to_pyopencl()
    assert [array[i].get() for i in range(min(array.size, 3))] == list(DATA[part][:3])
    if array.size:
        array[0:1].set(np.uint32([5000]))
        assert vector[part][0] == 5000


def test_arrays_with_no_memory_or_no_queue(theirs):
    nothing = cla.empty(theirs, 0, np.uint32)
    assert nothing.base_data is None
    assert pc.reduce(nothing) == 0
    assert pc.from_pyopencl(nothing).to_pyopencl().shape == pc.empty(0).to_pyopencl().shape == (0,)
    assert_same(pc.asvector(cla.to_device(theirs, DATA).with_queue(None)), DATA)


def test_what_is_refused(theirs, queue, add):
    grid = cla.to_device(theirs, DATA.reshape(32, 32))
    with pytest.raises(ValueError, match="reshape"):
        pc.sort(grid)
    with pytest.raises(ValueError, match="contiguous"):
        add(queue, 4, None, grid[::2], 1)
    with pytest.raises(TypeError, match="float32"):
        add(queue, 4, None, grid.view(np.float32), 1)
    with pytest.raises(ValueError, match="multiple of"):
        add(queue, 4, None, grid.reshape(-1)[1:], 1)
    with pytest.raises(ValueError, match="another context"):
        pc.sort(grid.reshape(-1), on=pc.Context(queue.device))
    assert_same(grid, DATA.reshape(32, 32))


def test_a_missing_pyopencl_is_a_code(monkeypatch, queue):
    monkeypatch.setitem(sys.modules, "pyopencl", None)
    with pc.error_policy("code"):
        for ours in (queue, pc.empty(4)):
            assert "pip install" in str(ours.to_pyopencl().error)


def test_arrays_in_kernels_and_transfers(array, theirs, add):
    queue, expected = pc.from_pyopencl(theirs), DATA.copy()
    add(theirs, 1024, None, array.reshape(32, 32), 1)
    add(theirs, 512, None, array[512:], 10)
    add.bind(theirs, 1024, None, array, pc.ARG)(100)
    add(theirs, 0, None, array[4:4], 1000)
    expected += 101
    expected[512:] += 10
    queue.write(array[3:], DATA[:5])
    queue.fill(array[9:12], np.uint32(7))
    queue.copy(array[3:8], array[21:])
    expected[3:8], expected[9:12], expected[21:26] = DATA[:5], 7, DATA[:5]
    assert_same(array, expected)
    host = np.empty(30, np.uint32)
    queue.read(array[1:], host)
    assert_same(host, expected[1:31])
    with queue.map(array[1:31]) as mapped:
        assert_same(mapped, host)
    with pytest.raises(ValueError, match="out of bounds"):
        queue.write(array[:4], host)


WRITES = {
    "algorithm": lambda queue, add, x, **waits: pc.transform(x, lambda v: v + 1, out=x, on=queue, **waits),
    "kernel": lambda queue, add, x, **waits: add(queue, 1024, None, x, 1, **waits),
    "transfer": lambda queue, add, x, **waits: queue.write_async(x, DATA + 1, **waits),
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
@pytest.mark.parametrize("made_by", ["pyopencl", "adopted", "pycompute"])
def test_we_wait_for_the_events_of_an_array(theirs, queue, add, write, made_by):
    if made_by == "pycompute":
        argument = pc.asvector(DATA)
        array = argument.to_pyopencl().with_queue(theirs)
    else:
        array = cla.to_device(theirs, DATA)
        argument = pc.from_pyopencl(array) if made_by == "adopted" else array
    write(queue, add, argument)
    queue.finish()
    with held(theirs.context) as gate:
        # Through a slice, and after the conversion.
        array[:].add_event(cl.enqueue_copy(theirs, array.data, DATA, wait_for=[gate], is_blocking=False))
        theirs.flush()
        write(queue, add, argument)
        assert stays_pending(queue, queue.marker())
    assert_same(array, DATA + 1)


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
@pytest.mark.parametrize("converted", ["never", "before", "after"])
def test_pyopencl_waits_for_our_commands(theirs, queue, add, write, converted):
    argument = array = cla.to_device(theirs, DATA)
    if converted != "never":
        argument = pc.asvector(DATA)
        queue.finish()
    if converted == "before":
        array = argument.to_pyopencl()
    with held(theirs.context) as gate:
        write(queue, add, argument, wait_for=gate)
        if converted == "after":
            array = argument.to_pyopencl()
        host, read = array.get_async(theirs)
        assert stays_pending(theirs, read)
    read.wait()
    assert_same(host, DATA + 1)


def test_their_arithmetic_follows_our_work_on_another_queue(theirs, queue, add):
    vector = pc.asvector(DATA)
    with held(theirs.context) as gate:
        add(theirs, 1024, None, vector, 1, wait_for=gate)
        array = vector.to_pyopencl()
        assert stays_pending(queue, cl.enqueue_marker(array.queue))
    assert_same(array, DATA + 1)


@pytest.mark.parametrize("place", ["first", "second", "captured", "adopted"])
def test_we_follow_their_kernel_on_another_queue(theirs, queue, their_add, place):
    """pyopencl's kernels leave no event on an array, and the call runs on the queue of `w`."""
    w, b = pc.asvector(np.ones_like(DATA)), cla.to_device(theirs, DATA)
    adopted = pc.from_pyopencl(b)
    call = {
        "first": lambda: pc.submit(pc.inner_product, b, w, on=queue),
        "second": lambda: pc.submit(pc.inner_product, w, b),
        "captured": lambda: pc.submit(pc.transform_reduce, w, lambda i: adopted[i]),
        "adopted": lambda: pc.submit(pc.inner_product, w, adopted),
    }[place]
    for step in (1, 2, 3):  # the first compiles a plan, and the last is profiled, so it has none
        with pc.profile() if step == 3 else nullcontext():
            with held(theirs.context) as gate:
                their_add(theirs, (1024,), None, b.data, np.uint32(1), wait_for=[gate])
                total = call()
                assert stays_pending(queue, queue.marker().to_pyopencl())
            assert total.result() == (1024 * (DATA[1] + step) if place == "captured" else (DATA + step).sum())


def test_their_kernel_follows_our_read_on_another_queue(theirs, queue, their_add):
    b = cla.to_device(theirs, DATA)
    with held(theirs.context) as gate:
        before = pc.copy(b, on=queue, wait_for=gate)
        assert stays_pending(theirs, their_add(theirs, (1024,), None, b.data, np.uint32(1)))
    assert_same(before, DATA)
    assert_same(b, DATA + 1)


def test_many_calls_neither_block_nor_pile_up_events(theirs, queue, add):
    array = cla.to_device(theirs, DATA)
    with held(theirs.context) as gate:
        for _ in range(40):
            add(queue, 1024, None, array, 1, wait_for=gate)
    queue.finish()
    add(queue, 1024, None, array, 1)
    assert len(array.events) == 1
    assert_same(array, DATA + 41)


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
@pytest.mark.parametrize("kind", ["pooled", "pooled svm"])
def test_their_pool_gets_a_block_back_only_after_our_last_command(theirs, queue, add, write, kind):
    pool = allocator_of(kind, theirs)
    array = cla.to_device(theirs, DATA, allocator=pool)
    with held(theirs.context) as gate:
        write(queue, add, array, wait_for=gate)
        del array
        gc.collect()
        assert pool.active_blocks == 1
    queue.finish()
    assert pool.active_blocks == 0


def test_a_vector_keeps_their_pooled_block(theirs):
    pool = allocator_of("pooled", theirs)
    # 1,023 elements, so that the pool rounds the size up.
    vector = pc.from_pyopencl(cla.to_device(theirs, DATA[:-1], allocator=pool))
    part = vector.to_pyopencl()[1:]
    assert len(vector) == 1023
    del vector
    cla.to_device(theirs, DATA[:-1] * 0, allocator=pool)
    assert_same(part, DATA[1:-1])
    del part
    gc.collect()
    assert pool.active_blocks == 0


def test_their_host_array_lives_until_our_last_command(theirs, queue, add):
    host = DATA.copy()
    watch, found = weakref.ref(host), np.empty_like(DATA)
    buffer = cl.Buffer(theirs.context, cl.mem_flags.USE_HOST_PTR, hostbuf=host)
    with held(theirs.context) as gate:
        queue.read_async(cla.Array(theirs, host.shape, host.dtype, data=buffer), found, wait_for=gate)
        del host, buffer
        gc.collect()
        assert watch() is not None
    queue.finish()
    assert_same(found, DATA)
    assert watch() is None


def test_our_host_array_lives_until_their_last_command(theirs, queue):
    host = DATA.copy()
    watch, array = weakref.ref(host), pc.mapped_view(host).to_pyopencl()[1:]
    with held(theirs.context) as gate:
        found = np.empty(1023, np.uint32)
        read = cl.enqueue_copy(
            theirs, found, array.base_data, src_offset=4, wait_for=[gate], is_blocking=False
        )
        array.add_event(read)
        del host, array
        gc.collect()
        assert watch() is not None
    read.wait()
    queue.finish()
    assert_same(found, DATA[1:])
    assert watch() is None


def test_our_svm_lives_until_their_queue_is_done(theirs, queue):
    allocator_of("svm", theirs)
    memory = pc.SVM(queue.context, 1024, np.uint32)
    watch, array = weakref.ref(memory._owner), pc.asvector(memory, on=theirs).to_pyopencl()
    array.set(DATA)
    assert_same(array.copy(), DATA)
    found = np.empty_like(DATA)
    with held(theirs.context) as gate:
        read = cl.enqueue_copy(theirs, found, array.base_data, wait_for=[gate], is_blocking=False)
        del memory, array
        gc.collect()
        assert watch() is not None
    read.wait()
    assert_same(found, DATA)
    theirs.finish()
    queue.finish()
    assert watch() is None


def test_a_slice_of_an_array_keeps_our_block_out_of_the_pool():
    part = pc.asvector(DATA).to_pyopencl()[3:]
    gc.collect()
    others = [pc.asvector(DATA * 0) for _ in range(4)]
    assert part.base_data.int_ptr not in [other.to_pyopencl().base_data.int_ptr for other in others]
    assert_same(part, DATA[3:])


def test_a_vector_survives_their_release(theirs):
    array = cla.to_device(theirs, DATA)
    vector = pc.from_pyopencl(array)
    array.base_data.release()
    cla.to_device(theirs, DATA * 0)
    assert_same(pc.sort(vector), np.sort(DATA))


@pytest.mark.parametrize("first_dropped", [0, 1])
@pytest.mark.parametrize("made_by", ["pyopencl", "pycompute"])
def test_either_owner_may_go_first(theirs, queue, made_by, first_dropped):
    if made_by == "pyopencl":
        owners = [cla.to_device(theirs, DATA)]
        owners.append(pc.from_pyopencl(owners[0]))
    else:
        owners = [pc.asvector(DATA)]
        owners.insert(0, owners[0].to_pyopencl())
    witness = pc.Buffer.from_int_ptr(owners[0].base_data.int_ptr)
    pc.sort(owners[1])
    del owners[first_dropped]
    gc.collect()
    assert_same(owners[0], np.sort(DATA))
    assert witness.reference_count > 1
    owners.clear()
    queue.finish()
    theirs.finish()
    assert settles_at(lambda: witness.reference_count, 1)


def test_conversions_leave_no_reference_behind(theirs, queue):
    array = cla.to_device(theirs, DATA)
    pc.from_pyopencl(array)  # the queue is remembered from its first use

    def counts():
        return array.base_data.reference_count, theirs.reference_count, sys.getrefcount(array.base_data)

    before = counts()
    for _ in range(20):
        pc.from_pyopencl(pc.from_pyopencl(array)[1:].to_pyopencl())
    assert counts() == before


def settles_at(read, expected):
    """A driver drops its own references a moment after a command has ended."""
    deadline = time.monotonic() + 5
    while read() != expected and time.monotonic() < deadline:
        time.sleep(0.01)
    return read() == expected


IMPORTS = {
    "pyopencl first": "import pyopencl as cl; seen = names(cl); import pycompute as pc; pc.devices()",
    "pycompute first": "import pycompute as pc; pc.devices(); import pyopencl as cl; seen = names(cl)",
}
PROGRAM = """
def names(cl):
    try:
        return [platform.name for platform in cl.get_platforms()]
    except cl.LogicError:  # pyopencl finds no driver here
        return []
{imports}
import numpy as np, pyopencl.array as cla
device = pc.default_device()
queue = pc.default_queue().to_pyopencl()
for platform in cl.get_platforms() if seen else []:
    if platform.name == device.platform.name:
        queue = cl.CommandQueue(cl.Context(platform.get_devices()[:1]))
array = cla.to_device(queue, np.uint32([3, 1, 2]))
vector = pc.from_pyopencl(pc.sort(array))
print(array.get(), vector.to_pyopencl().get(), seen)
"""


def test_both_import_orders_see_the_same_drivers_and_exit_cleanly():
    outputs = set()
    for imports in IMPORTS.values():
        command = [sys.executable, "-c", PROGRAM.format(imports=imports)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert (done.returncode, done.stderr) == (0, "")
        outputs.add(done.stdout)
    (output,) = outputs
    assert output.startswith("[1 2 3] [1 2 3] [")
