"""Every algorithm against NumPy or a plain loop, on every kind of range."""

import numpy as np
import pytest

import pycompute as pc
from pycompute.primitives.common import SMALLEST_CHUNK
from tests.algorithms.entry import all_entries
from tests.support import any_bits, assert_same

ENTRIES = all_entries()
TUNED = [entry for entry in ENTRIES if entry.tuned]
BY_NAME = {entry.name: entry for entry in ENTRIES}
SHORT = (0, 1, 2, 31, 32, 33, 1000)
MEDIUM = 3 * SMALLEST_CHUNK + 77
GUARD = 19


def over(entries):
    return pytest.mark.parametrize("entry", entries, ids=[entry.name for entry in entries])


def results(value):
    return value if isinstance(value, tuple) else (value,)


def make(entry, rng, n, dtype=None):
    """The inputs, what they should be afterwards, and the results."""
    arrays = entry.inputs(rng, min(max(n, entry.shortest), entry.longest), np.dtype(dtype or entry.dtypes[0]))
    after = [array.copy() for array in arrays]
    return arrays, after, results(entry.expect(*after))


def compare(found, expected):
    for one, wanted in zip(results(found), expected, strict=True):
        assert_same(one, wanted)


def as_out(ranges):
    return ranges[0] if len(ranges) == 1 else tuple(ranges)


def check(entry, rng, n, dtype=None, wrap=pc.asvector):
    arrays, after, expected = make(entry, rng, n, dtype)
    ranges = [wrap(array) for array in arrays]
    found = entry.run(*ranges)
    compare(found, expected)
    compare(tuple(ranges), after)
    return results(found)


class Guarded:
    """A slice of a vector whose other elements must not change."""

    def __init__(self, rng, values, shift, step):
        self.around = any_bits(rng, 2 * GUARD + shift + len(values) * abs(step), values.dtype)
        self.places = slice(GUARD + shift, len(self.around) - GUARD, abs(step))
        self.order = slice(None, None, np.sign(step))
        self.around[self.places][self.order] = values
        self.whole = pc.asvector(self.around)
        self.range = self.whole[self.places][self.order]

    def assert_holds(self, values):
        self.around[self.places][self.order][: len(values)] = values
        assert_same(self.whole, self.around)


@over(ENTRIES)
def test_lengths(entry, strategy, rng, tiles):
    for n in (*SHORT, MEDIUM):
        check(entry, rng, n)
    if entry.tuned:
        # Tiles, blocks of the look-back, and the first split into chunks.
        edges = {2 * SMALLEST_CHUNK} | {tile * count for tile in tiles for count in (1, 2, 32, 33, 64)}
        for n in sorted(edge + near for edge in edges for near in (-1, 0, 1)):
            check(entry, rng, n)


@pytest.mark.parametrize(
    ("entry", "dtype"),
    [
        pytest.param(e, dtype, id=f"{e.name}-{np.dtype(dtype).name}")
        for e in ENTRIES
        for dtype in e.dtypes[1:]
    ],
)
def test_types(entry, dtype, rng):
    for n in (33, MEDIUM):
        check(entry, rng, n, dtype)


def check_slices(entry, rng, shift, step, lengths=(5, MEDIUM)):
    for n in lengths:
        arrays, after, expected = make(entry, rng, n)
        inputs = [Guarded(rng, array, shift + place, step) for place, array in enumerate(arrays)]
        # Each output has three elements to spare.
        outs = [
            Guarded(rng, any_bits(rng, len(e) + 3, e.dtype), shift, step) for e in expected[: entry.outputs]
        ]
        keywords = {"out": as_out([out.range for out in outs])} if outs else {}
        compare(entry.run(*(each.range for each in inputs), **keywords), expected)
        for guarded, values in zip(inputs + outs, [*after, *expected], strict=False):
            guarded.assert_holds(values)


