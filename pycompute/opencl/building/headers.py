"""Headers that are given as text. They reach the compiler as files, which every driver looks up alike."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from pycompute.errors import InvalidValueError
from pycompute.opencl.building.build_log import HEADER_FOLDER, with_line_directive


@contextmanager
def header_folder(headers: dict[str, str]) -> Iterator[str | None]:
    """A folder that holds the headers under their names, until the block ends. None if there are none."""
    if not headers:
        yield None
        return
    import tempfile

    with tempfile.TemporaryDirectory(prefix=HEADER_FOLDER) as folder:
        for name, text in headers.items():
            parts = name.split("/")
            if {"", os.pardir} & set(parts) or set(name) & set('\\:"\0\n'):
                raise InvalidValueError(
                    f'a header\'s name is a relative path such as "lib/a.h", with no "..", not {name!r}'
                )
            path = os.path.join(folder, *parts)
            try:
                os.makedirs(os.path.dirname(path), exist_ok=True)
                with open(path, "x", encoding="utf-8", errors="surrogateescape") as file:
                    file.write(with_line_directive(text, name))
            except OSError as error:
                raise InvalidValueError(f"cannot store the header {name!r}: {error.strerror}") from None
        yield os.path.realpath(folder)
