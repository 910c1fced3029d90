"""The record of one trace: its steps, its arguments, and the path being followed."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from pycompute.compiler.dtypes import DType
from pycompute.compiler.frontend.traced import Traced
from pycompute.compiler.ir.code import Dependency, Step
from pycompute.errors import InvalidTypeError, InvalidValueError

MAX_PATHS = 256
MAX_STEPS = 20_000
MAX_RANGE_ARGUMENTS = 256  # of a view, and of all the ranges that a function captures
_MAX_WORK = 500_000  # every path runs the function from its start

active: ContextVar[Tracer | None] = ContextVar("pycompute_trace", default=None)


class Tracer:
    """The steps of all paths through a function. Equal steps are recorded once."""

    def __init__(self, symbolic: bool) -> None:
        self.symbolic = symbolic  # captured numbers are Symbols, so all other numbers are constants
        self.lowering = False
        self.refusal: Exception | None = None  # one that the function may have caught
        self.steps: list[Step] = []
        self.bound: dict[int, Any] = {}  # the value behind each step that is an argument or a range
        self.range_arguments = 0
        self.constants: dict[int, Any] = {}
        self.members: dict[int, Sequence[Traced]] = {}  # of each value that was put together here
        self.effects: dict[Hashable, int] = {}  # the atomic at each position
        self.written: set[int] = set()
        self.builtins: dict[int, str] = {}  # steps that are one ufunc of the first two parameters
        self.lowered: dict[Hashable, Any] = {}  # the result of each ufunc, by its name and operands
        self.visits: dict[Hashable, int] = {}
        self.path: dict[int, bool] = {}  # the outcome of each condition met on this run
        self._forced: list[bool] = []
        self._known: dict[tuple[Step, Hashable], int] = {}
        self._identities: dict[int, tuple[object, Hashable]] = {}  # with the object, to keep its id taken
        self._work = 0

    def add(self, step: Step, identity: Hashable = None) -> Traced:
        """Record a step. Equal steps stay apart if their identities differ."""
        index = self._known.setdefault((step, identity), len(self.steps))
        if index == len(self.steps):
            self.steps.append(step)
        self.count_work()
        return Traced(self, index, step.dtype)

    def count_work(self) -> None:
        """Note one more operation, and refuse a function that makes too many."""
        self._work += 1
        if len(self.steps) > MAX_STEPS or self._work > _MAX_WORK:
            raise InvalidValueError(
                f"the function is past the limit of {MAX_STEPS} operations ({_MAX_WORK} over all its paths); "
                "loops are unrolled, so write a long one in OpenCL C with pc.function"
            )

    def has(self, step: Step, identity: Hashable) -> bool:
        """Whether `add` would find this step recorded."""
        return (step, identity) in self._known

    @contextmanager
    def spelling_out(self) -> Iterator[None]:
        """Mark the library's own code for an operation, whose numbers are all constants."""
        outer, self.lowering = self.lowering, True
        try:
            yield
        finally:
            self.lowering = outer

    def visit(self, place: Hashable) -> int:
        """How often this run has been at a place before."""
        count = self.visits[place] = self.visits.get(place, -1) + 1
        return count

    def position(self, kind: str) -> Hashable:
        """Where this run is, in a form that is equal for all runs that have come the same way."""
        return kind, tuple(self.path.items()), self.visit(kind)

    def identify(self, value: object) -> Hashable:
        """An identity for a host object that also holds for one made anew on each run, as `v[1:]` is."""
        return self._identities.setdefault(id(value), (value, self.position("object")))[1]

    def start(self, forced: list[bool]) -> None:
        """Begin a run whose first conditions have these outcomes; later ones hold."""
        self._forced = forced
        self.path = {}
        self.visits = {}

    def decide(self, condition: Traced) -> bool:
        """The outcome of a condition on this run."""
        self.count_work()
        depth = len(self.path)
        if depth >= MAX_PATHS:
            raise too_many_paths()
        outcome = self._forced[depth] if depth < len(self._forced) else True
        return self.path.setdefault(index_of(condition), outcome)

    def value(self, index: int) -> Traced:
        """The value of an earlier step."""
        return Traced(self, index, self.steps[index].dtype)


def too_many_paths() -> InvalidValueError:
    return InvalidValueError(
        f"the function has more than {MAX_PATHS} paths. Each `if`, `and`, `or`, `not` and `while` on a "
        "traced value adds paths; np.where, min, max, & and | do not. A `while` loop needs a fixed bound"
    )


def not_pure() -> InvalidTypeError:
    return InvalidTypeError("the function did something else when it was run again; it must be pure")


def current() -> Tracer:
    """The trace that this thread is making."""
    graph = active.get()
    if graph is None:
        raise InvalidTypeError("this works only inside a function that an algorithm is tracing")
    return graph


def index_of(value: Traced) -> int:
    """The step behind a value of the current trace."""
    if value._graph is not active.get():
        raise InvalidTypeError("a traced value was kept from another call; traced functions must be pure")
    return value._index


def compute(template: str, dtype: DType, *inputs: Traced, need: Dependency | None = None) -> Traced:
    """The value of a C expression."""
    return current().add(Step(template, dtype, tuple(map(index_of, inputs)), need))
