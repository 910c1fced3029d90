"""Atomic updates of global memory, from OpenCL 1.2's functions and the device's own float adds."""

from __future__ import annotations

from pycompute.compiler.dtypes import DType, has_floats, scalar_name
from pycompute.compiler.ir.code import WRITES, Code, reads_of, walk
from pycompute.compiler.lowering.expressions import Helper

# What an element becomes, where OpenCL 1.2 has no single call for it.
_UPDATES = {
    "add": "pc_old + pc_x",
    "sub": "pc_old - pc_x",
    "min": "pc_old <= pc_x || pc_old != pc_old ? pc_old : pc_x",
    "max": "pc_old >= pc_x || pc_old != pc_old ? pc_old : pc_x",
    "and": "pc_old & pc_x",
    "or": "pc_old | pc_x",
    "xor": "pc_old ^ pc_x",
}
# An update that changes nothing, as most minima and maxima do, skips the compare-and-swap, unless the load
# that showed this may be torn (`loads_64_bits_whole` in opencl/quirks.py).
_RETRY = """
    volatile global {U} *pc_word = (volatile global {U} *)pc_at;
    {U} pc_seen = *pc_word, pc_assumed;
    do {{
        pc_assumed = pc_seen;
        const {T} pc_old = as_{T}(pc_assumed), pc_new = {update};
#ifdef LOADS_MAY_TEAR
        if (sizeof({U}) == 4)
#endif
        if (as_{U}(pc_new) == pc_assumed)
            break;
        pc_seen = {family}_cmpxchg(pc_word, pc_assumed, as_{U}(pc_new));
    }} while (pc_seen != pc_assumed);
    return as_{T}(pc_seen);
"""
# `adds_floats_atomically` in opencl/quirks.py. The float instruction flushes subnormals to zero. That
# changes nothing if the term is at least 2^-100, so smaller terms go the portable way.
_NATIVE_ADD = """
#ifdef ADDS_FLOATS_ATOMICALLY
    if ({is_safe}) {{
        {T} pc_before = 0;
        asm volatile({instruction});
        return pc_before;
    }}
#endif"""
_ATOM = '"atom.global.add.f{bits} %0, [%1], %2;" : "={r}"(pc_before) : "l"(pc_at), "{r}"(pc_x)'
_RED = '"red.global.add.f{bits} [%0], %1;" :: "l"(pc_at), "{r}"(pc_x)'
# Of many work-items that compare and swap one word, all but one must try again, which takes quadratic time.
# Here one that fails takes the element out, adds it to its term and puts the sum back. If that displaces
# another's sum, it goes on with that, so waiting terms combine. -0.0 stands in for the element meanwhile.
_COMBINING_ADD = """
    volatile global {U} *pc_word = (volatile global {U} *)pc_at;
    const {U} pc_nothing = as_{U}(-({T})0), pc_seen = *pc_word, pc_sum = as_{U}(as_{T}(pc_seen) + pc_x);
    if ({family}_cmpxchg(pc_word, pc_seen, pc_sum) != pc_seen)
        for ({U} pc_held = as_{U}(pc_x); pc_held != pc_nothing;) {{
            const {T} pc_taken = as_{T}({family}_xchg(pc_word, pc_nothing));
            pc_held = {family}_xchg(pc_word, as_{U}(as_{T}(pc_held) + pc_taken));
        }}
    return 0;
"""
# The ufuncs that have an atomic operation of their own.
OPERATIONS = {"add": "add", "subtract": "sub", "bitwise_and": "and", "bitwise_or": "or", "bitwise_xor": "xor"}


def atomic_helper(operation: str, dtype: DType, only_sums: bool = False) -> Helper:
    """A function of an address and one value, or two for "cmpxchg", that gives the element as it was.

    `only_sums` says that nothing sees the elements while the kernel runs, and then it may give anything.
    """
    ctype, (family, word) = scalar_name(dtype), _family(dtype)
    if dtype.kind == "f" and operation in ("add", "sub"):
        return _float_sum_helper(operation, dtype, only_sums)
    values = ["pc_expected", "pc_x"] if operation == "cmpxchg" else ["pc_x"]
    native = dtype.kind != "f" and (dtype.itemsize == 4 or operation in ("add", "sub"))
    if native or operation not in _UPDATES:
        held = word if dtype.kind == "f" else ctype
        arguments = ", ".join(f"as_{held}({value})" for value in values)
        body = (
            f"\n    return as_{ctype}({family}_{operation}((volatile global {held} *)pc_at, {arguments}));\n"
        )
    else:
        body = _RETRY.format(T=ctype, U=word, family=family, update=_UPDATES[operation])
    return _helper(
        f"pc_atomic_{operation}_{ctype}", dtype, ", ".join(f"{ctype} {each}" for each in values), body
    )


