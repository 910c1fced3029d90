"""Times every case in bench/families beside each peer that has it."""

import pytest

from bench.cases import BY_NAME, SELECTIONS
from bench.results import OURS
from bench.workload import Workload, faster_form, rough_seconds

SMALLEST_PROBE = 1 << 14


def pytest_generate_tests(metafunc):
    def sides(name):
        contenders = metafunc.config.lineup.having(BY_NAME[name])
        tables = [table for table, names in SELECTIONS.items() if name in names]
        marks = [getattr(pytest.mark, mark) for mark in (*tables, *contenders) if mark != OURS]
        return [pytest.param(name, who, marks=marks) for who in contenders]

    tabled = [name for names in SELECTIONS.values() for name in names]
    every_side = [side for name in dict.fromkeys([*tabled, *BY_NAME]) for side in sides(name)]
    metafunc.parametrize(("case", "who"), every_side, indirect=["case"])


def bearable_size(peer, case, size, patience):
    """`size`, or a smaller one that already takes a peer so long that the whole would pass `patience`."""
    for smaller in (size >> 12, size >> 8, size >> 4):
        if smaller >= SMALLEST_PROBE and rough_seconds(peer, case, smaller) * 16 > patience:
            return smaller
    return size


def test_speed(measure, benchmark, pytestconfig, lineup, case, who, size):
    contender, patience = lineup.present[who], pytestconfig.option.patience
    its_size = bearable_size(contender, case, size, patience) if patience and who != OURS else size
    if its_size < size:
        benchmark.extra_info["smaller_size"] = its_size
    workload = Workload(faster_form(contender, case, its_size), its_size)
    try:
        measure(case.name, size, workload.entrant(contender))
    finally:
        contender.memory.free()
    benchmark.extra_info["moved"] = workload.moved
