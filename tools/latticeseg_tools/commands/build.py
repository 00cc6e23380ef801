"""Make a bitstream for a board, or route the core alone for its true size and clock.

Options that are not given come from the board's default design. --seed seeds the placement.
A missed clock or a hold violation leaves no bitstream and gives exit status 1.
"""

import argparse
import dataclasses
import shlex
from pathlib import Path
from typing import Any

from latticeseg.params import Params
from latticeseg_hdl.link.protocol import BAUD
from latticeseg_tools.arguments import shared
from latticeseg_tools.arguments.designs import design_for
from latticeseg_tools.arguments.hardware import add_target
from latticeseg_tools.arguments.needs import Need
from latticeseg_tools.fpga import vivado
from latticeseg_tools.fpga.chips import TOP
from latticeseg_tools.fpga.flow import Build, build
from latticeseg_tools.fpga.target import Target
from latticeseg_tools.output.outcome import Outcome
from latticeseg_tools.search.nearest import fitted

NEEDS = [
    Need(["placer"], "where Vivado places", lambda run: Target.of(run.board, part=run.chip).chip.family.place)
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR", help="the build folder")
    add_target(parser)
    parser.add_argument(
        "--placer", choices=("heap", "static"), help="[default: static for a large ECP5 design]"
    )
    shared.add_model(parser)


def run(args: argparse.Namespace, params: Params) -> Outcome:
    target = Target.of(args.board, args.kind, args.mhz, args.chip)
    params, design = design_for(args, target)
    design = dataclasses.replace(design, params=fitted(params, target, design))
    built = build(target, design, args.output, placer=args.placer, inputs=shared.shared_inputs(args))
    report = _report(target, built, args.output) | {
        "seed": design.params.seed,
        "design": design.params.given(),
    }
    return Outcome(report, _text(target, built, report), status=int(bool(built.missed)))


def _report(target: Target, built: Build, folder: Path) -> dict[str, Any]:
    # Of the clocks that run at the core's rate, the one with the least to spare.
    core = min(
        built.clocks, key=lambda clock: (abs(clock.target_mhz - target.mhz) > 1, clock.margin), default=None
    )
    critical = min(built.missed, key=lambda clock: clock.margin, default=core)
    script = None if built.clocks else folder / vivado.SCRIPT
    loadable = folder / vivado.BITSTREAM if script else built.bitstream
    useful = loadable and target.kind != "core" and target.board.program
    return {
        "board": None if target.bare else target.board.name,
        "chip": target.chip.name,
        "top": target.kind,
        "target_mhz": target.mhz,
        "fmax_mhz": core and core.fmax_mhz,
        "met": not built.missed if built.clocks else None,
        **dataclasses.asdict(built.used),
        "bitstream": built.bitstream,
        "vivado_script": script,
        "program": target.board.program.format(shlex.quote(str(loadable))) if useful else None,
        "critical_path": critical and critical.critical_path,
        "clocks": built.clocks,
        "placer": built.placer,
    }


def _text(target: Target, built: Build, report: dict[str, Any]) -> str:
    lines = [f"{target}:", built.used.table(target.chip.capacity)]
    for clock in built.clocks:
        verdict = "meets" if clock.margin >= 1 else "MISSES"
        lines.append(
            f"{clock.name} routed at {clock.fmax_mhz:.1f} MHz and {verdict} {clock.target_mhz:g} MHz"
        )
        lines += [f"{clock.name} has HOLD VIOLATIONS, which {TOP}.nextpnr.log lists"] * (not clock.holds)
    slow = [str(clock.critical_path) for clock in built.missed if clock.margin < 1]
    if built.missed:
        remedies = ", a smaller design, or --core-only with a lower --mhz" * bool(slow)
        lines += [*slow, f"no bitstream; try another --seed{remedies}"]
    if built.bitstream:
        lines.append(f"wrote {built.bitstream}")
    elif target.bare and not built.missed:
        lines.append("a chip alone has no pins and so no bitstream; for one, give --board FILE.toml")
    if report["vivado_script"]:
        lines.append("these are Yosys's counts; for timing and a bitstream, run:")
        lines.append(f"  vivado -mode batch -source {shlex.quote(str(report['vivado_script']))}")
    if report["program"]:
        lines += ["to program the board, run:", f"  {report['program']}"]
    if target.kind == "board" and not built.missed:
        baud = f" --baud {target.board.baud}" * (target.board.baud != BAUD)
        lines.append(
            f"{'then' if report['program'] else 'load it, then'}: latticeseg run IMAGE --port PORT{baud}"
        )
    return "\n".join(lines)
