"""Plain paths for a compiler. PoCL takes no -I with a space, and NVIDIA's compiler fails on some signs."""

import os
import re
import sys
from contextlib import AbstractContextManager, suppress
from itertools import count

from pycompute.errors import Error

_PLAIN = r"[A-Za-z0-9_./\\:~+-]+"


class Aliases(AbstractContextManager["Aliases"]):
    """Links to the user's folders, in a temporary folder that lasts for one build."""

    def __init__(self) -> None:
        self.real_paths: dict[str, str] = {}  # by alias
        self._links: dict[str, str] = {}
        self._mirrors: dict[str, str] = {}
        self._numbers = count()
        self._root: str | None = None

    def __exit__(self, *exception: object) -> None:
        if self._root is not None:
            import shutil

            shutil.rmtree(self._root, ignore_errors=True)  # removes links, and does not follow them

    def of(self, folder: str) -> str:
        """A plain path to `folder`."""
        if re.fullmatch(_PLAIN, folder):
            return folder
        if folder not in self._links:
            alias = self._links[folder] = os.path.join(self._temporary(), self._new_name())
            self.real_paths[alias] = folder
            if os.path.isdir(folder):
                _link_folder(folder, alias)
        return self._links[folder]

    def header_beside(self, folder: str, text: str) -> str:
        """The path of a new header that has the files of `folder` beside it. `folder` is not written to."""
        header = os.path.join(self._mirror(folder), self._new_name())
        with open(header, "x", encoding="utf-8", errors="surrogateescape") as file:
            file.write(text)
        return header

    def _mirror(self, folder: str) -> str:
        """A folder of links to the entries of `folder`. It lies in its parent's mirror, for ".."."""
        if folder not in self._mirrors:
            parent = os.path.dirname(folder)
            place = self._temporary() if parent == folder else self._mirror(parent)
            mirror = self._mirrors[folder] = os.path.join(place, self._new_name())
            self.real_paths[mirror] = folder.rstrip(os.sep)
            os.mkdir(mirror)
            with suppress(OSError):  # the compiler then finds the files through -I
                for name in os.listdir(folder):
                    os.symlink(os.path.join(folder, name), os.path.join(mirror, name))
        return self._mirrors[folder]

    def _new_name(self) -> str:
        return f"pc_{next(self._numbers)}_"

    def _temporary(self) -> str:
        if self._root is None:
            import tempfile

            try:
                parent = tempfile.gettempdir()
                self._root = tempfile.mkdtemp(
                    "", "pycompute-", parent if re.fullmatch(_PLAIN, parent) else "/tmp"
                )
            except OSError as error:
                raise Error(
                    f"these includes need a temporary folder ({error}): "
                    "set TMPDIR to one with only letters and digits in its path"
                ) from None
        return self._root


if sys.platform == "win32":  # where a symbolic link needs a privilege
    from _winapi import CreateJunction as _link_folder
else:
    _link_folder = os.symlink