def _float_sum_helper(operation: str, dtype: DType, only_sums: bool) -> Helper:
    ctype, (family, word), is_double = scalar_name(dtype), _family(dtype), dtype.itemsize == 8
    is_safe = "true" if is_double else "fabs(pc_x) >= 0x1p-100f"
    body = "\n    pc_x = -pc_x;" * (operation == "sub")
    instruction = (_RED if only_sums else _ATOM).format(bits=8 * dtype.itemsize, r="d" if is_double else "f")
    body += _NATIVE_ADD.format(T=ctype, instruction=instruction, is_safe=is_safe)
    portable = _COMBINING_ADD if only_sums else _RETRY
    body += portable.format(T=ctype, U=word, family=family, update=_UPDATES["add"])
    return _helper(f"pc_atomic_{operation}_{ctype}{'_unseen' * only_sums}", dtype, f"{ctype} pc_x", body)


def private_sum_helper(operation: str, dtype: DType) -> Helper:
    """As `atomic_helper` with `only_sums`, for an element that no other work-item touches."""
    ctype = scalar_name(dtype)
    held = ctype if dtype.kind == "f" else _family(dtype)[1]  # a signed sum must not overflow
    sign = "+" if operation == "add" else "-"
    text = f"*pc_at = as_{ctype}(as_{held}(*pc_at) {sign} as_{held}(pc_x)); return 0;"
    name = f"pc_private_{operation}_{ctype}"
    return Helper(name, f"INLINE {ctype} {name}(global {ctype} *pc_at, {ctype} pc_x) {{ {text} }}", ())


def written_tables(code: Code) -> dict[int, bool]:
    """The place of each table that a function writes, and whether it takes only sums that nothing sees."""
    used = {each for op in code.ops for each in op.inputs} | {code.result}
    for statement in walk(code.body):
        used.update(reads_of(statement))
    tables: dict[int, bool] = {}
    for place, op in enumerate(code.ops):
        if op.name in WRITES and code.ops[table := op.inputs[0]].name != "variable":
            is_update = (
                op.name == "update" and op.attribute[1] and op.attribute[0].builtin in ("add", "subtract")
            )
            is_sum = is_update or (
                op.name == "atomic" and op.attribute in ("add", "sub") and place not in used
            )
            tables[table] = tables.get(table, True) and bool(is_sum)
    loaded = {op.inputs[0] for op in code.ops if op.name == "load"}
    return {table: tables[table] and table not in loaded for table in sorted(tables)}


def has_only_sums(code: Code) -> bool:
    """Whether all of a function's writes to floats are atomic sums whose results it drops."""
    return all(sums or not has_floats(code.ops[table].dtype) for table, sums in written_tables(code).items())


def update_helper(function: str, dtype: DType, value_type: str) -> Helper:
    """As `atomic_helper`, for the element that a C function makes of the old one and a value."""
    family, word = _family(dtype)
    body = _RETRY.format(T=scalar_name(dtype), U=word, family=family, update=f"{function}(pc_old, pc_x)")
    return _helper(f"{function}_atomically", dtype, f"{value_type} pc_x", body)


def _family(dtype: DType) -> tuple[str, str]:
    return ("atom", "ulong") if dtype.itemsize == 8 else ("atomic", "uint")


def _helper(name: str, dtype: DType, parameters: str, body: str) -> Helper:
    ctype, wide = scalar_name(dtype), dtype.itemsize == 8
    pragma = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n" if wide else ""
    text = f"{pragma}INLINE {ctype} {name}(global {ctype} *pc_at, {parameters}) {{{body}}}"
    return Helper(name, text, ("int64_atomics",) if wide else ())
