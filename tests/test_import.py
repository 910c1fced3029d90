"""Importing the package loads next to nothing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

PACKAGE = Path(__file__).parent.parent / "pycompute"


def after_import(expression):
    script = f"import sys, numpy; before = set(sys.modules); import pycompute; print({expression})"
    return subprocess.check_output([sys.executable, "-c", script], cwd=PACKAGE.parent, text=True)


def test_importing_loads_no_optional_or_slow_package():
    loaded = {name.partition(".")[0] for name in after_import("*set(sys.modules) - before").split()}
    assert loaded - sys.stdlib_module_names <= {"pycompute", "numpy", "_cffi_backend"}
    assert not loaded & {"argparse", "asyncio", "concurrent", "dataclasses", "hashlib", "json", "subprocess"}


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process's memory map")
def test_importing_loads_no_driver():
    mapped = after_import("open('/proc/self/maps').read()")
    libraries = {Path(line.split()[-1]).name for line in mapped.splitlines() if ".so" in line}
    assert any(name.startswith("_cffi_backend") for name in libraries)
    drivers = ("libOpenCL", "libpocl", "libintelocl", "libnvidia")
    assert [name for name in libraries if name.startswith(drivers)] == []


def test_unbuilt_sources_say_what_to_do(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "pycompute", ignore=shutil.ignore_patterns("*.so", "*.pyd", "*.pyc"))
    # Without `site`, an editable install does not supply the extension.
    command, path = [sys.executable, "-S", "-c", "import pycompute"], Path(np.__file__).parents[1]
    env = {**os.environ, "PYTHONPATH": str(path)}
    result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
    assert "pip install -e ." in result.stderr.splitlines()[-1]


def test_any_public_name_can_be_the_first_one_used():
    script = """
import gc, sys, pycompute
gc.disable()
for name in {home: name for name, home in pycompute._HOMES.items()}.values():
    for module in [each for each in sys.modules if each.startswith("pycompute") and "_native" not in each]:
        del sys.modules[module]
    getattr(__import__("pycompute"), name)
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=PACKAGE.parent)
