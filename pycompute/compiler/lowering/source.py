"""The generated prelude of one program."""

from __future__ import annotations

from pycompute import upward
from pycompute.compiler.dtypes import FLOAT64, DType, alignment, members, scalar_name, slots
from pycompute.compiler.ir.code import FaultSite
from pycompute.errors import InvalidValueError, UnsupportedError

# A launch takes 1,024 arguments (csrc/launch.c), and a kernel has a few of its own.
_MAX_PARAMETERS = 1000
# A call's fault word gets the number of the first site that faults. Each launch numbers its sites from a
# base. Code that points `pc_caught` at a zero of its own gets the site there instead.
_FAULT_PARAMETERS = ["global uint *pc_fault_word", "uint pc_fault_base"]
_RAISE = """\
INLINE void pc_raise(const Env *e, uint site) {
    if (!e->pc_caught)
        atomic_cmpxchg(e->pc_fault_word, 0, e->pc_fault_base + site);
    else if (!*e->pc_caught)
        *e->pc_caught = site;
}"""


class Source:
    """Collects types, kernel parameters and definitions. The same calls always give the same text."""

    def __init__(self, fp64: bool) -> None:
        self.codes: list[str] = []
        self.capabilities: set[str] = set()  # what the device must support, beyond float64
        self.fault_sites: dict[FaultSite, int] = {}
        self.fault_count = 0  # of the checks so far, of which several may share a site
        self.inlines_loops = True
        self.vectorises_loops = self.unrolls_branches = True
        self.has_irregular_loop = False
        self.has_shared_recurrence = False
        self.has_user_text = False  # OpenCL C, which may call any of the driver's functions
        self.private_bytes = 0  # of the arrays that all functions declare
        self._fp64 = fp64
        self._uses_double = False
        self._parameters: list[str] = []
        self._structs: dict[DType, str] = {}
        self._typedefs: list[str] = []
        self._definitions: dict[str, None] = {}
        self._conversions: dict[tuple[DType, DType], str] = {}
        self._names = 0
        self.emitted: dict[object, str] = {}  # the C names of definitions that several functions share

    def type(self, dtype: DType) -> str:
        """The C name of a type, which is defined at its first use."""
        if dtype == FLOAT64:
            self.use_double()
        if dtype.kind not in "Vc":
            return scalar_name(dtype)
        if dtype not in self._structs:
            self._structs[dtype] = self._define_struct(dtype)
        return self._structs[dtype]

    def use_double(self) -> None:
        """Enable double precision, or refuse if the device has none."""
        if not self._fp64:
            raise UnsupportedError(
                "this device has no float64. Use float32 data, and cast integers with pc.cast(x, np.float32) "
                "before they meet `/` or a Python float, where NumPy's rules give float64"
            )
        self._uses_double = True

    def _define_struct(self, dtype: DType) -> str:
        parts = [self.type(member) for member in members(dtype)]
        if dtype.shape:
            fields = [f"{parts[0]} pc_m[{len(parts)}];"]
        else:
            # Padding is a member too, so that an assignment keeps every bit.
            fields = [
                f"uchar pc_pad{k}[{size}];" if position is None else f"{parts[position]} pc_m{position};"
                for k, (position, size) in enumerate(slots(dtype))
            ]
        packed = " __attribute__((packed))" if alignment(dtype) == 1 else ""
        name = self.fresh("struct")
        self._typedefs.append(f"typedef struct{packed} {{ {' '.join(fields)} }} {name};")
        return name

    def member(self, dtype: DType, field_name: str) -> str:
        """The C name of a field. Fields go by position, since their names may be any text."""
        return f"pc_m{(dtype.names or ()).index(field_name)}"

    def fresh(self, stem: str) -> str:
        """An identifier that nothing else in the program has."""
        self._names += 1
        return f"pc_{stem}_{self._names}"

    def add(self, text: str) -> None:
        """Append a definition, unless the same text is there already."""
        self._definitions[text] = None

    def parameter(self, ctype: str, code: str) -> str:
        """Declare the next kernel parameter, and give the expression that reads it."""
        if len(self.codes) == _MAX_PARAMETERS:
            raise InvalidValueError(
                f"the call's ranges and functions are past the limit of {_MAX_PARAMETERS} kernel arguments: "
                "turn some of its views into vectors with pc.copy"
            )
        name = f"pc_a{len(self.codes)}"
        self._parameters.append(f"{ctype} {name}")
        self.codes.append(code)
        return f"e->{name}"

    def value(self, dtype: DType) -> str:
        """Declare a parameter that is passed as `scalar_bytes`."""
        return self.parameter(self.type(dtype), f"{dtype.itemsize}s")

    def fault(self, site: FaultSite) -> int:
        """The number to give `pc_raise` for a site.

        Kernels then take a fault word after all other parameters.
        """
        self.fault_count += 1
        return self.fault_sites.setdefault(site, len(self.fault_sites) + 1)

    @property
    def kernel_codes(self) -> list[str]:
        """The `struct` code of each parameter in ENV_PARAMS."""
        return self.codes + ["P", "I"] * bool(self.fault_sites)

    def convert(self, expression: str, from_dtype: DType, to_dtype: DType) -> str:
        """An expression cast as by `astype`."""
        if from_dtype == to_dtype:
            return expression
        pair = (from_dtype, to_dtype)
        if pair not in self._conversions:
            self._conversions[pair] = upward.tracing.code_of(lambda value: value, pair[:1], to_dtype).emit(
                self, takes_env=False
            )
        return f"{self._conversions[pair]}({expression})"

    def text(self) -> str:
        """The whole prelude."""
        faults = bool(self.fault_sites)
        parameters = self._parameters + _FAULT_PARAMETERS * faults
        fields = "".join(f" {parameter};" for parameter in parameters + ["uint *pc_caught"] * faults)
        names = ", ".join(parameter.split()[-1].lstrip("*") for parameter in parameters)
        lines = [
            "#pragma OPENCL FP_CONTRACT OFF",
            # Some drivers print warnings, and generated code has harmless ones, such as `x < 0` for a uint.
            '#pragma clang diagnostic ignored "-Weverything"',
            *(["#pragma OPENCL EXTENSION cl_khr_fp64 : enable"] if self._uses_double else []),
            "#define INLINE static inline __attribute__((always_inline))",
            f"#define LOOPING {'INLINE' if self.inlines_loops else 'static __attribute__((noinline))'}",
            "#define USER_LOOP" + ' _Pragma("clang loop vectorize(disable)")' * (not self.vectorises_loops),
            "#define BRANCHING" + ' _Pragma("clang loop unroll(disable)")' * (not self.unrolls_branches),
            f"#define CAN_FAULT {int(faults)}",
            f"#define IRREGULAR_LOOPS {int(self.has_irregular_loop)}",
            *self._typedefs,
            f"typedef struct {{{fields or ' char pc_unused;'} }} Env;",
            "#define ENV_PARAMS" + "".join(f" {parameter}," for parameter in parameters),
            f"#define ENV_INIT {{{names or 0}}}",
            *[_RAISE] * faults,
            *self._definitions,
        ]
        return "\n".join(lines) + "\n"
