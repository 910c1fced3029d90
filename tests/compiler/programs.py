"""Writes random functions whose result Python itself can give.

Every name keeps one type, so that no join promotes. Python integers stay small, and each loop ends.
"""

TYPES = {"i": "np.int32", "u": "np.uint8", "l": "np.int64", "f": "np.float32"}
PARAMETERS = "i0, u0, l0, f0"
NAMES = {kind: [f"{kind}{k}" for k in range(3)] for kind in [*TYPES, "n"]}


class Writer:
    """`n` names hold Python integers from 0 to 99. `a` is a private array, and `table` a captured one."""

    def __init__(self, rng, helpers):
        self.rng, self.helpers, self.loops = rng, helpers, 0

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def name(self, kind):
        return self.pick(*NAMES[kind])

    def value(self, kind, depth=2):
        if depth == 0 or self.rng.random() < 0.2:
            return self.name(kind)
        a, b, other = self.value(kind, depth - 1), self.value(kind, depth - 1), self.pick("i", "u", "l", "n")
        small, third = self.rng.integers(1, 9), self.value(other, depth - 1)
        if kind == "n":
            return self.pick(
                f"({a} + {b}) % 100",
                f"({a} * {small} + int({third}) % 999) % {small + 40}",
                f"({a} if {self.test(depth - 1)} else {small})",
                f"((not {third}) + {a} // 2)",
                f"sum(k * {small} for k in range({a} % 7) if k != {b}) % 90",
            )
        forms = [
            f"({a} {self.pick('+', '-', '*')} {b})",
            f"({a} {self.pick('+', '-', '*')} {self.value('n', depth - 1)})",
            f"({a} if {self.test(depth - 1)} else {b})",
            f"{self.pick('min', 'max')}({a}, {b})",
            f"pc.cast({third}, {TYPES[kind]})",
        ]
        if kind != "f":
            forms += [f"({a} {self.pick('//', '%', '>>')} {small})", f"({a} {self.pick('^', '&', '|')} {b})"]
            forms.append(f"({a} {self.pick('and', 'or')} {b})")
        if kind == "i":
            forms += [
                f"a[int({third}) % 4 - {self.pick(0, 4)}]",
                f"table[{third} % len(table)]",
                f"({a} + scale)",
            ]
            forms += [f"{helper}({a}, u1, l1, f1)[0]" for helper in self.helpers if depth == 2]
        return f"({self.pick(*forms)})"

    def test(self, depth=1):
        a, b = (self.value(self.pick("i", "u", "l", "n"), depth) for _ in range(2))
        forms = [
            f"{a} {self.pick('<', '<=', '!=', '>')} {b}",
            f"{a} % 3 == 1",
            f"{self.value('f', depth)} > 0.5",
        ]
        forms += [f"{a} % 8 in (1, 4, 6)", f"-3 < {a} <= {b}"]
        if depth:
            forms += [f"({self.test(0)} {self.pick('and', 'or', 'and not')} {self.test(0)})"]
        return self.pick(*forms)

    def result(self):
        return f"return ({self.value('i', 1)}) + a[1], {', '.join(self.value(kind, 1) for kind in 'ulfn')}"

    def block(self, depth, in_loop):
        lines = [line for _ in range(self.rng.integers(1, 4)) for line in self.statement(depth, in_loop)]
        return ["    " + line for line in lines]

    def statement(self, depth, in_loop):
        kind = self.pick(*NAMES)
        form = self.pick(
            "assign", "assign", "update", "swap", "store", *["if", "if", "for", "while", "exit"] * bool(depth)
        )
        if form == "assign" or (form == "update" and kind == "n"):
            return [f"{self.name(kind)} = {self.value(kind)}"]
        if form == "update":
            return [f"{self.name(kind)} {self.pick('+', '-')}= {self.value(kind)}"]
        if form == "swap":
            return [f"{kind}0, {kind}1 = {kind}1, {self.value(kind, 1)}"]
        if form == "store":
            return [f"a[{self.value('n', 1)} % 4] {self.pick('=', '+=')} {self.value('i')}"]
        if form == "exit":
            return [
                f"if {self.test()}:",
                "    " + self.pick(self.result(), *["break", "continue"] * 2 * in_loop),
            ]
        if form == "if":
            lines = [f"if {self.test()}:", *self.block(depth - 1, in_loop)]
            for head in (f"elif {self.test()}:", "else:"):
                lines += [head, *self.block(depth - 1, in_loop)] if self.rng.random() < 0.4 else []
            return lines
        self.loops += 1
        count = f"{self.value(self.pick('i', 'u', 'n'), 1)} % 6"
        if form == "for":
            bounds = self.pick(count, "3", f"2, {count} + 1", f"{count}, -1, -2", "rounds")
            lines = [f"for {self.name('n')} in range({bounds}):"]
        else:
            fuel = f"fuel{self.loops}"
            lines = [
                f"{fuel} = {count}",
                f"while {fuel} > 0 and ({self.test(0)} or {fuel} > 2):",
                f"    {fuel} -= 1",
            ]
        lines += self.block(depth - 1, True)
        return lines + (["else:", *self.block(0, in_loop)] if self.rng.random() < 0.2 else [])

    def function(self, name, depth):
        lines = [f"def {name}({PARAMETERS}):", "    a = np.zeros(4, np.int32)", "    n0, n1, n2 = 0, 7, 30"]
        lines += [f"    {kind}1, {kind}2 = {kind}0 + 1, {scalar}(3)" for kind, scalar in TYPES.items()]
        return [*lines, *self.block(depth, False), *self.block(depth, False), "    " + self.result(), ""]


def module_text(rng):
    """A module whose function `f` has helpers."""
    lines = [
        "import numpy as np",
        "import pycompute as pc",
        "table = np.int32([5, -2, 9, 0, 77])",
        "scale, rounds = 3, 2",
    ]
    lines += Writer(rng, []).function("helper", 1)
    return "\n".join(lines + Writer(rng, ["helper"]).function("f", 3))
