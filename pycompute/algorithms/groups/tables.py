"""Aggregates in a table that is sized from a sample of the rows, and made again if the rest do not fit."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from pycompute import upward
from pycompute.algorithms.elementwise import copy
from pycompute.algorithms.groups.aggregates import Result
from pycompute.algorithms.groups.columns import Column
from pycompute.algorithms.groups.sizing import Sizing, top_binades
from pycompute.algorithms.groups.words import SEED, UINT32, encoded, key_of, word_size, word_type
from pycompute.compiler import Function
from pycompute.compiler.dtypes import UINT64, DType
from pycompute.opencl import Queue
from pycompute.primitives.group_table import fill_table, sort_table
from pycompute.primitives.group_table.cells import MAX64, MOST_ROWS, FilledTable, TableShape, TableStatus
from pycompute.primitives.group_table.results import read_table
from pycompute.primitives.group_table.sample import Sample, most_sampled, sample_rows
from pycompute.ranges.base import Range, as_integer
from pycompute.ranges.lazy import Zipped
from pycompute.ranges.makers import constant
from pycompute.ranges.vector import Vector, owner_of
from pycompute.runtime.call import Call
from pycompute.runtime.dispatch import algorithm

if TYPE_CHECKING:
    from pycompute.runtime.hints import On

SAMPLED_ROWS = 4096
# A result is copied to shorter memory if its unused rows are more than this, and so many times its own.
_MOST_UNUSED_ROWS, _MOST_UNUSED_TIMES = 1 << 16, 3
_KEPT = 256


class _Tabulator:
    """Groups keys of one word. Its plans make the views of words, so a call that has a plan makes none."""

    def __init__(self, key: DType, columns: tuple[Column, ...], wanted: tuple[Result, ...]) -> None:
        self._kinds, self._word = tuple(column.kind for column in columns), word_type(word_size(key))
        kinds, dtypes = self._kinds, (key, *(each.dtype for each in wanted))

        def row(word: Any, *totals: Any) -> Any:
            folds = [column.value(total) for column, total in zip(columns, totals, strict=True)]
            return key_of(word, key), *(each.value(folds) for each in wanted)

        result = Function(upward.tracing.code_of(row, (self._word, *[UINT64] * len(columns))))

        def rows(call: Call, keys: Range, sources: Any) -> list[Range]:
            words = [
                constant(keys._length, 1, UINT32) if source is None else column.words(source)
                for column, source in zip(columns, sources, strict=True)
            ]
            return list(map(call.read, (encoded(keys)[0], *words)))

        def results(
            call: Call, table: FilledTable, shape: TableShape, origin: int, n: int
        ) -> tuple[Vector, ...]:
            out = tuple(call.vector(n, dtype, "result") for dtype in dtypes)
            read_table(call, table, kinds, shape, origin, result, Zipped(*out))
            return out

        @algorithm
        def _sample_groups(keys: Range, sources: Any, n: int, k: int, *, on: On = None) -> Vector:
            with _call(on, keys, sources) as call:
                count, binades = as_integer(n, "n"), as_integer(k, "k")
                return sample_rows(call, rows(call, keys, sources), kinds, count, binades, SEED)

        @lru_cache(maxsize=_KEPT)
        def filler(shape: TableShape) -> Any:
            @algorithm
            def _fill_groups(keys: Range, sources: Any, start: int, *, on: On = None) -> Any:
                """The table, and vectors that start with the results if they are long enough."""
                with _call(on, keys, sources) as call:
                    origin = as_integer(start, "start")
                    table, ordered, room = fill_table(call, rows(call, keys, sources), kinds, shape, origin)
                    out = results(call, ordered, shape, origin, room) if room else ()
                    # Each vector that a plan returns costs time.
                    return tuple(table) if room < shape.most_keys + 1 else (table.status,), out

            return _fill_groups

        @algorithm
        def _read_groups(table: Any, shape: Any, n: int, *, on: On = None) -> Any:
            with Call(on, None, table) as call:
                used, listed = map(call.update, table[2:])
                bound: Any = *map(call.read, table[:2]), used, listed
                table, n = FilledTable(*bound), as_integer(n, "n")
                sort_table(call, table, n)
                return results(call, table, TableShape(*shape), 0, n)

        self._sample, self._filler, self._read = _sample_groups, filler, _read_groups

    def run(
        self, queue: Queue, keys: Range, sources: tuple[Range | None, ...]
    ) -> tuple[Vector, list[Vector]] | None:
        """The distinct keys in order, and the results. None if a sort should be used."""
        n, needs_atomics64 = keys._length, self._word == UINT64 or MAX64 in self._kinds
        if not 0 < n <= MOST_ROWS or (needs_atomics64 and not queue.device.supports("int64_atomics")):
            return None
        count = min(n, SAMPLED_ROWS, most_sampled(queue.device))
        sample = Sample.of(
            self._sample(keys, sources, count, top_binades(self._kinds, n), on=queue)._download()
        )
        sizing = Sizing(queue, keys, self._word.itemsize, self._kinds, sample, count)
        while choice := sizing.choose():
            shape, origin = choice
            table, out = self._filler(shape)(keys, sources, origin, on=queue)
            status = TableStatus.of(table[0]._download())
            if not sizing.corrects(shape, status):
                if not out or status.groups > out[0]._length:
                    out = self._read(table, tuple(shape), status.groups, on=queue)
                distinct, *results = (_shortened(queue, each, status.groups) for each in out)
                return distinct, results
        return None


tabulator = lru_cache(maxsize=_KEPT)(_Tabulator)


def _call(on: On, keys: Range, sources: tuple[Range | None, ...]) -> Call:
    return Call(on, None, (keys, *(each for each in sources if each is not None)))


def _shortened(queue: Queue, vector: Vector, length: int) -> Vector:
    if vector._length - length > max(_MOST_UNUSED_TIMES * length, _MOST_UNUSED_ROWS):
        return copy(vector._part(0, length), on=queue)
    return owner_of(vector._regions[0].storage, queue, length, vector.dtype)
