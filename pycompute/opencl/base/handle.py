"""What every OpenCL object has: a counted handle, info queries, and conversion to and from pyopencl."""

from typing import Any, ClassVar, NoReturn, Self

from pycompute import cl
from pycompute._native import Native, ffi, lib
from pycompute.errors import (
    Error,
    InvalidTypeError,
    InvalidValueError,
    PublicType,
    Status,
    UnsupportedError,
    public,
)
from pycompute.opencl.base import waiting
from pycompute.opencl.base.calls import call
from pycompute.opencl.base.checks import size_argument
from pycompute.opencl.base.info import Info, decoder, query
from pycompute.opencl.base.peer import import_pyopencl, is_pyopencl, require_dispatch_data


class Handle(Native, metaclass=PublicType):
    """An OpenCL object. It frees itself when dropped; `release()` and `with` do so sooner."""

    # _ptr is 0 once released, which every C call refuses. _former then keeps the hash steady.
    __slots__ = ("__weakref__", "_former")
    _former: int

    _C_TYPE: ClassVar[str]
    _INVALID: ClassVar[Status]
    _PREFIX: ClassVar[str]
    _PYOPENCL: ClassVar[str]
    _QUERY: ClassVar[Any]
    _RETAIN: ClassVar[Any] = None
    _RELEASE: ClassVar[Any] = None
    _cast: ClassVar[Any] = ffi.cast  # __del__ can run after the module's names are gone

    def __init__(self) -> None:
        name = type(self).__name__
        raise InvalidTypeError(f"{name} objects come from other calls, or from {name}.from_int_ptr")

    @classmethod
    def _own(cls, ptr: int) -> Self:
        """Wrap a handle, and take over the caller's reference to it."""
        self = object.__new__(cls)
        self._ptr = ptr
        self._describe()
        return self

    @classmethod
    def _share(cls, ptr: int) -> Self:
        """Wrap a handle with a reference of our own."""
        if cls._RETAIN:
            call(cls._RETAIN, ffi.cast(cls._C_TYPE, ptr))
        return cls._own(ptr)

    def _describe(self) -> None:
        """For a wrapped handle: query the driver for the attributes that `__init__` would have set."""

    def _clone(self) -> Self:
        """A second wrapper with its own reference, which stays valid if the user releases this one."""
        return self._share(self.int_ptr)

    @classmethod
    def _accepts(cls, value: object) -> bool:
        return isinstance(value, cls) or is_pyopencl(value, cls._PYOPENCL)

    @classmethod
    def _coerce(cls, value: object) -> Self:
        """Accept our object or pyopencl's."""
        if isinstance(value, cls):
            return value
        if is_pyopencl(value, cls._PYOPENCL):
            return cls._from_pyopencl(value)
        article = "an" if cls.__name__[0] in "EI" else "a"
        raise InvalidTypeError(
            f"expected {article} {cls.__name__} (ours or pyopencl's), not {type(value).__name__}",
            cls._INVALID,
        )

    @classmethod
    def _from_pyopencl(cls, foreign: Any) -> Self:
        return cls.from_int_ptr(foreign.int_ptr)

    @classmethod
    @public
    def from_int_ptr(cls, ptr: int, retain: bool = True) -> Self:
        """Wrap a live handle of this type. With `retain=False`, take over the caller's reference."""
        ptr = size_argument(ptr, "a handle")
        if not ptr:
            raise InvalidValueError(f"a null handle is no {cls.__name__}", cls._INVALID)
        cl._load_drivers()
        waiting.expect_unseen_user_events()
        return cls._share(ptr) if retain else cls._own(ptr)

    @property
    def int_ptr(self) -> int:
        """The handle as an integer. It holds no reference."""
        if not self._ptr:
            raise self._released()
        return self._ptr

    @property
    def native_handle(self) -> Any:
        """The handle with its C type, for `pycompute.cl`. It holds no reference."""
        return ffi.cast(self._C_TYPE, self.int_ptr)

    @classmethod
    def _released(cls) -> Error:
        return InvalidValueError(f"this {cls.__name__} has been released", cls._INVALID)

    def _query(self, constant: int) -> bytes:
        return query(self._QUERY, self.native_handle, constant)

    @public
    def get_info(self, name: str | int, kind: Any = None) -> Any:
        """The property of that name, or for that `CL_*` constant, under the error policy.

        With `kind`, `name` is any key that the driver knows, such as a vendor's, and the answer is read as
        `int`, `bool`, `str`, `bytes`, a dtype, or `list[dtype]`. An unknown key gives `UnsupportedError`.
        """
        if not self._ptr:
            raise self._released()
        if kind is not None:
            return decoder(kind)(self._answer(size_argument(name, "a key that is given with its type")))
        known = [known for known in dir(type(self)) if self._is_property(known)]
        for candidate in known:
            member = getattr(type(self), candidate)
            constant = member.constant if isinstance(member, Info) else self._PREFIX + candidate.upper()
            if name in (candidate, candidate.upper(), constant, getattr(lib, constant, constant)):
                return getattr(self, candidate)
        cure = "" if isinstance(name, str) else ". For another key give its type, as in get_info(key, int)"
        raise InvalidValueError(f"a {type(self).__name__} has no {name!r}; it has {', '.join(known)}{cure}")

    def _answer(self, key: int) -> bytes:
        if key >> 32:
            raise InvalidValueError(f"a key has 32 bits, unlike {key:#x}")
        if key == lib.CL_PROGRAM_BINARIES:  # the driver would write through the pointers that it is given
            raise InvalidValueError("CL_PROGRAM_BINARIES is no plain value: read program.binaries")
        for function in self._info_functions():
            try:
                return query(function, self.native_handle, key)
            except Error as error:
                if error.code != Status.INVALID_VALUE:
                    raise
        raise UnsupportedError(
            f"the driver knows no key {key:#x} for this {type(self).__name__}", Status.INVALID_VALUE
        )

    @classmethod
    def _info_functions(cls) -> list[Any]:
        """An image, for one, answers both clGetMemObjectInfo and clGetImageInfo."""
        members = (getattr(cls, name, None) for name in dir(cls))
        return list(
            dict.fromkeys([cls._QUERY, *(each.function for each in members if isinstance(each, Info))])
        )

    @classmethod
    def _is_property(cls, name: str) -> bool:
        return not name.startswith("_") and not callable(getattr(cls, name))

    @public
    def to_pyopencl(self) -> Any:
        """pyopencl's object for the same handle, with a reference of its own."""
        waiting.expect_unseen_user_events()
        require_dispatch_data(self.int_ptr)
        return getattr(import_pyopencl(), self._PYOPENCL).from_int_ptr(self.int_ptr)

    @public
    def release(self) -> None:
        """Give up this wrapper's reference now. Enqueued commands still run; a later use is an error."""
        self._free()
        self._let_go()

    def _let_go(self) -> None:
        """Drop the other objects that a released wrapper would keep alive."""

    def _free(self) -> None:
        ptr, self._ptr = self._ptr, 0
        if ptr:
            self._former = ptr
            self._buffer_in = self._runs_in = 0
            if self._RELEASE:
                self._RELEASE(self._cast(self._C_TYPE, ptr))

    def __del__(self) -> None:
        self._free()

    def __enter__(self) -> Self:
        if not self._ptr:
            raise self._released()
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Handle):
            return NotImplemented
        return self is other or (self._ptr == other._ptr != 0 and self._C_TYPE == other._C_TYPE)

    def __hash__(self) -> int:
        return hash(self._ptr or getattr(self, "_former", 0))

    def __reduce__(self) -> NoReturn:
        raise InvalidTypeError(
            f"a {type(self).__name__} belongs to its driver and cannot be copied or pickled"
        )

    def __repr__(self) -> str:
        try:
            summary = self._summary() if self._ptr else "(released)"
        except Error:
            summary = f"at {self._ptr:#x}"
        return f"<pycompute.{type(self).__name__} {summary}>"

    def _summary(self) -> str:
        return f"at {self._ptr:#x}"
