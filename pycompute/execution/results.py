"""`pc.get` and `pc.wait`, which use a call's result under the error policy."""

from typing import Any, TypeVar

from pycompute.errors import InvalidIndexError, InvalidTypeError, public
from pycompute.memory import hazards
from pycompute.opencl.base import hook
from pycompute.opencl.event import awaited_items, places_of, wait_on_host
from pycompute.ranges.base import as_integer

_Result = TypeVar("_Result")


@public
def get(results: tuple[Any, ...], index: int) -> Any:
    """`results[index]` under the error policy: one member of a pair, or of any tuple of results."""
    if not isinstance(results, tuple | list):
        raise InvalidTypeError(
            f"expected a tuple of results, not {type(results).__name__}; a vector's element is v.get(i)"
        )
    place = as_integer(index, "an index")
    if not -len(results) <= place < len(results):
        raise InvalidIndexError(f"index {place} is out of range for {len(results)} results")
    return results[place]


@public
def wait(result: _Result) -> _Result:
    """Block until `result`, which is anything that `wait_for=` takes, has ended, and return it.

    For a vector or an array this counts as a read that copies nothing: it reports a failed command or a
    device fault behind the contents. For a future it reports its call's.
    """
    hook.current().need_host()
    for item in awaited_items(result):
        places = places_of(item)
        if places is None:
            wait_on_host(item)
        for storage, queue in places or ():
            try:
                storage.last_write(queue).wait()
            finally:
                hazards.report(storage)
    return result
