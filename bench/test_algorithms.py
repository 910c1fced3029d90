"""Times every case in bench/families beside each peer that has it."""

import pytest

from bench.cases import BY_NAME, SELECTIONS
from bench.results import OURS
from bench.workload import Workload

SMALLEST_PROBE = 1 << 14


def pytest_generate_tests(metafunc):
    lineup = metafunc.config.bench_run.lineup

    def marked(case):
        tables = [table for table, names in SELECTIONS.items() if case.name in names]
        peers = [name for name in lineup.having(case) if name != OURS]
        return pytest.param(case, id=case.name, marks=[getattr(pytest.mark, name) for name in tables + peers])

    tabled = [name for names in SELECTIONS.values() for name in names]
    metafunc.parametrize("case", [marked(BY_NAME[name]) for name in dict.fromkeys([*tabled, *BY_NAME])])


def rough_seconds(peer, case, size):
    entrant = Workload(case, size).entrant(peer)
    try:
        return min(entrant.run_round()[0] for _ in range(3))
    finally:
        peer.memory.free()


def bearable_size(peer, case, size, patience):
    """`size`, or a smaller one that already takes a peer so long that the whole would pass `patience`."""
    for smaller in (size >> 12, size >> 8, size >> 4):
        if smaller >= SMALLEST_PROBE and rough_seconds(peer, case, smaller) * 16 > patience:
            return smaller
    return size


def faster_form(peer, case, size):
    other = peer.second_form(case)
    return min(case, other, key=lambda form: rough_seconds(peer, form, size)) if other else case


def test_speed(run, case, size):
    contenders = run.lineup.having(case)
    workloads, sides = {}, {}
    try:
        for name, contender in contenders.items():
            is_patient = name == OURS or not run.patience
            its_size = size if is_patient else bearable_size(contender, case, size, run.patience)
            key = faster_form(contender, case, its_size), its_size
            workload = workloads.setdefault(key, Workload(*key))
            sides[name] = workload, workload.entrant(contender)
        run.compare_on(sides)
    finally:
        for contender in contenders.values():
            contender.memory.free()
