"""Status codes, exceptions, and the policy that decides how a failed call reports them."""

from pycompute.errors.advice import error_for
from pycompute.errors.codes import Status
from pycompute.errors.exceptions import (
    BuildError,
    Error,
    InvalidIndexError,
    InvalidTypeError,
    InvalidValueError,
    OutOfMemoryError,
    UnsupportedError,
)
from pycompute.errors.failure import Failure, status
from pycompute.errors.policy import PublicType, error_policy, public, set_error_policy, with_error_policy

__all__ = [
    "BuildError",
    "Error",
    "Failure",
    "InvalidIndexError",
    "InvalidTypeError",
    "InvalidValueError",
    "OutOfMemoryError",
    "PublicType",
    "Status",
    "UnsupportedError",
    "error_for",
    "error_policy",
    "public",
    "set_error_policy",
    "status",
    "with_error_policy",
]
