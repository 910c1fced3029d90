"""Python functions that loop, beside the same kernels in OpenCL C and the same text under Numba."""

import pytest

from bench.functions.jobs import MAKERS, job_named
from bench.functions.runners import RUNNERS
from bench.timing import Entrant

pytestmark = pytest.mark.functions


@pytest.mark.parametrize("who", RUNNERS)
@pytest.mark.parametrize("name", MAKERS)
def test_loops(measure, name, who, size):
    job = job_named(name, size)
    call, read = RUNNERS[who](name, job)
    measure(name, size, Entrant(call, lambda _: job.check(read())))
