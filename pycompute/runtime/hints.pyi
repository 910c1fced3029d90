"""The types in the algorithms' signatures. A stub, since type variables have no defaults before Python 3.13.

A type variable that no argument settles takes its default. So one signature says both "an int" and "the
vector given as `result=`", with no overloads.
"""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias

from typing_extensions import Buffer, TypeVar

from pycompute.opencl.event import WaitFor as WaitFor
from pycompute.opencl.target import Target
from pycompute.runtime.call_context import CallContext

_Made_co = TypeVar("_Made_co", covariant=True)

class _Ours(Protocol[_Made_co]):
    @property
    def _makes(self) -> _Made_co: ...

class _Array(Protocol):
    """An array of NumPy, pandas or pyopencl."""

    @property
    def shape(self) -> Any: ...

class _Handle(Protocol):
    """A queue, context or device, ours or pyopencl's."""

    @property
    def int_ptr(self) -> int: ...

On: TypeAlias = _Handle | Target | CallContext | str | None
Operator: TypeAlias = Callable[..., Any]

# The kind of a new range. A vector gives vectors; for host data it depends on the other arguments.
New = TypeVar("New", default=Any)
Source: TypeAlias = _Ours[New] | _Array | Sequence[Any] | Buffer
Out = TypeVar("Out", default=New)
Out2 = TypeVar("Out2", default=New)

Int = TypeVar("Int", default=int)
Bool = TypeVar("Bool", default=bool)
Ints = TypeVar("Ints", default=tuple[int, int])

# Ranges that a call changes in place and gives back.
Kept = TypeVar("Kept")
Kept2 = TypeVar("Kept2")
