"""What a loop of the IR can run over: ranges with traced bounds, and zips of such things."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import Any

from pycompute.compiler.dtypes import INT64, UINT64
from pycompute.compiler.frontend.tracer import refusal
from pycompute.compiler.frontend.values.choices import where
from pycompute.compiler.frontend.values.faults import check
from pycompute.compiler.frontend.values.indexing import as_index, as_integer, minimum, position
from pycompute.compiler.frontend.values.numbers import kind_of, operand
from pycompute.compiler.frontend.values.symbols import Symbol, fixed, on_host, plain
from pycompute.compiler.frontend.values.traced import WEAK, Traced, compute
from pycompute.compiler.ir import bounds

NEEDS_SOURCE = (
    "a loop whose length depends on the data must be a `for` or `while` statement, or a generator in sum, "
    "min, max, any or all, in a function whose source text is at hand"
)


class Indexed:
    """A sequence whose length may be a number, a Symbol or a traced int64."""

    __slots__ = ()

    def _count(self) -> Any:
        raise NotImplementedError

    def _at(self, place: Traced) -> Any:
        """The item at a traced index that is known to be in range."""
        raise NotImplementedError

    def _rounds(self) -> tuple[Any, Any, Callable[[Traced], Any]]:
        """The start and stop of a loop's counter, and how to get the item from that."""
        return 0, self._count(), self._at

    @property
    def _can_unroll(self) -> bool:
        return type(self._count()) is not Traced

    def _host_count(self) -> int:
        if not self._can_unroll:
            raise refusal(NEEDS_SOURCE)
        return int(self._count())

    def __len__(self) -> int:
        return self._host_count()


