"""Whole programs, array code and groups, each beside the peers of its kind of device."""

from functools import lru_cache

import numpy as np
import pytest

from bench.device import is_cpu
from bench.programs import applications, array_jobs, group_jobs, tpch
from bench.programs.numpy_style import NumPyStyle
from bench.programs.ours import OurPrograms, Sorting
from bench.results import OURS, SORTING
from bench.timing import Entrant

PROGRAMS = [*array_jobs.PROGRAMS, *group_jobs.PROGRAMS, *applications.PROGRAMS, *tpch.PROGRAMS]
CPU_PEERS, GPU_PEERS = ("numpy", "numba", "polars", "duckdb"), ("torch", "cupy", "jax")
OWN = {OURS: OurPrograms(), SORTING: Sorting(), "numpy": NumPyStyle()}
SMALL_LENGTH, SMALL_CALLS = 4096, 200
# A plain float32 sum of ones stalls at 2^24.
LONGEST_PLAIN_SUM = 1 << 23


def library_of(lineup, who):
    return OWN.get(who) or lineup.present.get(who)


def pytest_generate_tests(metafunc):
    lineup = metafunc.config.lineup
    names = OURS, SORTING, *(CPU_PEERS if is_cpu(lineup.ours.queue.device) else GPU_PEERS)

    def having(method):
        return [who for who in names if getattr(library_of(lineup, who), method, None)]

    if "program" not in metafunc.fixturenames:
        metafunc.parametrize("who", having("scale_and_add"))
        return
    sides = [
        pytest.param(each, who, id=f"{each.name}-{who}", marks=[getattr(pytest.mark, m) for m in each.marks])
        for each in PROGRAMS
        for who in having(each.method)
    ]
    metafunc.parametrize(("program", "who"), sides)


@lru_cache(maxsize=1)
def inputs_of(program, size, on_cpu):
    return program.inputs(size, on_cpu)


def test_programs(measure, lineup, queue, program, who, size):
    library, arrays = library_of(lineup, who), inputs_of(program, size, is_cpu(queue.device))
    is_ours = who in (OURS, SORTING)
    if program.name == "sum, 1 keys" and size > LONGEST_PLAIN_SUM and not is_ours and who != "duckdb":
        pytest.skip("a plain float32 sum of so many values is wrong")
    inputs, work = library.load(program.method, arrays), library.compiled(getattr(library, program.method))

    def call():
        results = work(*inputs)
        results = results if isinstance(results, tuple | list) else [results]
        library.start(results)
        library.finish(results)
        return results

    def check(results):
        program.check(arrays, [None if each is None else library.download(each) for each in results], is_ours)

    entrant, moved = Entrant(call, check), program.passes * arrays[0].nbytes
    measure(program.name, size, entrant, moved=moved, is_whole_program="programs" in program.marks)


@pytest.mark.arrays
def test_small_expression(measure, lineup, who):
    library, host = library_of(lineup, who), np.arange(SMALL_LENGTH, dtype=np.float32)
    a, b, work = library.upload(host), library.upload(host), library.compiled(library.scale_and_add)

    def call():
        for i in range(SMALL_CALLS):
            library.start([result := work(a, b, i)])
        return result

    def check(result):
        assert np.array_equal(library.download(result), host * SMALL_CALLS)

    entrant = Entrant(call, check, lambda: library.finish([a]), calls=SMALL_CALLS)
    measure("a * i + b, in host time", SMALL_LENGTH, entrant)
