"""A function as typed operations, branches and loops.

Each operation gives one value, which others name by its place in `Code.ops`. An operation is named for a
NumPy ufunc, whose operands have the types of its loop, or is one of these:

    parameter, constant, argument   a number of the caller's, of the program's text, or of the launch
    table, function                 a captured range, or another function, with kernel arguments of its own
    variable, counter               what `Assign` and `Loop` set. A private array is a variable
    copy                            a variable's present value
    cast, math                      `astype`, and a function that `math` has and NumPy lacks
    select, where                   one of two values. The side that `where` leaves out cannot fault
    assemble, member, member_at     a struct, complex number or array, and its parts
    is_index, position              whether Python would take an index, and its place from 0 (0 if not)
    fits, add_fits, ...             whether an integer, or the exact result of arithmetic, fits a type
    load, store, atomic, update     an element of a table or a private array. `update` applies a Code to it
    call, opencl                    the result of a `function`, or of a user's OpenCL C
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from pycompute import upward
from pycompute.compiler.dtypes import DType
from pycompute.errors import Error

if TYPE_CHECKING:
    from pycompute.compiler.lowering.source import Source

Bounds: TypeAlias = tuple[int, int]

COMMUTING = frozenset(
    {"add", "multiply", "minimum", "maximum", "fmin", "fmax", "gcd", "hypot", "logaddexp", "logaddexp2"}
    | {f"bitwise_{name}" for name in ("and", "or", "xor")}
)
INPUTS = frozenset({"argument", "table", "function"})
# No statement computes these.
LEAVES = INPUTS | {"parameter", "constant", "variable", "counter"}
WRITES = frozenset({"store", "atomic", "update"})
# The label at the end of a function, to which a fault jumps.
EXIT = 0
# What a loop adds to a function's cost.
LOOP_COST = 1 << 10


class Op(NamedTuple):
    name: str
    dtype: DType
    inputs: tuple[int, ...] = ()
    attribute: Any = None
    bounds: Bounds | None = None  # of an integer


class FaultSite(NamedTuple):
    """The error that the host reports if a work-item faults here."""

    kind: type[Error]
    message: str


class Assign(NamedTuple):
    variable: int
    value: int


class Check(NamedTuple):
    """A fault unless `holds`. The function goes on, but stores nothing more and leaves its loops."""

    holds: int
    site: FaultSite
    subject: int | None = None  # the value that is wrong otherwise


class If(NamedTuple):
    condition: int
    then: Any
    otherwise: Any


class Loop(NamedTuple):
    """Repeats until a jump leaves it, or once for each value of `counter` in `range(start, stop)`."""

    body: Any
    counter: int | None = None
    start: int = 0
    stop: int = 0


class Jump(NamedTuple):
    """To a later label of this block, or of one around it."""

    label: int


class Label(NamedTuple):
    label: int
    tag: str = "label"  # as a tuple it would equal a Jump


# An int computes the operation at that place.
Statement: TypeAlias = int | Assign | Check | If | Loop | Jump | Label


def blocks_of(statement: Statement) -> tuple[Any, ...]:
    if type(statement) is If:
        return statement.then, statement.otherwise
    return (statement.body,) if type(statement) is Loop else ()


def walk(block: Iterable[Statement]) -> Iterator[Statement]:
    """All statements, each before those inside it."""
    stack = [iter(block)]
    while stack:
        for statement in stack[-1]:
            yield statement
            if inner := blocks_of(statement):
                stack += map(iter, reversed(inner))
                break
        else:
            stack.pop()


def reads_of(statement: Statement) -> tuple[int, ...]:
    """The values that a statement itself reads, where it is not an operation."""
    if type(statement) is Assign:
        return (statement.value,)
    if type(statement) is Loop:
        return () if statement.counter is None else (statement.start, statement.stop)
    return (statement[0],) if isinstance(statement, Check | If) else ()


class Code:
    """The structure of a function, with no captured values in it. Equal structures share one Code.

    Its kernel arguments are those of its INPUTS, in the order of `ops`.
    """

    def __init__(
        self, parameters: tuple[DType, ...], ops: tuple[Op, ...], body: tuple[Statement, ...], result: int
    ) -> None:
        self.parameters, self.ops, self.body, self.result = parameters, ops, body, result
        self.dtype = ops[result].dtype
        self.builtin = self._ufunc_name()
        self.commutes = self.builtin in COMMUTING

    def _ufunc_name(self) -> str | None:
        """The ufunc that this function is, of two parameters of its own type."""
        name, _, inputs, *_ = self.ops[self.result]
        ufunc = getattr(np, name, None)
        if (
            self.body != (self.result,)
            or self.parameters != (self.dtype,) * 2
            or not isinstance(ufunc, np.ufunc)
        ):
            return None
        in_order = inputs == (0, 1) or (inputs == (1, 0) and name in COMMUTING)
        return name if in_order and ufunc.nout == 1 else None

    @cached_property
    def has_loop(self) -> bool:
        called = (op.attribute.has_loop for op in self.ops if op.name == "function")
        return any(type(statement) is Loop for statement in walk(self.body)) or any(called)

    @cached_property
    def is_total(self) -> bool:
        """Whether it gives a value for any input, with no fault, trap or endless loop."""
        return not any(isinstance(statement, Check | Loop) for statement in walk(self.body)) and all(
            op.attribute.is_total if op.name == "function" else op.name not in ("opencl", "table")
            for op in self.ops
        )

    @cached_property
    def cost(self) -> int:
        """About how many simple operations one call takes. A loop counts as many."""
        return upward.operations.cost_of(self)

    def emit(self, source: Source, takes_env: bool = True) -> str:
        """Declare the kernel parameters, define the C function, and give its name."""
        return upward.FunctionWriter(self, source, takes_env).define()


intern_code: Callable[..., Code] = lru_cache(maxsize=2048)(Code)
