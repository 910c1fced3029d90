import ctypes
import gc
import struct

import numpy as np
import pytest

import pycompute as pc
from tests.support import assert_same

pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
TENSOR = struct.Struct("PiiiBBHPPQ")


def opened(capsule, versioned):
    """The handle, device, type, length, stride and offset, read as dlpack.h lays them out."""
    address = pointer_in(capsule, b"dltensor_versioned" if versioned else b"dltensor") + 32 * versioned
    handle, *device, ndim, code, bits, lanes, shape, strides, offset = TENSOR.unpack(
        ctypes.string_at(address, TENSOR.size)
    )
    assert (ndim, lanes) == (1, 1)
    length, stride = (ctypes.c_int64.from_address(each).value if each else 1 for each in (shape, strides))
    return handle, tuple(device), (code, bits), length, stride, offset


@pytest.mark.parametrize("version", [None, (1, 0)])
def test_the_capsule_holds_the_live_handle(queue, version):
    data = np.arange(10, dtype="f4")
    vector = pc.asvector(data)[7:0:-2]
    assert vector.__dlpack_device__() == (4, 0)
    capsule = vector.__dlpack__(max_version=version)
    del vector
    gc.collect()
    others = [pc.zeros(10, "f4") for _ in range(4)]
    handle, *described = opened(capsule, version is not None)
    assert described == [(4, 0), (2, 32), 4, -2, 28]
    found = np.empty_like(data)
    queue.read(pc.Buffer.from_int_ptr(handle), found)
    assert_same(found, data)
    assert not any(other.to_numpy().any() for other in others)


def test_a_copy_has_its_own_memory():
    vector = pc.arange(5)
    capsules = [vector.__dlpack__(copy=copy) for copy in (None, False, True)]
    shared, again, copied = (opened(capsule, False)[0] for capsule in capsules)
    assert shared == again != copied
    assert opened(vector[:0].__dlpack__(), False)[3] == 0


def test_numpy_takes_a_cpu_copy():
    assert_same(np.from_dlpack(pc.arange(9)[::2], device="cpu"), np.arange(9)[::2])
    with pytest.raises(BufferError, match="always a copy"):
        np.from_dlpack(pc.arange(9), device="cpu", copy=False)


def test_what_dlpack_cannot_carry_is_refused():
    packed = pc.empty(3, [("a", "u1"), ("b", "f4")])
    for call in (
        packed.__dlpack__,
        packed["b"].__dlpack__,
        lambda: pc.arange(3).__dlpack__(stream=1),
        lambda: pc.arange(3).__dlpack__(dl_device=(2, 0)),
    ):
        with pytest.raises(BufferError):
            call()
