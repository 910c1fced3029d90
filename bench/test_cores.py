"""A CPU device on 1, 2, 4, 8 and 16 cores. A driver counts its cores once, so each count is a new process."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from bench.device import is_cpu
from bench.report import ONE_CORE
from bench.results import OURS

COUNTS = {ONE_CORE: 1} | {f"{count} cores": count for count in (2, 4, 8, 16)}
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


def run_on(processors, size, seconds, path):
    everywhere, file = os.sched_getaffinity(0), Path(__file__).with_name("test_algorithms.py")
    selection = [f"{file}::test_speed[{name}-{OURS}-{size}]" for name in NAMES]
    options = f"--size={size} --seconds={seconds} --peers=none --jobs=1 -q --tb=short".split()
    environment = {**os.environ, **dict.fromkeys(LIMITS, str(len(processors)))}
    os.sched_setaffinity(0, processors)  # Of this thread, whose child inherits it.
    try:
        command = [sys.executable, "-m", "pytest", *selection, *options, f"--benchmark-json={path}"]
        subprocess.run(command, env=environment, cwd=file.parent.parent, check=True)
    finally:
        os.sched_setaffinity(0, everywhere)
    return json.loads(path.read_text())


@pytest.fixture(scope="module")
def round_times(pytestconfig, tmp_path_factory, queue, who, size):
    """The time of each round of each algorithm, from a run on that many cores."""
    if not is_cpu(queue.device) or not hasattr(os, "sched_setaffinity"):
        pytest.skip("needs a CPU device, and a way to bind a process to cores")
    processors, count = sorted(os.sched_getaffinity(0), key=is_second_thread), COUNTS[who]
    if count > len(processors):
        pytest.skip("the machine has fewer cores")
    seconds = min(pytestconfig.option.seconds, SECONDS)
    saved = run_on(processors[:count], size, seconds, tmp_path_factory.mktemp("cores") / "run.json")
    assert saved["machine_info"]["device"]["compute_units"] == count, "the driver did not heed the limit"
    return {entry["extra_info"]["row"]: entry["stats"]["data"] for entry in saved["benchmarks"]}


# The timer reads a sum of the child's rounds, so that they are saved and compared like any others.
replayed = []


@pytest.mark.benchmark(timer=lambda: sum(replayed))
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("who", COUNTS, scope="module")
def test_cores(benchmark, label, round_times, name, size):
    label(name, size)
    times = round_times[name]
    replayed.clear()
    benchmark.pedantic(lambda: replayed.append(times[len(replayed)]), rounds=len(times))
