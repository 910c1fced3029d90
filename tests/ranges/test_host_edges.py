"""Host data at the edges of its types, and of its lifetime."""

import gc
import weakref

import numpy as np
import pytest

import pycompute as pc
from tests.support import assert_same

COPIES = {
    "group": lambda x, out: pc.copy(x, out=out, on=pc.DeviceGroup(pc.default_device())),
    "reverse": lambda x, out: pc.reverse_copy(x, out=out),
    "rotate": lambda x, out: pc.rotate_copy(x, 1, out=out),
}


@pytest.mark.parametrize("name", COPIES)
def test_copies_refuse_times_that_would_wrap(name):
    out = np.zeros(2, "M8[ns]")
    with pytest.raises(ValueError, match="does not fit"):
        COPIES[name](np.array(["2000-01-01", "3000-01-01"], "M8[s]"), out)
    assert not out.view(np.int64).any()
    COPIES[name](np.array(["2000-01-01"] * 2, "M8[s]"), out)
    assert (out == np.datetime64("2000-01-01")).all()


def _far(x):
    return x > np.datetime64("2500-01-01")


WRITERS = {
    "gather": lambda x, out: pc.gather(x, np.arange(len(x)), out=out),
    "scatter": lambda x, out: pc.scatter(x, np.arange(len(x)), out),
    "selection": lambda x, out: pc.copy_if(x, lambda _: True, out=out),
    "merge": lambda x, out: pc.merge(x[:1], x[1:], out=out),
    "transform": lambda x, out: pc.transform(x, lambda time: time, out=out),
    "zip": lambda x, out: pc.gather(pc.views.zip(x), np.arange(len(x)), out=pc.views.zip(out)),
    "scan": lambda x, out: pc.inclusive_scan(x, lambda _, time: time, out=out),
    "device": lambda x, out: pc.copy(pc.asvector(x), out=out),
    "group": lambda x, out: pc.copy_if(x, lambda _: True, out=out, on=pc.DeviceGroup(pc.default_device())),
}


@pytest.mark.parametrize("name", WRITERS)
def test_no_output_lets_a_time_wrap(name):
    last = (2**63 - 1) // 10**9
    fitting, out = np.array([-last, last, "NaT"], "M8[s]"), np.zeros(3, "M8[ns]")
    WRITERS[name](fitting, out)
    assert_same(out, fitting.astype(out.dtype))
    for step in ([-1, 0, 0], [0, 1, 0]):
        with pytest.raises(OverflowError, match="does not fit"):
            WRITERS[name](fitting + step, out)


def test_times_on_the_device_do_not_wrap_to_meet_a_finer_unit():
    far, fine = pc.asvector(np.array([10**11], "m8[s]")), pc.asvector(np.array([1], "m8[ns]"))
    with pytest.raises(OverflowError, match="does not fit"):
        pc.merge(far, fine).to_numpy()


@pytest.mark.parametrize("n", [2, 300_000])
def test_times_that_are_not_written_need_not_fit(n):
    times = np.tile(np.array(["2000-01-01", "9999-12-31"], "M8[s]"), n)
    near, out = ~_far(times), np.zeros(2 * n, "M8[ns]")
    expected = times[near].astype(out.dtype)
    assert_same(pc.copy_if(times, lambda time: ~_far(time), out=out), expected)
    assert_same(pc.gather(times, np.flatnonzero(near), out=out), expected)
    assert_same(pc.scatter_if(times, np.arange(2 * n), near, out)[near], expected)
    assert_same(pc.partition_copy(times, _far, out=(np.zeros_like(times), out))[1], expected)


@pytest.mark.parametrize("last", [2, 2**60])
def test_integers_beside_a_uint64_stay_integers(last):
    assert_same(pc.asvector([-1, np.uint64(last)]), np.array([-1, last]))


def test_a_field_may_be_called_mask():
    records = np.rec.array([(1, 2)], [("mask", "i4"), ("value", "i4")])
    assert pc.asvector(records).to_numpy().tolist() == [(1, 2)]


def test_numpys_sum_of_negative_zeros():
    zeros = np.full(3, -0.0, np.float32)
    assert np.sum(pc.asvector(zeros)).tobytes() == np.sum(zeros).tobytes()


@pytest.mark.parametrize("is_part", [False, True])
def test_a_wrapped_handle_keeps_the_host_array(queue, is_part):
    offset = queue.device.mem_base_addr_align // 8 * is_part
    array = np.full(offset + 64, 7, np.uint8)
    alive = weakref.ref(array)
    whole = pc.Buffer(queue.context, array.nbytes, host=array)
    buffer = whole.sub_buffer(offset, 64) if is_part else whole
    wrapper = pc.Buffer.from_int_ptr(buffer.int_ptr)
    del array, whole, buffer
    gc.collect()
    assert alive() is not None
    wrapper.release()
    assert alive() is None


def test_a_wrapped_image_keeps_the_host_array(queue):
    if not queue.device.supports("images"):
        pytest.skip("the device has no images")
    array = np.zeros(64, np.float32)
    alive = weakref.ref(array)
    image = pc.Image(queue.context, np.float32, 64, buffer=pc.Buffer(queue.context, 256, host=array))
    wrapper = pc.Image.from_int_ptr(image.int_ptr)
    del array, image
    gc.collect()
    assert alive() is not None
    wrapper.release()
    assert alive() is None


def test_a_wrapped_handle_refuses_to_write_a_read_only_array(queue):
    buffer = pc.Buffer(queue.context, 8, access="r", host=bytes(8))
    with pytest.raises(ValueError, match="read-only"):
        queue.fill(pc.Buffer.from_int_ptr(buffer.int_ptr), np.uint8(1))


def test_assignment_to_a_view_writes_through_it():
    v, order = pc.asvector([0, 1, 2, 3]), [2, 0, 1]
    view = pc.views.permutation(v, pc.asvector(order))
    view[1:] += 10
    view[0] = 7
    assert list(v) == [10, 11, 7, 3]
    with pytest.raises(TypeError, match="cannot be written"):
        pc.views.counting(3)[0] = 1


@pytest.mark.parametrize("keeps_whole", [True, False])
def test_a_sub_buffer_over_host_memory_is_seen_to_overlap_it(queue, keeps_whole):
    n, array = 1 << 16, np.arange(5 << 16, dtype=np.int32)
    expected = array[4 * n :][::-1].copy()
    part = pc.Buffer(queue.context, array.nbytes, host=array).sub_buffer(16 * n, 4 * n)
    if not keeps_whole:  # only the wrapper that sub_buffer made holds the whole buffer
        part = pc.Buffer.from_int_ptr(part.int_ptr)
    assert_same(pc.reverse_copy(array[4 * n :], out=pc.asvector(part, np.int32)), expected)
