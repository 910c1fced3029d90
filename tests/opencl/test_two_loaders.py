"""Handles of a cl_khr_icd 2.0 driver, such as PoCL 7.1, on their way to pyopencl's loader."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

import pycompute as pc
from pycompute.opencl.base.peer import require_dispatch_data
from tests.opencl.support import run

TAG = int.from_bytes(b"OPENCL31", "big")


@pytest.mark.skipif(sys.platform == "darwin", reason="Apple's handles have no table")
@pytest.mark.parametrize(
    ("first_slot", "platforms_data", "objects_data", "refused"),
    [(TAG, 1, 0, True), (TAG, 1, 1, False), (TAG, 0, 0, False), (1, 1, 0, False)],
    ids=["made too early", "made in time", "an older pyopencl", "an older driver"],
)
def test_only_a_handle_that_would_crash_is_refused(
    monkeypatch, first_slot, platforms_data, objects_data, refused
):
    table = np.uint64([first_slot])
    platform, handle = (np.uint64([table.ctypes.data, data]) for data in (platforms_data, objects_data))
    listed = [SimpleNamespace(int_ptr=platform.ctypes.data)]
    monkeypatch.setitem(sys.modules, "pyopencl", SimpleNamespace(get_platforms=lambda: listed))
    with pc.error_policy("code"):
        result = pc.with_error_policy(require_dispatch_data)(handle.ctypes.data)
    assert bool(pc.status(result)) == refused


@pytest.mark.parametrize("lacks", [False, True])
def test_pyopencls_loader_starts_with_the_drivers_only_if_one_needs_it(lacks):
    script = f"""
        from types import SimpleNamespace
        started = []
        sys.modules["pyopencl"] = SimpleNamespace(get_platforms=lambda: started.append(True))
        pc.cl._lacks_dispatch_data = lambda handle: {lacks}
        print(bool(pc.platforms()), bool(started))
    """
    assert run(script) == f"True {lacks}"


def test_such_a_driver_needs_no_pyopencl():
    script = """
        sys.modules["pyopencl"] = None
        pc.cl._lacks_dispatch_data = lambda handle: True
        print(bool(pc.platforms()))
    """
    assert run(script) == "True"


def test_pyopencl_uses_what_was_made_before_its_import():
    pytest.importorskip("pyopencl")
    assert run("print(pc.asvector([1, 2]).to_pyopencl().get())") == "[1 2]"
