"""`doctor`: which drivers work, and what to install. It loads none itself, since one may crash or hang."""

import os
import platform
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pycompute as pc
from pycompute import cl
from pycompute.errors import InvalidValueError

_REGISTRY = "etc/OpenCL/vendors"
_LAST_WORDS = 5

_DRIVERS = """\
Drivers to install:
  NVIDIA GPU      NVIDIA's driver; in a container, with NVIDIA_DRIVER_CAPABILITIES=compute
  AMD, Intel GPU  the vendor's driver; on Debian and Ubuntu, mesa-opencl-icd or intel-opencl-icd
  x86-64 CPU      the cpu extra, `pip install '.[cpu]'` in a clone (Intel's driver and licence, 0.9 GB)
  any CPU         PoCL: pocl-opencl-icd on Debian and Ubuntu, pocl elsewhere
The system's drivers also need the OpenCL loader: ocl-icd-libopencl1 on Debian and Ubuntu."""
_HIDDEN = """\
A driver works alone, but not as a program finds it. See the last report above:
  - If the system's loader did not load, install it: ocl-icd-libopencl1 on Debian and Ubuntu.
  - If another driver crashes or hangs, remove it, or set OCL_ICD_VENDORS={library}
  - If PYCOMPUTE_DEVICE or OCL_ICD_VENDORS leaves the driver out, unset it."""


def run(timeout: float) -> None:
    if not timeout > 0:
        raise InvalidValueError(f"--timeout must be above 0, not {timeout}")
    print(f"pycompute {pc.__version__}, Python {platform.python_version()}, {platform.platform()}")
    for name, value in sorted(os.environ.items()):
        if name.startswith(("PYCOMPUTE_", "OCL_ICD_")):
            print(f"{name}={value}")

    working = []
    for library, origin in _candidates().items():
        print(f"\n{library} ({origin})", flush=True)
        if _trial(timeout, library):
            working.append(library)

    print("\nAll together, as a program finds them", flush=True)
    if _trial(timeout):
        print(f"\npycompute works. A missing device needs its driver, or the loader.\n{_DRIVERS}")
        return
    print(f"\n{_HIDDEN.format(library=working[0]) if working else _DRIVERS}", flush=True)
    raise pc.Error("the default device does not work", pc.Status.DEVICE_NOT_AVAILABLE)


def _candidates() -> dict[str, str]:
    """Each library that may be a driver, and where its name comes from."""
    # Only on Linux is the loader's list a folder of files.
    found = _registered() if sys.platform == "linux" else {cl._LOADER: "the system's drivers"}
    for library in cl._NVIDIA:
        found.setdefault(library, "where NVIDIA's driver may be")
    for library in cl._cpu_extra():
        found.setdefault(library, "the cpu extra")
    return found


def _registered() -> dict[str, str]:
    """OCL_ICD_VENDORS may name a folder, an .icd file in it or elsewhere, or a library."""
    named = os.environ.get("OCL_ICD_VENDORS")
    if not named:
        # A conda environment has a loader and a folder of its own.
        roots = ["/", sys.prefix] if Path(sys.prefix, "conda-meta").is_dir() else ["/"]
        files = [file for root in roots for file in sorted(Path(root, _REGISTRY).glob("*.icd"))]
    elif named.endswith(".icd"):
        files = [Path(named) if os.sep in named else Path("/", _REGISTRY, named)]
    elif os.path.isdir(named):
        files = sorted(Path(named).glob("*.icd"))
    else:
        return {named: "from OCL_ICD_VENDORS"}
    found = {}
    for file in files:
        try:
            library = file.read_text(encoding="utf-8", errors="replace").strip()
        except OSError as error:
            print(f"\n{file}\n  skipped: {error.strerror}")
            continue
        if library and library.isprintable():
            found[library] = f"from {file}"
        else:
            print(f"\n{file}\n  skipped: it must hold the name of one library")
    return found


def _trial(timeout: float, *library: str) -> bool:
    """Run trial.py, print its report, and say whether a device worked."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        report, noise = Path(folder, "report"), Path(folder, "noise")
        report.touch()
        command = [sys.executable, "-m", "pycompute._cli.trial", str(report), *library]
        # A file and not a pipe, which a driver's own child process could hold open for ever.
        with noise.open("wb") as output:
            process = subprocess.Popen(
                command, stdout=output, stderr=output, env={**os.environ, "PYCOMPUTE_CACHE": "0"}
            )
        try:
            status = process.wait(timeout)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            process.kill()  # and no wait: a process that is stuck in a kernel driver never ends
        lines = report.read_text(encoding="utf-8").splitlines()
        if status is None:
            lines.append(f"hangs: no answer within {timeout:g} s")
        elif status not in (0, 1) or not lines:
            lines.append(f"crashes: signal {-status}" if status < 0 else f"crashes: exit status {status}")
        if status != 0:
            lines += noise.read_text(encoding="utf-8", errors="replace").splitlines()[-_LAST_WORDS:]
    print(textwrap.indent("\n".join(lines), "  "))
    return status == 0
