"""The doctor, on a folder of registered drivers that the tests make."""

import subprocess
import sys

import pytest

import pycompute as pc
from pycompute import cl
from pycompute._cli import doctor, main

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="registers drivers as Linux does")

BAD_DRIVERS = {"crashing": 'fputs("last words", stderr); abort();', "hanging": "pause();", "empty": ""}


@pytest.fixture
def vendors(tmp_path, monkeypatch):
    pc.platforms()  # so that this process has its own drivers before the list changes
    monkeypatch.setenv("OCL_ICD_VENDORS", f"{tmp_path}/")  # CUDA's loader needs the slash
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    monkeypatch.delenv("PYCOMPUTE_DEVICE", raising=False)
    monkeypatch.setattr(cl, "_NVIDIA", [])
    monkeypatch.setattr(cl, "_cpu_extra", list)
    return tmp_path


@pytest.fixture
def consult(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["pycompute", "doctor", *arguments])
        return main(), capsys.readouterr().out

    return run


def register_bad(folder, name):
    headers = "".join(f"#include <{header}.h>\n" for header in ("stdio", "stdlib", "unistd"))
    source = f"{headers}__attribute__((constructor)) static void load(void) {{ {BAD_DRIVERS[name]} }}"
    library = folder / f"{name}.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=source, text=True, check=True)
    (folder / f"{name}.icd").write_text(f"{library}\n")


@pytest.fixture
def pocl(tmp_path):
    libraries = [library for library in doctor._registered() if "libpocl" in library]
    if not libraries:
        pytest.skip("needs PoCL")
    (tmp_path / "pocl.icd").write_text(libraries[0])
    return libraries[0]


def section(output, title):
    (found,) = [part for part in output.split("\n\n") if title in part.partition("\n")[0]]
    return found


def test_each_broken_driver_gets_its_reason(pocl, vendors, consult):
    register_bad(vendors, "empty")
    (vendors / "gone.icd").write_text("libgone.so\r\n")
    (vendors / "blank.icd").touch()
    code, output = consult()
    assert code == 0
    assert "not an OpenCL library" in section(output, "empty.so")
    assert "No such file" in section(output, "libgone.so")
    assert "skipped" in section(output, "blank.icd")
    assert "works" in section(output, pocl)
    assert "skipped, since OCL_ICD_VENDORS" in section(output, "All together")


def test_a_crash_is_reported_with_the_way_round_it(pocl, vendors, consult):
    register_bad(vendors, "crashing")
    code, output = consult()
    assert code == 1
    assert "crashes: signal 6\n  last words" in section(output, "crashing.so")
    assert "crashes" in section(output, "All together")
    assert f"set OCL_ICD_VENDORS={pocl}" in output


def test_a_hang_is_given_up_on(vendors, consult):
    register_bad(vendors, "hanging")
    code, output = consult("--timeout", "1")
    assert code == 1
    assert "hangs" in section(output, "hanging.so")


def test_with_no_driver_it_says_what_to_install(vendors, consult):
    code, output = consult()
    assert code == 1
    assert "no device" in section(output, "All together")
    assert "pocl-opencl-icd" in output and "ocl-icd-libopencl1" in output
