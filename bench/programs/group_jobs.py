"""Groups, joins and float atomics: their data, and what NumPy makes of it."""

from dataclasses import dataclass

import numpy as np

from bench.programs.program import Program

# Peers add float32 values one by one, in float32, and so do atomics.
OUR_TOLERANCE, ATOMIC_TOLERANCE = 1e-5, 2e-2


@dataclass(frozen=True)
class Job:
    """`groups` is a count, or a sixteenth of the rows if 0."""

    call: str
    groups: int
    keys: str = "usual"  # "usual", "other", "dense", "sparse", "zipf" or "colliding"
    is_whole_program: bool = False

    @property
    def name(self) -> str:
        groups = f"{self.groups:,} keys" if self.groups else "a sixteenth as many keys"
        return f"{self.call}, {groups}" + ("" if self.keys == "usual" else f", {self.keys}")


# The usual keys are dense int32 on a GPU, and sparse int64 on a CPU.
JOBS = [
    *(Job("sum", groups, is_whole_program=groups != 10**5) for groups in (100, 10**4, 10**5, 1 << 22)),
    Job("four_aggregates", 100),
    Job("factorize", 10**5, "sparse"),
    Job("count", 10**5, "sparse", True),
    Job("join", 0, "usual", True),
    Job("isin", 0),
    *(Job("atomic_add", groups, "dense", groups < 1 << 22) for groups in (100, 10**4, 1 << 22)),
    *(Job("sum", groups, "other") for groups in (100, 10**5)),
    Job("join", 0, "other"),
    Job("sum", 1),
    Job("sum", 10**5, "zipf"),
    Job("sum", 10**5, "colliding"),
]


def _prepared(job: Job, size: int, on_cpu: bool) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """A job's inputs and results."""
    rng, groups = np.random.default_rng(1), job.groups or max(size // 16, 1)
    if job.keys == "colliding":
        names = np.arange(groups) << 32
    elif job.keys == "sparse" or (job.keys != "dense" and on_cpu != (job.keys == "other")):
        names = np.unique(rng.integers(-(2**62), 2**62, groups))
    else:
        names = np.arange(groups, dtype=np.int32)
    shuffled = rng.permutation(len(names))
    if job.keys == "zipf":
        rows = np.minimum((len(names) + 1.0) ** rng.random(size), len(names)).astype(np.int64) - 1
    else:
        rows = rng.integers(0, len(names), size)
    codes = shuffled[rows]
    keys = names[codes]
    if job.call == "join":
        return [keys, names[shuffled]], [np.arange(size), rows]
    if job.call == "isin":  # Half of the keys are there.
        others = names[shuffled] + np.where(np.arange(len(names)) % 2, len(names), 0).astype(names.dtype)
        return [keys, others], [np.isin(names, others)[codes]]

    counts = np.bincount(codes, minlength=len(names))
    seen = counts > 0
    if job.call == "count":
        return [keys], [names[seen], counts[seen]]
    if job.call == "factorize":
        return [keys], [(np.cumsum(seen) - 1)[codes], names[seen]]
    values = rng.random(size, np.float32)
    sums = np.bincount(codes, values, len(names))
    if job.call == "atomic_add":
        return [keys, values, np.zeros(len(names), np.float32)], [sums]
    if job.call == "sum":
        return [keys, values], [names[seen], sums[seen]]
    least, greatest = np.ones(len(names), np.float32), np.zeros(len(names), np.float32)
    np.minimum.at(least, codes, values)
    np.maximum.at(greatest, codes, values)
    return [keys, values], [names[seen], sums[seen], sums[seen] / counts[seen], least[seen], greatest[seen]]


def _program(job: Job) -> Program:
    expected = []

    def inputs(size, on_cpu):
        arrays, expected[:] = _prepared(job, size, on_cpu)
        return arrays

    def check(arrays, found, is_ours):
        if found[0] is None:  # There is a row for every number up to the greatest key.
            found = [expected[0], *(each[expected[0]] for each in found[1:])]
        tolerance = OUR_TOLERANCE if is_ours and job.call != "atomic_add" else ATOMIC_TOLERANCE
        for column, wanted in zip(found, expected, strict=True):
            if wanted.dtype == np.float64:
                np.testing.assert_allclose(column, wanted, tolerance)
            else:
                assert np.array_equal(column, wanted)

    marks = ("groups", "programs") if job.is_whole_program else ("groups",)
    return Program(job.name, f"group_{job.call}", inputs, check, marks)


PROGRAMS = list(map(_program, JOBS))
