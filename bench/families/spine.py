"""The algorithms that are one primitive each."""

import numpy as np

import pycompute as pc
from bench.case import Case, assert_stable_order
from bench.data import floats, positions, runs_of_16, words


def our_copy_if(x, out):
    return len(pc.copy_if(x, lambda a: a < 2**31, out=out))


def numpy_indexing(x, out):
    kept = x[x < 2**31]
    out[: len(kept)] = kept
    return len(kept)


def numpy_copy_if(x, out):
    # Faster than x[mask], which branches on every element. Any mode but "raise" writes `out` directly.
    kept = np.flatnonzero(x < 2**31)
    x.take(kept, out=out[: len(kept)], mode="clip")
    return len(kept)


def numpy_sort_by_key(keys, values):
    order = np.argsort(keys, kind="stable")
    keys[:] = keys.take(order)
    values[:] = values.take(order)


def numpy_reduce_by_key(keys, values, out_keys, out_totals):
    starts = np.concatenate(([0], np.flatnonzero(keys[1:] != keys[:-1]) + 1))
    keys.take(starts, out=out_keys[: len(starts)], mode="clip")
    np.add.reduceat(values, starts, out=out_totals[: len(starts)])
    return len(starts)


CASES = [
    Case(
        "copy",
        inputs=(words,),
        outputs=(np.uint32,),
        ours=lambda x, out: pc.copy(x, out=out),
        numpy=lambda x, out: np.copyto(out, x),
    ),
    Case(
        "transform",
        inputs=(floats,),
        outputs=(np.float32,),
        ours=lambda x, out: pc.transform(x, lambda a: a * 2 + 1, out=out),
        numpy=lambda x, out: np.add(np.multiply(x, 2, out=out), 1, out=out),
    ),
    Case(
        "reduce",
        inputs=(floats,),
        returns=np.float32,
        tolerance=1e-4,
        ours=pc.reduce,
        numpy=np.add.reduce,
        reference=lambda x: x.sum(dtype=np.float64),
    ),
    Case("reduce_uint32", inputs=(words,), returns=np.uint64, ours=pc.reduce, numpy=np.add.reduce),
    Case(
        "inclusive_scan",
        inputs=(words,),
        outputs=(np.uint32,),
        ours=lambda x, out: pc.inclusive_scan(x, out=out),
        numpy=lambda x, out: np.cumsum(x, dtype=np.uint32, out=out),
    ),
    Case(
        "copy_if",
        inputs=(words,),
        outputs=(np.uint32,),
        returns=np.int64,
        trims=True,
        ours=our_copy_if,
        numpy=numpy_copy_if,
    ),
    Case(
        "copy_if_beside_indexing",
        inputs=(words,),
        outputs=(np.uint32,),
        returns=np.int64,
        trims=True,
        ours=our_copy_if,
        numpy=numpy_indexing,
    ),
    Case("sort", inputs=(words,), in_place=True, ours=pc.sort, numpy=np.ndarray.sort),
    Case(
        "sort_by_key",
        inputs=(words, positions),
        in_place=True,
        ours=pc.sort_by_key,
        numpy=numpy_sort_by_key,
        verify=lambda keys, _, sorted_keys, order: assert_stable_order(keys, order, sorted_keys),
    ),
    Case(
        "argsort",
        inputs=(words,),
        outputs=(np.int64,),
        ours=lambda x, out: pc.argsort(x, out=out),
        numpy=lambda x, out: np.copyto(out, np.argsort(x, kind="stable")),
        verify=assert_stable_order,
    ),
    Case(
        "reduce_by_key",
        inputs=(runs_of_16, floats),
        outputs=(np.uint32, np.float32),
        returns=np.int64,
        trims=True,
        tolerance=1e-5,
        ours=lambda keys, values, *out: len(pc.reduce_by_key(keys, values, out=out)[0]),
        numpy=numpy_reduce_by_key,
    ),
]
