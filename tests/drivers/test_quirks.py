"""Which driver gets which quirks, and the code of one that has none."""

import re
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest

import pycompute as pc
from pycompute.opencl.quirks import Quirks, quirks_of
from pycompute.runtime.kernels import loader
from tests.algorithms.table.groups import folded
from tests.algorithms.test_conformance import BY_NAME, MEDIUM, check
from tests.opencl.support import need
from tests.support import any_bits, assert_same


def described(platform, name="a device", version="1.0", cpu=True):
    platform = SimpleNamespace(name=platform)
    return SimpleNamespace(platform=platform, name=name, driver_version=version, _is_cpu=cpu, _extensions=())


@pytest.fixture
def pretend(monkeypatch, queue):
    def having(quirks):
        monkeypatch.setattr(pc.Device, "_quirks", property(lambda device: quirks))
        queue._state.forget_kernels()

    return having


def test_an_unknown_driver_has_none():
    assert quirks_of(described("Apple")) == Quirks()
    assert quirks_of(described("Intel(R) OpenCL Graphics", cpu=False)) == Quirks()
    assert not quirks_of(described("Portable Computing Language", cpu=False)).host_compiler


@pytest.mark.parametrize(
    ("name", "version", "cuts"),
    [
        ("llvmpipe (LLVM 15.0.6)", "22.3.6", True),
        ("llvmpipe", "25.0.7-2", False),
        ("AMD Radeon", "24.2.8", False),
    ],
)
def test_only_an_old_llvmpipe_cuts_loops_short(name, version, cuts):
    assert quirks_of(described("rusticl", name, version)).cuts_loops_short == cuts


def test_a_driver_that_cuts_loops_short_is_refused(pretend):
    pretend(Quirks(cuts_loops_short=True))
    with pytest.raises(pc.UnsupportedError, match=r"Mesa 25\.0 or newer"):
        pc.reduce(np.arange(3))


@pytest.mark.parametrize("name", ["scatter_if", "nth_element", "copy_if", "exclusive_scan", "sort_by_key"])
def test_an_untested_cpu_driver_gets_plain_opencl_c(name, pretend, device, rng, monkeypatch, tmp_path):
    if not device._is_cpu:
        pytest.skip("a GPU does not run chunked kernels")
    pretend(Quirks(drops_copied_stores=device._quirks.drops_copied_stores))
    monkeypatch.setenv(loader.DUMP_VARIABLE, str(tmp_path))
    check(BY_NAME[name], rng, MEDIUM)
    sources = list(tmp_path.iterdir())
    assert sources
    for source in sources:
        code = subprocess.run(["cc", "-E", "-P", "-xc", source], capture_output=True, check=True, text=True)
        assert not re.findall(r"__builtin|__sync|clang loop|may_alias|noinline|\basm\b", code.stdout)


def test_a_big_endian_device_is_refused(pretend, device, monkeypatch):
    pretend(device._quirks)
    monkeypatch.setattr(pc.Device, "endian_little", False)
    with pytest.raises(pc.UnsupportedError, match="big-endian"):
        pc.reduce(np.arange(3))


@pytest.fixture
def torn_loads(pretend, device, monkeypatch):
    """Each plain load of 64 bits that may race gets a low half of all ones, as from an earlier value."""
    need(device, "int64_atomics")
    build, changed = loader.build_source, []

    def torn(queue, source, *args, **options):
        loads = [load for load in ("*(volatile space type *)(address)", "= *pc_word") if load in source]
        for load in loads:
            source = source.replace(load, f"{load} | (sizeof({load.lstrip('= ')}) == 8 ? UINT_MAX : 0)")
        changed.extend(loads)
        # Other programs can then come from the disk cache.
        return build(
            queue, source if loads else source.replace("#define LOADS_MAY_TEAR\n", ""), *args, **options
        )

    monkeypatch.setattr(loader, "build_source", torn)
    pretend(device._quirks._replace(loads_64_bits_whole=False))
    yield
    pc.default_queue()._state.forget_kernels()
    assert changed


@pytest.mark.parametrize(
    ("strategy", "dtype"),
    [("chunked", "u8"), pytest.param("tiled", "u4", marks=pytest.mark.forced)],
    indirect=["strategy"],
)
def test_a_torn_load_spoils_no_group(torn_loads, strategy, dtype, rng):
    keys, values = (
        any_bits(rng, 40, dtype).repeat(200),
        rng.integers(0, 1 << 20, 8000, np.uint64),
    )
    for found, wanted in zip(
        pc.group_reduce(keys, values, "max"), folded(keys, values, np.maximum), strict=True
    ):
        assert_same(found, wanted)


def test_a_torn_load_skips_no_atomic_update(torn_loads):
    greatest = pc.zeros(1, np.int64)
    pc.for_each(pc.views.counting(100), lambda i: pc.atomic.max(greatest, 0, i))
    assert greatest[0] == 99
