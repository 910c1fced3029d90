from types import SimpleNamespace

import pytest

from pycompute._native import register
from pycompute.runtime.plans import compiler as plan_compiler
from pycompute.runtime.plans.builder import PlanBuilder


@pytest.fixture
def slow(monkeypatch):
    """Counts the calls that ran Python: `compiled` for a plan, and `bound` for one without."""
    counts, run = SimpleNamespace(compiled=0, bound=0), PlanBuilder.run

    def compile_plan(*args):
        counts.compiled += 1
        return plan_compiler.compile_plan(*args)

    def run_bound(*args):
        counts.bound += 1
        return run(*args)

    monkeypatch.setattr(PlanBuilder, "run", run_bound)
    register(compile_plan=compile_plan)
    yield counts
    register(compile_plan=plan_compiler.compile_plan)


@pytest.fixture
def planned(slow):
    """Makes a call twice, and checks that the second ran by a plan that was already there."""

    def repeat(call):
        call()
        slow.compiled = slow.bound = 0
        call()
        assert (slow.compiled, slow.bound) == (0, 0)

    return repeat
