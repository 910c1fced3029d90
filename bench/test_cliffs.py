"""Times each variation in cliffs.py, and then its uniform case."""

import dataclasses
import functools

import pytest

from bench.cliffs import CLIFFS
from bench.report import UNIFORM
from bench.results import OURS
from bench.workload import Workload


@pytest.fixture(scope="module")
def uniform_side(lineup):
    """A primitive's variations share its uniform case, which is uploaded and checked once."""

    @functools.lru_cache(maxsize=1)
    def prepared(case, size):
        workload = Workload(case, size)
        return workload, workload.entrant(lineup.ours)

    def side(case, size):
        workload, entrant = prepared(case, size)
        has_passed = workload.moved is not None
        return workload, dataclasses.replace(entrant, check=(lambda _: None) if has_passed else entrant.check)

    return side


@pytest.mark.parametrize("who", [OURS, UNIFORM])
@pytest.mark.parametrize("case", CLIFFS, indirect=True)
def test_cliff(measure, benchmark, lineup, uniform_side, case, who, size):
    if who == UNIFORM:
        workload, entrant = uniform_side(CLIFFS[case.name].uniform, size)
    else:
        workload = Workload(case, size)
        entrant = workload.entrant(lineup.ours)
    measure(case.name, size, entrant)
    benchmark.extra_info["moved"] = workload.moved