@over(ENTRIES)
def test_offset_slices(entry, strategy, rng):
    for shift in (0, 1):
        check_slices(entry, rng, shift, 1)


@over(TUNED)
def test_strided_slices(entry, rng):
    """Each needs a build, so the composed algorithms have theirs in tests/oclgrind, where that is cheap."""
    for step in (3, -1):
        check_slices(entry, rng, 0, step)


@over([entry for entry in ENTRIES if entry.outputs])
def test_output_overlapping_an_input(entry, strategy, rng):
    for place in range(len(make(entry, rng, 1)[0])):
        for shift in (0, 8, -8):
            arrays, _, expected = make(entry, rng, MEDIUM)
            array, wanted = arrays[place], expected[min(place, entry.outputs - 1)]
            memory = pc.zeros(max(array.nbytes, wanted.nbytes) + 16, np.uint8)
            ranges = [pc.asvector(each) for each in arrays]
            ranges[place] = pc.copy(array, out=memory[8 : 8 + array.nbytes].view(array.dtype))
            outs = [pc.empty(len(each), each.dtype) for each in expected[: entry.outputs]]
            outs[min(place, entry.outputs - 1)] = memory[8 + shift :][: wanted.nbytes].view(wanted.dtype)
            compare(entry.run(*ranges, out=as_out(outs)), expected)


@over([entry for entry in ENTRIES if entry.outputs])
def test_short_output_changes_nothing(entry, strategy, rng):
    arrays, _, expected = make(entry, rng, MEDIUM)
    for short in range(entry.outputs):
        lengths = [len(each) - (place == short) for place, each in enumerate(expected[: entry.outputs])]
        outs = [
            Guarded(rng, any_bits(rng, n, e.dtype), 0, 1) for n, e in zip(lengths, expected, strict=False)
        ]
        with pytest.raises(ValueError, match="too short"):
            entry.run(*map(pc.asvector, arrays), out=as_out([out.range for out in outs]))
        for out in outs:
            out.assert_holds(out.around[:0])


def strided(array):
    spaced = np.zeros(2 * len(array), array.dtype)[::-2]
    spaced[...] = array
    return spaced


def unaligned(array):
    shifted = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype)
    shifted[...] = array
    return shifted


@over(ENTRIES)
def test_host_data(entry, rng):
    for form in (np.copy, strided, unaligned):
        # A CPU takes a long strided array where it lies, which needs the builds of `test_strided_slices`.
        longest = MEDIUM if entry.tuned or form is not strided else 1000
        for n in (0, 33, longest):
            found = check(entry, rng, n, wrap=form)
            assert not any(isinstance(each, pc.Vector) for each in found)
        if entry.outputs:
            arrays, _, expected = make(entry, rng, longest)
            before = [any_bits(rng, len(each) + 3, each.dtype) for each in expected[: entry.outputs]]
            outs = [form(each) for each in before]
            compare(entry.run(*map(pc.asvector, arrays), out=as_out(outs)), expected)
            for out, old, wanted in zip(outs, before, expected, strict=False):
                assert_same(out, np.concatenate([wanted, old[-3:]]))


@over(ENTRIES)
def test_pyopencl_arrays(entry, rng, queue):
    cl_array = pytest.importorskip("pyopencl.array")
    theirs = queue.to_pyopencl()

    def with_offset(array):
        return cl_array.to_device(theirs, np.concatenate([np.zeros(3, array.dtype), array]))[3:]

    for n in (0, 1000):
        check(entry, rng, n, wrap=with_offset)


@over(ENTRIES)
def test_out_of_order_queue(entry, rng, context):
    try:
        unordered = pc.Queue(context, out_of_order=True)
    except pc.UnsupportedError:
        pytest.skip("the device has no out-of-order queues")
    arrays, after, expected = make(entry, rng, MEDIUM)
    ranges = [pc.asvector(array) for array in arrays]
    compare(entry.run(*ranges, on=unordered), expected)
    compare(tuple(ranges), after)
