"""Moving an ordinary NumPy array to the device and back, beside one plain blocking OpenCL call."""

from ctypes import c_size_t, c_void_p

import numpy as np
import pytest

import pycompute as pc
from bench import data
from bench.case import assert_same
from bench.lineup import OURS

ROUNDS = 3


class OurTransfer:
    def __init__(self, _, queue, nbytes):
        self.queue = queue

    def upload(self, array):
        self.vector = None  # So that the pool can reuse its memory.
        self.vector = pc.asvector(array, on=self.queue)
        self.queue.finish()

    def download(self):
        return self.vector.to_numpy()


class PlainTransfer:
    def __init__(self, library, queue, nbytes):
        self.library, self.queue, self.nbytes = library, queue, nbytes
        self.buffer = pc.Buffer(queue.context, nbytes)

    def _move(self, function, array):
        addresses = map(c_void_p, (self.queue.int_ptr, self.buffer.int_ptr, array.ctypes.data))
        assert function(*addresses, c_size_t(self.nbytes)) == 0
        self.queue.finish()

    def upload(self, array):
        self._move(self.library.upload, array)

    def download(self):
        # A new array each time, as `to_numpy` makes.
        array = np.empty(self.nbytes // 4, np.uint32)
        self._move(self.library.download, array)
        return array


@pytest.mark.contenders({OURS: OurTransfer, "c": PlainTransfer})
@pytest.mark.parametrize("direction", ["upload", "download"])
def test_transfer(benchmark, run, direction, size, name, form):
    array = data.load(data.words, size)
    transfer = form(run.lineup.present[name], run.queue, array.nbytes)
    with run.recording(benchmark, f"{direction}, 4-byte elements", size, name):
        if direction == "upload":
            transfer.upload(data.load(data.positions, size))
            benchmark.pedantic(transfer.upload, (array,), rounds=ROUNDS)
            assert_same(transfer.download(), array)
        else:
            transfer.upload(array)
            assert_same(benchmark.pedantic(transfer.download, rounds=ROUNDS, warmup_rounds=1), array)
