"""The command line. Each command is a module with a `run` function."""

import argparse
import math
import sys

from pycompute._cli import cache, demo, devices, doctor, tune
from pycompute.errors import Error


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m pycompute")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    add("devices", "list the OpenCL devices and mark the default; fail if none works").set_defaults(
        run=devices.run
    )
    command = add(
        "doctor", "try each driver, and say what to install; fail if the default device does not work"
    )
    command.add_argument("--timeout", type=float, default=60, metavar="SECONDS", help="for each driver")
    command.set_defaults(run=doctor.run)
    command = add("demo", "find the ten most frequent 4-byte sequences in files, and compare with NumPy")
    command.add_argument("files", nargs="*", metavar="FILE", help="default: Python's standard library")
    command.set_defaults(run=demo.run)
    command = add("cache", "show the disk cache of built programs")
    command.add_argument("--clear", action="store_true", help="empty it")
    command.set_defaults(run=cache.run)
    _add_tune_options(add("tune", "search the tile shapes for the default device, and save the best"))

    arguments = vars(parser.parse_args())
    try:
        arguments.pop("run")(**arguments)
    except (Error, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


def _add_tune_options(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "tables", nargs="*", metavar="TABLE", help="such as scan, scan:4 or :4; default: all"
    )
    command.add_argument("--length", type=int, metavar="N", help="elements to time; default: 2**28 on a GPU")
    command.add_argument("--seconds", type=float, default=math.inf, metavar="S", help="stop after this long")
    instead = command.add_mutually_exclusive_group()
    instead.add_argument("--show", action="store_true", help="only list the shapes in use")
    instead.add_argument("--reset", action="store_true", help="only go back to the shipped shapes")
    command.add_argument("--export", metavar="FILE", help="also write all the shapes in use to a file")
    command.set_defaults(run=tune.run)
