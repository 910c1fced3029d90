"""Turns each test of a traced value into a branch of the IR.

A region is code that can be run again from its start, such as the arms of an `if`, or a call of code that the
tracer cannot see into. It is run once for each way through the tests that it meets, and its paths are joined
at its end. So only the tests of one region multiply, and an `if` has one.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple, NoReturn, TypeVar

from pycompute.compiler.frontend.control.joins import Join
from pycompute.compiler.frontend.control.state import Snapshot, Variables
from pycompute.compiler.frontend.tracer import LimitError, Retrace, Tracer, current, refusal
from pycompute.compiler.frontend.values.traced import Traced, index_of
from pycompute.compiler.ir.code import If, Jump, Label

_T = TypeVar("_T")
MAX_PATHS = 256


class Left(BaseException):
    """The path has jumped elsewhere, so nothing more of it runs here."""


class _Exit(BaseException):
    """A jump that passes no branch, and so is only the host's."""

    def __init__(self, target: BranchRegion, value: Any) -> None:
        self.target, self.value = target, value


class _Test(NamedTuple):
    branch: If
    outcome: bool
    facts: int  # how many held before it
    effects: int  # and how many the path had made


class BranchRegion:
    def __init__(self, tracer: Tracer, site: Hashable, roots: Iterable[Any], is_loop: bool) -> None:
        self.site, self.is_loop, self.serial = site, is_loop, next(tracer.serials)
        self.is_on_host = site in tracer.on_host and not is_loop
        self.arrivals: list[tuple[list[Any], Snapshot]] = []
        self.path: list[_Test] = []
        self.effects: list[Any] = []
        self.met = self.effects_met = 0  # how many tests and effects this run has come to
        self.uses_older_iterator = False
        self._tracer, self._result = tracer, Variables()
        self._roots = [self._result, *tracer.frames]
        self._entry = None if self.is_on_host else Snapshot(self._roots, Snapshot(roots) if roots else None)

    @property
    def has_branched(self) -> bool:
        return bool(self.path or self.arrivals or self.is_loop)

    def arrive(self, value: Any) -> None:
        self._result["value"] = value
        self.arrivals.append(([], Snapshot(self._roots, self._entry)))
        self._tracer.block.append(self.arrivals[-1][0])

    def explore(self, run: Callable[[BranchRegion], Any]) -> Any:
        tracer = self._tracer
        block, facts = tracer.block, len(tracer.facts)
        try:
            for _ in range(MAX_PATHS):
                try:
                    value = self.attempt(run)
                    if not (self.path or self.arrivals):
                        self._require_repeatable(self.is_loop)
                        return value
                    self.arrive(value)
                except Left:
                    pass
                self._require_repeatable(self.has_branched)
                if not self._take_next_path():
                    break
            else:
                raise _too_many_paths()
        except Exception:
            if self.has_branched:  # only some elements would raise
                tracer.host_error = None
            raise
        finally:
            tracer.block = block
        tracer.forget(facts)
        return self._joined()

    def attempt(self, run: Callable[[BranchRegion], Any]) -> Any:
        try:
            return run(self)
        except _Exit as exit:
            if exit.target is not self:
                raise
            return exit.value

    def _require_repeatable(self, is_repeated: bool) -> None:
        if self.met < len(self.path):
            raise refusal("the function did something else when it was run again; it must be pure")
        if is_repeated and self.uses_older_iterator:
            raise Retrace(self.site, "an iterator cannot advance under a traced test; loop over a range")

    def _take_next_path(self) -> bool:
        """Depth first, and true before false."""
        while self.path and not self.path[-1].outcome:
            self.path.pop()
        if not self.path:
            return False
        test = self.path[-1] = self.path[-1]._replace(outcome=False)
        tracer = self._tracer
        tracer.block, self.met, self.effects_met = test.branch.otherwise, 0, 0
        tracer.forget(test.facts)
        del self.effects[test.effects :]
        assert self._entry is not None
        self._entry.restore()
        return True

    def _joined(self) -> Any:
        if not self.arrivals:
            raise Left
        tracer = self._tracer
        join = Join([state for _, state in self.arrivals], self.site)
        for block, state in self.arrivals:
            with tracer.inside(block, is_here=False):
                join.assign(state)
        tracer.block.append(Label(self.serial))
        join.install()
        return self._result["value"]


