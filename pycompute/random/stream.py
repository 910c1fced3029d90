"""Random numbers that a function can draw."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pycompute.compiler import as_element
from pycompute.compiler.dtypes import UINT64
from pycompute.compiler.frontend.draws import KeyedDraws
from pycompute.errors import PublicType, public
from pycompute.ranges.base import as_integer
from pycompute.ranges.pickling import opened, published_in, sealed

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


@published_in("pycompute.random")
class Stream(metaclass=PublicType):
    """What `Generator.stream` gives, for a function to capture. `key` is an integer below 2**64.

    Each draw depends only on the key and the integer `i`, and draws of different kinds are independent.
    Outside a function `i` may be a NumPy array, and NumPy computes the same numbers.

    A draw is one block of Philox4x32-10, whatever the generator's engine.
    """

    def __init__(self, key: int) -> None:
        high, low = divmod(int(as_element(as_integer(key, "key"), UINT64)), 2**32)
        self._words = np.uint32(low), np.uint32(high)

    @public
    def bits(self, i: Any) -> Any:
        """32 random bits, as a uint32."""
        return KeyedDraws(self, *self._words).bits(i)

    @public
    def random(self, i: Any, dtype: DTypeLike = np.float64) -> Any:
        """A float in [0, 1): a multiple of 2**-24 in float32, and of 2**-52 in float64."""
        return KeyedDraws(self, *self._words).random(i, dtype)

    @public
    def normal(self, i: Any, dtype: DTypeLike = np.float64) -> Any:
        """A float from the standard normal distribution. Its last bits depend on the device."""
        return KeyedDraws(self, *self._words).normal(i, dtype)

    def _captured(self) -> tuple[Any, ...]:
        return KeyedDraws, *self._words

    def __getstate__(self) -> tuple[Any, ...]:
        return sealed(int(self._words[0]) | int(self._words[1]) << 32)

    def __setstate__(self, state: Any) -> None:
        with opened(state, self, int) as (key,):
            Stream.__init__(self, key)
