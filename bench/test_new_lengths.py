"""Times the rows that are compared with CUB on short inputs, with a new length at every call."""

import pytest

from bench.cases import BESIDE_CUB, BY_NAME
from bench.results import OURS
from bench.workload import Workload, faster_form

pytestmark = pytest.mark.new_lengths

LONGEST = 1 << 20
FEWEST_ROUNDS = 100


def pytest_generate_tests(metafunc):
    lineup = metafunc.config.lineup
    sides = [
        (name, who) for name in BESIDE_CUB for who in (OURS, "cub") if who in lineup.having(BY_NAME[name])
    ]
    metafunc.parametrize(("name", "who"), sides)


def test_new_lengths(measure, lineup, name, who):
    contender, case = lineup.present[who], BY_NAME[name]
    try:
        workload = Workload(faster_form(contender, case, LONGEST), LONGEST)
        measure(name, LONGEST, workload.shrinking_entrant(contender), FEWEST_ROUNDS)
    finally:
        contender.memory.free()
