"""Sets Oclgrind up to check every access, and fails a test during which it reports anything.

These tests are collected only where OCL_ICD_VENDORS names Oclgrind, as in `make test-oclgrind`.
"""

import os
import sys

import numpy as np
import pytest

import pycompute as pc
from pycompute.memory import pool
from pycompute.opencl.quirks import Quirks

BUILD_OPTIONS = (
    # Each access in the source is then made, and LLVM adds none of the intrinsics that Oclgrind aborts on.
    "-cl-opt-disable -disable-llvm-passes",
    # It lacks these too, and they only steer a real CPU's caches.
    "-D__builtin_prefetch(...)= -D__sync_synchronize()=",
    # A hash table reads a slot before its atomic. That race is harmless, and would hide the others.
    "-DPEEK(space,type,address)=atom_add(address,0) -DPOKE=atom_xchg",
)
SETTINGS = {
    "OCLGRIND_DATA_RACES": "1",
    "OCLGRIND_BUILD_OPTIONS": " ".join(BUILD_OPTIONS),
    "OCLGRIND_COMPUTE_UNITS": "2",
    "OCLGRIND_NUM_THREADS": "1",
    "OCLGRIND_MAX_ERRORS": str(2**31 - 1),
    "PYCOMPUTE_CACHE": "0",
}
SMALLEST_CHUNK = 256
LONG = 9001
SMALL_GROUP = 24  # a whole logical warp and a short one
# The modules that choose a kernel's branches, and what they are told.
CHOOSERS = ("pycompute.runtime.kernels", "pycompute.primitives")
AS_ON_A_CPU = {
    "SMALLEST_CHUNK": SMALLEST_CHUNK,
    "is_streamed": lambda queue, target: target._length >= LONG,
}

if "oclgrind" in os.environ.get("OCL_ICD_VENDORS", ""):
    os.environ.update(SETTINGS)
    os.environ.pop("OCLGRIND_LOG", None)  # so that reports go to stderr
else:
    collect_ignore_glob = ["*"]


def fail_on_report(capfd):
    pc.default_queue().finish()
    if report := capfd.readouterr().err:
        pytest.fail(f"Oclgrind reports:\n{report[:1500]}", pytrace=False)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_call(item):
    """Oclgrind carries on after a report. Its text explains a wrong result, so it wins over one."""
    try:
        return (yield)
    finally:
        fail_on_report(item.funcargs["capfd"])


@pytest.fixture(autouse=True)
def _exact_memory(monkeypatch, capfd):
    """The pool's rounding would hide an access just past the end, and fresh zeros a missing clear."""

    def filled_buffer(queue, nbytes):
        buffer = pc.Buffer(queue.context, nbytes)
        queue.write(buffer, np.full(nbytes, 0xA5, np.uint8))
        return buffer, None

    monkeypatch.setattr(pool, "_touched_buffer", filled_buffer)
    # No size is rounded past the largest, and no block is kept past the limit.
    own = pc.default_context().pool
    own._largest = own._limit = 0
    own.trim()


@pytest.fixture(autouse=True)
def _like_a_cpu_in_small(monkeypatch):
    """Chunked kernels take the branches that they take on a real CPU, and split a short input."""
    monkeypatch.setattr(pc.Device, "_quirks", property(lambda device: Quirks(host_compiler=True)))
    for name, module in list(sys.modules.items()):
        if name.startswith(CHOOSERS):
            for attribute in AS_ON_A_CPU.keys() & vars(module):
                monkeypatch.setattr(module, attribute, AS_ON_A_CPU[attribute])


@pytest.fixture(autouse=True)
def limit_groups(monkeypatch, queue):
    """Small work-groups make small tiles. A test may call this with another limit."""

    def limit(items):
        monkeypatch.setattr(pc.Device, "max_work_group_size", items)
        queue._state.forget_kernels()

    limit(SMALL_GROUP)
    return limit
