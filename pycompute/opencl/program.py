"""Programs: from source, a file, a binary or SPIR-V."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from pycompute import upward
from pycompute._native import ffi, lib
from pycompute.errors import BuildError, Error, InvalidTypeError, InvalidValueError, Status, public
from pycompute.opencl.base.calls import NULL, address, call, create, failure
from pycompute.opencl.base.handle import Handle
from pycompute.opencl.base.info import Info, number, query, text, words
from pycompute.opencl.building.build_log import relocated, with_line_directive, with_real_names
from pycompute.opencl.building.compiler_input import (
    CompilerInput,
    compiler_input,
    options_for_handle,
    without_macros,
)
from pycompute.opencl.building.headers import header_folder
from pycompute.opencl.building.includes import find_includes, read_source
from pycompute.opencl.building.options import Options, parse_options
from pycompute.opencl.building.signature import Signatures, with_argument_info
from pycompute.opencl.context import Context, NoContext
from pycompute.opencl.device import Device
from pycompute.opencl.kernel import Kernel

Headers = Mapping[str, Any] | Iterable[tuple[str, Any]] | None


class Program(Handle):
    """OpenCL C source, to be built for a context's devices. Build logs call the source `name`."""

    _C_TYPE = "cl_program"
    _INVALID = Status.INVALID_PROGRAM
    _PREFIX = "CL_PROGRAM_"
    _PYOPENCL = "Program"
    _QUERY = lib.clGetProgramInfo
    _RETAIN = lib.clRetainProgram
    _RELEASE = lib.clReleaseProgram

    _context: Context
    _source: str | None = None
    _name = "<source>"
    _folder: str | None = None
    # The folders that the compiler knew by aliases.
    _real_paths: Mapping[str, str] = {}
    # Binaries lose their argument info on some drivers, so the cache keeps it.
    _signatures: Signatures | None = None

    num_devices = Info(number)
    reference_count = Info(number)

    def __init__(self, context: Context, source: str, *, name: str = "<source>") -> None:
        self._context = Context._coerce(context)._clone()
        if isinstance(source, bytes):
            source = source.decode(errors="surrogateescape")
        if not isinstance(source, str):
            raise InvalidTypeError(
                f"source must be a string, not {type(source).__name__}; see Program.from_file"
            )
        if "\0" in source:
            raise InvalidValueError(
                f"{name} has NUL bytes, so it is not UTF-8 text; for a binary use from_binary"
            )
        self._source, self._name = source.removeprefix("\ufeff"), os.fsdecode(name)
        self._ptr = _create(self._context, with_line_directive(self._source, self._name))

    @classmethod
    def _from_input(cls, context: Context, given: CompilerInput) -> Self:
        program = cls._own(_create(context, given.source))
        program._real_paths = given.real_paths
        return program

    def _describe(self) -> None:
        self._context = Context._share(number(self._query(lib.CL_PROGRAM_CONTEXT)))

    @classmethod
    def _from_pyopencl(cls, foreign: Any) -> Self:
        return cls.from_int_ptr(foreign._get_prg().int_ptr)

    @classmethod
    @public
    def from_file(cls, context: Context, path: str | os.PathLike[str]) -> Self:
        """The source in a UTF-8 file. Its `#include "..."` lines look beside it first."""
        name = os.fsdecode(path)
        program = cls(context, read_source(name), name=name)
        program._folder = os.path.realpath(os.path.dirname(name))
        return program

    @classmethod
    @public
    def from_binary(
        cls, context: Context, binaries: bytes | Sequence[bytes], devices: Sequence[Device] | None = None
    ) -> Self:
        """A program from `program.binaries`, one for each device. Build it next.

        Some drivers crash on a damaged binary, so check what comes from a file.
        """
        context = Context._coerce(context)
        handles = [device.native_handle for device in _members(context, devices)]
        listed = [binaries] * len(handles) if isinstance(binaries, bytes) else list(binaries)
        if len(listed) != len(handles) or not all(isinstance(binary, bytes) and binary for binary in listed):
            raise InvalidValueError(f"give {len(handles)} binaries as bytes, one for each device")
        pointers = [ffi.from_buffer("unsigned char[]", binary) for binary in listed]
        sizes = [len(binary) for binary in listed]
        args = context.native_handle, len(handles), handles, sizes, pointers, NULL
        return cls._own(create(lib.clCreateProgramWithBinary, *args))

    @classmethod
    @public
    def from_il(cls, context: Context, il: bytes) -> Self:
        """A program from a SPIR-V module. Build it next. A device without SPIR-V gives `UnsupportedError`."""
        context = Context._coerce(context)
        context._require("spirv")
        if not isinstance(il, bytes) or len(il) < 20 or len(il) % 4 or il[:4] != b"\x03\x02\x23\x07":
            raise InvalidValueError("il must be the bytes of a SPIR-V module")
        return cls._own(create(lib.clCreateProgramWithIL, context.native_handle, il, len(il)))

    @public
    def build(self, options: Options = "", devices: Sequence[Device] | None = None) -> Self:
        """Compile and link, for all of the context's devices by default, and return the program. Blocks.

        Source goes through the disk cache. A failure is a `BuildError` with the compiler's log.
        """
        if not self._ptr:
            raise self._released()
        members = _members(self._context, devices)
        self._recover_source()
        if self._source is not None:
            upward.program_cache.build_cached(self, parse_options(options), members, typed=True)
        else:
            upward.program_cache.forget(self)
            with options_for_handle(parse_options(options)) as joined:
                self._build(joined, None if devices is None else members)
        return self

    def _recover_source(self) -> None:
        """Find the source of a wrapped handle that `build` made, which cannot take new macros in place.

        Such a handle has the old macros in its source, or was loaded from the disk cache as a binary.
        """
        if self._source is not None:
            return
        if (source := without_macros(self.source)) != self.source:
            self._source = source
        for built in list(self._context._shared.programs.values()):
            if built == self and built._source is not None:
                self._source, self._name, self._folder = built._source, built._name, built._folder

    def _build(self, options: str, devices: list[Device] | None) -> None:
        handles = [device.native_handle for device in devices or ()]
        code = lib.clBuildProgram(
            self.native_handle, len(handles), handles or NULL, os.fsencode(options), NULL, NULL
        )
        self._check_build(code, "clBuildProgram")

    def _check_build(self, code: int, function: str) -> None:
        if code:
            error = failure(code, function)
            if isinstance(error, BuildError):
                error.log = self.log
            raise error

    @public
    def compile(self, options: Options = "", *, headers: Headers = None) -> Self:
        """Compile without linking, for `Program.link`, and return the program. Blocks, and is not cached.

        `headers` maps the names in `#include` lines to source text or programs, which come before any file.
        """
        self._context._require("linker")
        parsed = parse_options(options)
        self._recover_source()
        with header_folder(_header_texts(headers)) as first:
            if first:
                parsed = parsed._replace(folders=(first, *parsed.folders))
            if self._ptr and self._source is not None:
                includes = find_includes(self._source, self._folder, parsed)
                with compiler_input(self._source, self._name, self._folder, parsed, includes, first) as given:
                    self._become(Program._from_input(self._context, given))
                    self._compile(with_argument_info(given.options, given.source))
            else:
                with options_for_handle(parsed) as joined:
                    self._compile(with_argument_info(joined, self.source))
        return self

    def _compile(self, options: str) -> None:
        code = lib.clCompileProgram(
            self.native_handle, 0, NULL, os.fsencode(options), 0, NULL, NULL, NULL, NULL
        )
        self._check_build(code, "clCompileProgram")

    @classmethod
    @public
    def link(cls, context: Context, programs: Sequence["Program"], options: Options = "") -> Self:
        """A new program from compiled ones. Blocks. A failure is a `BuildError`."""
        context = Context._coerce(context)
        context._require("linker")
        parts = [Program._coerce(program) for program in programs]
        if not parts or any(part._context != context for part in parts):
            raise InvalidValueError(
                "give one or more compiled programs of this context", Status.INVALID_PROGRAM
            )
        handles, code = [part.native_handle for part in parts], ffi.new("cl_int *")
        with options_for_handle(parse_options(options)) as joined:
            handle = lib.clLinkProgram(
                context.native_handle, 0, NULL, os.fsencode(joined), len(parts), handles, NULL, NULL, code
            )
        if not handle:
            raise failure(code[0], "clLinkProgram")
        linked = cls._own(address(handle))
        linked._check_build(code[0], "clLinkProgram")
        return linked

    def _become(self, other: "Program") -> None:
        """Take over another program's handle. Kernels made earlier keep the old one."""
        fresh = other._clone()
        self._ptr, fresh._ptr = fresh._ptr, self._ptr
        self._signatures, self._real_paths = other._signatures, other._real_paths

    @public
    def kernel(self, name: str) -> Kernel:
        """A new object for the kernel function of that name."""
        return Kernel(self, name)

    @property
    def context(self) -> Context:
        """The context that the program belongs to."""
        return self._context._clone()

    @property
    def devices(self) -> list[Device]:
        """The devices that `binaries` are for."""
        return [Device._share(ptr) for ptr in words(self._query(lib.CL_PROGRAM_DEVICES))]

    @property
    def source(self) -> str:
        """The source, which is empty for a program from a binary."""
        return text(self._query(lib.CL_PROGRAM_SOURCE)) if self._source is None else self._source

    @property
    def log(self) -> str:
        """The compiler's output. A program from the cache may have none."""
        logs = []
        for device in self.devices:
            try:
                raw = query(
                    lib.clGetProgramBuildInfo,
                    self.native_handle,
                    device.native_handle,
                    lib.CL_PROGRAM_BUILD_LOG,
                )
            except Error:  # PoCL refuses for a device that was not built for
                continue
            logs.append(text(raw))
        log = "\n".join(dict.fromkeys(filter(None, logs)))
        if "<kernel>:" in log:
            log = relocated(log, text(self._query(lib.CL_PROGRAM_SOURCE)))
        return with_real_names(log, self._real_paths)

    @property
    def binaries(self) -> list[bytes]:
        """The built program for each of `devices`."""
        buffers = [
            ffi.new("unsigned char[]", size) for size in words(self._query(lib.CL_PROGRAM_BINARY_SIZES))
        ]
        pointers = ffi.new("unsigned char *[]", [buffer if len(buffer) else NULL for buffer in buffers])
        call(self._QUERY, self.native_handle, lib.CL_PROGRAM_BINARIES, ffi.sizeof(pointers), pointers, NULL)
        return [bytes(ffi.buffer(buffer)) for buffer in buffers]

    @property
    def kernel_names(self) -> list[str]:
        """The built program's kernels."""
        return [kernel.function_name for kernel in self._all_kernels()]

    def _all_kernels(self) -> list[Kernel]:
        count = ffi.new("cl_uint *")
        code = lib.clCreateKernelsInProgram(self.native_handle, 0, NULL, count)
        if code == Status.INVALID_PROGRAM_EXECUTABLE and self.devices[0]._quirks.lists_kernels_only_if_whole:
            names = filter(None, text(self._query(lib.CL_PROGRAM_KERNEL_NAMES)).split(";"))
            return [Kernel._own(create(lib.clCreateKernel, self.native_handle, e.encode())) for e in names]
        if code:
            raise failure(code, "clCreateKernelsInProgram")
        handles = ffi.new("cl_kernel[]", count[0])
        if count[0]:
            call(lib.clCreateKernelsInProgram, self.native_handle, count[0], handles, NULL)
        return [Kernel._own(address(handle)) for handle in handles]

    def _let_go(self) -> None:
        self._context = NoContext(self)

    def _summary(self) -> str:
        return repr(self._name) if self._source is not None else super()._summary()


def _header_texts(headers: Headers) -> dict[str, str]:
    try:
        named = {} if headers is None else dict(headers)
    except (TypeError, ValueError):
        raise InvalidTypeError("headers must be a dict, or a list of pairs, of names and sources") from None
    texts = {}
    for name, header in named.items():
        if not isinstance(name, str) or not (isinstance(header, str) or Program._accepts(header)):
            raise InvalidTypeError(
                f"a header is a string or a Program under a name, not {type(header).__name__} under {name!r}"
            )
        texts[name] = header if isinstance(header, str) else Program._coerce(header).source
    return texts


def _members(context: Context, devices: Sequence[Device] | None) -> list[Device]:
    return [context._member(device) for device in devices] if devices else context._devices


def _create(context: Context, source: str) -> int:
    encoded = ffi.new("char[]", source.encode(errors="surrogateescape"))
    return create(lib.clCreateProgramWithSource, context.native_handle, 1, [encoded], NULL)
