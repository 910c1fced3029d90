"""The target "host": NumPy on host data."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pycompute.errors import UnsupportedError
from pycompute.execution.declarations import ON_HOST
from pycompute.opencl.base import hook
from pycompute.opencl.event import wait_on_host
from pycompute.opencl.target import Target
from pycompute.runtime.call_context import CallContext


class Host(Target):
    def _run(
        self,
        algorithm: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        context: CallContext,
    ) -> Any:
        """An UnsupportedError comes before anything is written."""
        declared = ON_HOST.get(algorithm.__name__)
        if declared is None or declared.host is None:
            listed = ", ".join(sorted(ON_HOST))
            raise UnsupportedError(
                f'"host" has no {algorithm.__name__}: use "auto" or a device. It has {listed}'
            )
        if hook.is_recording():
            raise UnsupportedError('a graph cannot record a call on "host"')
        if not kwargs:
            return declared.host(*args)
        options = dict(kwargs)
        if options.pop("result", None) is not None:
            raise UnsupportedError('"host" returns its value, and takes no result=')
        wait_on_host(options.pop("wait_for", None))
        return declared.host(*args, **options)


HOST = Host()
