"""Evaluates the expressions of a function's syntax tree."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pycompute import upward
from pycompute.compiler.frontend.control import loops
from pycompute.compiler.frontend.control.calls import call, get_attribute, is_traced, natively, usable
from pycompute.compiler.frontend.control.frames import Frame, local_names
from pycompute.compiler.frontend.control.optional import Maybe, required
from pycompute.compiler.frontend.control.regions import advance, branch, in_region, note_iterator
from pycompute.compiler.frontend.memory import lookups
from pycompute.compiler.frontend.memory.captured import constant_table
from pycompute.compiler.frontend.memory.private_arrays import MAX_PRIVATE_BYTES
from pycompute.compiler.frontend.memory.sequences import Counted
from pycompute.compiler.frontend.memory.tables import Table
from pycompute.compiler.frontend.outside import original_of
from pycompute.compiler.frontend.stand_ins import CONSUMERS
from pycompute.compiler.frontend.tracer import current, refusal
from pycompute.compiler.frontend.values.symbols import Symbol, fixed
from pycompute.compiler.frontend.values.traced import STRONG, WEAK, Traced, as_one_bool

OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.MatMult: "matmul",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.USub: "neg",
    ast.UAdd: "pos",
    ast.Invert: "invert",
}
_CONVERSIONS: dict[int, Callable[[Any], Any]] = {
    -1: lambda value: value,
    ord("s"): str,
    ord("r"): repr,
    ord("a"): ascii,
}


def evaluate(node: ast.expr, frame: Frame) -> Any:
    return usable(EXPRESSIONS[type(node)](node, frame))


def operate(node: Any, frame: Frame, name: str, *operands: Any) -> Any:
    """The operator with this name in `operator`. A method of the user's is traced from its text."""
    frame.node = node
    method = getattr(type(operands[0]), f"__{name}__", None)
    if hasattr(method, "__code__") and not method.__module__.startswith("pycompute."):
        result = usable(call(frame.site(node, name), method, operands, {}))
        if result is not NotImplemented:
            return result
    return usable(natively(frame.site(node), getattr(operator, f"__{name}__"), *operands))


def truth(node: ast.expr, frame: Frame) -> Any:
    """An expression as a test: a bool, or a traced one."""
    if isinstance(node, ast.BoolOp):
        return _short_circuit(node, frame, 0, truth)
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return _negated(truth(node.operand, frame))
    return truth_of(evaluate(node, frame), node, frame)


def truth_of(value: Any, node: Any, frame: Frame) -> Any:
    if type(value) is not Traced:
        value = natively(frame.site(node, "truth"), bool, value)
    return value._truth()._with(WEAK) if type(value) is Traced else value


def _negated(test: Any) -> Any:
    return (~test._with(STRONG))._with(WEAK) if type(test) is Traced else not test


def _short_circuit(
    node: ast.BoolOp, frame: Frame, first: int, value_of: Callable[[ast.expr, Frame], Any]
) -> Any:
    value = value_of(node.values[first], frame)
    if first == len(node.values) - 1:
        return value
    is_and = isinstance(node.op, ast.And)
    ending = (not is_and) if value_of is truth else as_one_bool(value)
    arms = (
        lambda: _short_circuit(node, frame, first + 1, value_of),
        lambda: ending if is_and else required(ending),
    )
    return usable(
        branch(frame.site(node, first), truth_of(value, node, frame), *(arms if is_and else arms[::-1]))
    )


def _compare(node: ast.Compare, frame: Frame, first: int = 0, left: Any = None) -> Any:
    left = left if first else evaluate(node.left, frame)
    right, kind = evaluate(node.comparators[first], frame), type(node.ops[first])
    frame.node = node
    if kind in OPERATORS:
        result = operate(node, frame, OPERATORS[kind], left, right)
        # In a chain, or between members of tuples, Python tests the comparison for truth.
        if len(node.ops) > 1 or {type(left), type(right)} <= {tuple, list}:
            result = as_one_bool(result)
    else:
        if kind in (ast.Is, ast.IsNot):
            result = is_same(left, right)
        else:
            result = _at_site(
                node, frame, lookups.contains, required(right), required(left) if is_traced(right) else left
            )
        result = _negated(result) if kind in (ast.IsNot, ast.NotIn) else result
    if first == len(node.ops) - 1:
        return result
    test = truth_of(result, node, frame)
    return branch(
        frame.site(node, first), test, lambda: _compare(node, frame, first + 1, right), lambda: result
    )


