"""What a call costs on the host: launches, and algorithms on a vector too small to take any time."""

from ctypes import c_float, c_size_t, c_void_p

import numpy as np

import pycompute as pc
from bench.checks import assert_same
from bench.results import OURS
from bench.timing import Entrant

SIZE = 1024
CALLS = 200  # In one round.
ROUNDS = 50
# Small whole numbers, so that float sums are exact.
X = (np.arange(SIZE) % 16).astype(np.float32)

# It adds to y, so a launch that is lost or gets a stale argument shows in the result.
SOURCE = """
kernel void add_line(global const float *x, global float *y, float a, float b) {
    size_t i = get_global_id(0);
    y[i] += a * x[i] + b;
}
"""


def on_held_queue(queue, enqueue_all, check, reset, calls=CALLS):
    """The queue is held during each round, so that the device does not compete with the host."""
    gates = []

    def hold():
        reset()
        gates.append(pc.UserEvent(queue.context))
        queue.barrier(wait_for=gates)

    def release():
        gates.pop().set_status(0)
        queue.finish()

    return Entrant(enqueue_all, lambda _: check(), before=hold, after=release, calls=calls)


class Workbench:
    """A built kernel and its two buffers, for one contender."""

    def __init__(self, queue):
        self.queue = queue
        self.program = pc.Program(queue.context, SOURCE).build()
        self.kernel = self.program.kernel("add_line")
        self.x, self.y = (pc.Buffer(queue.context, X.nbytes) for _ in range(2))
        queue.write(self.x, X)

    def entrant(self, enqueue_all, expected):
        def check():
            y = np.empty_like(X)
            self.queue.read(self.y, y)
            assert_same(y, expected)

        return on_held_queue(
            self.queue, enqueue_all, check, lambda: self.queue.write(self.y, np.zeros_like(X))
        )


def launch_ours(bench, _):
    kernel, queue, x, y = bench.kernel, bench.queue, bench.x, bench.y

    def enqueue_all():
        for _ in range(CALLS):
            kernel(queue, SIZE, None, x, y, 2.0, 1.0)

    return enqueue_all


def launch_pyopencl(bench, peer):
    import pyopencl as cl

    kernel = cl.Program(peer.context, SOURCE).build().add_line
    kernel.set_scalar_arg_dtypes([None, None, np.float32, np.float32])
    queue, size, x, y = peer.queue, (SIZE,), bench.x.to_pyopencl(), bench.y.to_pyopencl()

    def enqueue_all():
        for _ in range(CALLS):
            kernel(queue, size, None, x, y, 2.0, 1.0)

    return enqueue_all


def launch_c(bench, library, calls=CALLS):
    queue, kernel, x, y = (c_void_p(item.int_ptr) for item in (bench.queue, bench.kernel, bench.x, bench.y))
    return lambda: library.launch(queue, kernel, c_size_t(SIZE), x, y, c_float(2), c_float(1), calls)


def bound_ours(bench, _):
    step = bench.kernel.bind(bench.queue, SIZE, None, bench.x, bench.y, 2.0, pc.ARG)
    values = [float(value) for value in range(CALLS)]

    def enqueue_all():
        for value in values:
            step(value)

    return enqueue_all


def bound_c(bench, library):
    launch_c(bench, library, calls=1)()
    queue, kernel = c_void_p(bench.queue.int_ptr), c_void_p(bench.kernel.int_ptr)
    return lambda: library.launch_bound(queue, kernel, c_size_t(SIZE), CALLS)


def compare_launches(run, name, forms, expected):
    def entrant(form, contender):
        bench = Workbench(run.queue)
        return bench.entrant(form(bench, contender), expected)

    run.compare(name, SIZE, run.entrants(forms, entrant), ROUNDS)


def test_launch(run):
    forms = {OURS: launch_ours, "pyopencl": launch_pyopencl, "c": launch_c}
    compare_launches(run, "launch (host time)", forms, CALLS * (2 * X + 1))


def test_bound_launch(run):
    forms = {OURS: bound_ours, "c": bound_c}
    compare_launches(run, "bound launch (host time)", forms, CALLS * 2 * X + sum(range(CALLS)))


def transform_ours(_, v, w):
    def enqueue_all():
        for a in map(float, range(CALLS)):
            pc.transform(v, lambda x: x * a, out=w)  # noqa: B023

    return enqueue_all


def transform_pyopencl(peer, v, w):
    from pyopencl.elementwise import ElementwiseKernel

    kernel = ElementwiseKernel(peer.context, "const float *v, float *w, float a", "w[i] = v[i] * a")
    v, w = peer.array_over(v), peer.array_over(w)

    def enqueue_all():
        for a in map(float, range(CALLS)):
            kernel(v, w, a)

    return enqueue_all


def test_small_transform(run):
    def entrant(form, contender):
        v, w = pc.asvector(X), pc.empty(SIZE, X.dtype)
        enqueue_all = form(contender, v, w)
        enqueue_all()  # The programs are built before the queue is held.

        def check():
            assert_same(w.to_numpy(), X * (CALLS - 1))

        return on_held_queue(run.queue, enqueue_all, check, lambda: contender.memory.poison(w))

    forms = {OURS: transform_ours, "pyopencl": transform_pyopencl}
    run.compare("small transform (host time)", SIZE, run.entrants(forms, entrant), ROUNDS)


def test_small_reduce(run):
    v = pc.asvector(X)

    def check(total):
        assert total == X.sum()

    forms = {
        OURS: lambda _: lambda: pc.reduce(v),
        "pyopencl": lambda peer: peer.case_reduce(peer.array_over(v)),
    }
    entrants = run.entrants(forms, lambda form, contender: Entrant(form(contender), check))
    run.compare("small reduce", SIZE, entrants, CALLS * 5)
