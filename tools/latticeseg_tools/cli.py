"""Neural-lattice image segmentation, from a photo to bit-exact Verilog."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from latticeseg._support.cache import cache_variables
from latticeseg._support.errors import LatticesegError
from latticeseg_tools import commands
from latticeseg_tools.arguments import shared
from latticeseg_tools.output.catalogue import runnable_modules
from latticeseg_tools.output.outcome import to_json

BAD_INPUT = 2
"""Status 1 is left for a check that ran and failed."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise LatticesegError(f"{message}; see {self.prog} --help")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *ignored: Any) -> None:  # type: ignore[override]
        from importlib.metadata import version

        print("latticeseg", version("latticeseg"))
        parser.exit()


def build_parser(wanted: str | None = None) -> argparse.ArgumentParser:
    """A parser that names every command, and has the options of the `wanted` one."""
    parser = _Parser(prog="latticeseg", description=__doc__, allow_abbrev=False)
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in runnable_modules(commands).items():
        subparser = subparsers.add_parser(
            name,
            help=summary.replace("%", "%%"),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        if name != wanted:
            continue
        command = importlib.import_module(f"{commands.__name__}.{name}")
        subparser.description = command.__doc__
        command.add_arguments(subparser)
        subparser.usage = " ".join(subparser.format_usage().split()[1:]).replace("%", "%%") + " [options]"
        shared.add_shared(subparser)
        subparser.set_defaults(command=command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. Bad input gets one line on standard error."""
    argv = sys.argv[1:] if argv is None else list(argv)
    try:
        args = build_parser(argv[0] if argv else None).parse_args(argv or ["--help"])
        os.environ.update(cache_variables())
        outcome = args.command.run(args, shared.resolve_params(args))
        printed = to_json(outcome.report) if args.json else outcome.text
        if printed:
            print(printed, flush=True)
        return outcome.status
    except LatticesegError as error:
        message = str(error)
    except BrokenPipeError:
        raise
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        message = f"{where}{error.strerror or error}; check the path and its permissions"
    except MemoryError:
        message = "out of memory; use a smaller image, fewer classes or fewer --jobs"
    print("latticeseg:", " ".join(message.splitlines()), file=sys.stderr)
    return BAD_INPUT
