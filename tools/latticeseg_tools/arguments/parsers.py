"""A command's parser, and its two lengths of help.

A command's `HELP_GROUPS` are the groups of `Params`' options that are its own, the most used first. --help
explains as many of them as fit, and names the flags of the others.
"""

import argparse
import functools
import re
import shutil
import textwrap
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, NoReturn

from latticeseg._support.errors import LatticesegError
from latticeseg.params import GROUPS, HARDWARE_GROUPS, OPTIONS
from latticeseg_tools.arguments import shared

_HELP_LINES = 80
_CORE_GROUPS = (
    "segmentation",
    *HARDWARE_GROUPS,
    "objects",
    "bit widths",
    "lattice",
    "class model",
    "boundary",
    "shapes",
)


class Parser(argparse.ArgumentParser):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        # argparse would take -3.4e38 and -inf for flags.
        self._negative_number_matcher = re.compile(r"-(\.?\d|inf$)")

    def error(self, message: str) -> NoReturn:
        raise LatticesegError(f"{message}; see {self.prog} --help")

    def add_text(self, *flags: str, text: Callable[[], str], help: str) -> None:
        """A flag that prints `text()` and ends the program."""

        class Show(argparse.Action):
            def __call__(self, parser: argparse.ArgumentParser, *ignored: Any) -> None:  # type: ignore[override]
                print(text().rstrip(), flush=True)
                parser.exit()

        self.add_argument(*flags, action=Show, nargs=0, default=argparse.SUPPRESS, help=help)


def command_parser(command: ModuleType, explained: Sequence[str] = GROUPS) -> Parser:
    paragraphs = (command.__doc__ or "").strip().split("\n\n")
    parser = Parser(
        prog=f"latticeseg {command.__name__.rpartition('.')[2]}",
        description="\n\n".join(text if text.startswith(" ") else _filled(text) for text in paragraphs),
        formatter_class=functools.partial(argparse.RawDescriptionHelpFormatter, max_help_position=26),
        allow_abbrev=False,
        add_help=False,
    )
    command.add_arguments(parser)
    # Only what must be given, since the options follow.
    needed = " ".join(parser.format_usage().split()[1:])
    parser.usage = re.sub(r" \[-[^]]*]", "", needed) + " [options]"
    shared.add_shared(parser, explained)
    parser.add_text("-h", "--help", text=lambda: _short_help(command), help="show this command's options")
    parser.add_text("--help-all", text=parser.format_help, help="explain every option")
    return parser


def _short_help(command: ModuleType) -> str:
    own = getattr(command, "HELP_GROUPS", _CORE_GROUPS)
    for count in range(len(own), -1, -1):
        text = command_parser(command, own[:count]).format_help()
        if own[count:]:
            text += "\nexplained by --help-all:\n" + "".join(map(_flags_of, own[count:]))
        if text.count("\n") <= _HELP_LINES:
            break
    return text


def _flags_of(group: str) -> str:
    flags = (shared.flag(name) for name, (_, option) in OPTIONS.items() if option.group == group)
    return _filled(" ".join(flags), initial_indent=f"  {group + ':':16}", subsequent_indent=" " * 18) + "\n"


def _filled(text: str, **indents: Any) -> str:
    return textwrap.fill(text, shutil.get_terminal_size().columns - 2, break_on_hyphens=False, **indents)
