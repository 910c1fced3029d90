"""What a failed call returns under the "code" policy."""

import sys
import warnings
from collections.abc import Iterable
from contextlib import suppress
from types import FunctionType
from typing import Any, NoReturn

from pycompute.errors.callers import is_within, needs_exception
from pycompute.errors.codes import Status
from pycompute.errors.exceptions import Error


class Failure:
    """The result of a call that failed under the "code" policy.

    Check it with `status(result)`, `.code` or `.error`. Calling it, or a pycompute method on it,
    returns it, and a call that gets it as an argument fails with the same error. Any use as data
    raises the error. One that is dropped unchecked gives a `RuntimeWarning`.
    """

    __slots__ = ("__weakref__", "_checked", "_error")

    def __init__(self, error: Error) -> None:
        self._error = error
        self._checked = False

    @property
    def error(self) -> Error:
        """The exception that the call would have raised."""
        self._checked = True
        return self._error

    @property
    def code(self) -> Status:
        """The error's status code."""
        return self.error.code

    def __call__(self, *args: object, **kwargs: object) -> "Failure":
        if needs_exception(sys._getframe().f_back):
            self._raise()
        for other in failures_in((*args, *kwargs.values())):
            if other is not self:
                other._checked = True
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        members = _members_named(name)
        if not members:
            raise AttributeError(f"{self!r} has no attribute {name!r}")
        if not any(callable(member) for member in members):
            self._raise()
        return self

    def __repr__(self) -> str:
        return f"<Failure {self._error.code.name}: {self._error}>"

    def __reduce__(self) -> tuple[object, ...]:
        return Failure, (self.error,)

    def __del__(self) -> None:
        if not getattr(self, "_checked", True):
            message = f"{self!r} was dropped unchecked; pass the result to pycompute.status"
            warnings.warn(message, RuntimeWarning, stacklevel=2)

    def _raise(self, *args: object, **kwargs: object) -> NoReturn:
        raise self.error.with_traceback(None)


_BINARY_OPERATORS = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor"
_OTHER_USES = (
    "bool eq ne lt le gt ge hash neg pos abs invert int float complex index round trunc floor ceil "
    "len iter next reversed contains getitem setitem delitem enter exit aenter aexit await "
    "bytes buffer fspath array array_ufunc array_function dlpack dlpack_device"
)


def _refuse_use_as_data() -> None:
    names = _OTHER_USES.split()
    for name in _BINARY_OPERATORS.split():
        names += [name, "r" + name]
    for name in names:
        setattr(Failure, f"__{name}__", Failure._raise)


_refuse_use_as_data()


def _members_named(name: str) -> list[object]:
    """The methods and properties called `name` on the library's classes."""
    members = []
    for module_name, module in sys.modules.copy().items():
        if is_within(module_name):
            for value in list(vars(module).values()):
                if isinstance(value, type) and is_within(value.__module__) and hasattr(value, name):
                    members.append(getattr(value, name))
    return members


def _captures(function: FunctionType) -> list[object]:
    values = [function.__globals__.get(name) for name in function.__code__.co_names]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The variable has no value yet.
            values.append(cell.cell_contents)
    return [*values, *(function.__defaults__ or ())]


def failures_in(arguments: Iterable[object]) -> list[Failure]:
    """The failures among these arguments, inside their lists, tuples and dicts, or in their closures."""
    failures = []
    pending = list(arguments)
    seen = set()
    for value in pending:
        if isinstance(value, Failure):
            failures.append(value)
        elif isinstance(value, FunctionType):
            failures += [captured for captured in _captures(value) if isinstance(captured, Failure)]
        elif isinstance(value, (list, tuple, dict)) and id(value) not in seen:
            seen.add(id(value))
            pending.extend(value.values() if isinstance(value, dict) else value)
    return failures


def status(result: object) -> Status:
    """The status of any call's result: a `Failure`'s code, and `SUCCESS` for everything else."""
    return result.code if isinstance(result, Failure) else Status.SUCCESS
