"""Builds and runs the examples that put pycompute inside another program."""

import os
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import pycompute as pc

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"


def run(*command, **variables):
    # The examples must find this copy of pycompute, whether or not it is installed.
    path = [str(Path(pc.__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(path)} | variables
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)


def python_link_flags():
    """What python3-config would give. A virtual environment has no such script."""
    config = sysconfig.get_config_vars()
    shared = Path(config["LIBDIR"], config["INSTSONAME"])
    if config["Py_ENABLE_SHARED"] and shared.exists():
        return [shared, f"-Wl,-rpath,{shared.parent}"]
    archive = Path(config["LIBPL"], config["LIBRARY"])
    if not archive.exists():
        pytest.skip("this Python has no library to link against")
    # Extension modules take Python's functions from the program, so it must hold and export them all.
    others = " ".join(config[name] for name in ("LINKFORSHARED", "MODLIBS", "LIBS", "SYSLIBS"))
    return ["-no-pie", "-Wl,--whole-archive", archive, "-Wl,--no-whole-archive", *shlex.split(others)]


@pytest.fixture(scope="module")
def host_program(tmp_path_factory):
    program = tmp_path_factory.mktemp("embed") / "embed"
    flags = ["-Wall", "-Wextra", "-Werror", "-isystem", sysconfig.get_path("include")]
    # Without the development package, Linux has the loader under its versioned name alone.
    opencl = ["-framework", "OpenCL"] if sys.platform == "darwin" else ["-l:libOpenCL.so.1"]
    header = "OpenCL/cl.h" if sys.platform == "darwin" else "CL/cl.h"
    probe = f"#include <{header}>\nint main(void) {{ return 0; }}"
    command = ["cc", "-xc", "-", *opencl, "-o", program]
    if subprocess.run(command, input=probe, text=True, capture_output=True).returncode:
        pytest.skip("needs OpenCL's headers and the system's loader")
    libraries = [*python_link_flags(), *opencl]
    subprocess.run(["cc", *flags, EXAMPLES / "embed.c", *libraries, "-o", program], check=True)
    return program


@pytest.fixture(scope="module")
def done(host_program):
    return run(host_program, sys.executable)


def test_a_c_program_shares_its_objects_and_survives_a_device_fault(done):
    if "lists no device" in done.stdout:
        pytest.skip("no driver is registered with the system's loader")
    code, message, *rest = done.stdout.splitlines()[-4:]
    assert code == f"bad index: {pc.cl.CL_INVALID_VALUE}"
    assert message.startswith("transform: ") and "index" in message
    assert rest == ["good indices: 0", "found: 30 10 20"]


def test_a_c_program_survives_a_bad_kernel_and_out_of_memory(done):
    assert done.returncode == 0, done.stdout + done.stderr
    lines = done.stdout.splitlines()
    assert lines[0] == f"bad kernel: {pc.cl.CL_BUILD_PROGRAM_FAILURE}"
    assert "misspelt" in done.stdout
    assert f"four petabytes: {pc.cl.CL_MEM_OBJECT_ALLOCATION_FAILURE}" in lines
    assert "good kernel: 0\nvalues: 2 4 6\n" in done.stdout
    assert "Warning" not in done.stderr
    assert "Traceback" not in done.stderr


def test_a_c_program_gets_a_code_when_there_is_no_device(host_program):
    done = run(host_program, sys.executable, PYCOMPUTE_DEVICE="no such device")
    assert (done.returncode, done.stderr) == (1, "")
    assert f"good kernel: {pc.cl.CL_DEVICE_NOT_FOUND}" in done.stdout.splitlines()


def test_a_pyopencl_program_adopts_one_step():
    pytest.importorskip("pyopencl")
    done = run(sys.executable, EXAMPLES / "pyopencl_step.py")
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("nearest to the origin: [")
