"""MT19937's arithmetic on the host: seeding, and jumping ahead as in Haramoto et al. (2008).

A state is the last 624 words of the recurrence. Polynomials over GF(2) are Python integers.
"""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

STATE_WORDS = 624
_MIDDLE = 397
_STATE_BITS = 19937


def seeded(seed: int) -> NDArray[np.uint32]:
    """The state that C++'s mt19937 makes of a 32-bit seed."""
    words = [seed]
    for place in range(1, STATE_WORDS):
        words.append((1812433253 * (words[-1] ^ words[-1] >> 30) + place) & 0xFFFFFFFF)
    return np.array(words, np.uint32)


def jumped(state: NDArray[np.uint32], steps: int) -> NDArray[np.uint32]:
    """The state after `steps` words: a step is linear, so this is a sum of the next 19,937 states."""
    polynomial = _power_of_x(steps)
    words, total = _continued(state, polynomial.bit_length()), np.zeros_like(state)
    for power in _powers_in(polynomial):
        total ^= words[power : power + STATE_WORDS]
    return total


def _continued(state: NDArray[np.uint32], count: int) -> NDArray[np.uint32]:
    """The state, and at least `count` words after it."""
    lag = STATE_WORDS - _MIDDLE
    words = np.concatenate((state, np.empty(count + lag, np.uint32)))
    for start in range(0, count, lag):
        window = words[start:]
        joined = (window[:lag] & 0x80000000) | (window[1 : lag + 1] & 0x7FFFFFFF)
        twisted = (joined >> 1) ^ (joined & 1) * 0x9908B0DF
        window[STATE_WORDS : STATE_WORDS + lag] = window[_MIDDLE:STATE_WORDS] ^ twisted
    return words


def _powers_in(polynomial: int) -> list[int]:
    return [power for power, digit in enumerate(reversed(f"{polynomial:b}")) if digit == "1"]


def _power_of_x(exponent: int) -> int:
    """x to this power, modulo the recurrence's characteristic polynomial."""
    result = 1
    for digit in f"{exponent:b}":
        # Squaring over GF(2) moves bit k to bit 2k.
        result = int(f"{result:b}", 4) << int(digit)
        while excess := result >> _STATE_BITS:
            for power in _characteristic_powers():
                result ^= excess << power
    return result


@cache
def _characteristic_powers() -> list[int]:
    """Found by Berlekamp and Massey's method, from one bit of each word of any stream."""
    bits = (_continued(seeded(1), 2 * _STATE_BITS)[STATE_WORDS:] & 1).tolist()
    current, previous, length, gap, recent = 1, 1, 0, 1, 0
    for place, bit in enumerate(bits[: 2 * _STATE_BITS]):
        recent = recent << 1 | bit
        if (current & recent).bit_count() % 2:
            corrected = current ^ previous << gap
            if 2 * length <= place:
                previous, length, gap = current, place + 1 - length, 0
            current = corrected
        gap += 1
    return [_STATE_BITS - delay for delay in _powers_in(current)]
