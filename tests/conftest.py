"""Tests run on the default device, which PYCOMPUTE_DEVICE picks."""

import ctypes
import gc
import os
import platform
import tempfile

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import pycompute as pc
from pycompute.opencl import defaults
from pycompute.opencl.context import shared_by_handle
from pycompute.runtime.kernels.strategy import STRATEGIES, choose_strategy
from tests.opencl.support import SET

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "forced: runs a strategy that is not the device's own")
    # Tests start a hundred processes. Each would compile the package anew, and start BLAS's threads.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if platform.libc_ver()[0] == "glibc":
        # Freed arrays stay in the heap, which spares the next ones their page faults.
        for option, nbytes in ((M_TRIM_THRESHOLD, 256 << 20), (M_MMAP_THRESHOLD, 32 << 20)):
            ctypes.CDLL(None).mallopt(option, nbytes)
    # Keeps the tests out of the user's caches, unless a folder is named to make reruns quick.
    # Workers inherit the variables, and so share what they build.
    if "PYCOMPUTE_CACHE_DIR" not in os.environ:
        folder = tempfile.TemporaryDirectory(prefix="pycompute-tests-", ignore_cleanup_errors=True)
        config.add_cleanup(folder.cleanup)
        os.environ["PYCOMPUTE_CACHE_DIR"] = os.path.join(folder.name, "pycompute")
        os.environ.setdefault("POCL_CACHE_DIR", os.path.join(folder.name, "pocl"))
        os.environ.setdefault("MESA_SHADER_CACHE_DIR", os.path.join(folder.name, "mesa"))


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Imports make many objects and little garbage."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.enable()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        strategy = item.callspec.params.get("strategy") if hasattr(item, "callspec") else None
        if strategy and strategy != choose_strategy(pc.default_device()):
            item.add_marker("forced")


@pytest.fixture(scope="module", autouse=True)
def _collections_skip_earlier_objects():
    """With all that the suite imports and caches, a full collection would take up to a second."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def _no_build_outlives_its_test():
    """PoCL starts its linker from a thread, with an `environ` that the next `setenv` frees under ASan."""
    yield
    queue = defaults._queue
    if "ASAN_OPTIONS" in os.environ and queue is not None and queue._ptr:
        pc.cl.clFinish(queue.native_handle)


@pytest.fixture(scope="session")
def device():
    return pc.default_device()


@pytest.fixture(scope="session")
def context():
    return pc.default_context()


@pytest.fixture(scope="session")
def queue():
    return pc.default_queue()


@pytest.fixture(params=STRATEGIES)
def strategy(request, monkeypatch, device):
    # Oclgrind claims every type, and must run them all.
    if request.param == "chunked" and not device.type & pc.cl.CL_DEVICE_TYPE_CPU:
        pytest.skip("a GPU reserves a chunk's private arrays for every thread that it could run")
    monkeypatch.setenv("PYCOMPUTE_STRATEGY", request.param)
    return request.param


@pytest.fixture(autouse=True)
def _no_plan_meets_a_patch(request):
    """A plan keeps the constants it was compiled with, and runs none of the code that a test spies on."""

    def forget_plans():
        for shared in list(shared_by_handle.values()):
            for state in shared.states.values():
                state.plans.clear()

    if "monkeypatch" in request.fixturenames:
        forget_plans()
        request.addfinalizer(forget_plans)


@pytest.fixture
def rng():
    return np.random.default_rng(2026)


@pytest.fixture
def tiles(monkeypatch):
    """The tile sizes of the kernels that have run."""
    from pycompute.runtime import call

    sizes, load = set(), call.load

    def spy(*args):
        module = load(*args)
        sizes.add(module.tile)
        return module

    monkeypatch.setattr(call, "load", spy)
    return sizes


@pytest.fixture(scope="session")
def set_kernel(context):
    return pc.Program(context, SET).build().kernel("set")


@pytest.fixture(scope="session")
def stranger(device):
    """A queue of another context, and of another driver where there is one."""
    others = [other for other in pc.devices("cpu") if other.platform != device.platform]
    return pc.Queue(pc.Context(others[0] if others else device))


@pytest.fixture
def fresh_queue(device):
    """A queue whose context has an empty pool and no programs."""
    return pc.Queue(pc.Context(device))
