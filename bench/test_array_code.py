"""Ordinary NumPy code on our arrays, beside NumPy on a CPU, and beside the array libraries on a GPU."""

from functools import lru_cache

import numpy as np
import pytest

from bench.array_jobs import JOBS, SMALL_CALLS, SMALL_LENGTH, inputs_of
from bench.array_libraries import ON_CPU, ON_GPU, NumPyStyle
from bench.device import is_cpu
from bench.timing import Entrant

pytestmark = pytest.mark.arrays

# Relative to the largest value. NumPy adds a column's float32 values one by one.
TOLERANCE, NUMPYS_TOLERANCE = 2e-4, 5e-3


def libraries(config):
    return ON_CPU if is_cpu(config.lineup.ours.queue.device) else ON_GPU


def pytest_generate_tests(metafunc):
    names = libraries(metafunc.config)
    if "job" in metafunc.fixturenames:
        sides = [pytest.param(job, who, id=f"{job.name}-{who}") for job in JOBS for who in names]
        metafunc.parametrize(("job", "who"), sides)
    else:
        metafunc.parametrize("who", names)


@lru_cache(maxsize=1)
def expected(job, size):
    """NumPy's result in float64, but for what only moves values."""
    moves = job.name.startswith(("sort", "top", "transposing"))
    return job.work(NumPyStyle(), *[e if moves else e.astype(float) for e in inputs_of(job, size)]), moves


def test_jobs(measure, pytestconfig, job, who, size):
    library = libraries(pytestconfig)[who]()
    hosts = inputs_of(job, size)
    arrays, work = list(map(library.asarray, hosts)), library.compiled(job.work)

    def call():
        library.start(result := work(*arrays))
        library.wait(result)
        return result

    def check(result):
        (wanted, is_exact), found = expected(job, size), library.download(result)
        tolerance = 0 if is_exact else NUMPYS_TOLERANCE if who == "numpy" else TOLERANCE
        assert (found.shape, found.dtype) == (wanted.shape, np.float32)
        assert np.abs(found - wanted).max() <= tolerance * np.abs(wanted).max()

    measure(job.name, size, Entrant(call, check), moved=job.passes * hosts[0].nbytes)


def test_small_expression(measure, pytestconfig, who):
    library, host = libraries(pytestconfig)[who](), np.arange(SMALL_LENGTH, dtype=np.float32)
    a, b, work = library.asarray(host), library.asarray(host), library.compiled(lambda _, a, b, i: a * i + b)

    def call():
        for i in range(SMALL_CALLS):
            library.start(result := work(a, b, i))
        return result

    def check(result):
        assert np.array_equal(library.download(result), host * SMALL_CALLS)

    entrant = Entrant(call, check, lambda: library.wait(a), calls=SMALL_CALLS)
    measure("a * i + b, in host time", SMALL_LENGTH, entrant)
