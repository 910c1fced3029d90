"""Compiles the peers in bench/peers into shared libraries under build/bench.

A library is named after its sources and options, so one built on another machine is used as it is.
"""

import argparse
import hashlib
import importlib.metadata
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).parent / "peers"
LIBRARIES = Path(__file__).parent.parent / "build" / "bench"
OBJECTS = LIBRARIES.with_name("bench-objects")


class AbsentError(Exception):
    """A peer cannot run on this machine or device; the message says why."""


@dataclass(frozen=True)
class Recipe:
    """How to build the sources in one folder of bench/peers."""

    folder: str
    compiler: str
    suffix: str
    header: str  # The peer is present if the compiler finds this.
    options: tuple[str, ...]
    link_options: tuple[str, ...] = ()
    # The wheel whose headers go before the compiler's own, if it is installed, and their folder in it.
    wheel: tuple[str, str] | None = None


_OPENCL = ("-O2", "-fPIC", "-DCL_TARGET_OPENCL_VERSION=120")
# By its full name, because only a development package has the plain libOpenCL.so.
_LOADER = ("-l:libOpenCL.so.1",)

BOOST = Recipe("boost", "c++", ".cpp", "boost/compute/cl.hpp", (*_OPENCL, "-std=c++17", "-DNDEBUG"), _LOADER)
PLAIN_C = Recipe("c", "cc", ".c", "CL/cl.h", _OPENCL, (*_LOADER, "-pthread"))


def cub_recipe(capability: int) -> Recipe:
    architecture = f"-arch=sm_{capability}"
    options = ("-O3", "-std=c++17", "-DNDEBUG", "-Xcompiler=-fPIC", architecture)
    wheel = ("cuda-cccl", "cuda/cccl/headers/include")
    return Recipe("cub", "nvcc", ".cu", "cub/version.cuh", options, (architecture,), wheel)


def _wheel_headers(recipe: Recipe) -> tuple[str, list[str]]:
    """The version of the recipe's wheel as a suffix for files, and the options that include its headers."""
    for installed in importlib.metadata.distributions(name=recipe.wheel[0]) if recipe.wheel else ():
        return f"+{installed.version}", [f"-I{installed.locate_file(recipe.wheel[1])}"]
    return "", []


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _produce(target: Path, *command: object) -> None:
    if target.exists():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    # An interrupted compiler must not leave a file that looks finished.
    unfinished = target.with_name(f"{os.getpid()}-{target.name}")
    subprocess.run([*map(str, command), "-o", unfinished], check=True)
    unfinished.replace(target)


def _require_tools(recipe: Recipe) -> None:
    if not shutil.which(recipe.compiler):
        raise AbsentError(f"{recipe.compiler} is not on the PATH")
    language = "c" if recipe.suffix == ".c" else "c++"
    command = [recipe.compiler, *recipe.options, "-E", "-x", language, "-include", recipe.header, os.devnull]
    if subprocess.run(command, capture_output=True).returncode:
        raise AbsentError(f"{recipe.compiler} cannot include {recipe.header}")


def build(recipe: Recipe) -> Path:
    """The path of a peer's library, after compiling in parallel whatever has changed."""
    files = sorted((SOURCES / recipe.folder).iterdir())
    sources = [file for file in files if file.suffix == recipe.suffix]
    headers = [file.read_bytes() for file in (SOURCES / "call.h", *files) if file not in sources]
    version, includes = _wheel_headers(recipe)
    digests = [_digest(recipe, headers, source.read_bytes()) for source in sources]
    objects = [OBJECTS / f"{digest}{version}.o" for digest in digests]
    library = LIBRARIES / f"{recipe.folder}-{_digest(digests)}{version}.so"
    # Without the wheel, a library that was built with it elsewhere is still the better one.
    if not version:
        library = max(LIBRARIES.glob(f"{library.stem}+*.so"), default=library)
    if library.exists():
        return library

    def compile_one(source: Path, target: Path) -> None:
        _produce(target, recipe.compiler, *recipe.options, *includes, "-c", source)

    _require_tools(recipe)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(compile_one, sources, objects))
    _produce(library, recipe.compiler, "-shared", *objects, *recipe.link_options)
    return library


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.build", description=__doc__)
    parser.add_argument("--sm", type=int, help="also build CUB, for this compute capability (90 for an H100)")
    capability = parser.parse_args().sm
    for recipe in [PLAIN_C, BOOST, *([cub_recipe(capability)] if capability else [])]:
        try:
            print(f"{recipe.folder}: {build(recipe)}")
        except AbsentError as reason:
            print(f"{recipe.folder}: not built, because {reason}")


if __name__ == "__main__":
    main()
