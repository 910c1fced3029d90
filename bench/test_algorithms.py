"""Times every case in bench/families for every contender that has it, and checks the last round's result."""

import time

import numpy as np
import pytest

from bench.cases import CASES
from bench.contenders import Contender

FEWEST_ROUNDS, MOST_ROUNDS = 3, 1000


def pytest_generate_tests(metafunc):
    run = metafunc.config.bench_run
    # Contenders vary fastest, so that they share a case's reference result and the machine's mood.
    entries = [
        pytest.param(case, name, id=f"{case.name}-{name}")
        for case in CASES
        for name, contender in run.lineup.present.items()
        if isinstance(contender, Contender) and contender.has(case)
    ]
    metafunc.parametrize(("case", "name"), entries)


def measure(benchmark, contender, case, size, seconds):
    """Time the case on resident data, and return its results as host arrays."""
    arrays = case.load(size)
    inputs = [contender.upload(array) for array in arrays]
    outputs = [contender.empty(len(arrays[0]), np.dtype(dtype)) for dtype in case.outputs]
    if case.in_place:
        ranges = [contender.empty(len(array), array.dtype) for array in arrays] + outputs
    else:
        ranges = inputs + outputs
    call = contender.prepare(case, ranges)

    def reset():
        if case.in_place:
            for original, working in zip(inputs, ranges, strict=False):
                contender.copy(original, working)

    # The first run builds programs and allocates; the second shows how long a round takes.
    for _ in range(2):
        start = time.perf_counter()
        reset()
        call()
    rounds = int(np.clip(seconds / (time.perf_counter() - start), FEWEST_ROUNDS, MOST_ROUNDS))
    countdown = iter(range(rounds, 0, -1))

    def before_round():
        reset()
        # Only before the round that is checked, since it disturbs the caches.
        if next(countdown) == 1:
            for output in outputs:
                contender.poison(output)

    value = benchmark.pedantic(call, setup=before_round, rounds=rounds)
    return case.results(ranges, value, contender.download)


def test_speed(benchmark, run, case, size, name):
    contender = run.lineup.present[name]
    with run.recording(benchmark, case.name, size, name):
        try:
            results = measure(benchmark, contender, case, size, run.seconds)
        finally:
            contender.free()
        case.check(size, results)
