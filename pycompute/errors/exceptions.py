"""The exceptions. Each keeps its state in `args` and `__dict__`, so that it pickles."""

from pycompute.errors.codes import Status


class Error(Exception):
    """Any failure of a pycompute call.

    `code` is OpenCL's `Status`, or the nearest one for a fault that pycompute found itself.
    `call` names the OpenCL function that failed, or else the pycompute call.
    """

    code = Status.INVALID_OPERATION
    call: str | None = None

    def __init__(self, message: str, code: int | None = None, call: str | None = None) -> None:
        super().__init__(message)
        if code is not None:
            self.code = Status(code)
        self.call = call


class InvalidValueError(Error, ValueError):
    """An argument has the right type and a value that cannot be used."""

    code = Status.INVALID_VALUE


class InvalidTypeError(Error, TypeError):
    """An argument, element type or function is of a kind that the call cannot use."""

    code = Status.INVALID_VALUE


class InvalidIndexError(Error, IndexError):
    """A position lies outside its range."""

    code = Status.INVALID_VALUE


class OutOfMemoryError(Error, MemoryError):
    """The device or the host has no room for an allocation. The context stays usable."""

    code = Status.MEM_OBJECT_ALLOCATION_FAILURE

    def __new__(cls, *args: object, **kwargs: object) -> "OutOfMemoryError":
        # MemoryError's own refuses a subclass with two bases, and Dask rebuilds exceptions through it.
        return Exception.__new__(cls, *args)


class UnsupportedError(Error):
    """The device, its driver or the execution target lacks what the call needs."""


class BuildError(Error):
    """A program did not compile or link. `log` is the compiler's output."""

    code = Status.BUILD_PROGRAM_FAILURE
    log = ""

    def __init__(self, message: str, code: int | None = None, call: str | None = None, log: str = "") -> None:
        super().__init__(message, code, call)
        self.log = log

    def __str__(self) -> str:
        message, log = super().__str__(), self.log.strip()
        return message if log in message else f"{message}\n{log}"
