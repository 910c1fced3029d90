"""The value that a Python function gets in place of an element."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from types import FunctionType
from typing import Any, NoReturn

import numpy as np

# The operations are themselves written with Traced's operators, so they are looked up when called.
from pycompute import upward
from pycompute.compiler.dtypes import BOOL, DType, field_name, members
from pycompute.compiler.frontend.tracer import Retrace, Tracer, active, current, refusal
from pycompute.compiler.ir.code import Bounds

# A value's weakness. It is a NumPy scalar; or a Python number that the function has counted or chosen; or a
# Python number converted from data, as by `int`. Only the last keeps its 64 bits where branches join.
STRONG, WEAK, CONVERTED = range(3)
PYTHON_TYPES = {"b": bool, "i": int, "f": float, "c": complex}
# The binary operators that have an in-place form, as Python's special methods spell them.
OPERATOR_NAMES = (
    "add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift", "and", "or", "xor",
)  # fmt: skip

_BY_NAME = "works only where a function calls it by name; use"
CHANGED_FIELD = "an array field cannot be changed in place; write `u = u + x`, or copy it with np.array"


def _unary(ufunc: np.ufunc) -> Callable[[Any], Traced]:
    return lambda self: upward.weak.operate(ufunc, self)


def _binary(ufunc: np.ufunc, name: str) -> tuple[Callable[[Any, Any], Traced], Callable[[Any, Any], Traced]]:
    """The plain and the reflected operator. A class of the user's answers for itself, as beside a number."""

    def plain(self: Any, other: Any, modulus: Any = None) -> Any:
        if modulus is not None:
            raise refusal("pow with a modulus cannot be traced; write a loop that squares and reduces")
        method = getattr(type(other), f"__r{name}__", None)
        if type(method) is FunctionType and not method.__module__.startswith("pycompute."):
            return NotImplemented
        return upward.weak.operate(ufunc, self, other)

    return plain, lambda self, other: upward.weak.operate(ufunc, other, self)


def refused(message: str) -> Callable[..., NoReturn]:
    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise refusal(message)

    return refuse


class Arithmetic:
    """Python's operators and NumPy's protocols, for all that a trace computes with."""

    __slots__ = ()

    __add__, __radd__ = _binary(np.add, "add")
    __sub__, __rsub__ = _binary(np.subtract, "sub")
    __mul__, __rmul__ = _binary(np.multiply, "mul")
    __truediv__, __rtruediv__ = _binary(np.divide, "truediv")
    __floordiv__, __rfloordiv__ = _binary(np.floor_divide, "floordiv")
    __mod__, __rmod__ = _binary(np.remainder, "mod")
    __divmod__, __rdivmod__ = _binary(np.divmod, "divmod")
    __lshift__, __rlshift__ = _binary(np.left_shift, "lshift")
    __rshift__, __rrshift__ = _binary(np.right_shift, "rshift")
    __and__, __rand__ = _binary(np.bitwise_and, "and")
    __or__, __ror__ = _binary(np.bitwise_or, "or")
    __xor__, __rxor__ = _binary(np.bitwise_xor, "xor")
    __pow__, __rpow__ = _binary(np.power, "pow")
    __lt__, __gt__ = _binary(np.less, "lt")[0], _binary(np.greater, "gt")[0]
    __le__, __ge__ = _binary(np.less_equal, "le")[0], _binary(np.greater_equal, "ge")[0]
    __eq__ = _binary(np.equal, "eq")[0]  # type: ignore[assignment]
    __ne__ = _binary(np.not_equal, "ne")[0]  # type: ignore[assignment]
    __neg__, __pos__ = _unary(np.negative), _unary(np.positive)
    __abs__, __invert__ = _unary(np.absolute), _unary(np.invert)

    def __matmul__(self, other: Any) -> Any:
        return upward.numpy_calls.call(np.dot, (self, other), {})

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            construct = f".{method}" if method != "__call__" else f" with {next(iter(options))}="
            raise refusal(f"np.{ufunc.__name__}{construct} cannot be traced")
        return upward.ufuncs.apply(ufunc, *inputs)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return upward.numpy_calls.call(function, args, options)


