"""A compiled peer, through ctypes. call.h holds the other side."""

import ctypes
from abc import abstractmethod
from ctypes import c_char_p, c_size_t, c_void_p
from dataclasses import replace

import numpy as np

import pycompute as pc
from bench.build import BOOST, AbsentError, Recipe, build
from bench.contenders import Contender
from bench.memories import BufferMemory


def load(recipe: Recipe) -> ctypes.CDLL:
    path = build(recipe)
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        raise AbsentError(str(error)) from error


class Call(ctypes.Structure):
    _fields_ = (("ranges", c_void_p * 8), ("lengths", c_size_t * 8), ("result", ctypes.c_ubyte * 16))


def _raise_message(message, function, arguments):
    if message is not None:
        raise RuntimeError(f"{function.__name__}: {message.decode()}")


class Native(Contender):
    def __init__(self, recipe: Recipe, queue: pc.Queue) -> None:
        self.library = load(recipe)
        try:
            self.entry("peer_open")(c_void_p(queue.int_ptr), queue.device.name.encode())
        except RuntimeError as error:
            raise AbsentError(str(error)) from error

    def entry(self, name):
        function = self.library[name]
        function.restype = c_char_p
        function.errcheck = _raise_message
        return function

    def has(self, case):
        return hasattr(self.library, f"case_{case.name}")

    def second_form(self, case):
        other = replace(case, name=f"{case.name}_second_form")
        return other if self.has(other) else None

    @abstractmethod
    def place(self, part, call: Call, index: int) -> None:
        """Put a range's memory into its slot of the call."""

    def prepare(self, case, ranges):
        call = Call()
        for index, part in enumerate(ranges):
            call.lengths[index] = len(part)
            self.place(part, call, index)
        function, argument = self.entry(f"case_{case.name}"), ctypes.byref(call)
        value = np.frombuffer(call.result, case.returns or np.uint8)

        def run():
            function(argument)
            return value[0]

        return run


class Boost(Native):
    def __init__(self, queue: pc.Queue) -> None:
        super().__init__(BOOST, queue)
        self.memory = BufferMemory(queue)

    def place(self, part, call, index):
        call.ranges[index] = part.buffer.int_ptr
