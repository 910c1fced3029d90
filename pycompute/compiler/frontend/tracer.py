"""The state of one trace, beside the IR that it builds."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NamedTuple

from pycompute.compiler.ir.builder import Builder
from pycompute.errors import Error, InvalidTypeError, InvalidValueError

if TYPE_CHECKING:
    from pycompute.compiler.frontend.control.regions import BranchRegion
    from pycompute.compiler.frontend.memory.captured_memory import Access
    from pycompute.compiler.frontend.values.symbols import Guard

MAX_OPERATIONS = 20_000
MAX_RANGE_ARGUMENTS = 256  # of a view, and of all the ranges that a function captures
_MAX_WORK = 300_000  # a loop's body, and each path through code without source text, is run again
WHOLE_FUNCTION = "function"  # the site of the outermost region

active: ContextVar[Tracer | None] = ContextVar("pycompute_trace", default=None)


class LimitError(InvalidValueError):
    """The function is past a stated limit."""


class Retrace(BaseException):
    """A construct cannot become the IR's own, so the function is traced again with it run on the host.

    There a loop is unrolled, the sides of a branch each run on to the end, and an array is NumPy's. `reason`
    is the error if that cannot be done.
    """

    def __init__(self, site: Hashable, reason: str) -> None:
        self.site, self.reason = site, reason
        current().pending = self


class Line(NamedTuple):
    function: str
    file: str
    number: int
    text: str = ""

    def __str__(self) -> str:
        place = f"in {self.function}, line {self.number} of {self.file}"
        return f"{place}: {self.text}" if self.text else place


class Handler(NamedTuple):
    """An open `try`: what it catches, and how many regions lie around it."""

    kinds: tuple[type[BaseException], ...]
    depth: int


class Tracer(Builder):
    """One attempt to trace a function.

    `on_host` has the sites that an earlier attempt could not compile, each with the reason. This attempt runs
    them on the host.
    """

    def __init__(
        self, on_host: dict[Hashable, str] | None = None, limit: int = MAX_OPERATIONS, lowering: bool = False
    ) -> None:
        super().__init__()
        self.on_host = on_host or {}
        self.lowering = lowering  # whether each operation is spelt out in C at once
        self.size, self._limit, self._work = 0, limit, 0

        self.regions: list[BranchRegion] = []
        self.frames: list[Any] = []
        self.handlers: list[Handler] = []
        self.locate: Callable[[], Line | None] = lambda: None
        self.visited: set[Hashable] = set()  # the statements that were reached
        self.call_site: Hashable = None  # of the innermost call
        self.shared_sites: set[Hashable] = set()  # the calls that are no region of their own
        self.unrolled = 1  # how many copies of this place the loops around it make
        self.uses_source = True
        self.pending: BaseException | None = None  # one that code without source text may have caught
        self.host_error: BaseException | None = None  # one that Python would raise too
        self.handled: list[BaseException] = []  # by the open `except` clauses
        self.last_failure: tuple[str, Line | None] | None = None
        self.copies: list[Any] = []  # of the captured containers
        self.births: dict[int, tuple[object, int]] = {}  # when each iterator was made

        # Sites that could also run on the host: all so far, and those that are better there.
        self.optional: dict[Hashable, None] = {}
        self.blamed: Hashable = None  # the innermost one in which an error arose
        self.better_on_host: dict[Hashable, None] = {}
        self.joined_numbers: dict[Hashable, None] = {}  # where Python numbers came to depend on the data
        self.wide_operations = 0  # on Python numbers, which the host would have computed exactly

        self.inputs: dict[int, Any] = {}  # what is behind each argument, table and function
        self.guards: dict[Hashable, Guard] = {}
        self.is_repeatable = True  # whether the captures and the guards cover all that shaped the trace
        self.outer: dict[int, Any] = {}  # the stand-in of each object from outside the function
        self.sources: dict[int, list[tuple[list[Any], Any]]] = {}  # of each Python float that branches join

        # For `for_each`, the parameters that differ between any two work-items. Others cannot store.
        self.distinct: set[int] | None = None
        self.accesses: list[Access] = []
        self.updated: dict[int, int] = {}  # the value that each result of `+=` or its kin replaces
        # The loads that no write has followed, each with its table and the loop that it was made in.
        self.fresh_loads: dict[int, tuple[int, int | None]] = {}
        self.counted: dict[int, list[Any]] = {}  # the start and stop of each counter
        self.range_arguments = 0

    def count_work(self, operations: int = 0) -> None:
        """Note one more step of the trace, and refuse a function that takes too many."""
        self._work += 1
        self.size += operations
        if self.size > self._limit or self._work > _MAX_WORK:
            raise LimitError(
                f"the function is past the limit of {MAX_OPERATIONS} operations ({_MAX_WORK} steps to "
                "trace). Write a loop over a range in place of repeated text, recursion or a long "
                "comprehension"
            )

    def refuse(self, message: str) -> Error:
        """The error for a construct that cannot be traced. No `try` can hide it."""
        self.pending = error = InvalidTypeError(message)
        return error


def current() -> Tracer:
    """The trace that this thread is making."""
    tracer = active.get()
    if tracer is None:
        raise InvalidTypeError("this works only inside a function that an algorithm is tracing")
    return tracer


def refusal(message: str) -> Error:
    tracer = active.get()
    return InvalidTypeError(message) if tracer is None else tracer.refuse(message)
