"""Times each variation in cliffs.py in turns with its uniform case."""

import dataclasses
import functools

import pytest

from bench.cliffs import CLIFFS
from bench.report import UNIFORM
from bench.results import OURS
from bench.workload import Workload


@pytest.fixture(scope="module")
def uniform_side(request):
    """A primitive's variations share its uniform case, which is uploaded and checked once."""

    @functools.lru_cache(maxsize=1)
    def prepared(case, size):
        workload = Workload(case, size)
        return workload, workload.entrant(request.config.bench_run.lineup.ours)

    def side(case, size):
        workload, entrant = prepared(case, size)
        has_passed = workload.moved is not None
        return workload, dataclasses.replace(entrant, check=(lambda _: None) if has_passed else entrant.check)

    return side


@pytest.mark.parametrize("case", [cliff.case for cliff in CLIFFS.values()], ids=list(CLIFFS))
def test_cliff(run, uniform_side, case, size):
    workload, uniform = Workload(case, size), uniform_side(CLIFFS[case.name].uniform, size)
    run.compare_on({OURS: (workload, workload.entrant(run.lineup.ours)), UNIFORM: uniform})
