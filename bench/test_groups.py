"""Times the jobs in groups.py beside data frames on a CPU, and beside array libraries on a GPU."""

import numpy as np
import pytest

import pycompute as pc
from bench.contenders import Ours
from bench.device import is_cpu
from bench.groups import JOBS, prepared
from bench.results import OURS
from bench.timing import Entrant

SORTING = "sort and reduce_by_key"
# Peers add float32 values one by one, in float32. They stall at 2^24, so they skip sums that could reach it.
OUR_TOLERANCE, ATOMIC_TOLERANCE, LONGEST_PLAIN_SUM = 1e-5, 2e-2, 1 << 23


class Grouping(Ours):
    job_count = staticmethod(pc.group_count)
    job_factorize = staticmethod(pc.factorize)
    job_join = staticmethod(pc.join)
    job_sum = staticmethod(pc.group_reduce)

    def job_four_aggregates(self, keys, values):
        distinct, results = pc.group_reduce(keys, values, ("sum", "mean", "min", "max"))
        return distinct, *results

    def job_isin(self, keys, values):
        return [pc.isin(keys, values)]

    def job_atomic_add(self, keys, values, bins):
        def add(key, value):
            pc.atomic.add(bins, key, value)

        pc.fill(bins, 0)
        pc.for_each(pc.views.zip(keys, values), add)
        return [bins]


class Sorting(Ours):
    def job_sum(self, keys, values):
        return pc.reduce_by_key(*pc.sort_by_key(pc.copy(keys), pc.copy(values)))


def pytest_generate_tests(metafunc):
    lineup = metafunc.config.lineup
    peers = ("polars", "duckdb") if is_cpu(lineup.ours.queue.device) else ("torch", "cupy")
    sides = [
        pytest.param(job, who, id=f"{job.call}-{job.groups}-{job.keys}-{who}")
        for job in JOBS
        for who in (OURS, SORTING, *peers)
        if who == OURS or hasattr(Sorting if who == SORTING else lineup.present.get(who), f"job_{job.call}")
    ]
    metafunc.parametrize(("job", "who"), sides)


def test_groups(measure, lineup, queue, job, who, size):
    if who not in (OURS, SORTING, "duckdb") and job.groups and size // job.groups > LONGEST_PLAIN_SUM:
        pytest.skip("a plain float32 sum of so many values is wrong")
    ours = {OURS: Grouping, SORTING: Sorting}.get(who)
    side = ours(queue, lineup.ours.memory) if ours else lineup.present[who]
    arrays, expected = prepared(job, size, is_cpu(queue.device))
    inputs = side.load(job.call, arrays) if hasattr(side, "load") else list(map(side.upload, arrays))
    work = getattr(side, f"job_{job.call}")

    def call():
        results = work(*inputs)
        side.finish()
        return results

    def check(results):
        found = [None if each is None else side.download(each) for each in results]
        if found[0] is None:  # There is a row for every number up to the greatest key.
            found = [expected[0], *(each[expected[0]] for each in found[1:])]
        tolerance = OUR_TOLERANCE if ours and job.call != "atomic_add" else ATOMIC_TOLERANCE
        for column, wanted in zip(found, expected, strict=True):
            if wanted.dtype == np.float64:
                np.testing.assert_allclose(column, wanted, tolerance)
            else:
                assert np.array_equal(column, wanted)

    measure(job.name, size, Entrant(call, check))
