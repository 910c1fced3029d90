import ctypes
import enum
import gc
import struct

import numpy as np
import pytest

import pycompute as pc
from tests.opencl.support import need
from tests.support import assert_same

pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
TENSOR = struct.Struct("PiiiBBHPPQ")
READ_ONLY, IS_COPIED = 1, 2
CPU = (1, 0)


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


def flags_of(capsule):
    return ctypes.c_uint64.from_address(pointer_in(capsule, b"dltensor_versioned") + 24).value


@pytest.mark.parametrize("n", [0, 5])
@pytest.mark.parametrize(
    "make", [pc.arange, lambda n: pc.SyncedVector(np.arange(n))], ids=["plain", "synced"]
)
def test_a_copy_is_flagged(make, n):
    vector = make(n)
    cases = [(None, None, 0), (None, False, 0), (None, True, IS_COPIED)]
    for device, copy, flags in [*cases, (CPU, None, IS_COPIED), (CPU, True, IS_COPIED)]:
        assert flags_of(vector.__dlpack__(max_version=(1, 0), dl_device=device, copy=copy)) == flags


@pytest.mark.parametrize("version", [None, (0, 8), (1, 0), (2, 0)])
@pytest.mark.parametrize("device", [(4, 0), CPU])
def test_an_empty_vector_has_a_null_pointer(version, device):
    for vector in (pc.empty(0, "f4"), pc.zeros(9, "f4")[5:][:0]):
        for copy in (None, True):
            capsule = vector.__dlpack__(max_version=version, dl_device=device, copy=copy)
            *described, _, offset = opened(capsule, version is not None and version >= (1, 0))
            assert (*described, offset) == (0, device, (2, 32), 0, 0)
    assert_same(np.from_dlpack(pc.empty(0, "f4"), device="cpu"), np.empty(0, "f4"))


@pytest.mark.parametrize("kind", ["odd stride", "odd offset", "svm", "read-only"])
def test_what_cannot_be_shared_is_copied_unless_that_is_forbidden(queue, kind):
    data, version = np.float32([1, 2, 3]), (1, 0)
    if kind == "read-only":
        data.flags.writeable, version = False, None
        vector = pc.SyncedVector(data)
        assert flags_of(vector.__dlpack__(max_version=(1, 0), copy=False)) == READ_ONLY
    else:
        if kind == "svm":
            need(queue.device, "svm")
            vector = pc.asvector(pc.SVM(queue.context, 12), "f4")
        else:
            vector = pc.empty(3, [("a", "u1"), ("b", "f4"), ("c", "u1", 3 if kind == "odd offset" else 1)])[
                "b"
            ]
        vector[:] = data
    with pytest.raises(BufferError, match="always a copy"):
        vector.__dlpack__(max_version=version, copy=False)
    capsule = vector.__dlpack__(max_version=version)
    handle, *described = opened(capsule, version is not None)
    assert described == [(4, 0), (2, 32), 3, 1, 0]
    assert version is None or flags_of(capsule) == IS_COPIED
    found = np.empty(3, "f4")
    queue.read(pc.Buffer.from_int_ptr(handle), found)
    assert_same(found, data)


def test_devices_are_enums_and_a_cpu_copy_is_aligned():
    vector = pc.arange(7)
    assert isinstance(vector.__dlpack_device__()[0], enum.Enum)
    capsule = vector.__dlpack__(dl_device=(enum.Enum("Theirs", {"CPU": 1}).CPU, 0))
    data, device, *_, offset = opened(capsule, False)
    assert (data % 256, device, offset) == (0, CPU, 0)
    for name in ("dl_device", "max_version"):
        with pytest.raises(TypeError, match=f"{name} must be a pair"):
            vector.__dlpack__(**{name: 1})


def test_numpy_takes_a_cpu_copy():
    assert_same(np.from_dlpack(pc.arange(9)[::2], device="cpu"), np.arange(9)[::2])
    with pytest.raises(BufferError, match="always a copy"):
        np.from_dlpack(pc.arange(9), device="cpu", copy=False)


def test_what_dlpack_cannot_carry_is_refused():
    packed = pc.empty(3, [("a", "u1"), ("b", "f4")])
    for call in (
        packed.__dlpack__,
        lambda: pc.arange(3).__dlpack__(stream=1),
        lambda: pc.arange(3).__dlpack__(dl_device=(2, 0)),
    ):
        with pytest.raises(BufferError):
            call()
