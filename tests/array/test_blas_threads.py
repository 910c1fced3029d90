"""A small factorisation beside a CPU device runs on one BLAS thread, and leaves the limit as it was."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController

import pycompute as pc
import pycompute.array as xp
from pycompute.array import blas_threads


@pytest.fixture
def limits():
    """Reads the limit of each BLAS, which starts at 2."""
    blas_threads._libraries.cache_clear()  # an earlier test may have loaded another BLAS since
    blas = ThreadpoolController().select(user_api="blas")
    if not len(blas):
        pytest.skip("this BLAS has no limit to set")
    with blas.limit(limits=2):
        yield lambda: {each["num_threads"] for each in blas.info()}


@pytest.fixture
def _alone(monkeypatch):
    """Earlier tests may have left threads."""
    monkeypatch.setattr(threading, "active_count", lambda: 1)


@pytest.mark.usefixtures("_alone")
@pytest.mark.parametrize(("side", "on_a_cpu"), [(256, 1), (257, 2)])
def test_only_small_calls_beside_a_cpu_are_limited(side, on_a_cpu, limits, device, monkeypatch):
    seen, inverse = [], np.linalg.inv
    monkeypatch.setattr(np.linalg, "inv", lambda a: seen.append(limits()) or inverse(a))
    found = xp.linalg.inv(xp.asarray(2 * np.eye(side, dtype="f4")))
    np.testing.assert_equal(found.to_numpy(), np.eye(side) / 2)
    assert seen == [{on_a_cpu if device.type & pc.cl.CL_DEVICE_TYPE_CPU else 2}]
    assert limits() == {2}


@pytest.mark.usefixtures("_alone")
def test_the_limit_returns_after_an_error(limits):
    with pytest.raises(np.linalg.LinAlgError):
        xp.linalg.inv(xp.asarray(np.zeros((3, 3), "f4")))
    assert limits() == {2}


def test_a_program_with_other_threads_keeps_its_limit(limits):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        assert blas_threads.on_one_thread(limits) == {2}
