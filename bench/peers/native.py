"""A compiled peer, through ctypes. call.h holds the other side."""

import ctypes
from ctypes import c_char_p, c_size_t, c_void_p
from dataclasses import dataclass

import numpy as np

import pycompute as pc
from bench.build import AbsentError, Recipe, build
from bench.contenders import Contender, poison_value


def load(recipe: Recipe) -> ctypes.CDLL:
    path = build(recipe)
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        raise AbsentError(str(error)) from error


class _Call(ctypes.Structure):
    _fields_ = (("ranges", c_void_p * 8), ("lengths", c_size_t * 8), ("result", ctypes.c_ubyte * 16))


@dataclass
class _Range:
    memory: c_void_p
    length: int
    dtype: np.dtype

    @property
    def nbytes(self) -> c_size_t:
        return c_size_t(self.length * self.dtype.itemsize)


def _raise_message(message, function, arguments):
    if message is not None:
        raise RuntimeError(f"{function.__name__}: {message.decode()}")


class Native(Contender):
    def __init__(self, recipe: Recipe, queue: pc.Queue) -> None:
        self.library = load(recipe)
        try:
            self._entry("peer_open")(c_void_p(queue.int_ptr), queue.device.name.encode())
        except RuntimeError as error:
            raise AbsentError(str(error)) from error

    def _entry(self, name):
        function = self.library[name]
        function.restype = c_char_p
        function.errcheck = _raise_message
        return function

    def has(self, case):
        return hasattr(self.library, f"case_{case.name}")

    def prepare(self, case, ranges):
        call = _Call()
        for index, part in enumerate(ranges):
            call.ranges[index], call.lengths[index] = part.memory, part.length
            # The range follows the call's own slot, where a sort may put its other buffer.
            part.memory = c_void_p.from_buffer(call.ranges, index * ctypes.sizeof(c_void_p))
        function, argument = self._entry(f"case_{case.name}"), ctypes.byref(call)
        value = np.frombuffer(call.result, case.returns or np.uint8)

        def run():
            function(argument)
            return value[0]

        return run

    def upload(self, array):
        target = self.empty(len(array), array.dtype)
        self._entry("peer_upload")(target.memory, c_void_p(array.ctypes.data), target.nbytes)
        return target

    def empty(self, length, dtype):
        target = _Range(c_void_p(), length, dtype)
        self._entry("peer_allocate")(ctypes.byref(target.memory), target.nbytes)
        return target

    def copy(self, source, target):
        self._entry("peer_copy")(target.memory, source.memory, source.nbytes)

    def poison(self, target):
        byte = c_size_t(int(poison_value(np.dtype(np.uint8))))
        self._entry("peer_fill")(target.memory, byte, target.nbytes)

    def download(self, source):
        array = np.empty(source.length, source.dtype)
        self._entry("peer_download")(c_void_p(array.ctypes.data), source.memory, source.nbytes)
        return array

    def free(self):
        self._entry("peer_free_all")()
