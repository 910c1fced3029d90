"""What setup.py says on a Python that it cannot build for."""

import subprocess
import sys
from pathlib import Path

import pytest


def test_a_free_threaded_python_gets_one_line():
    pytest.importorskip("setuptools")
    script = """
import runpy, sysconfig
sysconfig.get_config_vars()["Py_GIL_DISABLED"] = 1
runpy.run_path("setup.py", run_name="__main__")
"""
    root = Path(__file__).parent.parent
    done = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert "free-threaded" in line and "GIL" in line
