"""Each contender's way to run a job.

It gives a call that waits for the work, and one that reads the results.
"""

from pathlib import Path

import numpy as np

import pycompute as pc
from bench.device import is_cpu
from bench.functions import jobs, python
from bench.results import OURS

OPENCL_C = "OpenCL C"
GROUP = 128


def ours(name, job):
    kernel, out = getattr(python, name), pc.zeros(job.count, job.dtype)
    given = (*map(pc.Array, job.arrays), *job.numbers)

    def call():
        pc.generate(out, lambda i: kernel(i, *given))
        out.queue.finish()

    return call, out.to_numpy


def opencl_c(name, job):
    queue, out = pc.default_queue(), pc.zeros(job.count, job.dtype)
    macros = [f"-D{macro}={getattr(jobs, macro)}" for macro in ("STEPS", "DIMENSIONS", "CENTRES")]
    source = Path(__file__).with_name("kernels.cl").read_text()
    kernel = pc.Program(queue.context, source).build(macros).kernel(name)
    given = (out, job.count, *(pc.asvector(each.ravel()) for each in job.arrays), *job.numbers)

    def call():
        kernel(queue, -(-job.count // GROUP) * GROUP, GROUP, *given)
        queue.finish()

    return call, out.to_numpy


def with_numba(name, job):
    import numba

    if not is_cpu(pc.default_device()):
        return with_numba_cuda(name, job)
    kernel, out = numba.njit(getattr(python, name)), np.zeros(job.count, job.dtype)

    @numba.njit(parallel=True)
    def each(out, given):
        for i in numba.prange(len(out)):
            out[i] = kernel(np.int64(i), *given)

    # A parallel loop takes no empty tuple.
    @numba.njit(parallel=True)
    def each_alone(out):
        for i in numba.prange(len(out)):
            out[i] = kernel(np.int64(i))

    given = (*job.arrays, *job.numbers)
    return (lambda: each(out, given) if given else each_alone(out)), out.copy


def with_numba_cuda(name, job):
    from numba import cuda

    kernel, out = cuda.jit(device=True)(getattr(python, name)), cuda.to_device(np.zeros(job.count, job.dtype))

    @cuda.jit
    def each(out, given):
        i = cuda.grid(1)
        if i < len(out):
            out[i] = kernel(i, *given)

    given = (*map(cuda.to_device, job.arrays), *job.numbers)

    def call():
        each[-(-job.count // GROUP), GROUP](out, given)
        cuda.synchronize()

    return call, out.copy_to_host


RUNNERS = {OURS: ours, OPENCL_C: opencl_c, "numba": with_numba}
