"""Algorithms over one-dimensional Dask arrays, with one device for each worker.

Each takes the parameters of its namesake in `pycompute`, less `out`, `result`, `on` and `wait_for`. It only
builds a graph: a range comes back as a new Dask array, also from a sort, and anything else as a `Delayed`.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pycompute.errors import UnsupportedError, public
from pycompute.execution.declarations import SPLITTABLE, Declaration

_ABSENT = ("out", "result", "on", "wait_for")


def _over_blocks(declared: Declaration) -> Callable[..., Any]:
    name = declared.name

    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            from pycompute.execution.dask.runner import DaskRunner, frozen
        except ImportError as error:
            raise UnsupportedError("this needs Dask: pip install 'pycompute-cl[dask]'") from error

        for parameter in _ABSENT:
            if parameter in kwargs:
                raise UnsupportedError(
                    f"pycompute.dask takes no {parameter}=: Dask places and orders the work"
                )
        arguments = declared.named_arguments(args, kwargs)
        del arguments["wait_for"]
        runner = DaskRunner(name)
        arguments = {parameter: frozen(value) for parameter, value in arguments.items()}
        return runner.collection(declared.run_split(runner, arguments))

    kept = [each for each in declared.signature.parameters.values() if each.name not in _ABSENT]
    vars(call)["__signature__"] = inspect.Signature(kept)
    call.__name__ = call.__qualname__ = name
    call.__doc__ = f"`pycompute.{name}` over Dask arrays. It changes no input, and computes nothing yet."
    return public(call)


__all__: list[str] = []
for _declared in SPLITTABLE.values():
    globals().update(dict.fromkeys(_declared.dask_names, _over_blocks(_declared)))
    __all__ += _declared.dask_names
__all__.sort()

if TYPE_CHECKING:

    def __getattr__(name: str) -> Callable[..., Any]: ...
