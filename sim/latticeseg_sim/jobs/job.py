"""One co-simulation job, from frames and traffic to a report."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.methods.schedule import Progress
from latticeseg_hdl.design import Design
from latticeseg_hdl.video.rasters import VideoTiming
from latticeseg_sim.backends import cocotb_runner
from latticeseg_sim.checking.locate import tap_monitors
from latticeseg_sim.checking.regression import regression
from latticeseg_sim.checking.verdict import Verdict
from latticeseg_sim.cosimulation import Recording, Run, cosimulate, scenario_for, send_frames
from latticeseg_sim.dataflow import camera, measures
from latticeseg_sim.dataflow.timeline import timeline_svg
from latticeseg_sim.oracle import Settings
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


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Job:
    """`frames` are arrays of codes, as `Picture.codes` gives them."""

    design: Design
    frames: Sequence[np.ndarray]
    simulator: str = "cxxrtl"
    pauses: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)
    """For "input" and "output": the repeating clocks in which that port moves."""
    timing: VideoTiming | None = None
    clock_mhz: float | None = None
    """By default the camera's pixel clock over the lanes."""
    by_stage: bool = False
    """Watch every stage, which takes the Verilog with taps."""
    from_reset: bool = False
    recording: Recording | None = None
    evidence: Path | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        params, shapes = self.design.params, {pixels.shape[:2] for pixels in self.frames}
        if self.simulator in cocotb_runner.PROGRAMS:
            cocotb_runner.check_installed(self.simulator)
        for height, width in shapes:
            dataclasses.replace(self.design, width=width, height=height)
        if len(shapes) > 1 and (self.timing or params.camera or not params.control):
            raise LatticesegError(
                "with a camera, or no control port, the size cannot change; use images of one size"
            )

    def run(self) -> Report:
        """The frames, back to back or as the camera sends them."""
        timing = self.timing or (camera.roomy_timing(self.design) if self.design.params.camera else None)
        if timing is not None:
            return self._film(timing)
        scenario = self._scenario(self.design)
        send_frames(scenario, self.design, self.frames)
        run = self._simulate(scenario, self.by_stage)
        if not run.verdict.passed:
            return Report(run.verdict)
        timeline = timeline_svg(measures.tracks(run))
        return Report(run.verdict, measures.measure(run, scenario.oracle.frames), None, timeline)

    def run_regression(self, seed: int) -> Report:
        """The regression, and then the frames under its pauses. A camera port is left off."""
        design = _without_camera(self.design)
        scenario = regression(design, seed)
        scenario.pauses |= self.pauses
        if design.params.control:
            scenario.commit(Settings.of(design))
        send_frames(scenario, design, self.frames)
        return Report(self._simulate(scenario, by_stage=False).verdict)

    def _film(self, timing: VideoTiming) -> Report:
        if self.simulator != "cxxrtl":
            raise LatticesegError(f"{self.simulator} takes no camera or timing; use simulator cxxrtl")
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
            timeline_svg({"camera": arrived, **measures.tracks(run)}),
        )

    def _scenario(self, design: Design) -> Scenario:
        return scenario_for(design, self.pauses, self.from_reset)

    def _simulate(self, scenario: Scenario, by_stage: bool) -> Run:
        watching = by_stage and self.simulator == "cxxrtl"
        return cosimulate(
            scenario,
            self.simulator,
            evidence=self.evidence,
            recording=self.recording,
            monitors=tap_monitors(scenario.design.params, data=False) if watching else None,
            on_progress=self.progress,
        )


def _without_camera(design: Design) -> Design:
    return dataclasses.replace(design, params=design.params.replace(camera=False))
