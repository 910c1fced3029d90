"""The host's time for 100 small algorithm calls: as a graph, as plain calls, and as launches from C."""

from ctypes import c_void_p

import numpy as np

import pycompute as pc
from bench.checks import assert_same
from bench.results import OURS
from bench.test_overhead import ROUNDS, SIZE, on_held_queue

STEPS = 25  # Of four calls each.
X = np.arange(SIZE, dtype=np.uint32)


class Chain:
    """Each call feeds the next, so one that is lost or out of order shows in the result."""

    def __init__(self):
        self.x, self.y, self.total = pc.asvector(X), pc.empty(SIZE, X.dtype), pc.empty(1, X.dtype)

    def call_all(self):
        x, y, total = self.x, self.y, self.total
        pc.iota(x)
        for step in range(STEPS):
            pc.transform(x, lambda value: value * 3 + step, out=y)  # noqa: B023
            pc.inclusive_scan(y, out=x)
            pc.reduce(x, result=total)
            if step:
                pc.transform(x, lambda value: value ^ total[value & 0], out=x)

    def record(self):
        with pc.Graph() as graph:
            self.call_all()
        return graph

    def check(self):
        x = X
        for step in range(STEPS):
            x = np.cumsum(x * 3 + step, dtype=X.dtype)
            if step:
                x ^= x.sum(dtype=X.dtype)
        assert_same(self.x.to_numpy(), x)


def graph_ours(chain, _):
    return chain.record().run


def graph_c(chain, library):
    graph = chain.record()
    steps = graph._parts[0].tape.steps
    assert {step.function for step in steps} == {"clEnqueueNDRangeKernel"}
    kernels, sizes, groups = ((c_void_p * len(steps))(*(s.words[i] for s in steps)) for i in (0, 3, 4))
    return lambda: library.launch_each(c_void_p(graph._queue.int_ptr), kernels, sizes, groups, len(steps))


def compare(run, name, forms):
    def entrant(form, contender):
        chain = Chain()
        chain.call_all()

        def reset():
            pc.fill(chain.x, 0)
            run.queue.finish()

        return on_held_queue(run.queue, form(chain, contender), chain.check, reset, calls=1)

    run.compare(name, SIZE, run.entrants(forms, entrant), ROUNDS)


def test_graph(run):
    compare(run, "100 calls, as a graph (host time)", {OURS: graph_ours, "c": graph_c})


def test_graph_as_plain_calls(run):
    compare(run, "100 calls, plain (host time)", {OURS: lambda chain, _: chain.call_all})