class Traced(Arithmetic):
    """One value of a function that is being traced. Operations on it are recorded, not run."""

    __slots__ = ("_index", "_one_bool", "_tracer", "_weak", "dtype")

    def __init__(self, tracer: Tracer, index: int, weak: int = STRONG) -> None:
        self._tracer, self._index, self._weak = tracer, index, weak
        self.dtype = tracer.ops[index].dtype
        # A comparison of array fields is an array. Where one bool is needed, it is this: that of two tuples.
        self._one_bool: Traced | None = None

    __floor__, __ceil__, __trunc__ = _unary(np.floor), _unary(np.ceil), _unary(np.trunc)
    conjugate = conj = _unary(np.conjugate)

    __float__ = refused(f"float() or a math function of a traced value {_BY_NAME} pc.cast or NumPy's ufunc")
    __int__ = refused(f"int() of a traced value {_BY_NAME} pc.cast")
    __complex__ = refused(f"complex() of a traced value {_BY_NAME} pc.cast")
    __index__ = refused(
        "a traced value has no number yet, so it cannot be a length or an index here; "
        "index a captured vector or array, or an array from np.zeros"
    )
    __array__ = refused(
        "a traced value cannot become or index a NumPy array here; index a captured array or vector, "
        "return several values as a tuple, and convert with pc.cast"
    )
    __hash__ = refused(
        "a traced value cannot be put in a set or be a dict key; it can be looked up in a captured one"
    )
    __str__ = __format__ = refused("a traced value cannot be printed or formatted: it has no value yet")

    def __setitem__(self, key: Any, value: Any) -> None:
        _require_no_array(self)
        raise refusal("a traced value cannot be assigned to; return the new element as a tuple")

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """What `isinstance` goes by: the class that the value has in Python."""
        if self._weak:
            return PYTHON_TYPES[self.dtype.kind]
        return np.ndarray if self.dtype.shape else self.dtype.type

    @property
    def _bounds(self) -> Bounds | None:
        return self._tracer.ops[self._index].bounds

    def __repr__(self) -> str:
        return f"<traced {self.dtype}>"

    def __copy__(self, memo: object = None) -> Traced:
        return self

    __deepcopy__ = __copy__

    def __round__(self, ndigits: int = 0) -> Traced:
        return upward.numpy_calls.rounded(self, ndigits)._with(self._weak)

    def __bool__(self) -> bool:
        return upward.regions.decide(self._truth())

    def __len__(self) -> int:
        if self.dtype.kind != "V":
            raise refusal(f"a traced {self.dtype} has no length and cannot be unpacked")
        return len(members(self.dtype))

    def __iter__(self) -> Iterator[Traced]:
        return iter([upward.structs.part(self, position) for position in range(len(self))])

    def __getitem__(self, key: Any) -> Any:
        return upward.indexing.item(self, key)

    def __getattr__(self, name: str) -> Any:
        if field_name(self.dtype, name) in (self.dtype.names or ()):
            return self[name]
        if name in ("real", "imag") and self.dtype.names is None:
            return upward.numpy_calls.call(getattr(np, name), (self,), {})._with(self._weak)
        if name in upward.numpy_calls.METHODS:
            return lambda *args, **options: upward.numpy_calls.call(getattr(np, name), (self, *args), options)
        if name in ("shape", "ndim"):
            return getattr(self.dtype, name)
        fields = f"; its fields are {', '.join(self.dtype.names)}" if self.dtype.names else ""
        message = f"a traced {'struct' if fields else self.dtype} has no attribute {name!r}{fields}"
        # A real number has it, so `hasattr` and `try` must not take it for missing.
        if not name.startswith("_") and hasattr(self.__class__, name):
            raise refusal(message)
        raise AttributeError(message)

    def astype(self, dtype: Any) -> Traced:
        """This value as another type."""
        return upward.casts.convert_elements(self, upward.stand_ins.dtype_of(dtype))

    def _truth(self) -> Traced:
        if self._one_bool is not None:
            return self._one_bool
        if self.dtype.shape:
            raise refusal("an array has no truth value; use its any() or all()")
        if self.dtype.kind == "V":
            raise refusal("a struct has no truth value; test one of its fields")
        return upward.casts.convert(self, BOOL)

    def _with_truth(self, truth: Traced | None) -> Traced:
        array = Traced(self._tracer, self._index, self._weak)
        array._one_bool = truth
        return array

    def _with(self, weak: int) -> Traced:
        return self if weak == self._weak else Traced(self._tracer, self._index, weak)


def is_array_value(value: Any) -> bool:
    """Whether this is an array field of a struct, or an array that was computed from such fields."""
    return type(value) is Traced and bool(value.dtype.shape)


def is_array_comparison(value: Any) -> bool:
    return type(value) is Traced and value._one_bool is not None


def as_one_bool(value: Any) -> Any:
    """A comparison of array fields as that of two tuples, and any other value as it is."""
    return value._one_bool if is_array_comparison(value) else value


def change_site(element: DType) -> Hashable:
    """The site of all changes to such arrays of one type. See `memory/array_fields.py`."""
    return "changed array", element


def _require_no_array(value: Traced) -> None:
    if value.dtype.shape:
        raise Retrace(change_site(value.dtype.base), CHANGED_FIELD)


def _in_place(name: str) -> Callable[[Traced, Any], Any]:
    def update(self: Traced, other: Any) -> Any:
        _require_no_array(self)
        result = getattr(self, f"__{name}__")(other)
        if type(result) is Traced:
            self._tracer.updated[result._index] = self._index
        return result

    return update


for _name in OPERATOR_NAMES:
    setattr(Traced, f"__i{_name}__", _in_place(_name))


def index_of(value: Traced) -> int:
    """The place of a value among the operations of the current trace."""
    if value._tracer is not active.get():
        raise refusal("a traced value was kept from another call; traced functions must be pure")
    return value._index


def compute(
    name: str, dtype: DType, *inputs: Traced, attribute: Any = None, limits: Bounds | None = None
) -> Traced:
    """The value of an operation of the IR."""
    tracer, places = current(), tuple(map(index_of, inputs))
    known = len(tracer.ops)
    place = tracer.add(name, dtype, places, attribute, limits=limits)
    tracer.count_work(place >= known)
    return Traced(tracer, place)
