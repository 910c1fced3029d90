"""A case at one size, with its data resident where a contender needs it."""

from functools import partial
from itertools import count, repeat
from types import SimpleNamespace
from typing import Any

import numpy as np

from bench.case import Case
from bench.contenders import Contender
from bench.memories import Memory
from bench.timing import Entrant

# Elements in the widest access, so that a range that loses its front stays aligned.
_ALIGNED = 4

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

    def _results(self, contender: Contender, ranges: list[Any], value: Any) -> list[np.ndarray]:
        slots = count()

        def download(source: Any, length: int) -> np.ndarray:
            array = _landing(next(slots), length, source.dtype)
            contender.memory.read(source, array)
            return array

        contender.collect(value, ranges)
        return self.case.results(ranges, value, download)

    def _resident(self, memory: Memory) -> tuple[list[Any], list[Any], list[Any]]:
        """The inputs, their copies for a case that works in place, and the outputs."""
        inputs = self._like_inputs(memory)
        for target, array in zip(inputs, self.arrays, strict=True):
            memory.write(target, array)
        working = self._like_inputs(memory) if self.case.in_place else []
        return inputs, working, [self._empty(memory, len(inputs[0]), dtype) for dtype in self.case.outputs]

    def entrant(self, contender: Contender) -> Entrant:
        case, memory = contender.as_promised(self.case), contender.memory
        inputs, working, outputs = self._resident(memory)
        ranges = (working or inputs) + outputs

        def check(value: Any) -> None:
            results = self._results(contender, ranges, value)
            case.check(self.size, results)
            if case.moved and self.moved is None:
                self.moved = case.moved(self.arrays, results)

        restore, poison = partial(_restore, memory, inputs, working), partial(_poison, memory, outputs)
        return Entrant(contender.prepare(case, ranges), check, before=restore, poison=poison)

    def shrinking_entrant(self, contender: Contender) -> Entrant:
        """Each round is a little shorter than the one before, so the first needs the most memory."""
        case, memory = contender.as_promised(self.case), contender.memory
        inputs, working, outputs = self._resident(memory)
        rounds, now = count(), SimpleNamespace()

        def shorten(whole: Any, array: np.ndarray, cut: int) -> tuple[Any, np.ndarray]:
            if len(array) != self.size:  # offsets, whose last segment ends with the elements
                array = np.append(array[array < self.size - cut], array.dtype.type(self.size - cut))
                memory.write(memory.part(whole, 0, len(array)), array)
                return memory.part(whole, 0, len(array)), array
            start, stop = (
                (_ALIGNED * cut, self.size - _ALIGNED * cut) if case.in_halves else (0, self.size - cut)
            )
            return memory.part(whole, start, stop), array[start:stop]

        def before() -> None:
            cut = next(rounds) % (self.size // (4 * _ALIGNED))
            _restore(memory, inputs, working)
            parts, now.arrays = zip(*map(shorten, working or inputs, self.arrays, repeat(cut)), strict=True)
            now.ranges = [*parts, *(memory.part(output, 0, len(parts[0])) for output in outputs)]
            now.call = contender.prepare(case, now.ranges)

        def check(value: Any) -> None:
            case.verify(*now.arrays, *self._results(contender, now.ranges, value))

        return Entrant(lambda: now.call(), check, before, partial(_poison, memory, outputs))


def _restore(memory: Memory, inputs: list[Any], working: list[Any]) -> None:
    for original, copy in zip(inputs, working, strict=False):
        memory.copy(original, copy)


def _poison(memory: Memory, outputs: list[Any]) -> None:
    for output in outputs:
        memory.poison(output)


def rough_seconds(peer, case, size):
    entrant = Workload(case, size).entrant(peer)
    try:
        return min(entrant.rehearse() for _ in range(3))
    finally:
        peer.memory.free()


def faster_form(peer, case, size):
    other = peer.second_form(case)
    return min(case, other, key=lambda form: rough_seconds(peer, form, size)) if other else case
