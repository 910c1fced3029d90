"""The command line. Each command is a module with a `run` function."""

import argparse
import sys

from pycompute._cli import cache, demo, devices
from pycompute.errors import Error


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m pycompute")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    add("devices", "list the OpenCL devices and mark the default; fail if none works").set_defaults(
        run=devices.run
    )
    command = add("demo", "find the ten most frequent 4-byte sequences in files, and compare with NumPy")
    command.add_argument("files", nargs="*", metavar="FILE", help="default: Python's standard library")
    command.set_defaults(run=demo.run)
    command = add("cache", "show the disk cache of built programs")
    command.add_argument("--clear", action="store_true", help="empty it")
    command.set_defaults(run=cache.run)

    arguments = vars(parser.parse_args())
    try:
        arguments.pop("run")(**arguments)
    except (Error, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0
