"""What a driver is given for a build: macros as lines of the source, and folders by plain paths."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from pycompute.opencl.building.aliases import Aliases
from pycompute.opencl.building.build_log import with_line_directive
from pycompute.opencl.building.disk_cache import key_of
from pycompute.opencl.building.includes import Includes, looking_beside
from pycompute.opencl.building.options import BuildOptions

_MACROS_START = '#line 1 "<options>"\n'


class CompilerInput(NamedTuple):
    source: str
    options: str
    real_paths: dict[str, str]  # by alias, for the log


@contextmanager
def compiler_input(
    source: str,
    name: str,
    folder: str | None,
    options: BuildOptions,
    includes: Includes,
    headers: str | None = None,
) -> Iterator[CompilerInput]:
    """The paths are valid inside the block. `folder` is that of the source's file, if it has one.

    `headers` is one of the options' folders, which comes before even that.
    """
    with Aliases() as aliases:
        folders: list[str] = []
        if headers:
            source = looking_beside(source, headers, aliases)
        if includes.searched or not includes.complete:
            source = looking_beside(source, folder, aliases)
            # The mirror that serves a macro's include is empty if the folder cannot be listed or linked.
            folders = [*options.folders, *([folder] if folder and not includes.complete else [])]
            # A driver's own cache may look at nothing but the source.
            stamp = key_of(source, includes) if includes.complete else os.urandom(16).hex()
            source += f"\n\ntypedef int pc_includes_{stamp};"
        flags = " ".join([*(f"-I {aliases.of(each)}" for each in folders), options.flags])
        yield CompilerInput(
            _macro_lines(options) + with_line_directive(source, name), flags, aliases.real_paths
        )


@contextmanager
def options_for_handle(options: BuildOptions) -> Iterator[str]:
    """The options for a handle that has no source, or one that cannot be changed."""
    with Aliases() as aliases:
        words = [f"-I {aliases.of(folder)}" for folder in options.folders]
        for name, value in options.macros:
            text = (name if value is None else f"{name}={value}").replace('"', '\\"')
            words += ["-U" if value is None else "-D", f'"{text}"' if len(text.split()) > 1 else text]
        yield " ".join([*words, options.flags])


def without_macros(source: str) -> str:
    """A handle's source, less the macros of the build that made the handle."""
    return source[source.index("\n#line ") + 1 :] if source.startswith(_MACROS_START) else source


def _macro_lines(options: BuildOptions) -> str:
    lines = [
        f"#undef {name}\n" if value is None else f"#define {name} {value}\n" for name, value in options.macros
    ]
    return "".join([_MACROS_START, *lines]) if lines else ""
