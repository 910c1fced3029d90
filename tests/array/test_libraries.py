"""scikit-learn and SciPy on our arrays.

SciPy reads its switch when it is imported, so they run in a child.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("library", ["scikit_learn", "scipy_stats"])
def test_results_match_those_for_numpy(library):
    done = subprocess.run(
        [sys.executable, "-m", "tests.array.libraries", library],
        env={**os.environ, "SCIPY_ARRAY_API": "1"},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
