"""Writes the reference from the docstrings. What it lists is the public interface."""

import enum
import inspect
import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

import pycompute as pc
import pycompute.dask
from pycompute.array.data_types import NamespaceInfo
from pycompute.compiler.frontend.opencl import OpenCLFunction
from pycompute.execution.devices.sharded import ShardedVector
from pycompute.execution.futures.future import Future
from pycompute.execution.host.auto import Choice
from pycompute.execution.profiling.profile import Profile, Row
from pycompute.memory.pool import Pool
from pycompute.opencl.base.info import Info
from pycompute.opencl.enqueue.bound import BoundLaunch
from pycompute.ranges.lazy import View
from pycompute.runtime.dispatch import is_algorithm

# Each page's title, and the modules whose names it takes. The first match wins.
PAGES = {
    "arrays": ("Arrays", ("array",)),
    "functions": (
        "Functions and extensions",
        ("compiler", "types", "algorithms.custom", "algorithms.sources"),
    ),
    "ranges": ("Vectors and views", ("ranges", "views", "algorithms.creation")),
    "algorithms": ("Algorithms", ("algorithms",)),
    "containers": ("Containers", ("containers",)),
    "random": ("Random numbers", ("random",)),
    "execution": ("Execution", ("execution", "opencl.target")),
    "opencl": ("OpenCL objects", ("opencl", "memory", "cache", "cl")),
    "errors": ("Errors", ("errors",)),
    "dask": ("Dask", ("dask",)),
}
# Classes whose objects only a call gives, by that call. Their members are public, and their names are not.
RETURNED = {
    NamespaceInfo: "pc.array.__array_namespace_info__",
    View: "pc.views",
    OpenCLFunction: "pc.function",
    BoundLaunch: "Kernel.bind",
    Pool: "Context.pool",
    pc.cache.Stats: "pc.cache.stats",
    pc.cache.Usage: "pc.cache.usage",
    Future: "pc.submit",
    Choice: "pc.explain_auto",
    Profile: "pc.profile",
    Row: "Profile.rows",
    ShardedVector: "DeviceGroup.shard",
}


class Entry(NamedTuple):
    page: str
    name: str
    value: object
    owner: type | None = None


def entries():
    found = []
    for name in sorted(pc.__all__, key=str.lower):
        found += _named(_page_of(pc._HOMES[name], name), f"pc.{name}", getattr(pc, name))
    for kind in RETURNED:
        found += _named(_page_of(kind.__module__, kind.__name__), kind.__name__, kind)
    return found + _named("dask", "pycompute.dask", pycompute.dask)


def _page_of(module, name):
    path = f"{module}.{name}".removeprefix("pycompute.")
    return next(page for page, (_, modules) in PAGES.items() if path.startswith(modules))


def _named(page, name, value):
    found = [Entry(page, name, value)]
    if inspect.ismodule(value):
        for inner in getattr(value, "__all__", ()):
            found += _named(page, f"{name}.{inner}", getattr(value, inner))
    elif inspect.isclass(value):
        found += [
            Entry(page, f"{name}.{member}", getattr(value, member), value) for member in _members(value)
        ]
    return found


def _members(kind):
    """Its own, and those of our base classes that have no entry."""
    if issubclass(kind, enum.Enum):
        return list(kind.__members__)
    names = []
    for base in kind.__mro__:
        exported = base is not kind and base.__name__ in pc.__all__
        if exported or not base.__module__.startswith("pycompute"):
            break
        names += [name for name in vars(base) if not name.startswith("_") and name not in names]
    return [name for name in names if not _is_pythons(getattr(kind, name))]


def _is_pythons(member):
    return inspect.isfunction(member) and not member.__module__.startswith("pycompute")


def parameters(entry):
    """As a caller writes them, or None for what is not called."""
    value = entry.value
    if inspect.isclass(value):
        if (
            value in RETURNED
            or issubclass(value, enum.Enum | np.generic)
            or value.__init__ is object.__init__
        ):
            return None
        value = value.__init__
    if not inspect.isroutine(value) or isinstance(value, Info):
        return None
    plain = [
        each.replace(annotation=each.empty, default=_shown(each.default))
        for each in inspect.signature(value).parameters.values()
        if each.name != "self"
    ]
    return str(inspect.Signature(plain))


class _Code(str):
    __repr__ = str.__str__


def _shown(default):
    if default is inspect.Parameter.empty:
        return default
    if callable(default):
        numpy = isinstance(default, np.ufunc | type)
        return _Code(f"{'np' if numpy else 'operator'}.{default.__name__}")
    return _Code("...") if type(default) is object else default


def description(entry):
    """The docstring, or None for a value, which its class or module describes."""
    value = entry.value
    documented = inspect.isclass(value) or inspect.ismodule(value) or isinstance(value, property)
    is_plain = isinstance(value, np.dtype | float | str | None)
    if inspect.isclass(value) and issubclass(value, np.generic):
        return None
    if not documented and parameters(entry) is None and (entry.owner or is_plain):
        return None
    return inspect.cleandoc(value.__doc__ or "")


def _section(entry):
    text, signature = re.sub(r"(\d)\*\*", r"\1^", description(entry)), parameters(entry)
    name = entry.name.rpartition(".")[2]
    if entry.owner:
        return (
            f"### {entry.owner.__name__}.{name}\n\n"
            + (f"`{name}{signature}`\n\n" if signature else "")
            + text
        )
    lines = [f"## {entry.name}"]
    if signature:
        lines.append(f"```py\n{entry.name}{signature}\n```")
    if inspect.isclass(entry.value):
        if entry.value in RETURNED:
            lines.append(f"From `{RETURNED[entry.value]}`.")
        bases = [base.__name__ for base in entry.value.__bases__ if base.__name__ in pc.__all__]
        lines += [f"It is also a `pc.{base}`." for base in bases]
    elif is_algorithm(entry.value) and entry.value.__name__ != name:
        text = f"Another name for `pc.{entry.value.__name__}`."
    return "\n\n".join([*lines, text])


def page_text(page, listed):
    values = defaultdict(list)
    for entry in listed:
        if description(entry) is None:
            holder, _, name = entry.name.rpartition(".")
            values[holder, isinstance(entry.value, Info)].append(f"`{name}`")
    parts = [f"# {PAGES[page][0]}", "The [common rules](../reference.md) hold for every entry."]
    for entry in listed:
        if description(entry) is not None:
            parts.append(_section(entry))
            for queried, label in ((False, "Attributes"), (True, "Queries of the driver, by OpenCL's names")):
                if names := values[entry.name, queried]:
                    parts.append(f"{label}: {', '.join(names)}.")
    return "\n\n".join(parts) + "\n"


def on_files(files, config):
    from mkdocs.structure.files import File

    found = entries()
    for page in PAGES:
        text = page_text(page, [entry for entry in found if entry.page == page])
        files.append(File.generated(config, f"reference/{page}.md", content=text))
