"""`from_dlpack` as the consumer that the DLPack specification describes."""

import ctypes
import enum
import gc
import struct

import numpy as np
import pytest

import pycompute as pc
import pycompute.array as xp
from tests.opencl.support import held
from tests.support import assert_same

DATA = np.arange(12, dtype=np.int32)
READ_ONLY = 1
Deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
Theirs = enum.Enum("Theirs", {"OPENCL": 4})
# The structs and deleters of all producers, which their consumers may outlive.
KEPT = []


class Producer:
    """Lays a tensor out as dlpack.h does. With no capsule destructor, only a consumer calls the deleter."""

    def __init__(
        self, context, major=1, flags=0, device=4, dtype=(0, 32, 1), shape=(3, 2), steps=(4, -1), offset=8
    ):
        self.buffer, self.deletions, self.options = pc.Buffer(context, DATA.nbytes), [], None
        pc.Queue(context).write(self.buffer, DATA)
        deleter, geometry = Deleter(self.deletions.append), np.int64([shape, steps])
        call, lists = ctypes.cast(deleter, ctypes.c_void_p).value, [row.ctypes.data for row in geometry]
        tensor = struct.pack("PiiiBBHPPQ", self.buffer.int_ptr, device, 0, len(shape), *dtype, *lists, offset)
        if major is None:
            name, managed = b"dltensor", tensor + struct.pack("PP", 0, call)
        else:
            name, managed = b"dltensor_versioned", struct.pack("IIPPQ", major, 0, 0, call, flags) + tensor
        managed = ctypes.create_string_buffer(managed)
        self.address = ctypes.addressof(managed)
        self.capsule = new_capsule(self.address, name, None)
        KEPT.append((managed, deleter, geometry))

    def __dlpack__(self, **options):
        self.options = options
        return self.capsule

    def __dlpack_device__(self):
        return Theirs.OPENCL, 0


class OldProducer(Producer):
    def __dlpack__(self, stream=None):
        return self.capsule


@pytest.mark.parametrize(("kind", "major"), [(Producer, 1), (Producer, None), (OldProducer, None)])
def test_a_capsule_is_consumed_once_and_deleted_after_its_last_use(queue, kind, major):
    producer = kind(queue.context, major)
    array = xp.from_dlpack(producer, device=queue)
    assert_same(array, DATA.reshape(3, 4)[:, 2:0:-1])
    with pytest.raises(BufferError, match="used_dltensor"):
        xp.from_dlpack(producer)
    with held(queue):
        array[...] = 7
        del array
        gc.collect()
        assert not producer.deletions
    queue.finish()
    gc.collect()
    assert producer.deletions == [producer.address]


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("DLPack 2", {"major": 2}),
        ("device type 1", {"device": 1}),
        ("no type", {"dtype": (2, 128, 1)}),
        ("no type", {"dtype": (4, 16, 1)}),
        ("no type", {"dtype": (6, 32, 1)}),
        ("no type", {"dtype": (0, 32, 4)}),
        ("bytes 12 to 52", {"offset": 16}),
        ("bytes -4 to", {"offset": 0}),
        ("shape", {"shape": (3, -1)}),
    ],
)
def test_a_refused_tensor_is_deleted(context, words, options):
    producer = Producer(context, **options)
    with pytest.raises(BufferError, match=words):
        xp.from_dlpack(producer)
    gc.collect()
    assert len(producer.deletions) == 1


def test_read_only_memory_is_not_written(context):
    array = xp.from_dlpack(Producer(context, flags=READ_ONLY))
    with pytest.raises(ValueError, match="read-only"):
        array[...] = 7


def test_another_context_takes_a_copy_unless_that_is_forbidden(queue):
    other = pc.Context(queue.device)
    array = xp.from_dlpack(Producer(other, shape=(3, 4), steps=(4, 1), offset=0), device=queue)
    assert array.device == queue
    assert_same(array, DATA.reshape(3, 4))
    producer = Producer(other)
    with pytest.raises(ValueError, match="copy=False"):
        xp.from_dlpack(producer, device=queue, copy=False)
    assert producer.options["copy"] is False


def test_errors_have_the_standards_classes():
    with pytest.raises(AttributeError, match="does not export"):
        xp.from_dlpack([1, 2])
    with pytest.raises(BufferError) as caught:
        xp.from_dlpack(DATA, copy=False)
    assert isinstance(caught.value, ValueError)
