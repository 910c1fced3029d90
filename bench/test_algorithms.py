"""Times every case in bench/families for every contender that has it, and checks the last round's result."""

import time

import numpy as np
import pytest

from bench.cases import CASES
from bench.contenders import Contender
from bench.lineup import OURS

FEWEST_ROUNDS, MOST_ROUNDS = 3, 1000
SMALLEST_PROBE = 1 << 14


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


def set_up(contender, case, size):
    """The case's call on resident data, a function that restores its input, its ranges and its outputs."""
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

    return call, reset, ranges, outputs


def warm_up(call, reset):
    """The first run builds programs and allocates; the second shows how long a round takes."""
    for _ in range(2):
        start = time.perf_counter()
        reset()
        call()
    return time.perf_counter() - start


def bearable_size(contender, case, size, patience):
    """`size`, or a smaller one that already takes a peer so long that the whole would pass `patience`."""
    for smaller in (size >> 12, size >> 8, size >> 4):
        if smaller < SMALLEST_PROBE:
            continue
        try:
            seconds = warm_up(*set_up(contender, case, smaller)[:2])
        finally:
            contender.free()
        if seconds * 16 > patience:
            return smaller
    return size


def measure(benchmark, contender, case, size, seconds):
    """Time the case on resident data, and return its results as host arrays."""
    call, reset, ranges, outputs = set_up(contender, case, size)
    rounds = int(np.clip(seconds / warm_up(call, reset), FEWEST_ROUNDS, MOST_ROUNDS))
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
    with run.recording(benchmark, case.name, size, name) as row:
        if run.patience and name != OURS:
            size = bearable_size(contender, case, size, run.patience)
            if size != row.size:
                row.smaller[name] = size
        try:
            results = measure(benchmark, contender, case, size, run.seconds)
        finally:
            contender.free()
        case.check(size, results)
