"""Host work that is done on all cores before it is needed, and never while anything is timed."""

import multiprocessing
import warnings
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import islice, repeat

import pycompute as pc
from bench import data
from bench.case import Case, references
from bench.cases import BY_NAME
from bench.cliffs import CLIFFS
from bench.lineup import Lineup
from bench.parallel import CORES, HOST_BYTES, each
from bench.results import OURS
from bench.workload import Workload

# With its inputs and NumPy's temporaries, for the greediest case.
REFERENCE_BYTES_PER_ELEMENT = 48
# Ours has other kernels for short ranges, and some of the peers' are serial.
OUR_BUILD_SIZE, PEERS_BUILD_SIZE = 1 << 22, 1 << 14


def case_named(name: str) -> Case:
    return BY_NAME.get(name) or CLIFFS[name].case


def prepare_references(upcoming: Iterable[tuple[Case, int]]) -> None:
    """Unless the first case is ready, make the inputs and NumPy's results for a batch that starts with it."""

    def prepare(case: Case, size: int) -> None:
        case.load(size)
        references[case, size] = None if case.verify else case.numpys_results(size)

    upcoming = iter(upcoming)
    first = _, size = next(upcoming)
    if first not in references:
        references.clear()
        data.forget_oldest()
        room = min(CORES, HOST_BYTES // 2 // (size * REFERENCE_BYTES_PER_ELEMENT))
        others = [entry for entry in islice(upcoming, max(room - 1, 0)) if entry[1] == size]
        each(prepare, *zip(first, *others, strict=True))


@cache
def _lineup(peers: tuple[str, ...]) -> Lineup:
    warnings.simplefilter("ignore")
    return Lineup(pc.default_queue(), peers)


def _run_once(name: str, size: int, peers: tuple[str, ...]) -> None:
    case = case_named(name)
    for who, contender in _lineup(peers).having(case).items():
        workload = Workload(case, min(size, OUR_BUILD_SIZE if who == OURS else PEERS_BUILD_SIZE))
        with suppress(Exception):  # The real run meets the same fault, and reports it.
            workload.entrant(contender).rehearse()
        contender.memory.free()


def build_programs(names: list[str], size: int, peers: Iterable[str], jobs: int) -> None:
    """Fill the libraries' and the driver's disk caches, by running small cases in several processes."""
    builders = tuple(peer for peer in peers if peer in ("boost", "pyopencl"))
    # A primitive's variations often share a program, so they are kept apart.
    names = sorted(names, key=lambda name: name.partition("/")[2])
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as processes:
        list(processes.map(_run_once, names, repeat(size), repeat(builders)))
