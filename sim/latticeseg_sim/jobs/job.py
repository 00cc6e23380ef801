"""One co-simulation job, from frames and traffic to a report."""

import dataclasses
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.methods.schedule import Progress
from latticeseg_hdl.design import Design
from latticeseg_hdl.video.rasters import VideoTiming
from latticeseg_sim.backends import cocotb_runner
from latticeseg_sim.backends.sources import verilog_of
from latticeseg_sim.checking import parts
from latticeseg_sim.checking.corners import Bin
from latticeseg_sim.checking.coverage import reached_by
from latticeseg_sim.checking.locate import tap_monitors
from latticeseg_sim.checking.pins import PinScenario
from latticeseg_sim.checking.verdict import Verdict
from latticeseg_sim.compiled import Sources
from latticeseg_sim.cosimulation import Recording, Run, cosimulate, resize, scenario_for, send_frames
from latticeseg_sim.dataflow import camera, measures
from latticeseg_sim.dataflow.timeline import timeline_svg
from latticeseg_sim.scenario import Scenario


@dataclasses.dataclass(frozen=True)
class CameraReport:
    timing: VideoTiming
    clock_mhz: float
    fifo_depth: int
    """The most beats that waited at once in a FIFO without end."""
    keeps_up: bool
    latency_us: float
    """From the camera's first beat of a frame to the first labels."""
    pins_checked: bool
    """Whether the verdict is that of a run through the core's own camera port."""


@dataclasses.dataclass(frozen=True)
class Report:
    verdict: Verdict
    dataflow: measures.Dataflow | None = None
    camera: CameraReport | None = None
    timeline: str | None = None
    """An SVG picture."""
    reached: Collection[Bin] = ()
    """What a part of the regression covered."""
    skipped: str | None = None
    """Why nothing ran."""


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Job:
    """`frames` are arrays of codes, as `Picture.codes` gives them."""

    design: Design
    frames: Sequence[np.ndarray] = ()
    given: Sources | None = None
    """Verilog to check in place of what `design` would give. It is run from reset."""
    seed: int = 0
    simulator: str = "cxxrtl"
    pauses: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)
    """For "input" and "output": the repeating clocks in which that port moves."""
    timing: VideoTiming | None = None
    clock_mhz: float | None = None
    """By default the camera's pixel clock over the lanes."""
    by_stage: bool = False
    """Watch every stage, which takes the Verilog with taps."""
    from_reset: bool = False
    long_run: bool = False
    timeline: bool = False
    recording: Recording | None = None
    evidence: Path | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.simulator in cocotb_runner.PROGRAMS:
            cocotb_runner.check_installed(self.simulator)
        if self.timing and self.simulator != "cxxrtl":
            raise LatticesegError(f"{self.simulator} takes no timing; use simulator cxxrtl")
        for pixels in self.frames:
            self.check_size(*pixels.shape[:2])

    def check_size(self, height: int, width: int) -> None:
        """Refuse a frame that the core cannot be set up for."""
        design = self.design
        if not design.params.control and (height, width) != (design.height, design.width):
            raise LatticesegError(
                f"a core with no control port keeps its size of {design.width}×{design.height}, and this is"
                f" {width}×{height}; use images of one size"
            )
        dataclasses.replace(design, width=width, height=height)

    def run(self) -> Report:
        """The frames, back to back or as the camera sends them."""
        has_pins = self.design.params.camera
        if self.timing or (has_pins and self.simulator == "cxxrtl" and not self.given):
            return self._film()
        if has_pins and self.pauses:
            raise LatticesegError("a camera cannot wait for a stalled sink; give its --timing too")
        scenario = PinScenario(self.design) if has_pins else self._scenario(self.design)
        send_frames(scenario, self.design, self.frames)
        run = self._simulate(scenario, self.by_stage and not has_pins)
        if has_pins or not run.verdict.passed:
            return Report(run.verdict)
        timeline = timeline_svg(measures.tracks(run)) if self.timeline else None
        return Report(run.verdict, measures.measure(run, scenario.oracle.frames), None, timeline)

    def run_part(self, name: str) -> Report:
        """A part of the regression. Unless the Verilog is given, only the camera's own part has its port."""
        design = self.design if self.given or name == "camera" else _without_camera(self.design)
        compiled = self.simulator == "cxxrtl"
        if design.params.camera and name in parts.NEED_STREAM:
            return Report(Verdict(), skipped="it needs a stream input, and this core has a camera's pins")
        has_small_frames = design.params.control or (name == "reset-values" and not design.kind.keeps_frame)
        if not compiled and parts.is_large(design) and not has_small_frames:
            return Report(Verdict(), skipped="this core's one frame size needs --simulator cxxrtl")
        scenario = parts.part_scenario(design, name, self.seed, compiled)
        if not design.params.camera:
            scenario.pauses |= self.pauses
        run = self._simulate(scenario, by_stage=False)
        return Report(run.verdict, reached=reached_by(scenario, run.seen) if run.verdict.passed else ())

    def _film(self) -> Report:
        (height, width), *others = {pixels.shape[:2] for pixels in self.frames}
        if others:
            raise LatticesegError("a camera's size cannot change; use images of one size")
        timing = self.timing or camera.roomy_timing(
            dataclasses.replace(self.design, width=width, height=height)
        )
        params = self.design.params
        clock_mhz = self.clock_mhz or timing.pixel_mhz / (params.lanes if self.timing else 1)
        # A backlog that grows shows only in a second frame.
        frames = [*self.frames] * (2 if len(self.frames) == 1 and self.timing else 1)
        scenario = self._scenario(_without_camera(self.design))
        arrivals = camera.send_through_queue(scenario, frames, timing, clock_mhz)
        run = self._simulate(scenario, self.by_stage)
        if not run.verdict.passed:
            return Report(run.verdict)
        arrived = arrivals + run.seen.send_cycles[0]
        queue = measures.queueing(run, arrived, len(frames))
        fits = not params.camera or queue.fifo_depth + camera.CROSSING_BEATS <= params.camera_fifo
        verdict, through_pins = run.verdict, params.camera and queue.keeps_up and fits
        if through_pins:
            pins = self._scenario(self.design)
            camera.send_through_pins(pins, frames, timing, clock_mhz)
            verdict = dataclasses.replace(self._simulate(pins, by_stage=False).verdict, cycles=verdict.cycles)
        return Report(
            verdict,
            measures.measure(run, scenario.oracle.frames),
            CameraReport(
                timing,
                clock_mhz,
                queue.fifo_depth,
                queue.keeps_up and fits,
                queue.latency / clock_mhz,
                through_pins,
            ),
            timeline_svg({"camera": arrived, **measures.tracks(run)}) if self.timeline else None,
        )

    def _scenario(self, design: Design) -> Scenario:
        scenario = scenario_for(design, self.pauses, self.from_reset or self.given is not None)
        resize(scenario, design, self.frames[0])
        return scenario

    def _simulate(self, scenario: Scenario, by_stage: bool) -> Run:
        # A camera's queue is measured on the core behind the adapter, which a given file does not show.
        given = self.given if scenario.design.params.camera == self.design.params.camera else None
        watching = by_stage and self.simulator == "cxxrtl" and not given
        return cosimulate(
            scenario,
            self.simulator,
            evidence=self.evidence,
            recording=self.recording,
            monitors=tap_monitors(scenario.design.params, data=False) if watching else None,
            on_progress=self.progress,
            emit=(lambda design, taps: given) if given else verilog_of,
            long_run=self.long_run,
        )


def _without_camera(design: Design) -> Design:
    return dataclasses.replace(design, params=design.params.replace(camera=False))
