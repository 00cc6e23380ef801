"""The command that runs one case again."""

import argparse
import shlex
from collections.abc import Iterator
from pathlib import Path

from latticeseg_sim.jobs.cases import CaseResult

_CHANGE_NOTHING = {"--", "--json", "--junit", "--jobs", "--scheduler", "--only", "--timeline"}


def repeat_line(args: argparse.Namespace, case: CaseResult) -> str:
    """Without --ip every image stays, since the first gives the classes and the largest the limits."""
    inputs, flags = args.images, [flag for flag in args.typed if flag not in _CHANGE_NOTHING]
    if args.ip and (case.is_part or case.file):
        inputs = [case.file] if case.file else []
        flags = [flag for flag in flags if inputs or flag not in ("--timing", "--clock", "--frames")]
    words = [*map(_text, inputs), *(word for flag in flags for word in _as_typed(args, flag))]
    return shlex.join(["latticeseg", "cosim", *words, f"--only={case.name}"])


def _as_typed(args: argparse.Namespace, flag: str) -> Iterator[str]:
    value = getattr(args, flag.removeprefix("--").replace("-", "_"), True)
    if isinstance(value, bool):
        yield from [flag] * value
    else:
        yield from (flag, *map(_text, value if isinstance(value, list) else [value]))


def _text(value: object) -> str:
    if isinstance(value, range):
        return f"{value.start}:{value.stop}"
    return f"./{value}" if isinstance(value, Path) and str(value).startswith("-") else str(value)
