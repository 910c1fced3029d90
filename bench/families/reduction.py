"""Reductions and scans: of a whole range, by key and by segment."""

import numpy as np

import pycompute as pc
from bench.case import Case
from bench.checks import assert_running_sums, assert_segment_sums, everywhere, require, starts
from bench.data import (
    digits,
    floats,
    middling_segments,
    one_segment,
    positions,
    runs_of_16,
    tiny_segments,
    words,
)
from bench.families.spine import heads
from bench.traffic import once_each


def numpy_segmented_reduce(offsets, x, out):
    return len(np.add.reduceat(x, offsets[:-1], dtype=out.dtype, out=out[:-1]))


def segmented(name, offsets):
    return Case(
        name,
        inputs=(offsets, floats),
        outputs=(np.float32,),
        returns=np.int64,
        trims=True,
        ours=lambda offsets, x, out: len(pc.segmented_reduce(x, offsets, out=out)),
        numpy=numpy_segmented_reduce,
        # CUB sums one segment with few accumulators, and so loses digits on a huge one.
        verify=lambda offsets, x, totals: assert_segment_sums(x, starts(offsets), totals, tolerance=1e-3),
        moved=once_each,
    )


def numpy_inclusive_scan_by_key(keys, values, out):
    firsts = heads(keys)
    np.copyto(out, values)
    out[firsts[1:]] -= np.add.reduceat(values, firsts, dtype=np.uint32)[:-1]
    np.cumsum(out, out=out)


def numpy_exclusive_scan_by_key(keys, values, out):
    numpy_inclusive_scan_by_key(keys, values, out)
    out -= values


def numpy_segmented_scan(x, offsets, out):
    np.copyto(out, x)
    out[offsets[1:-1]] -= np.add.reduceat(x, offsets[:-1], dtype=np.uint32)[:-1]
    np.cumsum(out, out=out)


def assert_segments_scanned(x, offsets, sums):
    def steps_agree(part):
        return np.where(starts(offsets)(part)[1:], sums[part][1:], np.diff(sums[part])) == x[part][1:]

    require(len(sums) == len(x) and sums[0] == x[0], "a wrong start or length", sums)
    require(everywhere(len(x), steps_agree), "not the segments' running sums", sums)


def segmented_scan(name, offsets):
    return Case(
        name,
        inputs=(words, offsets),
        outputs=(np.uint32,),
        ours=lambda x, offsets, out: pc.segmented_inclusive_scan(x, offsets, out=out),
        numpy=numpy_segmented_scan,
        verify=assert_segments_scanned,
        moved=once_each,
    )


def numpy_run_length_encode(x, out_values, out_counts):
    firsts = heads(x)
    x.take(firsts, out=out_values[: len(firsts)], mode="clip")
    out_counts[: len(firsts)] = np.diff(firsts, append=len(x))
    return len(firsts)


CASES = [
    Case(
        "accumulate",
        inputs=(words,),
        returns=np.uint32,
        ours=lambda x: pc.accumulate(x, dtype=np.uint32),
        numpy=lambda x: x.sum(dtype=np.uint32),
    ),
    Case(
        "accumulate_float32",
        inputs=(floats,),
        returns=np.float32,
        ours=pc.accumulate,
        numpy=lambda x: np.cumsum(x)[-1],
    ),
    Case(
        "transform_reduce",
        inputs=(words,),
        returns=np.uint32,
        ours=lambda x: pc.transform_reduce(x, lambda a: a * a, dtype=np.uint32),
        numpy=lambda x: x @ x,
    ),
    Case(
        "inner_product",
        inputs=(words, positions),
        returns=np.uint32,
        ours=lambda x, y: pc.inner_product(x, y, dtype=np.uint32),
        numpy=np.dot,
    ),
    Case(
        "count",
        inputs=(digits,),
        returns=np.int64,
        ours=lambda x: pc.count(x, 3),
        numpy=lambda x: np.count_nonzero(x == 3),
    ),
    Case(
        "count_if",
        inputs=(words,),
        returns=np.int64,
        ours=lambda x: pc.count_if(x, lambda a: a < 2**31),
        numpy=lambda x: np.count_nonzero(x < 2**31),
    ),
    Case("min_element", inputs=(words,), returns=np.int64, ours=pc.min_element, numpy=np.argmin),
    Case("max_element", inputs=(words,), returns=np.int64, ours=pc.max_element, numpy=np.argmax),
    Case("max_element_rising", inputs=(positions,), returns=np.int64, ours=pc.max_element, numpy=np.argmax),
    Case(
        "minmax_element",
        inputs=(words,),
        returns=np.int64,  # Both positions count in their difference.
        ours=lambda x: np.subtract(*pc.minmax_element(x)),
        numpy=lambda x: x.argmin() - x.argmax(),
    ),
    Case(
        "partial_sum",
        inputs=(words,),
        outputs=(np.uint32,),
        ours=lambda x, out: pc.partial_sum(x, out=out),
        numpy=lambda x, out: np.cumsum(x, dtype=np.uint32, out=out),
        verify=assert_running_sums,
    ),
    Case(
        "inclusive_scan_by_key",
        inputs=(runs_of_16, words),
        outputs=(np.uint32,),
        ours=lambda keys, values, out: pc.inclusive_scan_by_key(keys, values, out=out),
        numpy=numpy_inclusive_scan_by_key,
    ),
    Case(
        "exclusive_scan_by_key",
        inputs=(runs_of_16, words),
        outputs=(np.uint32,),
        ours=lambda keys, values, out: pc.exclusive_scan_by_key(keys, values, out=out),
        numpy=numpy_exclusive_scan_by_key,
    ),
    Case(
        "run_length_encode",
        inputs=(runs_of_16,),
        outputs=(np.uint32, np.uint32),
        returns=np.int64,
        trims=True,
        ours=lambda x, *out: len(pc.run_length_encode(x, out=out)[0]),
        numpy=numpy_run_length_encode,
    ),
    segmented("segmented_reduce", middling_segments),
    segmented("segmented_reduce_tiny", tiny_segments),
    segmented("segmented_reduce_huge", one_segment),
    segmented_scan("segmented_scan", middling_segments),
    segmented_scan("segmented_scan_tiny", tiny_segments),
    segmented_scan("segmented_scan_huge", one_segment),
]
