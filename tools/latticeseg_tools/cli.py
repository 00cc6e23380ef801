"""Neural-lattice image segmentation, from a photo to bit-exact Verilog."""

import importlib
import os
import sys
from collections.abc import Sequence
from types import ModuleType

from latticeseg._support import files
from latticeseg._support.cache import cache_variables
from latticeseg._support.errors import LatticesegError
from latticeseg_tools import commands
from latticeseg_tools.arguments import shared
from latticeseg_tools.arguments.needs import idle_flags
from latticeseg_tools.arguments.parsers import Parser, command_parser
from latticeseg_tools.output.catalogue import runnable_modules
from latticeseg_tools.output.limits import reached_limit
from latticeseg_tools.output.outcome import to_json
from latticeseg_tools.output.ownership import Ownership

BAD_INPUT = 2
"""Status 1 is left for a check that ran and failed."""


def _version() -> str:
    from importlib.metadata import version

    return f"latticeseg {version('latticeseg')}"


def _command(name: str) -> ModuleType:
    """The command of this name. Anything else is --help, --version or a mistake."""
    summaries = runnable_modules(commands)
    if name not in summaries:
        parser = Parser(prog="latticeseg", description=__doc__, allow_abbrev=False)
        parser.add_text("--version", text=_version, help="print the version")
        subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
        for each, summary in summaries.items():
            subparsers.add_parser(each, help=summary.replace("%", "%%"))
        parser.parse_args([name])
    return importlib.import_module(f"{commands.__name__}.{name}")


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. Bad input gets one line on standard error."""
    name, *words = (sys.argv[1:] if argv is None else argv) or ["--help"]
    try:
        command = _command(name)
        args = command_parser(command).parse_args(words)
        args.command = name
        args.typed = list(dict.fromkeys(word.partition("=")[0] for word in words if word.startswith("--")))
        os.environ.update(cache_variables())
        params = shared.resolve_params(args, getattr(command, "IMPLIED", {}))
        named = (getattr(args, output, None) for output in getattr(command, "OUTPUTS", ["output"]))
        args.ownership = Ownership(filter(None, named), args.overwrite)
        with files.overseen(args.ownership):
            outcome = command.run(args, params)
        for line in idle_flags(args, outcome.params or params, getattr(command, "NEEDS", ())):
            print("latticeseg:", line, file=sys.stderr)
        printed = to_json(outcome.report) if args.json else outcome.text
        if printed:
            print(printed, flush=True)
        return outcome.status
    except LatticesegError as error:
        message = str(error)
    except OSError as error:
        if isinstance(error, BrokenPipeError) or reached_limit(error):
            raise
        where = f"{error.filename}: " if error.filename else ""
        message = f"{where}{error.strerror or error}; check the path and its permissions"
    print("latticeseg:", " ".join(message.splitlines()), file=sys.stderr)
    return BAD_INPUT
