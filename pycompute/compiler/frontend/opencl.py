"""Functions written in OpenCL C."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pycompute.compiler.dtypes import NUMBER_NAMES, DType, element_type, is_vector, members, vector_dtype
from pycompute.compiler.frontend.declarations import declarations, without_comments
from pycompute.compiler.frontend.values.casts import convert
from pycompute.compiler.frontend.values.structs import parts
from pycompute.compiler.frontend.values.traced import Traced, compute
from pycompute.errors import InvalidTypeError, InvalidValueError, public

if TYPE_CHECKING:
    from pycompute.compiler.lowering.source import Source

MAX_TEXT = 1 << 20
MAX_USES_DEPTH = 64

_SCALARS = {name: code for code, name in NUMBER_NAMES.items()} | {
    "bool": "?",
    "size_t": "u8",
    "unsigned": "u4",
}
_IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_]*"


class OpenCLFunction:
    """A function in OpenCL C, as `pc.function` makes it. Pass it to an algorithm or call it while traced."""

    _is_constant = True

    def __init__(
        self, text: str, uses: tuple[OpenCLFunction, ...], types: tuple[tuple[str, DType], ...]
    ) -> None:
        self._text = text
        self._declared = declarations(text)
        if not self._declared.functions:
            raise InvalidValueError('the text defines no function like "int f(int x) {...}"')
        self._entry = self._declared.functions[-1]
        self.__name__ = self._entry.name
        self._depth: int = 1 + max((used._depth for used in uses), default=0)
        if self._depth > MAX_USES_DEPTH:
            raise InvalidValueError(f"functions use one another deeper than the limit of {MAX_USES_DEPTH}")
        # A later name hides an earlier one, so the direct helpers come last.
        indirect = [helper for used in uses for helper in used._helpers]
        self._helpers: list[OpenCLFunction] = list(dict.fromkeys(reversed([*indirect, *uses])))[::-1]
        self._types: dict[str, DType] = {name: dtype for used in uses for name, dtype in used._types.items()}
        self._types.update(types)

    def __repr__(self) -> str:
        return f"<OpenCL function {self._entry.result} {self.__name__}({', '.join(self._entry.parameters)})>"

    def __call__(self, *args: Any) -> Any:
        """Call it from a traced function. Arguments convert to the parameters' types as by `pc.cast`."""
        *dtypes, result = self._signature()
        if len(args) != len(dtypes):
            raise InvalidTypeError(f"{self.__name__} takes {len(dtypes)} arguments, not {len(args)}")
        values = list(map(_argument, args, dtypes))
        return compute("opencl", result, *values, attribute=_Wrapper(self))

    def _signature(self) -> list[DType]:
        """The types of the parameters, then of the result. Only a mere helper may take pointers."""
        return [self._dtype(text) for text in (*self._entry.parameters, self._entry.result)]

    def _dtype(self, text: str) -> DType:
        if text in self._types:
            return self._types[text]
        name = re.sub(r"(?<=short|.long) int$", "", " " + text).strip().replace("unsigned ", "u")
        match = re.fullmatch(r"(?:signed )?([a-z_]+)(2|3|4|8|16)?", name)
        if match is None or match[1] not in _SCALARS:
            raise InvalidTypeError(
                f"{self.__name__} has the type {text!r} in its signature; it can take and return scalars, "
                "vector types, and the structs named in types=, all by value"
            )
        scalar = np.dtype(_SCALARS[match[1]])
        return vector_dtype(scalar, int(match[2])) if match[2] else scalar

    def _define(self, source: Source) -> str:
        """Add the text to a program once, and give the prefix that its names have there."""
        if self in source.emitted:
            return source.emitted[self]
        prefixes = {helper: helper._define(source) for helper in self._helpers}
        prefix = prefixes[self] = source.emitted[self] = source.fresh("user")
        code = without_comments(self._text)
        if re.search(r"\bdouble\d*\b", code):
            source.use_double()
        # C99 leaves an `inline` function undefined if the compiler chooses to call it.
        macros = {"inline": ""} | {
            name: " " + _user_type(source, dtype) for name, dtype in self._types.items()
        }
        fields = set(re.findall(r"(?:\.|->)\s*(\w+)", code))
        for owner, its_prefix in prefixes.items():
            macros.update(owner._renamings(its_prefix, fields))
        hidden = dict.fromkeys([*macros, *self._declared.macros])
        lines = [f'#pragma push_macro("{name}")\n#undef {name}' for name in hidden]
        lines += [f"#define {name}{meaning}" for name, meaning in macros.items()]
        lines += [*self._labelled_lines(code), "", '#line 1 "generated code"']
        lines += [f'#undef {name}\n#pragma pop_macro("{name}")' for name in hidden]
        source.add("\n".join(lines))
        source.has_user_text = True
        return prefix

    def _renamings(self, prefix: str, fields: set[str]) -> Iterator[tuple[str, str]]:
        """Macros that keep this function's names apart from all others in the program."""
        for name in self._declared.other_names:
            yield name, f" {prefix}_{name}"
        for name, _, parameters in self._declared.functions:
            # A macro with parameters leaves a field of the same name alone.
            call = f"({', '.join(f'pc_{k}' for k in range(len(parameters)))})" if name in fields else ""
            yield name, f"{call} {prefix}_{name}{call}"

    def _labelled_lines(self, code: str) -> Iterator[str]:
        """Some drivers report only a file and a line, so each line is made the name of its own file."""
        continued = False
        for number, (line, bare) in enumerate(zip(self._text.split("\n"), code.split("\n"), strict=True), 1):
            if not continued and bare.strip():
                label = re.sub(r'[^ -~]|["\\]|\?(?=\?)|\*(?=/)', " ", bare.strip()[:200])
                yield f'#line {number} "{self.__name__}: `{label}`"'
            yield line
            continued = line.endswith("\\")


