"""The memory of vectors and arrays as handles, and pyopencl's vector types and scalars."""

import gc

import numpy as np
import pytest

import pycompute as pc
import pycompute.array as xp
from tests.opencl.support import held, refused


@pytest.fixture
def theirs(queue):
    pytest.importorskip("pyopencl.array")
    return queue.to_pyopencl()


def test_an_empty_vector_holds_its_buffer():
    for empty in (pc.empty(0, np.int32), xp.zeros((0, 2), dtype=xp.int32)):
        buffer = empty.buffer
        assert buffer.reference_count > 1
        handle = buffer.int_ptr
        buffer.release()
        assert empty.buffer.int_ptr == handle


def test_a_vectors_buffer_outlives_it_and_leaves_the_pool(queue):
    v = pc.asvector(np.arange(8, dtype=np.int32))[3:]
    assert (v.size, v.nbytes, v.offset) == (5, 20, 12)
    buffer, host = v.buffer, np.empty(5, np.int32)
    del v
    later = pc.zeros(8, np.int32)
    queue.read(buffer, host, 12)
    assert host.tolist() == [3, 4, 5, 6, 7] and later.buffer != buffer
    assert isinstance(pc.empty(0, np.int32).buffer, pc.Buffer)
    refused(ValueError, "strided", lambda: later[::2].get_info("buffer"))


def test_sharing_an_arrays_buffer_computes_what_waits_on_it(queue):
    a = xp.asarray(np.arange(6, dtype=np.int32).reshape(2, 3))
    before = a + 1
    buffer = a.buffer
    after = a + 1
    queue.fill(buffer, 0)
    assert before.tolist() == after.tolist() == [[1, 2, 3], [4, 5, 6]] and a.tolist() == [[0] * 3] * 2
    part, host = (before + 1)[::-1, 1:], np.empty(1, np.int32)
    queue.read(part.buffer, host, part.offset + sum(part.strides))
    assert host[0] == 4


def test_memory_that_was_dropped_in_a_cycle_can_be_shared(theirs):
    cycle = [pc.zeros(12345, np.int32)]
    cycle.append(cycle)
    del cycle
    gc.collect()
    assert pc.empty(12345, np.int32).to_pyopencl().size == 12345


def test_shrink_to_fit():
    v = pc.asvector(np.int32([1, 2, 3]))
    v.reserve(1000)
    v.shrink_to_fit()
    assert (v.capacity, v.to_numpy().tolist()) == (3, [1, 2, 3])
    handle = v.buffer
    v.shrink_to_fit()
    assert v.buffer == handle
    refused(ValueError, "slice", v[1:].shrink_to_fit)
    v.clear()
    v.shrink_to_fit()
    assert v.capacity == 0
    v.append(4)
    assert v.to_numpy().tolist() == [4]


def test_every_vector_type_of_pyopencls_is_ours(theirs):
    from pyopencl import cltypes

    for name in pc.types.__all__:
        v = pc.empty(1, getattr(cltypes, name))
        assert v.dtype == getattr(pc.types, name)
        assert v.to_pyopencl().dtype == getattr(cltypes, name)


@pytest.mark.parametrize("width", [3, 4])
def test_cltypes_data_computes_lane_by_lane(theirs, width):
    import pyopencl.array
    from pyopencl import cltypes

    host = np.zeros(5, getattr(cltypes, f"float{width}"))
    host["x"], host["z"] = range(5), 2
    array = pyopencl.array.to_device(theirs, host)
    ones = getattr(cltypes, f"ones_float{width}")()
    assert tuple(pc.reduce(array, init=ones))[:3] == tuple(pc.reduce(host, init=ones))[:3] == (11, 1, 11)
    assert pc.transform(array, lambda p: (p + ones).s0 + p["s2"]).to_numpy().tolist() == [3, 4, 5, 6, 7]
    assert pc.asvector(host)["s0"].to_numpy().tolist() == [0, 1, 2, 3, 4]
    assert xp.asarray(host).dtype == xp.asarray(array).dtype == getattr(pc.types, f"float{width}")
    pc.copy(array, out=host[::-1])
    assert host["x"].tolist() == [4, 3, 2, 1, 0]


def test_arrays_of_no_dimensions_are_scalars(theirs):
    import pyopencl.array

    v = pc.asvector(np.int32([1, 2, 3]))
    one = pyopencl.array.zeros(theirs, (), np.int32)
    for value in (1, 2, 3):
        one.set(np.array(value, np.int32))
        assert pc.reduce(v, init=one) == 6 + value
        assert (v * one).to_numpy().tolist() == [value, 2 * value, 3 * value]
        assert pc.transform(v, lambda x: x + one).to_numpy().tolist() == [1 + value, 2 + value, 3 + value]
        assert pc.find(v, one) == pc.lower_bound(v, one) == value - 1
        assert pc.full(2, one).to_numpy().tolist() == [value] * 2
        assert (xp.asarray(v) + one).tolist() == [1 + value, 2 + value, 3 + value]
    v[1:] = one
    assert v.to_numpy().tolist() == [1, 3, 3]
    half = pyopencl.array.to_device(theirs, np.array(0.5, np.float32))
    refused(ValueError, "does not fit", lambda: pc.fill(v, half))


def test_waiting_for_an_array_of_pyopencls(theirs, queue):
    import pyopencl.array

    other = pc.Queue(queue.context)
    array = pyopencl.array.empty(other.to_pyopencl(), 4, np.int32)
    with held(other):
        marker = queue.marker(wait_for=array)
        assert not marker.done
    marker.wait()
