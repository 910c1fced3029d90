"""The target "auto": the host or the device, whichever is measured to be quicker."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from pycompute.compiler import bind
from pycompute.compiler.dtypes import DType
from pycompute.errors import Error, InvalidTypeError, UnsupportedError, public
from pycompute.execution.declarations import ON_HOST, Declaration
from pycompute.execution.host import target as host
from pycompute.execution.host.costs import costs_of
from pycompute.opencl.base import hook
from pycompute.opencl.target import Target, resolve_queue
from pycompute.ranges.base import Range
from pycompute.ranges.interop.adopt import as_range
from pycompute.ranges.interop.host import HostRange, host_array
from pycompute.runtime.call_context import CallContext
from pycompute.runtime.dispatch import device_target, first_placed, is_algorithm, operands

# Up to this length NumPy finishes before a kernel could start, so nothing is measured or built.
SHORT = 256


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


_PLACED = Choice("device", "a range is already on a device")
_RECORDED = Choice("device", "a graph is being recorded")
_LACKING = Choice("device", '"host" does not have this algorithm')
_UNFIT = Choice("device", '"host" takes only arrays, lists and buffers of real numbers or bools')
_SHORT = Choice("host", f"up to {SHORT} elements take less time than a launch and its transfers")


class Auto(Target):
    def _run(
        self,
        algorithm: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        context: CallContext,
    ) -> Any:
        choice = choose(algorithm.__name__, args, kwargs)
        if choice.target == "host":
            try:
                return host.HOST._run(algorithm, args, kwargs, context)
            except UnsupportedError:
                pass
        placed = first_placed(operands(args, kwargs))
        target = (
            device_target(algorithm, args, kwargs) if placed is None else getattr(placed, "_target", None)
        )
        if target is not None:
            return target._run(algorithm, args, kwargs, context)
        return algorithm(*args, **kwargs, on=context)


def choose(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Choice:
    """The quicker side. The host may yet refuse the call's function or options."""
    if hook.is_recording():
        return _RECORDED
    declared = ON_HOST.get(name)
    if declared is None:
        return _LACKING
    if first_placed(operands(args, kwargs)) is not None:
        return _PLACED
    x = args[0] if args else kwargs.get("x", kwargs.get("keys", ()))
    if type(x) is not np.ndarray:
        source = as_range(x)
        if type(source) is not HostRange:
            return _UNFIT
        x = source._regions[0].array
    if x.size <= SHORT:
        return _SHORT
    if x.dtype.kind not in "biuf" or x.ndim != 1:
        return _UNFIT
    dtype, length = x.dtype if x.dtype.isnative else x.dtype.newbyteorder(), x.size
    probe = declared.probe if kwargs.get("key") is None else declared.keyed_probe
    assert probe is not None
    try:
        costs = costs_of(resolve_queue(None), probe, dtype, length)
    except Error as error:
        return Choice("host", f"the device could not be measured: {error}")
    on_host = (costs.host + costs.operation * _further_operations(declared, dtype, args, kwargs)) * length
    on_device = costs.device * length
    target = "host" if on_host <= on_device else "device"
    return Choice(target, "it is measured to be quicker, with transfers counted", on_host, on_device)


def _further_operations(
    declared: Declaration, dtype: DType, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> int:
    """The function's operations after its first. Each costs NumPy another pass, and a kernel little."""
    f = args[1] if len(args) > 1 and declared.maps_elements else None
    if not callable(f):
        f = kwargs.get("f") or kwargs.get("pred") or kwargs.get("key") if kwargs else None
    if f is None or "mask" in kwargs:
        return 0
    code = bind(f, (dtype,))._code
    return max(sum([bool(op.inputs) for op in code.ops]) - 1, code.cost * code.has_loop, 0)


def explained(algorithm: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Choice:
    """`choose`, and a trial on copies of the first elements to learn whether the host would refuse."""
    choice = choose(algorithm.__name__, args, kwargs)
    if choice.target == "host":
        options = {name: _sample(value) for name, value in kwargs.items() if name != "wait_for"}
        with suppress(ValueError):  # a sample may have faults of its own, such as being too short
            try:
                host.HOST._run(algorithm, _sample(args), options, CallContext())
            except UnsupportedError as refusal:
                return Choice("device", str(refusal))
    return choice


def _sample(value: Any) -> Any:
    if isinstance(value, tuple) or (isinstance(value, list) and len(value) == 2):
        return type(value)(map(_sample, value))
    if isinstance(value, Range | str | type | np.dtype) or not np.iterable(value):
        return value
    return host_array(value)[:2].copy()


AUTO = Auto()


@public
def explain_auto(algorithm: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Choice:
    """Where `algorithm(*args, **kwargs, on="auto")` would run, and why. The call itself is not made.

    Blocks if the costs have yet to be measured.

    Costs are measured for each device, kind of algorithm, element type and power of two, on at most 2**24
    elements (2**20 for sorts).
    """
    if not is_algorithm(algorithm):
        raise InvalidTypeError(f"explain_auto takes one of pycompute's algorithms, not {algorithm!r}")
    return explained(algorithm, args, {name: kwargs[name] for name in kwargs if name != "on"})