def is_same(a: Any, b: Any) -> Any:
    """`a is b`."""
    if type(b) is Maybe or (type(b) is Traced and type(a) is not Maybe):
        a, b = b, a
    if type(a) is Maybe:
        return _negated(a._present) if b is None else is_same(upward.optional.settled(a), b)
    if type(a) is not Traced:
        if Symbol in (type(a), type(b)) and a.__class__ is b.__class__:
            return fixed(a) is fixed(b)
        if type(a) is Table and type(b) is Table:
            return a is b
        return original_of(a) is original_of(b)
    if a.__class__ is not b.__class__:
        return False
    if a.dtype.kind != "b":
        raise refusal("`is` between two numbers depends on where Python keeps them; compare them with ==")
    return (a == b)._with(WEAK)


def _at_site(node: Any, frame: Frame, function: Callable[..., Any], *args: Any) -> Any:
    """Call a part of the tracer that may branch or loop."""
    tracer, site = current(), frame.site(node)
    outer, tracer.call_site, frame.node = tracer.call_site, site, node
    try:
        return usable(natively(site, function, *args))
    finally:
        tracer.call_site = outer


def get_item(node: Any, frame: Frame, owner: Any, key: Any) -> Any:
    owner, kind = required(owner), type(owner)
    if hasattr(getattr(kind, "__getitem__", None), "__code__") and not kind.__module__.startswith(
        "pycompute."
    ):
        return operate(node, frame, "getitem", owner, key)
    return _at_site(node, frame, _get_item, owner, key)


def _get_item(owner: Any, key: Any) -> Any:
    kind = type(owner)
    if is_traced(key) and type(key) is not slice:
        if issubclass(kind, tuple | list):
            return lookups.item(owner, key)
        if issubclass(kind, dict) and not hasattr(kind, "__missing__"):
            return lookups.mapped(owner, key)
        if kind in (np.ndarray, range):
            owner = (
                constant_table(owner.copy())
                if kind is np.ndarray
                else Counted(owner.start, owner.stop, owner.step)
            )
    return owner[upward.calls.on_the_host(key) if kind is np.ndarray and not is_traced(key) else key]


def set_item(node: Any, frame: Frame, owner: Any, key: Any, value: Any) -> None:
    _at_site(node, frame, _set_item, required(owner), key, value)


def _set_item(owner: Any, key: Any, value: Any) -> None:
    advance(owner)
    if type(owner) is list and is_traced(key):
        lookups.set_item(owner, key, value)
    elif type(owner) is np.ndarray and is_traced((key, value)):
        raise refusal(
            "this array is the host's, so it takes no traced value. A private one comes from np.zeros or "
            f"its kin, has at most {MAX_PRIVATE_BYTES} bytes, and is only indexed"
        )
    else:
        owner[key] = value
    if hasattr(type(owner), "_require_unchanged"):
        owner._require_unchanged()


def _call(node: ast.Call, frame: Frame) -> Any:
    function = evaluate(node.func, frame)
    original = original_of(function)
    if (
        node.args
        and callable(original)
        and type(original) is type(sum)
        and original in CONSUMERS
        and (len(node.args) == 1 or original in (sum, next))
    ):
        args = (
            (iterable(node.args[0], frame), *_items(node.args[1:], frame))
            if not isinstance(node.args[0], ast.Starred)
            else _items(node.args, frame)
        )
    else:
        args = _items(node.args, frame)
    options: dict[str, Any] = {}
    for keyword in node.keywords:
        value = evaluate(keyword.value, frame)
        options = dict(**options, **({keyword.arg: value} if keyword.arg else value))
    frame.node = node
    return call(frame.site(node), function, args, options)


def _items(nodes: list[ast.expr], frame: Frame) -> tuple[Any, ...]:
    items: list[Any] = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            items += listed(evaluate(node.value, frame))
        else:
            items.append(evaluate(node, frame))
    return tuple(items)


def listed(values: Any) -> list[Any]:
    advance(values)
    return list(values)


def _dict(node: ast.Dict, frame: Frame) -> dict[Any, Any]:
    made: dict[Any, Any] = {}
    for key, value in zip(node.keys, node.values, strict=True):
        made.update(evaluate(value, frame) if key is None else {evaluate(key, frame): evaluate(value, frame)})
    return made


def _unary(node: ast.UnaryOp, frame: Frame) -> Any:
    if isinstance(node.op, ast.Not):
        return truth(node, frame)
    return operate(node, frame, OPERATORS[type(node.op)], evaluate(node.operand, frame))


def _conditional(node: ast.IfExp, frame: Frame) -> Any:
    test = truth(node.test, frame)
    return branch(
        frame.site(node), test, lambda: evaluate(node.body, frame), lambda: evaluate(node.orelse, frame)
    )


def _attribute(node: ast.Attribute, frame: Frame) -> Any:
    owner = evaluate(node.value, frame)
    frame.node = node
    try:
        return get_attribute(frame.site(node), owner, node.attr)
    except AttributeError as error:
        current().host_error = error
        raise


def _named(node: ast.NamedExpr, frame: Frame) -> Any:
    value = evaluate(node.value, frame)
    frame.write(node.target.id, value)
    return value


