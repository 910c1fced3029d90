"""Algorithms on short vectors as users write them, in pycompute and in its peers."""

from functools import cache
from itertools import cycle, islice

import numpy as np

import pycompute as pc
from bench.checks import assert_same
from bench.results import OURS
from bench.series import SIZE, Series

# Distinct whole numbers, so that every sum and product below is exact and there is one sorted order.
V, W = (np.random.default_rng(seed).permutation(SIZE).astype(np.float32) for seed in (1, 2))
# Scalars, offsets and bounds. They are shuffled, so that all rounds have about the same work.
_values = cycle((1 + np.random.default_rng(3).permutation(4000)).tolist())
CHECKED_CALLS = 20


@cache
def pyopencl_scan_kernel(context):
    """pyopencl's `cumsum` and `InclusiveScanKernel` ignore a slice's offset, so this one declares it."""
    from pyopencl.scan import GenericScanKernel
    from pyopencl.tools import VectorArg

    arguments = [VectorArg(V.dtype, "x", with_offset=True), VectorArg(V.dtype, "out")]
    return GenericScanKernel(context, V.dtype, arguments, "x[i]", "a + b", "0", "out[i] = item;")


def pyopencl_scan(v, w, i):
    x = v[i:]
    out = type(x)(x.queue, x.shape, x.dtype, allocator=x.allocator)
    pyopencl_scan_kernel(x.context)(x, out, allocator=x.allocator)
    return out


def for_all(call):
    return dict.fromkeys((OURS, "torch", "pyopencl", "numpy"), call)


# Each call takes two vectors and a value. NumPy's is the reference, and is not timed.
SCALE = for_all(lambda v, w, i: v * i)
ADD = for_all(lambda v, w, i: v + v)
TRANSFORM = {**SCALE, OURS: lambda v, w, i: pc.transform(v, lambda x: x * i)}
ZIP = {
    OURS: lambda v, w, i: pc.transform(pc.views.zip(v, w), lambda x, y: x * i + y),
    "torch": lambda v, w, i: w.add(v, alpha=i),  # One kernel, where `v * i + w` would take two.
    "pyopencl": lambda v, w, i: v.mul_add(i, w, 1),
    "numpy": lambda v, w, i: v * i + w,
}
# An index could be out of range, so our call takes a fault word and enqueues its read.
LOOKUP = {
    OURS: lambda v, w, i: pc.transform(v, lambda x: w[np.int32(x)] * i),
    "pyopencl": lambda v, w, i: w[v.astype(np.int32)] * i,
    "numpy": lambda v, w, i: w[v.astype(np.int32)] * i,
}
SCAN = {
    **for_all(lambda v, w, i: v[i:].cumsum(0)),
    OURS: lambda v, w, i: pc.inclusive_scan(v[i:]),
    "pyopencl": pyopencl_scan,
}
SUM = {**for_all(lambda v, w, i: v[i:].sum().item()), OURS: lambda v, w, i: pc.reduce(v[i:])}
COPY_IF = {**for_all(lambda v, w, i: v[v > i]), OURS: lambda v, w, i: pc.copy_if(v, lambda x: x > i)}
ARGSORT = {**for_all(lambda v, w, i: v[i:].argsort()), OURS: lambda v, w, i: pc.argsort(v[i:])}


class SmallCalls(Series):
    """`library` downloads the results, and `owner` makes the inputs."""

    def __init__(self, call, reference, library, owner):
        self.call, self.reference, self.library = call, reference, library
        self.arrays, self.inputs = (V, W), (owner.upload(V), owner.upload(W))

    def take(self, count):
        return list(islice(_values, count))

    def run(self, values):
        call, (v, w) = self.call, self.inputs
        for i in values:
            result = call(v, w, i)
        return result

    def finish(self):
        self.library.finish()

    def poison(self):
        """A new result may lie where the last one did, so the inputs change places."""
        self.arrays, self.inputs = self.arrays[::-1], self.inputs[::-1]

    def check(self, result, value):
        """A round keeps only its last result, so some more calls are checked too."""
        results = [(result, value), *((self.run([i]), i) for i in self.take(CHECKED_CALLS))]
        for found, i in results:
            on_host = found if np.isscalar(found) else self.library.download(found)
            assert_same(np.atleast_1d(on_host), np.atleast_1d(self.reference(*self.arrays, i)))
