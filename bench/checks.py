"""Checks of whole results, in linear time and on all cores."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bench.parallel import blocks, each, each_block

# Says which elements of a block are kept, or start a segment.
Marks = Callable[[slice], np.ndarray]


def require(holds: Any, fault: str, result: np.ndarray) -> None:
    if not holds:
        raise AssertionError(f"{fault}: {result!r}")


def everywhere(length: int, holds: Callable[[slice], Any]) -> bool:
    """Test each block. It overlaps the next by one, so neighbours always share a block."""
    return all(each_block(length, lambda part: np.all(holds(slice(part.start, min(part.stop + 1, length))))))


def _agree(found: np.ndarray, expected: np.ndarray, tolerance: float) -> bool:
    if tolerance and found.dtype.kind == "f":
        return np.allclose(found, expected, rtol=tolerance, atol=0)
    return np.array_equal(found, expected)


def assert_same(result: np.ndarray, expected: np.ndarray, tolerance: float = 0.0) -> None:
    assert_mapped(expected, result, lambda block: block, tolerance)


def assert_mapped(
    x: np.ndarray, result: np.ndarray, function: Callable[..., Any], tolerance: float = 0
) -> None:
    require(result.shape == x.shape, f"the length is not {len(x)}", result)
    if not everywhere(len(x), lambda part: _agree(result[part], function(x[part]), tolerance)):
        raise AssertionError(f"expected {function(x)!r}, got {result!r}")


def assert_running_sums(x: np.ndarray, sums: np.ndarray) -> None:
    """For sums that are exact or wrap round."""
    require(len(sums) == len(x) and sums[0] == x[0], "a wrong start or length", sums)
    steps_agree = everywhere(len(x), lambda part: np.diff(sums[part]) == x[part][1:])
    require(steps_agree, "not the running sums", sums)


def changes(keys: np.ndarray) -> Marks:
    """Marks the first key of each run of equal ones."""

    def marks(part: slice) -> np.ndarray:
        block = keys[part]
        first = part.start == 0 or keys[part.start - 1] != block[0]
        return np.concatenate(([first], block[1:] != block[:-1]))

    return marks


def starts(offsets: np.ndarray) -> Marks:
    """Marks the first element of each segment."""

    def marks(part: slice) -> np.ndarray:
        low, high = offsets.searchsorted(np.array([part.start, part.stop], offsets.dtype))
        marked = np.zeros(part.stop - part.start, bool)
        marked[offsets[low:high] - part.start] = True
        return marked

    return marks


def _marks_before(length: int, marks: Marks) -> np.ndarray:
    """The number of marks before each block, and then of all."""
    return np.cumsum([0, *each_block(length, lambda part: np.count_nonzero(marks(part)))])


def assert_selected(x: np.ndarray, marks: Marks, result: np.ndarray) -> None:
    def agrees(part: slice, low: int, high: int) -> bool:
        return np.array_equal(x[part].take(np.flatnonzero(marks(part))), result[low:high])

    before = _marks_before(len(x), marks)
    require(len(result) == before[-1], f"the length is not {before[-1]}", result)
    require(all(each(agrees, blocks(len(x)), before, before[1:])), "not the chosen elements", result)


def assert_segment_sums(x: np.ndarray, marks: Marks, totals: np.ndarray, tolerance: float = 0.0) -> None:
    """Floats are summed in float64. Integers wrap round in the totals' type."""
    wide = np.float64 if totals.dtype.kind == "f" else np.uint64

    def agree(found: np.ndarray, sums: np.ndarray) -> bool:
        return _agree(found, sums.astype(totals.dtype), tolerance)

    def block_sums(part: slice, low: int, high: int) -> tuple[bool, np.ndarray]:
        """Whether the segments within the block agree, and its shares of the two that may leave it."""
        # With a zero in front, the share of the segment that comes from the left is never empty.
        block = np.concatenate((np.zeros(1, wide), x[part]), dtype=wide)
        sums = np.add.reduceat(block, np.concatenate(([0], np.flatnonzero(marks(part)) + 1)))
        if low == high:
            return True, np.array([sums[0], 0], wide)
        return agree(totals[low : high - 1], sums[1:-1]), sums[[0, -1]]

    before = _marks_before(len(x), marks)
    require(len(totals) == before[-1], f"the length is not {before[-1]}", totals)
    inner_agree, shares = zip(*each(block_sums, blocks(len(x)), before, before[1:]), strict=True)
    # The first block has no segment to its left.
    owners = np.column_stack((before[:-1], before[1:])).ravel()[1:] - 1
    crossing, firsts = np.unique(owners, return_index=True)
    crossing_sums = np.add.reduceat(np.concatenate(shares)[1:], firsts)
    require(all(inner_agree) and agree(totals[crossing], crossing_sums), "not the segments' sums", totals)


def _fingerprint(block: np.ndarray, tags: np.ndarray | None) -> int:
    """A sum of 64-bit hashes, so the order of the elements does not count."""
    mixed = block.view(f"u{block.itemsize}").astype(np.uint64)
    if tags is not None:
        mixed += tags
    for odd in (0x9E3779B97F4A7C15, 0xD1342543DE82EF95):
        mixed *= np.uint64(odd)
        mixed ^= mixed >> np.uint64(32)
    return int(mixed.sum())


def assert_permutation(x: np.ndarray, result: np.ndarray, marks: Marks | None = None) -> None:
    """Check that `result`, or each of its segments, has the elements that `x` has there."""

    def difference(part: slice, marks_before: int) -> int:
        tags = None
        if marks:
            segments = np.cumsum(marks(part), dtype=np.uint64) + np.uint64(marks_before)
            tags = segments * np.uint64(0xA24BAED4963EE407)
        return _fingerprint(x[part], tags) - _fingerprint(result[part], tags)

    require(len(result) == len(x), f"the length is not {len(x)}", result)
    parts = blocks(len(x))
    before = _marks_before(len(x), marks) if marks else [0] * len(parts)
    require(sum(each(difference, parts, before)) % 2**64 == 0, "not the input's elements", result)


def assert_sorted(
    x: np.ndarray, result: np.ndarray, marks: Marks | None = None, ordered: np.ufunc = np.less_equal
) -> None:
    def in_order(part: slice) -> np.ndarray:
        pairs = ordered(result[part][:-1], result[part][1:])
        return pairs | marks(part)[1:] if marks else pairs

    require(everywhere(len(result), in_order), "out of order", result)
    assert_permutation(x, result, marks)


def assert_stable_order(keys: np.ndarray, order: np.ndarray, sorted_keys: np.ndarray | None = None) -> None:
    """Check that `order` is the stable argsort of `keys`.

    If the pairs (key, position) strictly rise, no position repeats; so all of them are there, in the
    one order that is sorted and stable.
    """

    def in_order(part: slice) -> bool:
        places = order[part]
        if places.min() < 0 or places.max() >= len(keys):
            return False
        found = keys.take(places)
        if sorted_keys is not None and not np.array_equal(found, sorted_keys[part]):
            return False
        tied = found[:-1] == found[1:]
        return bool(np.all((found[:-1] < found[1:]) | (tied & (places[:-1] < places[1:]))))

    require(len(order) == len(keys) and everywhere(len(keys), in_order), "not the keys' stable order", order)


def assert_sorted_by_key(keys: np.ndarray, _: np.ndarray, sorted_keys: np.ndarray, order: np.ndarray) -> None:
    """For values that are the positions."""
    assert_stable_order(keys, order, sorted_keys)
