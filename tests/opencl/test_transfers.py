"""Reads, writes, copies, fills and maps of linear memory."""

import threading
import weakref
from contextlib import nullcontext

import numpy as np
import pytest

import pycompute as pc
from pycompute.memory import pinned
from pycompute.opencl.enqueue import commands
from tests.opencl.support import download, held, need, upload

N = 4096


@pytest.fixture(params=["buffer", "svm", "vector"])
def memory(request, queue):
    """N int32 zeros."""
    if request.param == "vector":
        return pc.asvector(np.zeros(N + 3, np.int32))[3:]
    if request.param == "svm":
        need(queue.device, "svm")
    made = (
        pc.Buffer(queue.context, 4 * N) if request.param == "buffer" else pc.SVM(queue.context, N, np.int32)
    )
    queue.fill(made, 0)
    return made


def contents(queue, memory):
    array = np.empty(N, np.int32)
    queue.read(memory, array)
    return array


def test_read_and_write_at_offsets(queue, memory):
    expected, part = np.zeros(N, np.int32), np.empty(5, np.int32)
    expected[10:20] = np.arange(10)
    assert queue.write(memory, expected[10:20], 40).done
    assert queue.read(memory, part, offset=48).done
    assert part.tolist() == [2, 3, 4, 5, 6]
    assert queue.write(memory, b"", 4 * N).done
    np.testing.assert_array_equal(contents(queue, memory), expected)


@pytest.mark.parametrize(
    "host",
    [
        np.arange(6).astype("M8[s]"),
        np.asfortranarray(np.arange(6.0).reshape(2, 3)),
        np.array([(1, 2.5)], "u1,f8"),
        np.array(7),
        np.arange(4, dtype=">i4"),
    ],
)
def test_any_contiguous_array_keeps_its_bytes(queue, host):
    back = np.zeros_like(host)
    queue.read(upload(queue, host), back)
    np.testing.assert_array_equal(back, host)


def test_other_buffers_are_host_memory_too(queue, context):
    buffer, back = pc.Buffer(context, 4), bytearray(4)
    queue.write(buffer, b"abcd")
    queue.read(buffer, back)
    assert back == b"abcd"


def test_bad_transfers_change_nothing(queue, memory, stranger):
    ones = np.ones(N, np.int32)
    cases = [
        (ValueError, "out of bounds", lambda: queue.write(memory, ones, 4)),
        (ValueError, "out of bounds", lambda: queue.read_async(memory, ones[:1], 1 << 40)),
        (ValueError, "out of bounds", lambda: queue.fill(memory, np.int32(1), 4, 4 * N)),
        (ValueError, "out of bounds", lambda: queue.map(memory, nbytes=4 * N + 1)),
        (ValueError, "out of bounds", lambda: queue.copy(upload(queue, ones), memory, target_offset=4)),
        (ValueError, "at least 0", lambda: queue.write(memory, ones[:1], -4)),
        (TypeError, "integer", lambda: queue.write(memory, ones[:1], 4.0)),
        (ValueError, "not contiguous", lambda: queue.write(memory, ones[::2])),
        (ValueError, "read-only", lambda: queue.read(memory, b"1234")),
        (TypeError, "NumPy array", lambda: queue.write(memory, [1, 2])),
        (TypeError, "Python objects", lambda: queue.read(memory, np.array([None]))),
        (TypeError, "expected a Buffer", lambda: queue.write(ones, ones)),
        (TypeError, "np.float32", lambda: queue.fill(memory, 1.5)),
        (ValueError, "does not divide", lambda: queue.fill(memory, b"abc")),
        (ValueError, "overlap", lambda: queue.copy(memory, memory, 8, target_offset=4)),
        (ValueError, "another context", lambda: stranger.write(memory, ones)),
        (ValueError, "another context", lambda: queue.write(memory, ones, wait_for=stranger.marker())),
        (TypeError, "expected a", lambda: queue.write(memory, ones, wait_for=[3])),
    ]
    for kind, message, case in cases:
        with pytest.raises(pc.Error) as caught:
            case()
        assert isinstance(caught.value, kind)
        assert message in str(caught.value)
    assert not contents(queue, memory).any()


def test_bad_buffers(context, device):
    with pytest.raises(ValueError, match="empty"):
        pc.Buffer(context, 0)
    with pytest.raises(pc.OutOfMemoryError):
        pc.Buffer(context, device.max_mem_alloc_size + 1)
    with pytest.raises(ValueError, match="'rw', 'r', 'w'"):
        pc.Buffer(context, 4, access="x")
    with pytest.raises(ValueError, match="has 4 bytes"):
        pc.Buffer(context, 8, host=bytearray(4))
    with pytest.raises(ValueError, match="read-only"):
        pc.Buffer(context, 4, host=b"1234")


