"""Making vectors, and reaching their parts."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import pycompute as pc
from tests.support import any_bits, assert_same


@pytest.mark.parametrize(
    "args", [(5,), (3, 3), (10, -10, -3), (0.1, 7.3, 0.1), (0, 1, 0.001, "f4"), (1, 200, 3, "u1"), (4, 0)]
)
def test_arange(args):
    assert_same(pc.arange(*args), np.arange(*args))


def test_zeros_and_full():
    assert_same(pc.zeros(3), np.zeros(3))
    assert_same(pc.zeros(3, "i2,f4"), np.zeros(3, "i2,f4"))
    assert_same(pc.full(3, 7), np.full(3, 7))
    assert_same(pc.full(3, -0.0, "f2"), np.full(3, -0.0, "f2"))


def test_asvector_wraps_device_data_and_casts_by_copy(queue):
    vector = pc.asvector([1.5, 2.5])
    assert pc.asvector(vector) is vector
    assert_same(pc.asvector(vector, "i4"), np.array([1, 2], "i4"))
    buffer = pc.Buffer(queue.context, 8)
    pc.fill(pc.asvector(buffer, "i2"), 3)
    seen = np.empty(4, "i2")
    queue.read(buffer, seen)
    assert seen.tolist() == [3] * 4
    with pytest.raises(TypeError, match="dtype="):
        pc.asvector(buffer)
    with pytest.raises(TypeError, match="asvector"):
        pc.sort(buffer)


def test_asvector_moves_data_to_another_context(device):
    other = pc.Context(device)
    moved = pc.asvector(pc.asvector([1, 2]), on=other)
    assert (moved.queue.context, list(moved)) == (other, [1, 2])


def test_rows_become_vector_elements():
    rows = np.arange(6.0).reshape(2, 3)
    assert pc.asvector(rows, pc.types.float3).to_numpy().tolist() == [(0, 1, 2), (3, 4, 5)]


@settings(max_examples=60)
@given(st.lists(st.slices(40), min_size=1, max_size=3))
def test_slices_read_and_write_as_numpys(slices):
    whole = part = np.arange(40, dtype="i4")
    vector = piece = pc.asvector(whole)
    for each in slices:
        part, piece = part[each], piece[each]
    assert_same(piece, part)
    part[:] = piece[:] = -1
    assert_same(vector, whole)


def test_elements_and_assignment():
    vector = pc.asvector([1, 2, 3], "u1")
    vector[-1] = 9
    vector[:2] = [7, 8]
    assert_same(vector[0], np.uint8(7))
    assert (list(vector), list(reversed(vector))) == ([7, 8, 9], [9, 8, 7])
    assert repr(vector) == "Vector([7, 8, 9], length=3, dtype=uint8)"
    with pytest.raises(IndexError, match="3 is out of range"):
        vector[3]
    with pytest.raises(ValueError, match="lengths must be equal"):
        vector[:] = [1, 2]
    with pytest.raises(ValueError, match="truth"):
        bool(vector)


def test_fields_and_reinterpretation(rng):
    records = any_bits(rng, 100, np.dtype([("a", "u1"), ("größe", "f8"), ("c", "i2")]))
    vector = pc.asvector(records)
    assert_same(vector[::-3]["größe"], records[::-3]["größe"])
    assert_same(vector.view("u1")[1:-3].view("u4"), records.view("u1")[1:-3].view("u4"))
    vector["c"] = records["c"] = 5
    assert_same(vector, records)
    with pytest.raises(ValueError, match="whole number"):
        vector[:1].view("u4")


def test_a_vector_orders_itself_across_queues(context):
    first, second = pc.Queue(context), pc.Queue(context)
    x = pc.zeros(1000, "i4", on=first)
    seen = pc.zeros(1000, "i4", on=second)
    second.finish()
    for held, free in (
        (lambda **k: pc.fill(x, 1, **k), lambda: pc.copy(x, out=seen, on=second)),
        (lambda **k: pc.copy(x, out=seen, on=first, **k), lambda: pc.fill(x, 2, on=second)),
    ):
        gate = pc.UserEvent(context)
        held(wait_for=gate)
        later = free()
        second.flush()
        assert not later.event.done
        gate.complete()
        assert set(seen) == {1}
    assert set(x) == {2}


def test_pyopencls_rows_and_pooled_buffers(queue):
    cl_array, tools = pytest.importorskip("pyopencl.array"), pytest.importorskip("pyopencl.tools")
    theirs = queue.to_pyopencl()
    rows = cl_array.to_device(theirs, np.arange(8, dtype="f4").reshape(2, 4))
    pc.fill(pc.asvector(rows, pc.types.float4)[1:], (9, 8, 7, 6))
    assert rows.get().tolist() == [[0, 1, 2, 3], [9, 8, 7, 6]]
    pooled = tools.MemoryPool(tools.ImmediateAllocator(theirs))(1000)
    assert len(pc.asvector(pooled, "f4")) >= 250


def test_a_mask_or_a_range_as_an_index_names_the_algorithm():
    v = pc.arange(3)
    for key in (v, np.array([True, False, True]), [0, 1]):
        with pytest.raises(TypeError, match=r"copy_if.*gather"):
            v[key]
        with pytest.raises(TypeError, match=r"replace_if.*scatter"):
            v[key] = 0
    assert v[np.array(1)] == 1
