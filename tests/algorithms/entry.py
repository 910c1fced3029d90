"""One row of the conformance table. Each file in `table` has a list of them called ENTRIES."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Entry:
    name: str  # the algorithm, then optionally "-" and a variant
    inputs: Callable  # (rng, n, dtype) -> a tuple of arrays
    run: Callable  # (*ranges, **keywords) -> what the algorithm returns
    expect: Callable  # (*copies of the arrays) -> the same from NumPy or a loop, changing them in place alike
    dtypes: tuple = ("i4",)  # the first is used for everything but the test of types
    outputs: int = 0  # ranges that `out=` takes
    tuned: bool = False  # whether it stands for a primitive, and so is tried harder under each strategy
    staged: bool = False  # whether it is a sequence of plans, and blocks between them
    shortest: int = 0  # shorter input is an error, which the algorithm's own tests check
    longest: int = 1 << 30  # for a slow oracle


def calling(algorithm, *arguments, **options):
    return lambda *ranges, **keywords: algorithm(*ranges, *arguments, **options, **keywords)


def all_entries():
    files = sorted(Path(__file__).with_name("table").glob("*.py"))
    modules = [importlib.import_module(f"tests.algorithms.table.{file.stem}") for file in files]
    return [entry for module in modules for entry in module.ENTRIES]
