"""Scenarios in which a camera sends the frames."""

from collections.abc import Sequence

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.lattice.stopping import StopRule
from latticeseg_hdl import timing as closed_form
from latticeseg_hdl.design import Design
from latticeseg_hdl.video.rasters import VideoTiming
from latticeseg_sim.compiled.simulator import PERIOD_PS
from latticeseg_sim.oracle import input_beats
from latticeseg_sim.scenario import RUN_CYCLES, Scenario
from latticeseg_sim.stimulus import script
from latticeseg_sim.stimulus.vectors import Beats, camera_pins

CROSSING_BEATS = 8
"""What the adapter's FIFO needs beyond an ideal one, for its pointers to cross between the clocks."""
_MAX_CYCLES = 2 * 10**9
_SYNC_CLOCKS = 8


def roomy_timing(design: Design) -> VideoTiming:
    """Blanking in which a core on the pixel clock always finishes its frame."""
    params, width, height = design.params, design.width, design.height
    period = closed_form.frame_period(params, width, height, StopRule.of(params, width * height).max_passes)
    line_clocks = width * (RUN_CYCLES if params.objects else 1) + 2 * _SYNC_CLOCKS
    return VideoTiming(width, height, line_clocks, height + period // line_clocks + 2, 60)


def send_through_queue(
    scenario: Scenario, frames: Sequence[np.ndarray], timing: VideoTiming, clock_mhz: float
) -> np.ndarray:
    """Send frames through a FIFO without end. Returns the clocks from the sending to each beat's arrival."""
    params = scenario.design.params
    if len(frames) * clock_mhz * 1e6 / timing.rate > _MAX_CYCLES:
        raise LatticesegError(f"that takes over {_MAX_CYCLES:,} clocks; use fewer frames or a slower clock")
    arrivals = timing.beat_cycles(len(frames), params.lanes, clock_mhz)
    arrivals -= arrivals[0]
    _wait_until_ready(scenario)
    scenario.send(_as_stream(scenario, frames), arrivals)
    scenario.end_endless_frame()
    return arrivals


def send_through_pins(
    scenario: Scenario, frames: Sequence[np.ndarray], timing: VideoTiming, clock_mhz: float
) -> None:
    """Drive the vsync, DE and data pins of a core with a camera port, on the camera's own clock."""
    between_frames = (timing.lines - timing.height) * timing.line_clocks
    if timing.line_clocks == timing.width or (
        between_frames < _SYNC_CLOCKS and not scenario.oracle.settings.endless
    ):
        raise LatticesegError("a camera port needs blanking after each line and frame; give larger totals")
    kind = scenario.design.kind
    steps = max(len(kind.bus_bytes), 1)
    scenario.camera_period = round(PERIOD_PS * clock_mhz / timing.pixel_mhz / steps)
    _wait_until_ready(scenario)
    lines = steps * timing.pixel_clocks(len(frames), np.zeros(1, int))[:, None] + _SYNC_CLOCKS
    clocks = (lines + np.arange(steps * timing.width + 1)).reshape(len(frames), -1)
    pins = Beats.joined(camera_pins(pixels, kind.input_format, kind.bus_bytes) for pixels in frames)
    if scenario.oracle.settings.endless:
        pins.user[:] = False
    not_before = np.hstack([clocks[:, :1] - [_SYNC_CLOCKS // 2, 2], clocks])
    scenario.oracle.send(_as_stream(scenario, frames))
    scenario.actions.append(script.Send(pins, not_before.ravel()))
    scenario.end_endless_frame()


def _as_stream(scenario: Scenario, frames: Sequence[np.ndarray]) -> Beats:
    """A line-scan camera's frames follow each other as one."""
    frames = [np.concatenate(frames)] if scenario.oracle.settings.endless else frames
    return Beats.joined(input_beats(pixels, scenario.design.params) for pixels in frames)


def _wait_until_ready(scenario: Scenario) -> None:
    scenario.actions.append(script.Idle(2 * closed_form.commit_cycles(scenario.design.params) + _SYNC_CLOCKS))
