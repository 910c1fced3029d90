"""Runs the statements of a function's syntax tree on traced values."""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable, Hashable
from functools import lru_cache
from types import FunctionType
from typing import Any

from pycompute.compiler.frontend.control import loops
from pycompute.compiler.frontend.control.calls import call, fail, is_traced, on_the_host, usable
from pycompute.compiler.frontend.control.expressions import (
    EXPRESSIONS,
    OPERATORS,
    evaluate,
    get_item,
    is_same,
    iterable,
    listed,
    operate,
    set_item,
    truth,
    truth_of,
)
from pycompute.compiler.frontend.control.frames import Frame, local_names
from pycompute.compiler.frontend.control.optional import UNBOUND, required, settled
from pycompute.compiler.frontend.control.regions import BranchRegion, branch, in_region, leave
from pycompute.compiler.frontend.control.source_text import Definition, FunctionNode
from pycompute.compiler.frontend.outside import (
    SEE_THEIR_CALLER,
    OuterFunction,
    original_of,
    outer_store,
    stand_in,
)
from pycompute.compiler.frontend.tracer import Handler, LimitError, current, refusal
from pycompute.compiler.frontend.values.faults import check
from pycompute.compiler.frontend.values.traced import Traced

MAX_RECURSION = 16  # of calls under a traced test


