"""The first call of a Python function that loops, in a new process with every cache cold."""

import pytest

from bench.functions.jobs import MAKERS
from bench.results import OURS
from bench.test_overhead_process import in_new_processes

pytestmark = pytest.mark.first_calls

BEFORE = """
import atexit, os, shutil, tempfile
folder = tempfile.mkdtemp()
atexit.register(shutil.rmtree, folder, True)
os.environ.update(PYCOMPUTE_CACHE_DIR=folder, POCL_CACHE_DIR=folder, CUDA_CACHE_PATH=folder)
from bench.functions import jobs, runners
job = jobs.job_named({name!r}, 2**12)
call, read = runners.RUNNERS[{who!r}]({name!r}, job)
"""


@pytest.mark.parametrize("who", [OURS, "numba"])
@pytest.mark.parametrize("name", MAKERS)
def test_first_call(benchmark, label, name, who):
    entrant = in_new_processes(
        "None", before=BEFORE.format(name=name, who=who), timed="call()", check="job.check(read())"
    )
    label(name, None)
    entrant.check(benchmark.pedantic(entrant.call, setup=entrant.before, rounds=1))
