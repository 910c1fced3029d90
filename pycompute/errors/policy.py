"""The error policy, and the one place that applies it: the `except` path of a public call."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Literal, ParamSpec, TypeVar, cast

from pycompute.errors.callers import needs_exception
from pycompute.errors.codes import Status
from pycompute.errors.context_variables import with_value
from pycompute.errors.exceptions import (
    Error,
    InvalidIndexError,
    InvalidTypeError,
    InvalidValueError,
    OutOfMemoryError,
)
from pycompute.errors.failure import Failure, failures_in
from pycompute.errors.user_calls import observers, user_call

Policy = Literal["raise", "code"] | Callable[[Error], object]
_Function = TypeVar("_Function", bound=Callable[..., Any])
_P = ParamSpec("_P")
_T = TypeVar("_T")

_default: Policy = "raise"
_current: ContextVar[Policy | None] = ContextVar("pycompute.error_policy", default=None)

# What Python and NumPy raise for a bad argument. Other exceptions are not the policy's business.
_NEAREST: tuple[tuple[type[Exception], type[Error], Status], ...] = (
    (TypeError, InvalidTypeError, Status.INVALID_VALUE),
    (IndexError, InvalidIndexError, Status.INVALID_VALUE),
    (ValueError, InvalidValueError, Status.INVALID_VALUE),
    (OverflowError, InvalidValueError, Status.INVALID_VALUE),
    (OSError, Error, Status.INVALID_VALUE),
    (MemoryError, OutOfMemoryError, Status.OUT_OF_HOST_MEMORY),
)


def public(function: _Function, noted: bool = True) -> _Function:
    """Put a function or method under the error policy. A call that succeeds reads no policy.

    Without `noted`, graphs and the profiler file commands under the calls that it makes, and not under it.
    """

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            if observers and noted:
                run = functools.partial(function, *args, **kwargs)
                return user_call(_name_in_profiles(function, args), (*args, *kwargs.values()), run)
            return function(*args, **kwargs)
        except Exception as caught:
            failed = args[0] if function is type.__call__ else function
            name = failed.__qualname__.removesuffix("._call")  # the Python half of a launch
            cause = cause_to_report(caught, name, (*args, *kwargs.values()))
            if cause is None:
                raise
        # Outside the handler, so that the frames of the failed call are already gone.
        return report(cause)

    return cast(_Function, call)


def _policy() -> Policy:
    own = _current.get()
    return _default if own is None else own


def _name_in_profiles(function: Callable[..., Any], args: tuple[Any, ...]) -> str:
    if function is type.__call__:
        return f"{args[0].__qualname__}.__init__"
    return args[0]._name if function.__name__ == "_call" else function.__qualname__


def cause_to_report(caught: Exception, call: str, arguments: tuple[object, ...]) -> Failure | Error | None:
    """For a public call's wrapper: what to report in place of `caught`, or None to let it propagate."""
    if needs_exception(sys._getframe(1).f_back):
        return None
    if failures := failures_in(arguments):
        for failure in failures:
            failure._checked = True
        return failures[0]
    if isinstance(caught, Error) and caught.call is None:
        caught.call = call
    if _policy() == "raise":
        return None
    if isinstance(caught, Error):
        return caught
    for builtin, kind, code in _NEAREST:
        if isinstance(caught, builtin):
            return kind(f"{type(caught).__name__}: {caught}", code, call)
    return None


def report(cause: Failure | Error) -> object:
    error = cause.error if isinstance(cause, Failure) else cause
    # A traceback holds its frames, and they hold vectors; a chained exception has one too.
    error.__traceback__ = error.__context__ = error.__cause__ = None
    policy = _policy()
    if callable(policy):
        # A call that fails inside the handler must not enter it again.
        return with_value(_current, "raise", policy, error)
    if policy == "raise":
        raise error
    if isinstance(cause, Failure):
        cause._checked = False
        return cause
    return Failure(error)


class PublicType(type):
    """The metaclass that puts a constructor under the error policy."""

    # Type checkers must go on reading the constructor's signature from `__init__`.
    if not TYPE_CHECKING:
        __call__ = public(type.__call__)

    @property
    def __signature__(cls) -> object:
        """The constructor's own signature, which `__call__` would hide from `help` and editors."""
        import inspect

        constructor = cast(Any, cls).__init__
        if constructor is object.__init__:
            constructor = cls.__new__
        return inspect.signature(functools.partial(constructor, None))


def _validated(policy: Policy) -> Policy:
    if isinstance(policy, Failure):
        raise policy.error
    if callable(policy) or (isinstance(policy, str) and policy in ("raise", "code")):
        return policy
    raise InvalidValueError(f'the error policy must be "raise", "code" or a callable, not {policy!r}')


@contextmanager
def _using(policy: Policy) -> Iterator[None]:
    token = _current.set(policy)
    try:
        yield
    finally:
        _current.reset(token)


@public
def error_policy(policy: Policy) -> AbstractContextManager[None]:
    """Set how failed calls report, inside a `with` block, for the current thread or task.

    "raise" raises the `Error`, and "code" returns a `Failure`. A callable gets the error, and the
    failed call returns its result. Anything else is a `ValueError`.
    """
    return _using(_validated(policy))


@public
def set_error_policy(policy: Policy) -> None:
    """Set the policy of every thread and task that is not inside an `error_policy` block."""
    global _default
    _default = _validated(policy)


@public
def with_error_policy(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Decorate a library's function, so that it sees exceptions and its caller gets the error policy."""

    @functools.wraps(function)
    def raising(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        with error_policy("raise"):
            return function(*args, **kwargs)

    return public(raising, noted=False)
