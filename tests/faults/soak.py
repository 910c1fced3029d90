"""A long run of mixed calls, after which the process must hold no more than before."""

import itertools
import os
import pickle
import sys
from types import SimpleNamespace

import numpy as np

import pycompute as pc
import pycompute.array as xp
from pycompute.array import manipulation, reductions, shapes
from pycompute.array.values import placement
from pycompute.compiler import binding
from pycompute.compiler.frontend import code_names
from pycompute.compiler.frontend.control import source_text
from pycompute.ranges import region
from pycompute.runtime.plans import compiler as plan_compiler
from tests.faults.sweep import at_rest

SCALE = "kernel void scale(global int *x, int a) { x[get_global_id(0)] *= a; }"
LONGEST = 3000
# What allocators may still take as they settle. In the tests' short run each job has over 300 turns, so a
# leak of one object in each shows. Intel's driver keeps about 50 bytes for each turn of `job_kernel`, as it
# does for the same calls to the C API: a write from a changing address that does not block, then a launch.
SPARE_BYTES, SPARE_BLOCKS = 16 << 20, 250

BY_SHAPE = (
    shapes.broadcast, shapes.broadcast_strides, region.c_strides, placement._is_packed, placement._walk,
    reductions._lines_of, reductions._division, manipulation._completed,
)  # fmt: skip


