"""The target "host": NumPy on host data."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pycompute.errors import UnsupportedError
from pycompute.execution.host import algorithms as host_algorithms
from pycompute.opencl.base import hook
from pycompute.opencl.event import wait_list
from pycompute.opencl.target import Target
from pycompute.runtime.call_context import CallContext

# A float that overflows or an integer divided by zero does not warn on a device either.
ALGORITHMS: dict[str, Callable[..., Any]] = {
    name: np.errstate(all="ignore")(function)
    for name, function in vars(host_algorithms).items()
    if getattr(function, "__module__", None) == host_algorithms.__name__ and not name.startswith("_")
}
ALGORITHMS["partial_sum"] = ALGORITHMS["inclusive_scan"]


class Host(Target):
    def _run(
        self,
        algorithm: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        context: CallContext,
    ) -> Any:
        """An UnsupportedError comes before anything is written."""
        run = ALGORITHMS.get(algorithm.__name__)
        if run is None:
            listed = ", ".join(sorted(ALGORITHMS))
            raise UnsupportedError(
                f'"host" has no {algorithm.__name__}: use "auto" or a device. It has {listed}'
            )
        if hook.is_recording():
            raise UnsupportedError('a graph cannot record a call on "host"')
        if not kwargs:
            return run(*args)
        options = dict(kwargs)
        if options.pop("result", None) is not None:
            raise UnsupportedError('"host" returns its value, and takes no result=')
        for event in wait_list(options.pop("wait_for", None)):
            event.wait()
        return run(*args, **options)


HOST = Host()
