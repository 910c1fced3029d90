"""Keeps the threads of NumPy's BLAS asleep during a small call.

Once woken, they spin for about a tenth of a second, on the cores that a CPU device's next kernels need.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import cache
from typing import Any

# Up to this many elements, a factorisation gains less from the threads than the kernels would lose.
SMALL_ELEMENTS = 1 << 16


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController  # slow to import, and seldom needed

    return ThreadpoolController().select(user_api="blas")


def on_one_thread(call: Callable[[], Any]) -> Any:
    # The limit is the process's. Another thread could save ours as its own, or fork with it.
    if threading.active_count() > 1:
        return call()
    with _libraries().limit(limits=1):
        return call()