def in_region(
    site: Hashable, run: Callable[[BranchRegion], Any], roots: Iterable[Any] = (), is_loop: bool = False
) -> Any:
    """What `run` gives, joined over its paths. It may change the frames' variables and its `roots`."""
    tracer = current()
    region = BranchRegion(tracer, site, roots, is_loop)
    if region.is_on_host:  # its tests are those of the region around it
        return region.attempt(run)
    tracer.regions.append(region)
    try:
        return region.explore(run)
    finally:
        tracer.regions.pop()


def branch(site: Hashable, condition: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    """`then() if condition else otherwise()`, for a bool of the host's or a traced one."""
    known = condition if type(condition) is not Traced else _known(condition)
    if known is not None:
        return then() if known else otherwise()
    return in_region(site, lambda _: then() if decide(condition) else otherwise())


def _known(condition: Traced) -> bool | None:
    tracer, place = current(), index_of(condition)
    if any(region.met < len(region.path) for region in tracer.regions):
        return None  # a test that is run again must be counted again
    low, high = condition._bounds or (0, 1)
    return bool(low) if low == high else tracer.facts.get(("known", place))


def decide(condition: Traced) -> bool:
    """The outcome of a test on this path."""
    tracer, place = current(), index_of(condition)
    tracer.count_work()
    region = tracer.regions[-1]
    low, high = condition._bounds or (0, 1)
    known: bool | None = bool(low) if low == high else tracer.facts.get(("known", place))
    is_repeated = region.met < len(region.path)
    if known is not None and not (is_repeated and region.path[region.met].branch.condition == place):
        return known
    if not is_repeated:
        if len(region.path) >= MAX_PATHS:
            raise _too_many_paths()
        region.path.append(_Test(If(place, [], []), True, len(tracer.facts), len(region.effects)))
        tracer.block.append(region.path[-1].branch)
        tracer.block = region.path[-1].branch.then
    outcome = region.path[region.met].outcome
    region.met += 1
    op = tracer.ops[place]
    tracer.facts["known", place] = outcome
    if op.name == "invert":
        tracer.facts["known", op.inputs[0]] = not outcome
    return outcome


def leave(target: BranchRegion, value: Any = None) -> NoReturn:
    """Jump to the end of a region, as `return`, `break` and `continue` do."""
    tracer = current()
    passed = [each for each in tracer.regions if each.serial > target.serial and each.has_branched]
    if not passed:
        raise _Exit(target, value)
    if target.is_on_host:
        raise Retrace(passed[-1].site, tracer.on_host[target.site])
    target.arrive(value)
    tracer.block.append(Jump(target.serial))
    raise Left


def effect(make: Callable[[], _T]) -> _T:
    """Make an operation that must run exactly once.

    A path that repeats another's beginning shares its result.
    """
    regions = current().regions
    for depth, region in enumerate(regions):
        if region.met < len(region.path):
            for inner in regions[depth + 1 :]:
                if inner.has_branched:
                    raise Retrace(
                        inner.site, "a store cannot come before this test; give the test its own `if`"
                    )
            region.effects_met += 1
            result: _T = region.effects[region.effects_met - 1]
            for inner in regions[depth + 1 :]:
                inner.effects.append(result)
            return result
    result = make()
    for region in regions:
        region.effects.append(result)
    return result


def note_iterator(value: Any, sources: Iterable[Any] = ()) -> None:
    """Record when an iterator was made. It counts as old as the oldest one that it draws from."""
    tracer = current()
    if id(value) not in tracer.births:
        ages = [tracer.births[id(each)][1] for each in sources if id(each) in tracer.births]
        tracer.births[id(value)] = value, min(ages, default=next(tracer.serials))


def advance(value: Any) -> None:
    """Note the use of an object whose state no snapshot holds, if it is one."""
    tracer = current()
    if id(value) in tracer.births:
        for region in tracer.regions:
            region.uses_older_iterator |= region.serial > tracer.births[id(value)][1]


def _too_many_paths() -> LimitError:
    return LimitError(
        f"more than {MAX_PATHS} paths lead through code that the tracer cannot follow line by line. That is "
        "a function without source text or with a construct such as `with` or `yield`, a library's "
        "function, or branches that change a list's length. Write plain loops in a file, or use np.where, "
        "min, max, & and |"
    )
