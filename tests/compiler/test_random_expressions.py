"""Seeded random expressions over mixed types must match NumPy bit for bit."""

import random

import numpy as np
import pytest

from tests.compiler.support import FLOATS, INTEGERS, check, edges, need_fp64

TYPES = ["bool", *INTEGERS, *FLOATS]
NUMBERS = [
    "0",
    "1",
    "2",
    "3",
    "7",
    "(-1)",
    "100",
    "0.5",
    "(-2.5)",
    "0.1",
    "True",
    "np.int16(5)",
    "np.float32(3)",
]
# Adding 0 removes the sign of a zero, which NumPy's minimum and maximum leave to the processor.
FORMS = [
    *(
        f"({{}} {sign} {{}})"
        for sign in ("+", "-", "*", "/", "//", "%", "&", "|", "^", "<<", ">>", "<", ">=", "==")
    ),
    *("(-{})", "(~{})", "abs({})", "({} ** 2)", "np.sqrt({})", "np.floor({})", "np.sign({})", "np.isnan({})"),
    *("(np.minimum({}, {}) + 0)", "(np.maximum({}, {}) + 0)", "np.fmod({}, {})", "np.logical_xor({}, {})"),
    *("np.where({}, {}, {})", "np.float32({})", "np.float16({})", "np.int8({} & 511)", "np.uint32({} | 0)"),
]
PARAMETERS = [f"x{k}" for k in range(len(TYPES))]


def expression(rng, depth):
    """Text in which every operation has at least one operand that is not a plain number."""
    if depth == 0:
        return rng.choice(PARAMETERS)
    form = rng.choice(FORMS)
    operands = [expression(rng, rng.randrange(depth)) for _ in range(form.count("{}"))]
    if len(operands) > 1 and rng.random() < 0.3:
        operands[rng.randrange(len(operands))] = rng.choice(NUMBERS)
    return form.format(*operands)


def as_function(text):
    return eval(f"lambda {', '.join(PARAMETERS)}: {text}", {"np": np})


def valid_expression(rng, arrays):
    while True:
        text = expression(rng, 4)
        try:
            with np.errstate(all="ignore"):
                as_function(text)(*arrays)
        except (TypeError, OverflowError):
            continue
        return text


@pytest.mark.parametrize("seed", range(2))
def test_random_expressions(seed):
    need_fp64()
    rng, data = random.Random(seed), np.random.default_rng(seed)
    arrays = [
        np.concatenate([data.choice(edges(dtype), 500), data.integers(-50, 50, 500).astype(dtype)])
        for dtype in TYPES
    ]
    texts = [valid_expression(rng, arrays) for _ in range(50)]
    cases = {text: as_function(text) for text in texts}
    oracles = {}
    for _ in range(3):
        condition, yes, no = (valid_expression(rng, arrays) for _ in range(3))
        text = f"{yes} if {condition} else {no}"
        cases[text] = as_function(text)
        oracles[text] = as_function(f"np.where({condition}, {yes}, {no})")
    check(cases, *arrays, oracles=oracles)
