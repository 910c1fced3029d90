"""Installs the last commit from an sdist, a wheel and a git URL, and uses each as a user would.

Run it with the `dev` extra's Python. It needs a package index, and a registered driver, such as PoCL.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
# Nothing of the checkout or of this environment may leak into the new ones.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "MYPYPATH")}


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(f"{done.stdout}\nfailed: {' '.join(map(str, command))}")
    return done.stdout


def install(source, folder):
    """Returns the Python of a new environment that has the package."""
    venv.create(folder)
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    run(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", source, cwd=folder)
    return python


def check(python, folder, clone):
    package = Path(run(python, "-c", "import pycompute; print(*pycompute.__path__)", cwd=folder).strip())
    assert package.is_relative_to(folder), f"imported from {package}"
    files = run("git", "ls-files", cwd=clone / "pycompute").splitlines()
    missing = [name for name in files if not (package / name).is_file()]
    assert "py.typed" in files and not missing, f"not installed: {missing}"
    run(python, "-m", "pycompute", "demo", ROOT / "README.md", cwd=folder)


def as_manylinux(wheel, work):
    """The wheel under the oldest manylinux tag that its symbols allow. It may need no library of its own."""
    ENVIRONMENT["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), ENVIRONMENT["PATH"]])  # patchelf
    run(sys.executable, "-m", "auditwheel", "repair", "--wheel-dir", work / "repaired", wheel, cwd=work)
    (repaired,) = work.glob("repaired/*-cp311-abi3-manylinux*.whl")
    with zipfile.ZipFile(repaired) as archive:
        libraries = [name for name in archive.namelist() if ".so" in name]
    assert libraries == ["pycompute/_native.abi3.so"], libraries
    print(f"auditwheel: {repaired.name}", flush=True)
    return repaired


def main(work):
    ENVIRONMENT["PYCOMPUTE_CACHE_DIR"] = str(work / "cache")
    clone = work / "clone"
    run("git", "clone", "--quiet", ROOT, clone, cwd=work)
    # This builds the wheel from the sdist.
    run(sys.executable, "-m", "build", "--quiet", "--outdir", work, clone, cwd=work)
    (sdist,), (wheel,) = work.glob("*.tar.gz"), work.glob("*-cp311-abi3-*.whl")
    if sys.platform == "linux":
        wheel = as_manylinux(wheel, work)

    sources = {"sdist": sdist, "git": f"git+{clone.as_uri()}", "wheel": wheel}
    for name, source in sources.items():
        python = install(source, work / name)
        check(python, work / name, clone)
        print(f"{name}: installs whole, and runs the demo", flush=True)

    script = shutil.copy(HERE / "user_script.py", work)
    run(python, script, cwd=work)
    run(sys.executable, "-m", "mypy", "--strict", "--python-executable", python, script, cwd=work)
    print("a user's script runs, and passes strict mypy")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary).resolve())