class Mix:
    """Each job makes at least one call. Lengths, numbers and function objects keep changing."""

    def __init__(self):
        self.queue = pc.default_queue()
        self.other = pc.Queue(self.queue.context)
        self.data = np.random.default_rng(4).integers(0, 1000, 1 << 15, np.int32)
        self.x, self.out = pc.asvector(self.data), pc.zeros(LONGEST, np.int32)
        self.scale = pc.Program(self.queue.context, SCALE).build().kernel("scale")
        self.rng = pc.random.default_rng(4)
        with pc.Graph(self.queue) as self.graph:
            pc.transform(pc.views.permutation(self.x, self.x[:100]), abs, out=self.out[:100])
        self.jobs = [getattr(self, name) for name in dir(self) if name.startswith("job_")]

    def job_repeated(self, n, number):
        assert pc.reduce(self.x[:64]) == self.data[:64].sum()

    def job_captured(self, n, number):
        pc.transform(self.x[:n], lambda a: a + number, out=self.out[:n])

    def job_new_code(self, n, number):
        pc.transform(self.x[:n], eval("lambda a: a + a") if number % 16 == 0 else abs)

    def job_select(self, n, number):
        assert len(pc.copy_if(self.x[:n], lambda a: a > 500)) == (self.data[:n] > 500).sum()

    def job_sort(self, n, number):
        pc.sort(pc.copy(self.x[:n]))

    def job_host_data(self, n, number):
        data = self.data[: n if number % 8 else None]
        assert pc.reduce(data) == data.sum()

    def job_views(self, n, number):
        pc.inclusive_scan(pc.views.transform(pc.views.counting(n, number), lambda i: i & 7))

    def job_other_queue(self, n, number):
        pc.copy(self.x[:n], out=self.out[:n], on=self.other if number % 8 else pc.Queue(self.queue.context))

    def job_growth(self, n, number):
        vector = pickle.loads(pickle.dumps(self.x[:n]))
        vector.append(1)
        assert len(vector) == n + 1

    def job_kernel(self, n, number):
        buffer = pc.Buffer(self.queue.context, 4 * n)
        self.queue.write_async(buffer, self.data[:n].copy())
        self.scale(self.queue, 1, None, buffer, number)

    def job_bound(self, n, number):
        self.scale.bind(self.queue, 1, None, self.out, pc.ARG)(1)

    def job_graph(self, n, number):
        self.graph.run()

    def job_future(self, n, number):
        assert pc.submit(pc.reduce, self.x[:n]).result() == self.data[:n].sum()

    def job_callback(self, n, number):
        gate = pc.UserEvent(self.queue.context)
        self.queue.marker(wait_for=gate).add_callback(id)
        gate.complete()

    def job_can_fault(self, n, number):
        table = self.x
        pc.transform(self.x[:n], lambda i: table[i], out=self.out[:n])

    def job_fault(self, n, number):
        spoilt = pc.copy(pc.views.permutation(self.x, pc.views.counting(n, len(self.x))), on=self.other)
        with pc.error_policy("code"):
            assert pc.status((spoilt + 1).to_numpy() if number % 2 else self.other.finish())

    def job_arrays(self, n, number):
        rows = xp.asarray(self.x[: 4 * n + 4]).reshape(-1, 4)
        self.out[:4] = pc.asvector((rows * number - rows[0]).max(axis=0))

    def job_rows(self, n, number):
        """A reduction of rows that fuses, and one that is dropped while it waits."""
        rows = xp.asarray(self.x[: 4 * n + 4]).reshape(-1, 4)
        pc.evaluate(rows - rows.max(axis=1, keepdims=True))
        rows.sum(axis=1)[:, None]

    def job_waiting(self, n, number):
        """One expression is dropped while it waits, and a write computes the other."""
        array = xp.asarray(self.out[:n])
        _, kept = xp.asarray(self.x) + number, array + number
        array[...] = number
        assert kept.shape == (n,)

    def job_dlpack(self, n, number):
        array = xp.asarray(self.x[:n], copy=True)
        producer = SimpleNamespace(__dlpack__=array.__dlpack__, __dlpack_device__=array.__dlpack_device__)
        xp.from_dlpack(producer)[...] = number

    def job_loop(self, n, number):
        table = self.x

        def total(i):
            found = number
            for j in range(i % 8):
                found += table[j]
            return found

        pc.transform(self.x[:n], total, out=self.out[:n])

    def job_groups(self, n, number):
        """These block several times, so they take turns."""
        keys, turn = self.x[:n], number % 4
        if turn == 0:
            assert pc.reduce(pc.group_count(keys)[1]) == n
        elif turn == 1:
            assert len(pc.join(keys, self.x[:50], "left")[0]) >= n
        elif turn == 2:
            assert len(pc.repeat(keys, 2)) == 2 * n
        else:
            with pc.error_policy("code"):
                assert pc.status(pc.group_count(pc.views.permutation(keys, pc.views.counting(n, 1))))

    def job_random(self, n, number):
        self.rng.random(n, dtype=np.float32)

    def job_failure(self, n, number):
        with pc.error_policy("code"):
            assert pc.status(pc.copy(self.x, out=self.out[:n]))

    def run(self, first, count):
        for number, job in zip(range(first, first + count), itertools.cycle(self.jobs)):
            job(1 + number * 7919 % LONGEST, number // len(self.jobs))


def footprint(shim, mix):
    """The driver's objects, Python's blocks, and the bytes that the process has in memory."""
    for vector in (mix.x, mix.out):  # a write makes each forget the queues that used it
        mix.queue.write(vector, mix.data[: len(vector)])
    mix.other.finish()
    # These are emptied whenever they are full, so their size says nothing but that it is within the bound.
    for cache, bound in [
        (binding._templates, binding._MAX_KEYS),
        (code_names.summaries, code_names._MAX_SUMMARIES),
        (source_text._definitions, source_text._MAX_DEFINITIONS),
        (mix.queue._plans, plan_compiler.KEYS_KEPT),
    ]:
        assert len(cache) <= bound
        cache.clear()
    # A run may end before these have met all its shapes.
    for cached in BY_SHAPE:
        assert cached.cache_info().maxsize == region.SHAPES_KEPT
        cached.cache_clear()
    objects = at_rest(shim)
    sys._clear_type_cache()  # it keeps the names that C code has looked up
    with open("/proc/self/status") as status:
        resident = next(int(line.split()[1]) for line in status if line.startswith("RssAnon"))
    return objects, sys.getallocatedblocks(), resident << 10


def soak(shim, calls):
    """The first half fills the caches. The second must add nothing."""
    mix, marks = Mix(), []
    for first in (0, calls // 2):
        mix.run(first, calls // 2)
        marks.append(footprint(shim, mix))
        print(f"after {first + calls // 2} calls: {marks[-1]}")
    (objects, blocks, nbytes), (objects_now, blocks_now, nbytes_now) = marks
    assert objects_now == objects
    assert blocks_now - blocks < SPARE_BLOCKS
    # ASan holds freed memory back, in amounts that swing by tens of MiB.
    if "libasan" not in os.environ.get("LD_PRELOAD", ""):
        assert nbytes_now - nbytes < SPARE_BYTES
