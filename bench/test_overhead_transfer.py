"""Moving an ordinary NumPy array to the device and back, beside one plain blocking OpenCL call."""

from ctypes import c_size_t, c_void_p

import numpy as np
import pytest

import pycompute as pc
from bench import data
from bench.checks import assert_same
from bench.results import OURS
from bench.timing import Entrant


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


FORMS = {OURS: OurTransfer, "c": PlainTransfer}


@pytest.mark.parametrize("who", FORMS)
def test_upload(measure, lineup, queue, who, size):
    array, other = data.load(data.words, size), data.load(data.positions, size)
    transfer = FORMS[who](lineup.present[who], queue, array.nbytes)
    entrant = Entrant(
        lambda: transfer.upload(array),
        lambda _: assert_same(transfer.download(), array),
        poison=lambda: transfer.upload(other),
    )
    measure("upload, 4-byte elements", size, entrant)


@pytest.mark.parametrize("who", FORMS)
def test_download(measure, lineup, queue, who, size):
    array = data.load(data.words, size)
    transfer = FORMS[who](lineup.present[who], queue, array.nbytes)
    transfer.upload(array)
    entrant = Entrant(transfer.download, lambda result: assert_same(result, array))
    measure("download, 4-byte elements", size, entrant)