class _Wrapper(NamedTuple):
    """Calls a user's function with values in the library's layout."""

    function: OpenCLFunction

    def __repr__(self) -> str:
        return self.function.__name__

    def emit(self, source: Source) -> str:
        target = f"{self.function._define(source)}_{self.function.__name__}"
        name = target.replace("pc_user", "pc_call", 1)
        *dtypes, result = self.function._signature()
        lines = []
        for k, dtype in enumerate(dtypes):
            lines.append(f"{_user_type(source, dtype)} pc_in{k};")
            for ours, theirs, scalar in _scalar_paths(dtype):
                lines.append(f"pc_in{k}{theirs} = pc_p{k}{ours}{' != 0' if scalar.kind == 'b' else ''};")
        arguments = ", ".join(f"pc_in{k}" for k in range(len(dtypes)))
        lines.append(f"const {_user_type(source, result)} pc_out = {target}({arguments});")
        lines.append(f"{source.type(result)} pc_result = {{0}};")
        lines += [f"pc_result{ours} = pc_out{theirs};" for ours, theirs, _ in _scalar_paths(result)]
        parameters = ", ".join(f"{source.type(dtype)} pc_p{k}" for k, dtype in enumerate(dtypes)) or "void"
        body = "".join(f"    {line}\n" for line in [*lines, "return pc_result;"])
        source.add(f"INLINE {source.type(result)} {name}({parameters}) {{\n{body}}}")
        return name


def _argument(value: Any, dtype: DType) -> Traced:
    if isinstance(value, Traced) and value.dtype.kind == "c" and len(members(dtype)) == 2:
        return convert(parts(value), dtype)
    return convert(value, dtype)


def _has_lanes(dtype: DType) -> bool:
    return dtype.kind == "c" or (is_vector(dtype) and dtype[0].str[1:] in NUMBER_NAMES)


def _user_type(source: Source, dtype: DType) -> str:
    """The type as the user's code sees it: OpenCL's own vectors, and structs with their fields' names."""
    if _has_lanes(dtype):
        return f"{source.type(members(dtype)[0])}{len(members(dtype))}"
    if dtype.names is None:
        return source.type(dtype)
    if dtype not in source.emitted:
        fields = []
        for name, member in zip(dtype.names, members(dtype), strict=True):
            if not re.fullmatch(_IDENTIFIER, name):
                raise InvalidValueError(f"the field {name!r} has no name in OpenCL C; rename it for types=")
            fields.append(
                f"{_user_type(source, member.base)} {name}{''.join(f'[{n}]' for n in member.shape)};"
            )
        source.emitted[dtype] = source.fresh("named")
        source.add(f"typedef struct {{ {' '.join(fields)} }} {source.emitted[dtype]};")
    return source.emitted[dtype]


def _scalar_paths(dtype: DType) -> Iterator[tuple[str, str, DType]]:
    """How the library's type and the user's type each reach every scalar, and the type of that."""
    if not members(dtype):
        yield "", "", dtype
    for k, member in enumerate(members(dtype)):
        if dtype.shape:
            ours, theirs = f".pc_m[{k}]", f"[{k}]"
        else:
            ours, theirs = f".pc_m{k}", f".s{k:x}" if _has_lanes(dtype) else f".{(dtype.names or ())[k]}"
        for our_rest, their_rest, scalar in _scalar_paths(member):
            yield ours + our_rest, theirs + their_rest, scalar


_interned = lru_cache(maxsize=512)(OpenCLFunction)


@public
def function(
    source: str, *, uses: Iterable[OpenCLFunction] = (), types: Mapping[str, Any] | None = None
) -> OpenCLFunction:
    """An operator written in OpenCL C: the last function that `source` defines.

    It may call the functions in `uses`, each of which a program gets once. `types` gives C names to
    dtypes, so that it can take and return structs. Nothing is built until an algorithm uses it, which
    raises a BuildError if it does not compile. Raises a ValueError if `source` defines no function.

    The function takes and returns scalars, vector types and structs by value, and arguments are cast to the
    declared types. A complex number is a `float2` or `double2`, and a struct's field names must be C
    identifiers. Functions in `uses` may take pointers, and their `types` carry over. The names and macros in
    `source` are private to it.
    """
    if not isinstance(source, str):
        raise InvalidTypeError(f"pc.function takes OpenCL C as a str, not {type(source).__name__}")
    if len(source) > MAX_TEXT:
        raise InvalidValueError(f"the text of a function is past the limit of {MAX_TEXT} characters")
    helpers = tuple(uses) if isinstance(uses, Iterable) else (uses,)
    if not all(isinstance(helper, OpenCLFunction) for helper in helpers):
        raise InvalidTypeError("uses= takes a list of results of pc.function")
    types = {} if types is None else types
    if not isinstance(types, Mapping) or not all(re.fullmatch(_IDENTIFIER, str(name)) for name in types):
        raise InvalidTypeError('types= maps C names to dtypes, as in types={"Point": point_dtype}')
    named = tuple((name, element_type(dtype)) for name, dtype in types.items())
    return _interned(source.removeprefix("\ufeff").replace("\r\n", "\n"), helpers, named)
