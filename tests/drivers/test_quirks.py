"""Which driver gets which quirks, and the code of one that has none."""

import re
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest

import pycompute as pc
from pycompute.opencl.quirks import Quirks, quirks_of
from pycompute.runtime.kernels import loader
from tests.algorithms.test_conformance import BY_NAME, MEDIUM, check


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
