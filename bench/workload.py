"""A case at one size, with its data resident where a contender needs it."""

from itertools import count
from typing import Any

import numpy as np

from bench.case import Case
from bench.contenders import Contender
from bench.memories import Memory
from bench.timing import Entrant

# A download's first touch of new pages takes longer than the transfer, so these are used again.
_landings: dict[int, np.ndarray] = {}


def _landing(slot: int, length: int, dtype: np.dtype) -> np.ndarray:
    nbytes = length * dtype.itemsize
    if slot not in _landings or len(_landings[slot]) < nbytes:
        _landings[slot] = np.empty(nbytes, np.uint8)
    return _landings[slot][:nbytes].view(dtype)


class Workload:
    """Each entrant has its own inputs and outputs, in its contender's memory."""

    def __init__(self, case: Case, size: int) -> None:
        self.case, self.size = case, size
        self.arrays = case.load(size)
        self.moved: int | None = None  # Known once a result has passed.

    def _empty(self, memory: Memory, length: int, dtype: Any) -> Any:
        offset = self.case.offset
        whole = memory.empty(length + offset, np.dtype(dtype))
        return whole[offset:] if offset else whole

    def _like_inputs(self, memory: Memory) -> list[Any]:
        return [self._empty(memory, len(array), array.dtype) for array in self.arrays]

    def _check(self, memory: Memory, ranges: list[Any], value: Any) -> None:
        slots = count()

        def download(source: Any, length: int) -> np.ndarray:
            array = _landing(next(slots), length, source.dtype)
            memory.read(source, array)
            return array

        results = self.case.results(ranges, value, download)
        self.case.check(self.size, results)
        if self.case.moved and self.moved is None:
            self.moved = self.case.moved(self.arrays, results)

    def entrant(self, contender: Contender) -> Entrant:
        case, memory = self.case, contender.memory
        inputs = self._like_inputs(memory)
        for target, array in zip(inputs, self.arrays, strict=True):
            memory.write(target, array)
        working = self._like_inputs(memory) if case.in_place else []
        outputs = [self._empty(memory, len(inputs[0]), dtype) for dtype in case.outputs]
        ranges = (working or inputs) + outputs

        def restore() -> None:
            for original, copy in zip(inputs, working, strict=False):
                memory.copy(original, copy)

        def poison() -> None:
            for output in outputs:
                memory.poison(output)

        def check(value: Any) -> None:
            contender.collect(value, ranges)
            self._check(memory, ranges, value)

        return Entrant(contender.prepare(case, ranges), check, before=restore, poison=poison)
