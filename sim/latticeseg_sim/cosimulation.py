"""Runs a scenario on a simulator, judges it and, if it fails, finds out where."""

import contextlib
import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from latticeseg._support import progress
from latticeseg._support.errors import LatticesegError
from latticeseg.methods.schedule import Progress
from latticeseg_hdl.design import Design
from latticeseg_hdl.verilog.emission import TOP
from latticeseg_sim.backends import cocotb_runner
from latticeseg_sim.backends.bench import CoreBench, Monitors
from latticeseg_sim.backends.playback import play
from latticeseg_sim.backends.ports import port_faults, ports_of
from latticeseg_sim.backends.sources import generic_design, verilog_of
from latticeseg_sim.checking.locate import first_wrong_activation, tap_monitors
from latticeseg_sim.checking.verdict import Verdict, judge
from latticeseg_sim.compiled import Library, Sources, compile_sources, compile_verilog
from latticeseg_sim.oracle import Settings
from latticeseg_sim.scenario import Scenario
from latticeseg_sim.stimulus.script import Observation, Script

SIMULATORS = ("cxxrtl", "icarus", "verilator")
Emit = Callable[[Design, bool], str | Sources]
"""Gives a design's Verilog, with or without taps, or else a user's files, which have none."""
LONG_RUN_CYCLES = 10_000_000
"""From here on, a simulator that takes longer to compile pays."""

_MAX_MONITORED_CYCLES = 400_000_000
_CYCLES_BEFORE_FAULT, _CYCLES_AFTER_FAULT = 400, 100


@dataclasses.dataclass(frozen=True)
class Recording:
    """A waveform to write in any case. Icarus and Verilator record the whole run, whatever `cycles` says."""

    path: Path
    cycles: range


@dataclasses.dataclass(frozen=True, eq=False)
class Run:
    verdict: Verdict
    seen: Observation
    monitored: dict[str, np.ndarray]
    """The clocks in which each monitor saw a beat."""


def scenario_for(
    design: Design, pauses: dict[str, np.ndarray] | None = None, from_reset: bool = False
) -> Scenario:
    """A scenario whose core is ready for `design`'s frames.

    Unless `from_reset`, a generic core is loaded through its control port, so that a new image or
    class model needs no new simulator.
    """
    if from_reset or not design.params.control:
        return Scenario(design, pauses)
    scenario = Scenario(generic_design(design.params), pauses)
    scenario.commit(Settings.of(design))
    return scenario


def send_frames(scenario: Scenario, design: Design, frames: Sequence[np.ndarray]) -> None:
    """Send frames back to back, with a commit of `design` at the new size wherever the size changes."""
    for pixels in frames:
        resize(scenario, design, pixels)
        scenario.send_frame(pixels)


def resize(scenario: Scenario, design: Design, pixels: np.ndarray) -> None:
    """Commit `design` at the size of `pixels`, unless the core has that size."""
    height, width = pixels.shape[:2]
    if (height, width) != scenario.oracle.settings.shape:
        resized = dataclasses.replace(design, width=width, height=height)
        scenario.commit(Settings.of(resized), keep_model=True)


def cosimulate(
    scenario: Scenario,
    simulator: str = "cxxrtl",
    *,
    evidence: Path | None = None,
    recording: Recording | None = None,
    monitors: Monitors | None = None,
    on_progress: Progress | None = None,
    emit: Emit = verilog_of,
    long_run: bool = False,
) -> Run:
    """Finish `scenario`, run it and judge it.

    If it fails, a second run names the first stage that differs, and leaves a waveform in the file
    `evidence`, with its simulator's suffix. `monitors` watch the taps, under CXXRTL. `long_run` says
    that many more runs of this core follow.
    """
    if simulator not in SIMULATORS:
        raise LatticesegError(f"simulator must be one of {', '.join(SIMULATORS)}, not {simulator!r}")
    played, verilog = scenario.finish(), emit(scenario.design, bool(monitors))
    if len(monitors or ()) * sum(scenario.periods()) > _MAX_MONITORED_CYCLES:
        raise LatticesegError("this run is too long to follow stage by stage; use fewer frames or more lanes")
    monitored, ports = {}, ports_of(scenario.design)

    def in_cocotb(waveform: Path | None) -> Observation:
        sources = verilog if isinstance(verilog, Sources) else Sources.of_text(verilog, TOP)
        return cocotb_runner.play_in_cocotb(played, sources, ports, simulator, waveform)

    if simulator == "cxxrtl":
        library = _compiled(verilog, long_run or sum(scenario.periods()) > LONG_RUN_CYCLES, bool(recording))
        if faults := port_faults(ports, library.widths):
            return Run(Verdict(faults=faults), Observation(), {})
        bench, seen = _run(played, library, monitors, recording, on_progress)
        monitored = {name: sink.cycles for name, sink in bench.monitors.items()}
    else:
        seen = in_cocotb(recording.path if recording else None)
    verdict = judge(scenario, seen)
    if recording is not None:
        verdict.waveform = str(recording.path)
    if not verdict.passed and evidence is not None and seen.outputs:
        progress.note("the Verilog differs from the fixed engine; running again to find where")
        try:
            # A user's files have no taps to gain by another simulator, which might not even read them.
            compiles = simulator == "cxxrtl" or not isinstance(verilog, Sources)
            vcd = evidence.with_suffix(".vcd")
            found = compiles and _diagnose(scenario, played, emit(scenario.design, True), verdict, vcd)
            if not found and simulator != "cxxrtl":
                waveform = evidence.with_suffix(cocotb_runner.WAVEFORM_SUFFIXES[simulator])
                in_cocotb(waveform)
                verdict.waveform = str(waveform)
        except LatticesegError as error:
            progress.note(f"no waveform was made: {error}")
    return Run(verdict, seen, monitored)


def _compiled(verilog: str | Sources, fast: bool, waveforms: bool) -> Library:
    if isinstance(verilog, Sources):
        return compile_sources(verilog, fast=fast and not waveforms, waveforms=waveforms)
    return compile_verilog(verilog, TOP, fast=fast and not waveforms, waveforms=waveforms)


def _run(
    played: Script,
    library: Library,
    monitors: Monitors | None,
    recording: Recording | None,
    on_progress: Progress | None = None,
) -> tuple[CoreBench, Observation]:
    bench = CoreBench(library, monitors=monitors, camera_period=played.camera_period)
    bench.progress = on_progress
    with (
        bench.simulator.waveform(recording.path, recording.cycles) if recording else contextlib.nullcontext()
    ):
        return bench, play(played, bench)


def _diagnose(
    scenario: Scenario, played: Script, tapped: str | Sources, verdict: Verdict, waveform: Path
) -> bool:
    """Add the first wrong stage and a waveform to `verdict`, if the compiled simulator fails too."""
    library = _compiled(tapped, fast=False, waveforms=True)
    taps = {} if isinstance(tapped, Sources) else tap_monitors(scenario.design.params)
    bench, seen = _run(played, library, taps, None)
    again = judge(scenario, seen)
    if again.passed:
        return False
    cycle = again.first_cycle if again.first_cycle is not None else bench.simulator.cycle
    first = again.first_difference
    if taps and first and (sighting := first_wrong_activation(scenario, bench, first.frame)):
        verdict.first_difference, cycle = sighting.difference, sighting.cycle
    window = range(max(0, cycle - _CYCLES_BEFORE_FAULT), cycle + _CYCLES_AFTER_FAULT)
    _run(played, library, None, Recording(waveform, window))
    verdict.waveform, verdict.first_cycle = str(waveform), cycle
    return True
