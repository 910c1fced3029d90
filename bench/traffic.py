"""The bytes that a call must move, from its inputs and results. README.md gives the rules."""

import numpy as np

from bench.parallel import each_block


def once_each(inputs: list[np.ndarray], results: list[np.ndarray]) -> int:
    return sum(array.nbytes for array in (*inputs, *results))


def varying_digits(keys: np.ndarray) -> int:
    """How many of a key's bytes are not the same in all keys."""
    bits = keys.view(f"u{keys.itemsize}")
    differing = each_block(len(bits), lambda part: np.bitwise_or.reduce(bits[part] ^ bits[0]))
    return int(np.count_nonzero(np.bitwise_or.reduce(differing, keepdims=True).view(np.uint8)))


def radix_passes(inputs: list[np.ndarray], results: list[np.ndarray]) -> int:
    """One read of the keys to count, then a read and a write of keys and values for each varying digit."""
    keys = inputs[0]
    carried = sum(array.nbytes for array in inputs if len(array) == len(keys))
    return keys.nbytes + 2 * carried * varying_digits(keys)


def argsort_passes(inputs: list[np.ndarray], results: list[np.ndarray]) -> int:
    """Positions take four bytes on the way, as the keys do."""
    return radix_passes(inputs * 2, results)


def results_only(inputs: list[np.ndarray], results: list[np.ndarray]) -> int:
    return once_each([], results)
