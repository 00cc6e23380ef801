"""The whole build: synthesis, routing, the timing verdict and the bitstream."""

import dataclasses
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from latticeseg._support.errors import LatticesegError
from latticeseg._support.files import PathLike, atomic_folder
from latticeseg._support.programs import ToolFailed, find_tool, run_tool
from latticeseg_hdl.design import Design
from latticeseg_tools.fpga import vivado
from latticeseg_tools.fpga.chips import ECP5, GOWIN, ICE40, TOP
from latticeseg_tools.fpga.resources import Resources
from latticeseg_tools.fpga.routing import Clock, choose_placer, pack_ports, route
from latticeseg_tools.fpga.synthesis import NETLIST, BuildSources, prepare_sources, run_synthesis
from latticeseg_tools.fpga.target import Target

_BITSTREAMS = {ICE40.bitstream, ECP5.bitstream, GOWIN.bitstream, vivado.BITSTREAM}
_VERDICTS = {*_BITSTREAMS, f"{TOP}.timing.json", f"{TOP}.nextpnr.log", f"{TOP}.pack.log"}
"""What an earlier build may have left, and must not pass for this build's."""


@dataclasses.dataclass(frozen=True)
class Build:
    """`clocks` is empty for a chip that is left to its vendor's tools."""

    used: Resources
    clocks: list[Clock] = dataclasses.field(default_factory=list)
    placer: str | None = None
    bitstream: Path | None = None

    @property
    def missed(self) -> list[Clock]:
        return [clock for clock in self.clocks if not clock.met]


def build(
    target: Target,
    design: Design,
    folder: Path,
    *,
    placer: str | None = None,
    inputs: Iterable[PathLike | None] = (),
) -> Build:
    """Build into `folder`, placing by the design's seed. An interrupted build changes nothing there;
    one that fails leaves its logs and no bitstream."""
    family = target.chip.family
    for command in filter(None, (family.place, family.pack)):
        find_tool(command.split()[0])  # Refuse now, not after synthesis.

    outcome: Build | ToolFailed
    with atomic_folder(
        folder, [*inputs, target.file], TOP, [*_VERDICTS, f"{TOP}.v", family.constraints]
    ) as scratch:
        try:
            outcome = _run_tools(target, design, scratch, placer)
        except ToolFailed as failure:
            outcome = failure
        for name in (NETLIST, f"{TOP}.routed", *(_BITSTREAMS if isinstance(outcome, ToolFailed) else ())):
            (scratch / name).unlink(missing_ok=True)
    if isinstance(outcome, ToolFailed):
        raise outcome
    return dataclasses.replace(outcome, bitstream=outcome.bitstream and folder / outcome.bitstream.name)


def _run_tools(target: Target, design: Design, folder: Path, placer: str | None) -> Build:
    chip, platform = target.chip, target.board.platform()
    sources = prepare_sources(target.top(design), platform, chip.family)
    if target.file:
        _check_pins(target, sources, [port for port, *_ in platform.iter_port_constraints_bits()])
    used = run_synthesis(sources, chip.family, folder)
    if not chip.family.place:
        vivado.write_project(folder, platform, target.mhz if target.kind == "core" else None)
        return Build(used)

    placer = placer or choose_placer(chip, used, target.mhz)
    routed = Build(used, route(chip, folder, mhz=target.mhz, seed=design.params.seed, placer=placer), placer)
    if routed.missed or target.bare:  # On a real board, pins of nextpnr's choice could do harm.
        return routed
    run_tool(f"{chip.family.pack} {chip.pack}".split(), folder, f"{TOP}.pack.log")
    return dataclasses.replace(routed, bitstream=folder / chip.family.bitstream)


def _check_pins(target: Target, sources: BuildSources, ports: list[str]) -> None:
    family = target.chip.family
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, family.constraints).write_text(sources.files[family.constraints])
        try:
            pack_ports(f"{family.place} {target.chip.place}", ports, Path(scratch))
        except ToolFailed as failure:
            cause = re.sub(r"^.*?ERROR: | \(on line \d+\)|\.$", "", str(failure))
            raise LatticesegError(f"{target.file}: {cause}; correct the pin or the chip") from None