def _formatted(node: ast.FormattedValue, frame: Frame) -> str:
    value = evaluate(node.value, frame)
    value = str(value) if is_traced(value) else _CONVERSIONS[node.conversion](value)
    return format(value, evaluate(node.format_spec, frame) if node.format_spec else "")


def _optional(node: ast.expr | None, frame: Frame) -> Any:
    return None if node is None else evaluate(node, frame)


class Comprehension:
    """Its first iterable is evaluated at once, and the rest as it is looped over."""

    def __init__(self, node: Any, frame: Frame) -> None:
        self._node, self._first = node, iterable(node.generators[0].iter, frame)
        self._frame = Frame(frame.definition, local_names(node), frame, frame.path, frame.title)
        self._frame.node = node

    def _held(self) -> tuple[Any, ...]:
        return self._frame, self._first

    def _element(self) -> Any:
        node, frame = self._node, self._frame
        if isinstance(node, ast.DictComp):
            return evaluate(node.key, frame), evaluate(node.value, frame)
        return evaluate(node.elt, frame)

    def _each(self, body: Callable[[Any], None], depth: int = 0) -> None:
        """Run `body` on each element, with the IR's loops and branches."""
        frame, clause = self._frame, self._node.generators[depth]

        def inner(test: int = 0) -> None:
            if test < len(clause.ifs):
                branch(
                    frame.site(clause.ifs[test]),
                    truth(clause.ifs[test], frame),
                    lambda: inner(test + 1),
                    lambda: None,
                )
            elif depth + 1 < len(self._node.generators):
                self._each(body, depth + 1)
            else:
                body(self._element())

        def one_round(item: Any) -> None:
            upward.statements.assign(clause.target, item, frame)
            inner()

        frames = current().frames
        frames.append(frame)
        try:
            loops.each(frame.site(clause), iterable(clause.iter, frame) if depth else self._first, one_round)
        finally:
            frames.pop()

    def __iter__(self, depth: int = 0) -> Iterator[Any]:
        """The elements one by one, as Python's own code takes them."""
        frame, clause = self._frame, self._node.generators[depth]
        items = evaluate(clause.iter, frame) if depth else self._first
        advance(items)
        for item in items:
            current().count_work()
            upward.statements.assign(clause.target, item, frame)
            if all(bool(truth(test, frame)) for test in clause.ifs):
                yield from (
                    self.__iter__(depth + 1) if depth + 1 < len(self._node.generators) else [self._element()]
                )


def iterable(node: ast.expr, frame: Frame) -> Any:
    """What is looped over just once, right here. A generator expression can then become a loop of the IR."""
    return Comprehension(node, frame) if isinstance(node, ast.GeneratorExp) else evaluate(node, frame)


def _generator(node: ast.GeneratorExp, frame: Frame) -> Iterator[Any]:
    comprehension = Comprehension(node, frame)
    items = iter(comprehension)
    note_iterator(items, [comprehension._first])
    return items


def _collected(kind: Callable[[Any], Any]) -> Callable[[Any, Frame], Any]:
    return lambda node, frame: in_region(frame.site(node), lambda _: kind(iter(Comprehension(node, frame))))


EXPRESSIONS: dict[type, Callable[[Any, Frame], Any]] = {
    ast.Constant: lambda node, frame: node.value,
    ast.Name: lambda node, frame: frame.read(node.id),
    ast.BinOp: lambda node, frame: operate(
        node, frame, OPERATORS[type(node.op)], evaluate(node.left, frame), evaluate(node.right, frame)
    ),
    ast.UnaryOp: _unary,
    ast.BoolOp: lambda node, frame: _short_circuit(node, frame, 0, evaluate),
    ast.Compare: _compare,
    ast.IfExp: _conditional,
    ast.Call: _call,
    ast.Attribute: _attribute,
    ast.Subscript: lambda node, frame: get_item(
        node, frame, evaluate(node.value, frame), evaluate(node.slice, frame)
    ),
    ast.Slice: lambda node, frame: slice(
        *[_optional(each, frame) for each in (node.lower, node.upper, node.step)]
    ),
    ast.Tuple: lambda node, frame: _items(node.elts, frame),
    ast.List: lambda node, frame: list(_items(node.elts, frame)),
    ast.Set: lambda node, frame: set(_items(node.elts, frame)),
    ast.Dict: _dict,
    ast.ListComp: _collected(list),
    ast.SetComp: _collected(set),
    ast.DictComp: _collected(dict),
    ast.GeneratorExp: _generator,
    ast.Lambda: lambda node, frame: upward.statements.define(node, frame),
    ast.NamedExpr: _named,
    ast.JoinedStr: lambda node, frame: "".join(evaluate(each, frame) for each in node.values),
    ast.FormattedValue: _formatted,
}