def test_host_memory_lives_until_its_copy_ends(queue, memory):
    array = np.arange(N, dtype=np.int32)
    alive = weakref.ref(array)
    with held(queue):
        event = queue.write_async(memory, array)
        assert not event.done
        del array, event
        assert alive() is not None
    np.testing.assert_array_equal(contents(queue, memory), np.arange(N))
    assert alive() is None


def test_copy_between_kinds(queue, memory):
    source, target = upload(queue, np.arange(N, dtype=np.int32)), pc.Buffer(queue.context, 16)
    queue.copy(source, memory, source_offset=4 * (N - 4), target_offset=4)
    queue.copy(memory, memory, 8, source_offset=4, target_offset=20)
    queue.migrate([memory, source], to_host=True)
    queue.migrate(memory)
    queue.copy(memory, target, 16, source_offset=12)
    assert download(queue, target).tolist() == [N - 2, N - 1, N - 4, N - 3]


@pytest.mark.parametrize(
    "pattern", [np.int32(7), np.int32([1, 2, 3]), np.arange(60, dtype=np.int32), np.int32([1, 2])]
)
def test_fill(queue, memory, pattern, monkeypatch):
    monkeypatch.setattr(commands, "_SEED_BYTES", 100)
    expected = np.zeros(N, np.int32)
    expected[1:3001] = np.resize(pattern, 3000)
    queue.fill(memory, pattern, 4, 12000)
    np.testing.assert_array_equal(contents(queue, memory), expected)


def test_map(queue, memory):
    with queue.map(memory, np.int32, offset=8, nbytes=16) as array:
        array[:] = [1, 2, 3, 4]
    assert not array.flags.writeable
    with queue.map(memory, np.int32, access="r") as array:
        assert (array.shape, array.flags.writeable) == ((N,), False)
        assert array[:7].tolist() == [0, 0, 1, 2, 3, 4, 0]
    with pytest.raises(ValueError, match="whole number"):
        queue.map(memory, "i4,u1,u2")


def test_a_mapping_survives_the_release_of_its_buffer(queue):
    buffer = upload(queue, np.arange(N))
    with queue.map(buffer, int) as array:
        buffer.release()
        assert array[-1] == N - 1


def test_a_buffer_over_host_memory(queue, set_kernel):
    array = np.zeros(N, np.int32)
    buffer = pc.Buffer(queue.context, array.nbytes, host=array)
    set_kernel(queue, N, None, buffer, 3)
    with queue.map(buffer, np.int32) as mapped:
        assert np.shares_memory(mapped, array)
        assert (array == 3).all()


