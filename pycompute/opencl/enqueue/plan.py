"""The one form in which commands reach csrc/plan.c.

An algorithm's call compiles to a plan whose operands are places in the call's frame, so it serves all like
calls. A *bound* plan has only constants. Calls on host data, users' launches and graphs are those.
"""

from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from pycompute._native import register, run_plan
from pycompute.errors.user_calls import observers
from pycompute.opencl.base import hook
from pycompute.opencl.base.calls import failure

if TYPE_CHECKING:
    from pycompute.memory.storage import Storage
    from pycompute.opencl.enqueue.launcher import Launcher
    from pycompute.opencl.event import Event
    from pycompute.opencl.queue import Queue

# How a plan uses a storage. It OVERWRITES one if nothing is left of what it held, and a NEW one is its own.
# With ORDERS_ONLY it is ordered as if written, and yet no hazard spoils it.
READS, WRITES, OVERWRITES, NEW, ORDERS_ONLY = 1, 2, 4, 8, 16


class Place(int):
    """Where a frame holds an operand: in an integer register, among its objects, or among its storages."""

    __slots__ = ()
    REGISTER, OBJECT, STORAGE, HANDLE = range(4)

    @classmethod
    def of(cls, kind: int, index: int) -> "Place":
        return cls(4 * index + kind)


class Launch(NamedTuple):
    """Each size is a number, a tuple or None. A local size of 0 also lets the driver choose."""

    launcher: "Launcher"
    size: Any
    group: Any
    offset: Any
    args: tuple[Any, ...]

    @property
    def name(self) -> str:
        return self.launcher._name


class Recorded(NamedTuple):
    """A graph's command. `words` is csrc/transfers.c's struct, which points into `kept`."""

    words: bytes
    function: str
    name: str
    kept: list[object]

    def fail(self, code: int) -> NoReturn:
        error = failure(code, self.function)
        error.args = (f"{self.name!r} in a graph: {error.args[0]}",)
        raise error


# A function and its operands. Its result is appended to the frame's objects.
Step = tuple[Any, ...]


class Plan(NamedTuple):
    commands: tuple[Launch, ...] | tuple[Recorded, ...]
    uses: bytes  # for each storage: the arguments', then the allocations'
    fault_word: Any = None  # if a work-item can fault
    fault_sites: Any = None
    program: bytes = b""  # guards and sizes, as integer instructions
    conversions: tuple[Step, ...] = ()  # numbers as kernel arguments; one that raises is a failed guard
    allocations: tuple[Any, ...] = ()  # in bytes
    results: tuple[Step, ...] = ()  # the last step gives the call's result
    recorded: bytes = b""  # the words of all the commands, if they are a graph's


def enqueue_plan(plan: Plan, queue: "Queue", storages: list["Storage"], waits: list["Event"]) -> "Event":
    """Run a bound plan that has commands, or offer it to a graph or profile."""
    event: Event = (hook.current().plan if observers else run_plan)(plan, queue, storages, waits)
    return event


register(place_type=Place)
