"""Random numbers. Each library has its own stream, so a result is checked against its distribution."""

import functools
from statistics import NormalDist

import numpy as np

import pycompute as pc
from bench.case import Case
from bench.data import positions
from bench.parallel import each_block
from bench.traffic import results_only

OURS = pc.random.default_rng(1)
NUMPYS = np.random.Generator(np.random.SFC64(1))  # Its fastest engine.
EDGES = np.arange(1, 8) / 8
NORMAL_EDGES = [NormalDist().inv_cdf(edge) for edge in EDGES]


def falls_evenly(edges, _, values):
    """The edges cut the distribution into equal parts. An output that was not written lies in just one."""

    def count(part):
        block = values[part]
        return [np.count_nonzero(np.isfinite(block)), *(np.count_nonzero(block < edge) for edge in edges)]

    finite, *below = np.sum(each_block(len(values), count), axis=0) / len(values)
    shares = np.arange(1, len(edges) + 1) / (len(edges) + 1)
    if not (finite == 1 and np.all(abs(below - shares) < 3 / np.sqrt(len(values)))):
        raise AssertionError(f"{below} of the values lie below {edges}")


def is_shuffled(original, shuffled):
    seen = np.zeros(len(original), bool)
    seen[shuffled] = True
    if not seen.all():
        raise AssertionError("the shuffle lost elements")
    falls_evenly(EDGES * len(original), None, shuffled[: len(shuffled) // 2])


def draw(name, dtype, edges, ours, numpy):
    """The input gives only the length."""
    return Case(
        name,
        inputs=(positions,),
        outputs=(dtype,),
        ours=lambda _, out: ours(out),
        numpy=lambda _, out: numpy(out),
        verify=functools.partial(falls_evenly, edges),
        moved=results_only,
    )


def numpy_uniform(out):
    NUMPYS.random(dtype=out.dtype, out=out)


def numpy_normal(out):
    NUMPYS.standard_normal(dtype=out.dtype, out=out)


def raw(name, engine, top):
    def numpy(out):
        np.copyto(out, NUMPYS.integers(top, size=len(out), dtype=np.uint32))

    return draw(name, np.uint32, EDGES * top, lambda out: engine.random_raw(out=out), numpy)


CASES = [
    draw("random_uniform", np.float32, EDGES, lambda out: OURS.random(out=out), numpy_uniform),
    draw("random_uniform_float64", np.float64, EDGES, lambda out: OURS.random(out=out), numpy_uniform),
    draw("random_normal", np.float32, NORMAL_EDGES, lambda out: OURS.normal(out=out), numpy_normal),
    draw("random_normal_float64", np.float64, NORMAL_EDGES, lambda out: OURS.normal(out=out), numpy_normal),
    draw(
        "random_integers",
        np.uint32,
        EDGES * 1000,
        lambda out: OURS.integers(1000, out=out),
        lambda out: np.copyto(out, NUMPYS.integers(1000, size=len(out), dtype=np.uint32)),
    ),
    draw(
        "random_bernoulli",
        np.uint8,
        [1],
        lambda out: OURS.bernoulli(0.5, out=out),
        lambda out: np.less(NUMPYS.random(len(out), np.float32), 0.5, out=out),
    ),
    draw(
        "random_choice",
        np.uint32,
        EDGES * 1000,
        lambda out: OURS.choice(1000, out=out),
        lambda out: np.copyto(out, NUMPYS.choice(1000, len(out)), casting="unsafe"),
    ),
    raw("random_philox", pc.random.Philox(1), 2**32),
    raw("random_threefry", pc.random.Threefry(1), 2**32),
    raw("random_mt19937", pc.random.MT19937(1), 2**32),
    raw("random_minstd", pc.random.LinearCongruential(1), 2**31),
    Case(
        "random_shuffle",
        inputs=(positions,),
        in_place=True,
        ours=lambda x: pc.random_shuffle(x, OURS),
        numpy=NUMPYS.shuffle,
        verify=is_shuffled,
    ),
]
