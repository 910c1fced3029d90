"""Tells the user what "auto" does with a call, and why."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pycompute.algorithms.dispatch import is_algorithm
from pycompute.errors import InvalidTypeError, public


class Choice:
    """`target` is "host" or "device". The two estimates are None where no time had to be compared."""

    __slots__ = ("device_seconds", "host_seconds", "reason", "target")

    def __init__(
        self, target: str, reason: str, host_seconds: float | None = None, device_seconds: float | None = None
    ) -> None:
        self.target = target
        self.reason = reason
        self.host_seconds = host_seconds
        self.device_seconds = device_seconds

    def __repr__(self) -> str:
        text = f"{self.target}: {self.reason}"
        if self.host_seconds is None or self.device_seconds is None:
            return text
        return f"{text} (host {self.host_seconds * 1e6:,.0f} us, device {self.device_seconds * 1e6:,.0f} us)"


@public
def explain_auto(algorithm: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Choice:
    """Where `algorithm(*args, **kwargs, on="auto")` would run, and why. The call itself is not made.

    Blocks if the costs have yet to be measured.
    """
    from pycompute.execution.auto import explained

    if not is_algorithm(algorithm):
        raise InvalidTypeError(f"explain_auto takes one of pycompute's algorithms, not {algorithm!r}")
    return explained(algorithm, args, {name: kwargs[name] for name in kwargs if name != "on"})
