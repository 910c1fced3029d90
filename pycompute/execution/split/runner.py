"""What a split-and-combine definition may ask of whoever runs it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol, TypeAlias

from pycompute.compiler.dtypes import DType
from pycompute.ranges.base import Range

# Called with a queue, then one item of each column. It must pickle, and leave its arguments unchanged.
Task: TypeAlias = Callable[..., Any]
# The output blocks' lengths: "each" equals its input's, or their sum is the inputs' "total", or "at most" it.
Lengths: TypeAlias = Literal["each", "total", "at most"]


class Runner(Protocol):
    """Runs the tasks of one call.

    Blocks and the results of tasks may not be computed yet, so a definition only indexes them and passes them
    to other tasks. Any block may be empty. Item i of every column goes to the device of block i.
    """

    longest: float  # the most elements that a block may have, known after `split`

    def describe(self, x: Any) -> Range:
        """A range with the element type of an argument, to bind functions to."""

    def split(self, inputs: dict[str, Any], makes: Sequence[DType], folds: bool = False) -> list[list[Any]]:
        """A column of blocks for each input.

        For each input element, a task allocates one element of each type in `makes`. `folds` says that an
        operator is applied across blocks, so that float results depend on where they are cut.
        """

    def each(self, task: Task, *columns: Sequence[Any]) -> list[Any]:
        """Run a task that gives host values on every row."""

    def once(self, task: Task, *values: Any) -> Any:
        """Run a task on one device. It takes and gives host values."""

    def keep(self, task: Task, columns: Sequence[Sequence[Any]], dtypes: Sequence[DType]) -> list[Any]:
        """As `each`, for a task that gives a tuple of vectors as long as its block, for later tasks."""

    def emit(
        self,
        task: Task,
        columns: Sequence[Sequence[Any]],
        outs: Sequence[Any],
        dtypes: Sequence[DType],
        lengths: Lengths,
    ) -> tuple[Any, ...]:
        """Join the vectors that a task gives for each row into the call's results, one for each of `outs`."""

    def deliver(self, arrays: Any, outs: Sequence[Any]) -> tuple[Any, ...]:
        """Make the call's results of the small host arrays that `once` gave."""