class Counted(Indexed):
    """Python's `range`."""

    __slots__ = ("start", "step", "stop")

    def __init__(self, start: Any, stop: Any, step: Any) -> None:
        self.start, self.stop, self.step = start, stop, step

    @property
    def _can_unroll(self) -> bool:
        return Traced not in map(type, (self.start, self.stop, self.step))

    def _on_host(self) -> range:
        self._host_count()
        return range(self.start, self.stop, self.step)

    def _count(self) -> Any:
        if self._can_unroll:
            return on_host(_length, self.start, self.stop, self.step)
        start, stop, step = map(as_integer, (self.start, self.stop, self.step))
        low, high = where(step > 0, start, stop), where(step > 0, stop, start)
        span = where(low < high, high.astype(UINT64) - low.astype(UINT64), 0)
        count = where(span == 0, 0, (span - 1) // abs(step).astype(UINT64) + 1)
        least, most = self._ends()
        limits = 0, min(most - least, 2**63 - 1)
        return compute("copy", INT64, minimum(count, limits[1]).astype(INT64), limits=limits)

    def _ends(self) -> tuple[int, int]:
        return bounds.union([as_integer(each)._bounds or (0, 0) for each in (self.start, self.stop)])

    def _at(self, place: Traced) -> Traced:
        value = as_integer(self.start) + place * as_integer(self.step)
        return compute("copy", INT64, value, limits=self._ends())._with(WEAK)

    def _rounds(self) -> tuple[Any, Any, Callable[[Traced], Any]]:
        if type(self.step) is int and self.step == 1:
            return self.start, self.stop, lambda counter: counter._with(WEAK)
        return super()._rounds()

    def __iter__(self) -> Iterator[int]:
        return iter(self._on_host())

    def __getitem__(self, key: Any) -> Any:
        if type(key) is slice or (self._can_unroll and type(key) is not Traced):
            return self._on_host()[key]
        return self._at(position(as_index(key), as_integer(self._count())))

    def __contains__(self, value: Any) -> Any:
        if self._can_unroll and type(value) is not Traced:
            return fixed(value) in self._on_host()
        value, (start, stop, step) = operand(value), map(as_integer, (self.start, self.stop, self.step))
        is_between = where(step > 0, (start <= value) & (value < stop), (stop < value) & (value <= start))
        whole = as_integer(value) if type(value) is not Traced else value.astype(INT64)
        return is_between & (whole == value) & (whole % step == start % step)


def _length(start: int, stop: int, step: int) -> int:
    return len(range(start, stop, step))


def counted(*args: Any) -> Any:
    """Python's `range`, which here takes captured and traced numbers."""
    values = list(map(operand, args))
    if not any(type(each) in (Traced, Symbol) for each in values) or not 1 <= len(values) <= 3:
        return range(*values)
    if any(kind_of(each) not in "biu" for each in values):
        raise refusal("range takes integers; convert a float with int()")
    values = [
        each if type(each) is Traced or type(plain(each)) is int else on_host(int, each) for each in values
    ]
    start, stop, step = (0, *values, 1) if len(values) == 1 else (*values, 1)[:3]
    if type(step) is Traced:
        check(step != 0, ValueError, "the step of a range is 0")
    elif step == 0:
        raise ValueError("the step of a range is 0")
    return Counted(start, stop, step)


class Combined(Indexed):
    """What `zip`, `enumerate` or `reversed` makes of sequences. As an iterator does, it serves one loop."""

    __slots__ = ("_is_used", "_item", "_iterator", "_parts")

    def __init__(
        self, parts: Sequence[Any], item: Callable[[Traced], Any], on_host: Callable[[], Any]
    ) -> None:
        self._parts, self._item, self._iterator, self._is_used = parts, item, on_host, False

    def _held(self) -> Sequence[Any]:
        return self._parts

    @property
    def _can_unroll(self) -> bool:
        return all(each._can_unroll for each in self._parts)

    def _count(self) -> Any:
        counts = [each._count() for each in self._parts]
        if self._can_unroll:
            return reduce(lambda a, b: on_host(min, a, b), counts)
        return reduce(minimum, map(as_integer, counts))

    def _at(self, place: Traced) -> Any:
        return self._item(place)

    def _rounds(self) -> tuple[Any, Any, Callable[[Traced], Any]]:
        if self._is_used:
            raise refusal("a zip, enumerate or reversed is looped over twice; make it in the `for` statement")
        self._is_used = True
        return super()._rounds()

    def __iter__(self) -> Iterator[Any]:
        self._host_count()
        values: Iterable[Any] = self._iterator()
        return iter(values)


def _indexed(values: Sequence[Any]) -> list[Any] | None:
    """The values as sequences, if all can be and a plain loop would not do as well."""
    if not all(isinstance(each, Indexed) or type(each) is range for each in values):
        return None
    parts = [Counted(each.start, each.stop, each.step) if type(each) is range else each for each in values]
    is_short = all(type(each._count()) is int and each._count() <= 16 for each in parts)
    return None if is_short else parts


def zipped(*values: Any, strict: bool = False) -> Any:
    parts = _indexed(values)
    if parts is None:
        return zip(*values, strict=strict)
    for other in parts[1:] if strict else ():
        check(
            as_integer(other._count()) == as_integer(parts[0]._count()),
            ValueError,
            "zip's arguments have different lengths",
        )
    return Combined(
        parts, lambda k: tuple(each._at(k) for each in parts), lambda: zip(*values, strict=strict)
    )


def enumerated(iterable: Any, start: Any = 0) -> Any:
    parts = _indexed([iterable])
    if parts is None:
        return enumerate(iterable, start)
    return Combined(
        parts, lambda k: (k._with(WEAK) + start, parts[0]._at(k)), lambda: enumerate(iterable, start)
    )


def backwards(sequence: Any) -> Any:
    parts = _indexed([sequence])
    if parts is None:
        return reversed(sequence)

    def item(place: Traced) -> Any:
        return parts[0]._at(as_integer(parts[0]._count()) - 1 - place)

    return Combined(parts, item, lambda: reversed(list(sequence)))
