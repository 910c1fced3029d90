"""Writes one function of the IR in OpenCL C."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import count
from typing import TYPE_CHECKING

from pycompute.compiler.dtypes import INT32, INT64
from pycompute.compiler.ir import bounds
from pycompute.compiler.ir.code import (
    EXIT,
    INPUTS,
    WRITES,
    Assign,
    Check,
    Code,
    If,
    Jump,
    Label,
    Loop,
    Op,
    Statement,
    walk,
)
from pycompute.compiler.ir.invariants import has_irregular_loop, has_shared_recurrence, only_accumulates
from pycompute.compiler.lowering.atomics import (
    OPERATIONS,
    atomic_helper,
    has_only_sums,
    private_sum_helper,
    update_helper,
)
from pycompute.compiler.lowering.expressions import Helper
from pycompute.compiler.lowering.hoisting import Proof
from pycompute.compiler.lowering.operations import expansion, is_spelt_out
from pycompute.compiler.lowering.values import expression, literal
from pycompute.errors import InvalidValueError

if TYPE_CHECKING:
    from pycompute.compiler.lowering.source import Source

# A kernel calls a function from several unrolled loops, and compilers take quadratic time over a long
# straight line. So a longer one is not inlined, and is cut into pieces.
_MAX_INLINED = 1000
_PIECE = 256
_APART = "static __attribute__((noinline))"
# Clang takes 256 nested braces.
_MAX_DEPTH = 32
_MAX_PRIVATE_BYTES = 1 << 17
_VARIABLE = re.compile(r"\bpc_(?:v\d+|fault)\b")


class FunctionWriter:
    """All variables are declared first, so that a jump may pass any statement."""

    def __init__(self, code: Code, source: Source, takes_env: bool) -> None:
        self._code, self._ops, self._source, self._takes_env = code, code.ops, source, takes_env
        self._env = "e"
        self._names = [self._name_of(place, op) for place, op in enumerate(code.ops)]
        # A variable of few values takes half as much of a vector register.
        self._narrow = {
            place
            for place, op in enumerate(code.ops)
            if op.name == "variable" and op.dtype == INT64 and bounds.within(op.bounds, bounds.of_type(INT32))
        }
        self._names = [
            f"(long){name}" if place in self._narrow else name for place, name in enumerate(self._names)
        ]
        self._faults = self._env != "e" or any(type(each) is Check for each in walk(code.body))
        self._proven: set[int] = set()
        self._hoists = True
        self._labels: dict[int, str] = {EXIT: "pc_exit"}
        self._serials = count()

    def define(self) -> str:
        source, code = self._source, self._code
        variables = {
            name: source.type(op.dtype)
            for name, op in zip(self._names, self._ops, strict=True)
            if _VARIABLE.fullmatch(name)
        }
        variables |= {f"pc_v{place}": "int" for place in sorted(self._narrow)}
        source.private_bytes += _private_bytes(code)
        source.has_irregular_loop |= has_irregular_loop(code)
        source.has_shared_recurrence |= has_shared_recurrence(code)
        statements = [self._statement(each, 1) for each in code.body]
        parameters = {f"pc_p{k}": source.type(dtype) for k, dtype in enumerate(code.parameters)}
        parameters = ({"e": "const Env *"} if self._takes_env else {}) | parameters
        opening, closing = [], [f"return {self._names[code.result]};"]
        if self._faults:
            variables["pc_fault"] = "uint"
            opening.append("pc_fault = 0;")
            nothing = literal(source, bytes(code.dtype.itemsize), code.dtype)
            closing.insert(0, f"pc_exit: if (pc_fault) {{ pc_raise(e, pc_fault); return {nothing}; }}")
        if self._env != "e":
            opening.append("Env pc_inner = *e; pc_inner.pc_caught = &pc_fault;")
        sizes = [sum(map(self._size, walk([each]))) for each in code.body]
        is_long = sum(sizes) > _MAX_INLINED
        if is_long and self._env == "e":
            body = self._in_pieces(statements, sizes, variables, parameters, opening, closing)
        else:
            body = [
                *_declared(variables),
                *opening,
                *(line for lines in statements for line in lines),
                *closing,
            ]
        linkage = _APART if is_long else "LOOPING" if code.has_loop else "INLINE"
        return _define(source, linkage, source.type(code.dtype), parameters, body)

    def _name_of(self, place: int, op: Op) -> str:
        if op.name == "parameter":
            return f"pc_p{op.attribute}"
        if op.name == "constant":
            return literal(self._source, op.attribute, op.dtype)
        if op.name == "argument":
            return self._source.parameter("long", "q") if op.attribute else self._source.value(op.dtype)
        if op.name not in INPUTS:
            return f"pc_v{place}"
        sites = self._source.fault_count
        name: str = op.attribute.emit(self._source)
        if self._source.fault_count > sites:  # its faults must end this function's loops and stores too
            self._env = "&pc_inner"
        return name

    def _size(self, statement: Statement) -> int:
        op = self._ops[statement] if type(statement) is int else None
        return len(expansion(self._ops, op).body) if op is not None and is_spelt_out(op) else 1

    def _block(self, statements: Iterable[Statement], depth: int) -> list[str]:
        indent = "    " * (depth <= _MAX_DEPTH)
        return [indent + line for each in statements for line in self._statement(each, depth + 1)]

    def _statement(self, statement: Statement, depth: int) -> list[str]:
        names = self._names
        if isinstance(statement, int):
            return [self._operation(statement)]
        if isinstance(statement, Assign):
            return [f"pc_v{statement.variable} = {names[statement.value]};"]
        if isinstance(statement, Check):
            if statement.holds in self._proven:
                return []
            number = self._source.fault(statement.site)
            return [f"pc_fault = {names[statement.holds]} | (pc_fault != 0) ? pc_fault : {number};"]
        if isinstance(statement, If):
            return self._branch(statement, depth)
        if isinstance(statement, Loop):
            return self._versions(statement, depth)
        label = self._labels.setdefault(statement.label, f"pc_label{next(self._serials)}")
        if isinstance(statement, Jump):
            return [f"goto {label};"]
        del self._labels[statement.label]  # another version of a loop needs its own
        return [f"{label}:;"]

    def _branch(self, branch: If, depth: int) -> list[str]:
        condition = self._names[branch.condition]
        then, otherwise = self._block(branch.then, depth), self._block(branch.otherwise, depth)
        if depth <= _MAX_DEPTH:
            return [f"if ({condition}) {{", *then, *(["} else {", *otherwise] if otherwise else []), "}"]
        other, end = (f"pc_label{next(self._serials)}" for _ in range(2))
        return [f"if (!{condition}) goto {other};", *then, f"goto {end}; {other}:;", *otherwise, f"{end}:;"]

    def _versions(self, loop: Loop, depth: int) -> list[str]:
        if loop.counter is None or not self._hoists:
            return self._loop(loop, depth, False)
        proof = Proof(self._ops, loop, self._names.__getitem__, self._proven)
        if not proof.proven:
            return self._loop(loop, depth, False)
        self._proven |= proof.proven
        quick = self._loop(loop, depth + 2, True)
        self._proven -= proof.proven
        self._hoists = False
        checked = self._loop(loop, depth + 2, False)
        self._hoists = True
        test = f"if ({' && '.join(proof.conditions) or 'true'}) {{"
        lines = [*proof.lines, test, *_indented(quick), "} else {", *_indented(checked), "}"]
        return ["{", *_indented(lines), "}"]

    def _loop(self, loop: Loop, depth: int, is_short: bool) -> list[str]:
        body = self._block(loop.body, depth)
        test = ["    if (pc_fault) goto pc_exit;"] * self._faults
        branches = any(
            type(each) is If or (type(each) is int and self._ops[each].name in ("select", "where"))
            for each in walk(loop.body)
        )
        mark = "USER_LOOP " + "BRANCHING " * branches
        if loop.counter is None:
            return [f"{mark}for (;;) {{", *test, *body, "}"]
        ends = bounds.union([self._ops[each].bounds or (0, 0) for each in (loop.start, loop.stop)])
        is_short = is_short or bounds.within(ends, bounds.of_type(INT32))
        if is_short and not any(type(each) is Loop for each in walk(loop.body)):
            # It would keep the compiler from overlapping the rounds' loads, and the loop ends anyway.
            test = []
        counter, start, stop = (self._names[each] for each in (loop.counter, loop.start, loop.stop))
        ctype, k = "int" if is_short else "long", f"pc_round{loop.counter}"
        mark = "" if only_accumulates(self._code, loop) else mark
        return [
            f"{mark}for ({ctype} {k} = {start}; {k} < ({ctype}){stop}; {k}++) {{",
            *test,
            f"    {counter} = {k};",
            *body,
            "}",
        ]

    def _operation(self, place: int) -> str:
        op, name = self._ops[place], self._names[place]
        inputs = [self._names[each] for each in op.inputs]
        if place in self._proven:
            return f"{name} = true;"
        proven = (self._ops[each] for each in self._proven)
        if op.name == "position" and any(
            each.name == "is_index" and each.inputs == op.inputs for each in proven
        ):
            return f"{name} = {inputs[0]};"
        if op.name == "call":
            return f"{name} = {inputs[0]}({', '.join([self._env, *inputs[1:]])});"
        if op.name == "load":
            return f"{name} = {self._element(op, inputs)};"
        if op.name == "store" and self._ops[op.inputs[0]].name == "variable":
            return f"{inputs[0]}.pc_m[{inputs[1]}] = {inputs[2]};"
        if op.name not in (*WRITES, "opencl"):
            return f"{name} = {expression(self._source, self._ops, op, inputs)};"
        # What follows a fault must change no memory, and a user's C may trap on it.
        effect = self._effect(op, inputs)
        if op.name in ("store", "update"):
            return f"if (!pc_fault) {effect};" if self._faults else f"{effect};"
        nothing = literal(self._source, bytes(op.dtype.itemsize), op.dtype)
        return f"{name} = pc_fault ? {nothing} : {effect};" if self._faults else f"{name} = {effect};"

    def _element(self, op: Op, inputs: Sequence[str]) -> str:
        if self._ops[op.inputs[0]].name == "variable":
            return f"{inputs[0]}.pc_m[{inputs[1]}]"
        return f"{inputs[0]}_load({self._env}, {inputs[1]})"

    def _effect(self, op: Op, inputs: Sequence[str]) -> str:
        source = self._source
        if op.name == "opencl":
            return f"{op.attribute.emit(source)}({', '.join(inputs)})"
        table, place, *values = inputs
        dtype = self._ops[op.inputs[0]].dtype
        if op.name == "store":
            return f"{table}_store(e, {place}, {values[0]})"
        if op.name == "atomic":
            helper = self._atomic(op.attribute, op.inputs[0])
        else:
            update, is_atomic = op.attribute
            if not is_atomic:
                function = update.emit(source, takes_env=False)
                return f"{table}_store(e, {place}, {function}({self._element(op, inputs)}, {values[0]}))"
            if update.builtin in OPERATIONS:
                helper = self._atomic(OPERATIONS[update.builtin], op.inputs[0])
            else:
                helper = update_helper(
                    update.emit(source, takes_env=False), dtype, source.type(update.parameters[1])
                )
        return f"{helper.emit(source)}({table}_address(e, {place}), {', '.join(values)})"

    def _atomic(self, operation: str, table: int) -> Helper:
        _, dtype, _, layout, _ = self._ops[table]
        if layout.is_private:
            return private_sum_helper(operation, dtype)
        return atomic_helper(operation, dtype, has_only_sums(self._code))

    def _in_pieces(
        self,
        statements: list[list[str]],
        sizes: list[int],
        variables: dict[str, str],
        parameters: dict[str, str],
        opening: list[str],
        closing: list[str],
    ) -> list[str]:
        """A body that calls a function for each run of plain statements. What they share lies in a struct."""
        pieces: list[tuple[bool, list[str]]] = [(False, opening)]
        room = 0
        for statement, lines, size in zip(self._code.body, statements, sizes, strict=True):
            is_plain = not any(isinstance(each, Jump | Label | Loop) for each in walk([statement]))
            if is_plain != pieces[-1][0] or (is_plain and room <= 0):
                pieces.append((is_plain, []))
                room = _PIECE
            pieces[-1][1].extend(lines)
            room -= size
        pieces.append((False, closing))
        homes: dict[str, set[int]] = {}
        for number, (is_plain, lines) in enumerate(pieces):
            for name in _VARIABLE.findall("\n".join(lines)):
                homes.setdefault(name, set()).add(number if is_plain else 0)
        shared = {name: ctype for name, ctype in variables.items() if len(homes.get(name, ())) > 1}

        def own(number: int) -> list[str]:
            return _declared({name: variables[name] for name, home in homes.items() if home == {number}})

        source, frame = self._source, self._source.fresh("frame")
        source.add(f"typedef struct {{ char pc_unused; {' '.join(_declared(shared))} }} {frame};")
        parameters = parameters | {"pc_frame": f"{frame} *"}
        body = [f"{frame} pc_frame[1];", *own(0)]
        for number, (is_plain, lines) in enumerate(pieces):
            lines = [
                _VARIABLE.sub(lambda name: "pc_frame->" * (name[0] in shared) + name[0], line)
                for line in lines
            ]
            if is_plain:
                name = _define(source, _APART, "void", parameters, own(number) + lines)
                lines = [f"{name}({', '.join(parameters)});"]
            body += lines
        return body


def _private_bytes(code: Code) -> int:
    nbytes = sum(op.dtype.itemsize for op in code.ops if op.name == "variable" and op.dtype.shape)
    if nbytes > _MAX_PRIVATE_BYTES:
        raise InvalidValueError(
            f"a function's private arrays take {nbytes} bytes, past the limit of {_MAX_PRIVATE_BYTES}: "
            "use one array again, or in pc.for_each index a captured vector"
        )
    return nbytes


def _declared(variables: dict[str, str]) -> list[str]:
    return [f"{ctype} {name};" for name, ctype in variables.items()]


def _indented(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines]


def _define(source: Source, linkage: str, result: str, parameters: dict[str, str], body: list[str]) -> str:
    name = source.fresh("function")
    declared = ", ".join(f"{ctype} {parameter}".replace("* ", "*") for parameter, ctype in parameters.items())
    source.add("\n".join([f"{linkage} {result} {name}({declared}) {{", *_indented(body), "}"]))
    return name