class Closure:
    """A function with its text, and the frame in which it was defined."""

    def __init__(
        self, node: FunctionNode, parent: Frame, defaults: tuple[Any, ...], named: dict[str, Any]
    ) -> None:
        self._node, self._parent, self._defaults, self._named = node, parent, defaults, named
        self.__name__ = getattr(node, "name", "<lambda>")

    def _held(self) -> tuple[Any, ...]:
        return self._parent, self._defaults

    def __call__(self, *args: Any, **options: Any) -> Any:
        return settled(usable(call((current().call_site, self._node), self, args, options)))

    def _interpret(self, site: Hashable, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
        tracer, node, parent = current(), self._node, self._parent
        binder = FunctionType(_binder(node), {}, self.__name__, self._defaults)
        binder.__kwdefaults__, binder.__qualname__ = self._named, self.__name__
        arguments = binder(*args, **options)
        tests = sum(bool(each.path) for each in tracer.regions)
        if (
            tests > MAX_RECURSION
            and sum(each.definition.node is node for each in tracer.frames) > MAX_RECURSION
        ):
            raise LimitError(
                f"{self.__name__} calls itself to a depth that depends on the data; write a loop"
            )
        locate = tracer.locate

        def run(end: BranchRegion) -> Any:
            frame = Frame(
                parent.definition._replace(node=node), local_names(node), parent, site, self.__name__
            )
            frame.variables.update(arguments)
            frame.end = end
            tracer.locate = locate if frame.is_ours else frame.line
            tracer.frames.append(frame)
            try:
                if isinstance(node, ast.Lambda):
                    return evaluate(node.body, frame)
                return execute(node.body, frame)
            finally:
                tracer.frames.pop()

        result = in_region((site, "call"), run, (self, args, options))
        tracer.locate = locate if tracer.frames else tracer.locate
        return result


@lru_cache(maxsize=4096)
def _binder(node: FunctionNode) -> Any:
    """The code of a function with the same parameters, which gives them by name."""
    bare = copy.copy(node.args)
    bare.defaults, bare.kw_defaults = [], [None] * len(bare.kwonlyargs)
    names = [each.arg for each in ast.walk(bare) if isinstance(each, ast.arg)]
    values = ast.Dict([ast.Constant(name) for name in names], [ast.Name(name, ast.Load()) for name in names])
    return eval(
        compile(ast.fix_missing_locations(ast.Expression(ast.Lambda(bare, values))), "", "eval")
    ).__code__


def closure_of(function: OuterFunction, definition: Definition, is_ours: bool) -> Closure:
    original, values = function._original, iter(function.captures)
    root = Frame(definition, frozenset(), None, None, original.__name__)
    root.captures, root.is_ours = dict(zip(function.summary.names, values, strict=False)), is_ours
    defaults = tuple(next(values) for _ in original.__defaults__ or ())
    return Closure(
        definition.node, root, defaults, dict(zip(original.__kwdefaults__ or (), values, strict=True))
    )


def define(node: FunctionNode, frame: Frame) -> Closure:
    defaults = tuple(evaluate(each, frame) for each in node.args.defaults)
    pairs = zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
    return Closure(
        node, frame, defaults, {name.arg: evaluate(value, frame) for name, value in pairs if value}
    )


def execute(statements: list[ast.stmt], frame: Frame) -> None:
    tracer = current()
    for node in statements:
        frame.node = node
        tracer.locate = tracer.locate if frame.is_ours else frame.line
        tracer.visited.add(node)
        tracer.count_work()
        _STATEMENTS[type(node)](node, frame)


def assign(target: Any, value: Any, frame: Frame) -> None:
    if isinstance(target, ast.Name):
        frame.write(target.id, value)
    elif isinstance(target, ast.Subscript):
        set_item(target, frame, evaluate(target.value, frame), evaluate(target.slice, frame), value)
    elif isinstance(target, ast.Attribute):
        _set_attribute(evaluate(target.value, frame), target.attr, value)
    else:
        items, count = listed(value), len(target.elts)
        star = next((place for place, each in enumerate(target.elts) if isinstance(each, ast.Starred)), None)
        if star is not None and len(items) >= count - 1:
            rest = slice(star, star + len(items) - count + 1)
            items[rest] = [items[rest]]
        if len(items) != count:
            raise ValueError(f"cannot unpack {len(items)} values into {count} names")
        for each, item in zip(target.elts, items, strict=True):
            assign(each.value if isinstance(each, ast.Starred) else each, item, frame)


def _set_attribute(owner: Any, name: str, value: Any) -> None:
    if is_traced(owner) and not isinstance(owner, list | dict):
        raise refusal("a traced value cannot be assigned to; store the whole element as a tuple")
    if isinstance(owner, type):
        raise outer_store(f"the class {owner.__name__}")
    setattr(owner, name, value)


def _assign(node: ast.Assign | ast.AnnAssign, frame: Frame) -> None:
    if node.value is not None:
        value = evaluate(node.value, frame)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            assign(target, value, frame)


def _update(node: ast.AugAssign, frame: Frame) -> None:
    target, name = node.target, f"i{OPERATORS[type(node.op)]}"

    def updated(old: Any) -> Any:
        result = operate(node, frame, name, required(old), evaluate(node.value, frame))
        if hasattr(type(old), "_require_unchanged"):
            old._require_unchanged()
        return result

    if isinstance(target, ast.Name):
        frame.write(target.id, updated(frame.read(target.id)))
        return
    owner = evaluate(target.value, frame)
    if isinstance(target, ast.Attribute):
        _set_attribute(owner, target.attr, updated(getattr(owner, target.attr)))
    else:
        key = evaluate(target.slice, frame)
        set_item(target, frame, owner, key, updated(get_item(target, frame, owner, key)))


def _delete(node: ast.Delete, frame: Frame) -> None:
    for target in node.targets:
        if isinstance(target, ast.Subscript):
            operate(target, frame, "delitem", evaluate(target.value, frame), evaluate(target.slice, frame))
        else:
            assign(target, UNBOUND, frame)


def _if(node: ast.If, frame: Frame) -> None:
    test = truth(node.test, frame)
    branch(frame.site(node), test, lambda: execute(node.body, frame), lambda: execute(node.orelse, frame))


def _round(node: ast.For | ast.While, frame: Frame, after: BranchRegion) -> None:
    def run(end: BranchRegion) -> None:
        frame.loops.append([after, end])
        try:
            execute(node.body, frame)
        finally:
            frame.loops.pop()

    in_region(frame.site(node, "round"), run)


def _for(node: ast.For, frame: Frame) -> None:
    def run(after: BranchRegion) -> None:
        def body(item: Any) -> None:
            assign(node.target, item, frame)
            _round(node, frame, after)

        loops.each(frame.site(node), iterable(node.iter, frame), body)
        execute(node.orelse, frame)

    in_region(frame.site(node, "break"), run)


def _while(node: ast.While, frame: Frame) -> None:
    tracer, site = current(), frame.site(node)

    def repeat(done: BranchRegion, after: BranchRegion) -> None:
        tests: list[Any] = []

        def body(_: object = None) -> None:
            frame.node = node
            tests.append(truth(node.test, frame))
            branch(frame.site(node, "test"), tests[-1], lambda: None, lambda: leave(done))
            _round(node, frame, after)

        if site not in tracer.on_host:
            with loops.optionally_rolled(site, lambda: bool(tests) and type(tests[0]) is not Traced):
                loops.roll(site, body)
        while True:
            body()
            if type(tests[-1]) is Traced and len(tests) > loops.MOST_TESTED_ROUNDS:
                raise refusal(tracer.on_host[site])

    def run(after: BranchRegion) -> None:
        in_region(frame.site(node, "done"), lambda done: repeat(done, after))
        execute(node.orelse, frame)

    in_region(frame.site(node, "break"), run)


def _return(node: ast.Return, frame: Frame) -> None:
    assert frame.end is not None
    leave(frame.end, None if node.value is None else evaluate(node.value, frame))


def _assert(node: ast.Assert, frame: Frame) -> None:
    if __debug__:
        holds = truth(node.test, frame)
        frame.node = node
        if type(holds) is Traced:
            check(holds, AssertionError, "an assertion failed")
        elif not holds:
            _raise_as(AssertionError, "an assertion failed", AssertionError)


def _raise(node: ast.Raise, frame: Frame) -> None:
    tracer = current()
    if node.exc is None:
        raise tracer.handled[-1]
    exception = node.exc
    given = evaluate(exception.func if isinstance(exception, ast.Call) else exception, frame)
    kind = original_of(given) if isinstance(original_of(given), type) else type(given)
    frame.node = node
    what = f"{kind.__name__} was raised"
    if isinstance(exception, ast.Call) and exception.args and isinstance(exception.args[0], ast.Constant):
        what = f"{kind.__name__}: {exception.args[0].value!r}"
    _raise_as(kind, what, lambda: evaluate(exception, frame))


def _raise_as(kind: Any, what: str, make: Callable[[], Any]) -> None:
    """Raise on the host if a `try` catches the error for all elements here, and else as a fault."""
    tracer = current()
    handler = next((each for each in reversed(tracer.handlers) if issubclass(kind, each.kinds)), None)
    if handler is None or any(region.has_branched for region in tracer.regions[handler.depth :]):
        fail(kind, what)
    error = make()
    tracer.host_error = error = error() if isinstance(error, type) else error
    raise error


def _try(node: ast.Try, frame: Frame) -> None:
    tracer = current()
    kinds = [
        BaseException if each.type is None else on_the_host(evaluate(each.type, frame))
        for each in node.handlers
    ]
    handlers, frames = tracer.handlers, len(tracer.regions)
    tracer.handlers = [*handlers, Handler(tuple(kinds), frames)]
    try:
        execute(node.body, frame)
    except Exception as error:
        handler = next(
            (each for each, kind in zip(node.handlers, kinds, strict=True) if isinstance(error, kind)), None
        )
        if handler is None:
            raise
        if tracer.host_error is not error:
            raise refusal(f"a `try` would hide that this cannot be traced: {error}") from None
        caught = error
    else:
        handler = None
    finally:
        tracer.handlers = handlers
    if handler is None:
        execute(node.orelse, frame)
        return
    if handler.name:
        frame.write(handler.name, caught)
    tracer.handled.append(caught)
    try:
        execute(handler.body, frame)
    finally:
        tracer.handled.pop()


def _match(node: ast.Match, frame: Frame) -> None:
    subject = evaluate(node.subject, frame)

    def cases(first: int) -> None:
        if first == len(node.cases):
            return
        case = node.cases[first]
        test = _matches(case.pattern, subject, frame)
        if case.guard is not None:
            guard = case.guard
            test = branch(frame.site(guard), test, lambda: truth(guard, frame), lambda: False)
        branch(frame.site(case), test, lambda: execute(case.body, frame), lambda: cases(first + 1))

    cases(0)


def _matches(pattern: Any, subject: Any, frame: Frame) -> Any:
    if isinstance(pattern, ast.MatchValue):
        return truth_of(
            operate(pattern, frame, "eq", subject, evaluate(pattern.value, frame)), pattern, frame
        )
    if isinstance(pattern, ast.MatchSingleton):
        return is_same(subject, pattern.value)
    if isinstance(pattern, ast.MatchOr):
        found = False
        for each in pattern.patterns:
            found = found | _matches(each, subject, frame)
        return found
    if pattern.name:
        frame.write(pattern.name, subject)
    return True


def _import(node: ast.Import | ast.ImportFrom, frame: Frame) -> None:
    current().is_repeatable = False
    names: dict[str, Any] = {}
    exec(compile(ast.Module([node], []), frame.definition.file, "exec"), {}, names)
    for name, value in names.items():
        frame.write(name, stand_in(value))


def _function(node: ast.FunctionDef, frame: Frame) -> None:
    decorators = [evaluate(each, frame) for each in node.decorator_list]
    function: Any = define(node, frame)
    for decorator in reversed(decorators):
        function = usable(call(frame.site(node), decorator, (function,), {}))
    frame.write(node.name, function)


def _nothing(node: ast.stmt, frame: Frame) -> None:
    pass


_STATEMENTS: dict[type, Callable[[Any, Frame], Any]] = {
    ast.Assign: _assign,
    ast.AnnAssign: _assign,
    ast.AugAssign: _update,
    ast.Delete: _delete,
    ast.Expr: lambda node, frame: EXPRESSIONS[type(node.value)](node.value, frame),
    ast.If: _if,
    ast.For: _for,
    ast.While: _while,
    ast.Break: lambda node, frame: leave(frame.loops[-1][0]),
    ast.Continue: lambda node, frame: leave(frame.loops[-1][1]),
    ast.Return: _return,
    ast.Assert: _assert,
    ast.Raise: _raise,
    ast.Try: _try,
    ast.With: lambda node, frame: execute(node.body, frame),  # of np.errstate, and a device never warns
    ast.Match: _match,
    ast.Import: _import,
    ast.ImportFrom: _import,
    ast.FunctionDef: _function,
    ast.Pass: _nothing,
    ast.Global: _nothing,
    ast.Nonlocal: _nothing,
}


def unknown_construct(function: FunctionNode) -> str | None:
    """What keeps a function from being run from its text, if anything does."""
    for node in ast.walk(function):
        name = getattr(node, "id", None) or getattr(node, "attr", None) or ""
        is_known = type(node) in _STATEMENTS or type(node) in EXPRESSIONS or type(node) is ast.Starred
        if isinstance(node, ast.stmt | ast.expr) and not is_known:
            return f"`{type(node).__name__.lower()}`"
        is_mangled = name.startswith("__") and not name.endswith("__")
        if is_mangled or (isinstance(node, ast.Name) and name in SEE_THEIR_CALLER):
            return f"`{name}`"
        if isinstance(node, ast.Try) and node.finalbody:
            return "`finally`"
        if isinstance(node, ast.withitem) and (node.optional_vars or "errstate(" not in ast.unparse(node)):
            return "`with`"
        if isinstance(node, ast.pattern) and (
            getattr(node, "pattern", None)
            or not isinstance(node, ast.MatchValue | ast.MatchSingleton | ast.MatchOr | ast.MatchAs)
        ):
            return "a `match` of structures"
        if isinstance(node, ast.ImportFrom) and node.level:
            return "a relative import"
    return None
