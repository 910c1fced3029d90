"""Runs the benchmarks. It takes the options of conftest.py, of pytest-benchmark, and of pytest itself."""

import sys
from pathlib import Path

import pytest

DEFAULTS = ["-q", "--tb=short", "--benchmark-columns=median,iqr,rounds", "--benchmark-sort=name"]

sys.exit(pytest.main([str(Path(__file__).parent), *DEFAULTS, *sys.argv[1:]]))
