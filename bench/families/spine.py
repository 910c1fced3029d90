"""The linear algorithms that are one primitive each. They take elements of any size, for cliffs.py."""

from dataclasses import replace

import numpy as np

import pycompute as pc
from bench.case import Case
from bench.checks import (
    assert_mapped,
    assert_running_sums,
    assert_same,
    assert_segment_sums,
    assert_selected,
    changes,
)
from bench.data import float_steps, floats, runs_of_16, words
from bench.parallel import CACHED_BLOCK, blocks, each_block
from bench.traffic import once_each


def numpy_transform(x, out):
    np.add(np.multiply(x, 2, out=out), 1, out=out)


def numpy_transform_in_blocks(x, out):
    for part in blocks(len(x), CACHED_BLOCK):
        numpy_transform(x[part], out[part])


def numpy_einsum(x):
    """Its plain vector loop is quicker than the pairwise one of `sum`, and short rows keep it accurate."""
    whole = len(x) // 1024 * 1024
    return np.einsum("ij->i", x[:whole].reshape(-1, 1024)).sum() + x[whole:].sum()


def half_way(x):
    """Half of all unsigned integers of this size lie below it."""
    return 1 << (8 * x.dtype.itemsize - 1)


def our_copy_if(x, out):
    limit = half_way(x)
    return len(pc.copy_if(x, lambda a: a < limit, out=out))


def numpy_indexing(x, out):
    kept = x[x < half_way(x)]
    out[: len(kept)] = kept
    return len(kept)


def numpy_copy_if(x, out):
    # Faster than x[mask], which branches on every element. Any mode but "raise" writes `out` directly.
    kept = np.flatnonzero(x < half_way(x))
    x.take(kept, out=out[: len(kept)], mode="clip")
    return len(kept)


def numpy_copy_if_in_blocks(x, out):
    kept = 0
    for part in blocks(len(x), CACHED_BLOCK):
        kept += numpy_copy_if(x[part], out[kept:])
    return kept


def heads(keys):
    return np.concatenate(([0], np.flatnonzero(keys[1:] != keys[:-1]) + 1))


def numpy_reduce_by_key(keys, values, out_keys, out_totals):
    starts = heads(keys)
    keys.take(starts, out=out_keys[: len(starts)], mode="clip")
    np.add.reduceat(values, starts, out=out_totals[: len(starts)])
    return len(starts)


def assert_reduced_by_key(keys, values, out_keys, totals):
    assert_selected(keys, changes(keys), out_keys)
    assert_segment_sums(values, changes(keys), totals, tolerance=1e-5)


def assert_sum(x, total):
    wide = np.float64 if x.dtype.kind == "f" else np.uint64
    sums = each_block(len(x), lambda part: x[part].sum(dtype=wide))
    assert_same(total, np.sum(sums, keepdims=True), tolerance=1e-4)


def summing(name, values, total):
    return Case(
        name,
        inputs=(values,),
        returns=total,
        ours=pc.reduce,
        numpy=np.add.reduce,
        verify=assert_sum,
        moved=once_each,
    )


def scanning(name, values, dtype):
    return Case(
        name,
        inputs=(values,),
        outputs=(dtype,),
        ours=lambda x, out: pc.inclusive_scan(x, out=out),
        numpy=lambda x, out: np.cumsum(x, dtype=out.dtype, out=out),
        verify=assert_running_sums,
        moved=once_each,
    )


TRANSFORM = Case(
    "transform",
    inputs=(floats,),
    outputs=(np.float32,),
    ours=lambda x, out: pc.transform(x, lambda a: a * 2 + 1, out=out),
    numpy=numpy_transform,
    verify=lambda x, result: assert_mapped(x, result, lambda a: a * 2 + 1),
    moved=once_each,
)
REDUCE = summing("reduce", floats, np.float32)
COPY_IF = Case(
    "copy_if",
    inputs=(words,),
    outputs=(np.uint32,),
    returns=np.int64,
    trims=True,
    ours=our_copy_if,
    numpy=numpy_copy_if,
    verify=lambda x, kept: assert_selected(x, lambda part: x[part] < half_way(x), kept),
    moved=once_each,
)

CASES = [
    Case(
        "copy",
        inputs=(words,),
        outputs=(np.uint32,),
        ours=lambda x, out: pc.copy(x, out=out),
        numpy=lambda x, out: np.copyto(out, x),
        verify=lambda x, result: assert_same(result, x),
        moved=once_each,
    ),
    TRANSFORM,
    replace(TRANSFORM, name="transform_beside_blocks", numpy=numpy_transform_in_blocks),
    REDUCE,
    replace(REDUCE, name="reduce_beside_einsum", numpy=numpy_einsum),
    summing("reduce_uint32", words, np.uint64),
    scanning("inclusive_scan", words, np.uint32),
    scanning("inclusive_scan_float32", float_steps, np.float32),
    COPY_IF,
    replace(COPY_IF, name="copy_if_beside_indexing", numpy=numpy_indexing),
    replace(COPY_IF, name="copy_if_beside_blocks", numpy=numpy_copy_if_in_blocks),
    Case(
        "reduce_by_key",
        inputs=(runs_of_16, floats),
        outputs=(np.uint32, np.float32),
        returns=np.int64,
        trims=True,
        ours=lambda keys, values, *out: len(pc.reduce_by_key(keys, values, out=out)[0]),
        numpy=numpy_reduce_by_key,
        verify=assert_reduced_by_key,
        moved=once_each,
    ),
]
