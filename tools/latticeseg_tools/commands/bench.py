"""Measure the figures that the docs quote.

With no name, the software benchmarks run; --all adds the hardware ones, which take hours. One that
lacks its data or an extra is then reported as not run.
Each benchmark fixes its own settings; of the shared options, only --seed reaches it.
"""

import argparse
import importlib
import platform
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from latticeseg._support import progress
from latticeseg._support.errors import LatticesegError
from latticeseg._support.executors import usable_cores
from latticeseg.params import Params
from latticeseg_tools import bench
from latticeseg_tools.arguments import shared
from latticeseg_tools.arguments.needs import Need
from latticeseg_tools.output.catalogue import runnable_modules
from latticeseg_tools.output.outcome import Outcome, to_json

_HARDWARE = ("boards", "cosim", "estimates", "link", "mutants", "routing", "soak")

HELP_GROUPS = ()
NEEDS = [Need(["all"], "beside names", lambda run: not run.names)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="benchmarks to run [default: software]")
    parser.add_argument("--all", action="store_true", help="run the hardware benchmarks too")
    parser.add_argument("--list", action="store_true", help="name the benchmarks and stop")
    parser.add_argument("--quick", action="store_true", help="small versions, to see that they work")
    parser.add_argument("--data", type=Path, metavar="DIR", help="the folder of a benchmark's data set")
    parser.add_argument("--plots", type=Path, metavar="DIR", help="draw plots in this folder")
    shared.add_executor(parser)


def run(args: argparse.Namespace, params: Params) -> Outcome:
    known = runnable_modules(bench)
    if args.list:
        return Outcome(known, "\n".join(_lines(known)))
    for name in args.names:
        if name not in known:
            raise LatticesegError(f"unknown benchmark {name!r}; choose from {', '.join(known)}")
    names = args.names or [name for name in known if args.all or name not in _HARDWARE]
    if args.plots:
        shared.check_outputs(
            args, [plot for name in set(names) for plot in args.plots.glob(f"{name}-*.png")], []
        )
        args.plots.mkdir(parents=True, exist_ok=True)
    settings = bench.Setup(args.quick, args.data, args.plots, args.scheduler, args.jobs, params.seed)
    machine = {"system": platform.platform(), "cores": usable_cores(), "python": platform.python_version()}
    report: dict[str, Any] = {"machine": machine}
    for name in names:
        progress.note(f"running {name}")
        try:
            report[name] = importlib.import_module(f"{bench.__name__}.{name}").run(settings)
        except LatticesegError as error:
            if args.names:
                raise
            report[name] = {"not_run": str(error)}
    return Outcome(report, "\n".join(_lines(report)))


def _lines(figures: dict[Any, Any], indent: str = "") -> Iterator[str]:
    for name, value in figures.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            value = dict(enumerate(value, 1))
        if isinstance(value, dict):
            yield f"{indent}{name}:"
            yield from _lines(value, indent + "  ")
        elif isinstance(value, float):
            yield f"{indent}{name}: {value:.5g}"
        else:
            yield f"{indent}{name}: {value if isinstance(value, str) else to_json(value)}"
