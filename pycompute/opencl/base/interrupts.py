"""Changes to a user's data that Ctrl-C must not leave half done."""

from collections.abc import Callable
from typing import TypeVar

from pycompute.errors import Error

_T = TypeVar("_T")

# A kernel may never end, so after this many interrupts the action is given up.
INTERRUPTS_OUTLASTED = 4


def run_to_completion(action: Callable[[], _T], interrupts: int = INTERRUPTS_OUTLASTED) -> _T:
    """Run an idempotent `action`. If it is interrupted, run it again, and only then pass the interrupt on.

    Masking SIGINT would miss other signals' handlers, and exceptions that are sent to a thread.
    """
    try:
        return action()
    except Error:
        raise
    except BaseException:
        if interrupts:
            run_to_completion(action, interrupts - 1)
        raise
