"""Runs the benchmarks. It takes the options of conftest.py, and pytest's own, such as -k."""

import sys
from pathlib import Path

import pytest

sys.exit(pytest.main([str(Path(__file__).parent), "-q", "--tb=short", *sys.argv[1:]]))
