"""A CPU device on 1, 2, 4, 8 and 16 cores. A driver counts its cores once, so each count is a new process."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from bench.report import ONE_CORE
from bench.results import OURS, Results

COUNTS = (1, 2, 4, 8, 16)
NAMES = [
    "transform",
    "reduce",
    "inclusive_scan",
    "copy_if",
    "histogram",
    "sort",
    "sort_by_key",
    "random_normal",
]
# PoCL's limits, under their old and new names, and Intel's.
LIMITS = ("POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT", "DPCPP_CPU_NUM_CUS")
SECONDS = 0.1


def is_second_thread(processor):
    siblings = Path(f"/sys/devices/system/cpu/cpu{processor}/topology/thread_siblings_list")
    return siblings.exists() and int(re.split("[,-]", siblings.read_text())[0]) != processor


def measured_on(processors, size, seconds, path):
    everywhere = os.sched_getaffinity(0)
    selection = [
        f"{Path(__file__).with_name('test_algorithms.py')}::test_speed[{name}-{size}]" for name in NAMES
    ]
    options = [f"--size={size}", f"--seconds={seconds}", "--peers=none", "--jobs=1", f"--json={path}"]
    environment = {**os.environ, **dict.fromkeys(LIMITS, str(len(processors)))}
    os.sched_setaffinity(0, processors)  # Of this thread, whose child inherits it.
    try:
        command = [sys.executable, "-m", "pytest", "-q", "--tb=short", *selection, *options]
        subprocess.run(command, env=environment, cwd=Path(__file__).parent.parent, check=True)
    finally:
        os.sched_setaffinity(0, everywhere)
    return Results.load(path)


def test_cores(run, size, tmp_path):
    if not run.on_cpu or not hasattr(os, "sched_setaffinity"):
        pytest.skip("needs a CPU device, and a way to bind a process to cores")
    processors = sorted(os.sched_getaffinity(0), key=is_second_thread)
    times = {name: {} for name in NAMES}
    try:
        for count in (count for count in COUNTS if count <= len(processors)):
            results = measured_on(processors[:count], size, min(run.seconds, SECONDS), tmp_path / "run.json")
            assert results.compute_units == count, "the driver did not heed the limit"
            for row in results.rows:
                times[row.name][f"{count} cores" if count > 1 else ONE_CORE] = row.seconds[OURS]
    finally:
        for name, seconds in times.items():
            if seconds:
                run.record(name, size, seconds)
