"""Where Python would raise, a work-item faults."""

from __future__ import annotations

from pycompute.compiler.dtypes import BOOL, DType
from pycompute.compiler.frontend.tracer import current, refusal
from pycompute.compiler.frontend.values.traced import Traced, compute, index_of
from pycompute.compiler.ir import bounds
from pycompute.compiler.ir.code import Check, FaultSite
from pycompute.compiler.scalars import OutOfRangeError
from pycompute.errors import Error, InvalidIndexError, InvalidValueError


class KeyFaultError(InvalidIndexError, KeyError):
    """A function has looked up a key that is not there."""

    __str__ = Exception.__str__


_KINDS: dict[type[BaseException], type[Error]] = {
    KeyError: KeyFaultError,
    IndexError: InvalidIndexError,
    OverflowError: OutOfRangeError,
}


def check(holds: Traced, raised: type[BaseException], what: str, subject: Traced | None = None) -> None:
    """Fault unless a bool `holds`, where Python would raise `raised`. The fault spoils only `subject`."""
    tracer, place = current(), index_of(holds)
    fact = "checked", place, subject if subject is None else subject._index
    is_known = holds._bounds != (0, 0) and tracer.facts.get(("known", place))
    if holds._bounds == (1, 1) or is_known or fact in tracer.facts:
        return
    if any(issubclass(raised, handler.kinds) for handler in tracer.handlers):
        raise refusal(
            f"a `try` cannot catch the {raised.__name__} that this may raise, since on a device that ends "
            "the call; test for it with `if`"
        )
    line = tracer.locate()
    kind = next((kind for base, kind in _KINDS.items() if issubclass(raised, base)), InvalidValueError)
    tracer.facts[fact] = True
    tracer.block.append(Check(place, FaultSite(kind, what if line is None else f"{what} ({line})"), fact[2]))


def require_uncaught(what: str, *raised: type[BaseException]) -> None:
    """Refuse a `try` around arithmetic that may raise in Python, and that gives a value here."""
    for kind in raised:
        if any(issubclass(kind, handler.kinds) for handler in current().handlers):
            raise refusal(
                f"a `try` cannot catch the {kind.__name__} of {what}, since arithmetic on a device does not "
                "raise; test the argument with `if`"
            )


def narrowed(value: Traced, dtype: DType, what: str = "a Python integer") -> Traced:
    """An integer as another integer type, which it has to fit."""
    result = value.astype(dtype)
    if not bounds.within(value._bounds, bounds.of_type(dtype)):
        check(
            compute("fits", BOOL, value, attribute=dtype),
            OverflowError,
            f"{what} does not fit {dtype}",
            result,
        )
    return result