def test_sub_buffers(queue, set_kernel):
    step = queue.device.mem_base_addr_align // 8
    whole = upload(queue, np.zeros(step, np.int32))
    inner = whole.sub_buffer(step, 2 * step).sub_buffer(step, 8)
    assert (inner.offset, inner.nbytes) == (2 * step, 8)
    set_kernel(queue, 2, None, inner, 1)
    assert np.flatnonzero(download(queue, whole)).tolist() == [step // 2, step // 2 + 1]
    with pytest.raises(ValueError, match=f"multiple of {step}"):
        whole.sub_buffer(4, 4)
    with pytest.raises(ValueError, match="outside"):
        whole.sub_buffer(step, 4 * step)


def test_a_sub_buffer_keeps_a_reference_to_the_whole_buffer(queue):
    step = queue.device.mem_base_addr_align // 8
    whole = upload(queue, np.arange(step, dtype=np.int32))
    part = pc.asvector(whole.sub_buffer(step, 2 * step), np.int32).buffer
    handle = whole.int_ptr
    whole.release()
    assert part._retained_root.int_ptr == handle
    assert download(queue, part.sub_buffer(step, 4)).tolist() == [step // 2]


@pytest.mark.parametrize(("access", "other"), [("r", "rw"), ("r", "w"), ("w", "r")])
def test_a_sub_buffer_gains_no_access(context, access, other):
    part = pc.Buffer(context, 16).sub_buffer(0, 8, access=access)
    assert part.sub_buffer(0, 4).flags == part.flags
    with pytest.raises(ValueError, match="lacks"):
        part.sub_buffer(0, 4, access=other)


@pytest.mark.parametrize("is_recorded", [False, True])
def test_copies_between_a_buffer_and_its_sub_buffer(queue, is_recorded):
    step = queue.device.mem_base_addr_align // 8
    host = np.arange(step, dtype=np.int32)
    whole, start = upload(queue, host), step // 4
    part = whole.sub_buffer(step, 32)
    for source, target, offsets in ((part, whole, "target_offset"), (whole, part, "source_offset")):
        with pytest.raises(ValueError, match="overlap"):
            queue.copy(source, target, 32, **{offsets: step + 4})
    with pc.Graph() if is_recorded else nullcontext() as graph:
        queue.copy(part, whole, target_offset=4)
        queue.copy_rect(part, whole, (2, 2), np.int32, source_shape=(2, 4), target_shape=(2, step // 2))
    if is_recorded:
        graph.run()
    host[1:9] = host[start : start + 8]
    host.reshape(2, -1)[:, :2] = host[start : start + 8].reshape(2, 4)[:, :2]
    assert download(queue, whole).tolist() == host.tolist()


def test_svm_speaks_numpy(queue, set_kernel):
    need(queue.device, "svm")
    svm = pc.SVM(queue.context, (2, 3), np.int32)
    set_kernel(queue, 6, None, svm, 4)
    with queue.map(svm) as array:
        assert array.tolist() == [[4] * 3] * 2
    with pytest.raises(pc.UnsupportedError, match="must map"):
        _ = svm.array
    if queue.device.supports("fine_svm"):
        fine = pc.SVM(queue.context, 2, np.int32, fine_grained=True)
        array, event = fine.array, set_kernel(queue, 2, None, fine, 5)
        fine.release()
        event.wait()
        assert array.tolist() == [5, 5]


def test_pinned_arrays(queue):
    array = pc.pinned_empty((3, 4), np.int32)
    array[:] = np.arange(12).reshape(3, 4)
    row = array[1]
    del array
    assert download(queue, upload(queue, row)).tolist() == [4, 5, 6, 7]
    assert pc.pinned_empty(0, "f4").shape == (0,)
    with pytest.raises(TypeError, match="cannot hold"):
        pc.pinned_empty(4, object)


@pytest.fixture
def staged(fresh_queue, monkeypatch):
    """A queue that stages small transfers, as a GPU's does large ones."""
    monkeypatch.setattr(pinned, "CHUNK_BYTES", 1 << 14)
    monkeypatch.setattr(pinned, "STAGED_BYTES", 1 << 15)
    fresh_queue.device._is_cpu = False
    return fresh_queue


@pytest.mark.parametrize("nbytes", [1 << 15, (1 << 15) + 1, 1_000_003])
def test_staged_transfers(staged, rng, nbytes):
    data, back = rng.integers(0, 256, nbytes, np.uint8), np.zeros(nbytes + 10, np.uint8)
    buffer = pc.Buffer(staged.context, nbytes + 10)
    staged.fill(buffer, np.uint8(9))
    assert staged.write(buffer, data, 3).done
    assert staged.context._shared.staging is not None
    staged.read(buffer, back)
    np.testing.assert_array_equal(back, np.concatenate([[9] * 3, data, [9] * 7]))


def test_staged_transfers_wait_and_take_turns(staged):
    gate, results = pc.UserEvent(staged.context), {}

    def round_trip(value, wait_for):
        queue = pc.Queue(staged.context)
        queue.device._is_cpu = False
        buffer = pc.Buffer(queue.context, 400_000)
        queue.write(buffer, np.full(100_000, value, np.int32), wait_for=wait_for)
        results[value] = set(download(queue, buffer).tolist())

    threads = [threading.Thread(target=round_trip, args=(k, None if k else gate)) for k in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads[1:]:
        thread.join()
    early = set(results)
    gate.complete()
    threads[0].join()
    assert early == {1, 2, 3}
    assert results == {k: {k} for k in range(4)}


def test_pinned_arrays_are_not_staged(staged):
    upload(staged, pc.pinned_empty(1 << 16, np.int32, on=staged)[1:])
    assert staged.context._shared.staging is None


def test_a_transfer_of_many_real_chunks(queue):
    data = np.arange(3 * pinned.STAGED_BYTES // 4 + 5, dtype=np.int32)
    np.testing.assert_array_equal(download(queue, upload(queue, data)), data)


def test_no_transfer_writes_to_a_read_only_array(queue):
    frozen, other = bytes(N), pc.Buffer(queue.context, N)
    buffer = pc.Buffer(queue.context, N, access="r", host=frozen)
    writes = [
        lambda: queue.write(buffer, b"1234"),
        lambda: queue.fill(buffer.sub_buffer(0, 4), b"1"),
        lambda: queue.copy(other, buffer),
        lambda: queue.map(buffer),
    ]
    for write in writes:
        with pytest.raises(ValueError, match="read-only"):
            write()
    assert download(queue, buffer, np.uint8).tobytes() == frozen == bytes(N)


def test_svm_at_any_address_can_be_filled(queue):
    need(queue.device, "svm")
    whole, found = pc.SVM(queue.context, 4 + 64), np.empty(4 + 64, np.uint8)
    queue.fill(whole, 0)
    queue.fill(pc.SVM.from_int_ptr(whole.int_ptr + 4, nbytes=64), bytes(range(16)))
    queue.read(whole, found)
    assert found.tolist() == [0] * 4 + [*range(16)] * 4
