"""Latency, throughput, stalls and queueing, from the clocks in which beats moved."""

import dataclasses

import numpy as np

from latticeseg_hdl import timing
from latticeseg_sim.cosimulation import Run
from latticeseg_sim.oracle import Frame


@dataclasses.dataclass(frozen=True)
class Station:
    """One place that beats pass. Inside the core nothing is ever held: a stall arrives as idle clocks."""

    name: str
    beats: int
    first_cycle: int
    """Counted from the first input beat."""
    idle_cycles: int
    """Clocks with no beat, between a frame's first beat here and its last."""
    held_cycles: int
    """Clocks with tvalid high and tready low."""


@dataclasses.dataclass(frozen=True)
class Dataflow:
    """Counts are in core clocks."""

    latency: int
    """The longest from a frame's first input beat to its first output beat."""
    predicted_latency: int
    """The same by the closed form, which assumes no pause at either port."""
    frame_cycles: int
    """The longest from a frame's first input beat to its last output beat."""
    predicted_frame_cycles: int
    frame_period: int | None
    """The longest between the first input beats of two frames."""
    pixels_per_cycle: float
    stations: list[Station]


@dataclasses.dataclass(frozen=True)
class Queueing:
    """What a camera that cannot wait needs."""

    fifo_depth: int
    """The most beats that waited at once."""
    keeps_up: bool
    """Whether the queue ran empty in every frame. If not, it grows from frame to frame."""
    latency: int
    """The longest that a frame's first beat took from the camera to the output, in core clocks."""


def tracks(run: Run) -> dict[str, np.ndarray]:
    """The clocks of the beats at each station, from input to output."""
    stages = {f"stage {tap}" if int(tap) else "start": cycles for tap, cycles in run.monitored.items()}
    return {"input": run.seen.input_cycles, **stages, "output": run.seen.output_cycles}


def measure(run: Run, frames: list[Frame]) -> Dataflow:
    """Of a run that passed, and had whole frames only."""
    taken, given = run.seen.input_cycles, run.seen.output_cycles
    beats = np.array([len(frame.beats) for frame in frames])
    firsts, lasts = beats.cumsum() - beats, beats.cumsum() - 1
    # An endless frame's last row is the core's own filling.
    sent = beats - [frame.endless * len(frame.beats) // frame.height for frame in frames]
    starts = taken[sent.cumsum() - sent]
    held = {"input": run.seen.input_waits, "output": run.seen.output_waits}
    stations = []
    for name, cycles in tracks(run).items():
        sweeps = {"input": sent, "output": beats}.get(name, beats.repeat([frame.passes for frame in frames]))
        idle = cycles[sweeps.cumsum() - 1] - cycles[sweeps.cumsum() - sweeps] + 1 - sweeps
        stations.append(
            Station(name, len(cycles), int(cycles[0] - taken[0]), int(idle.sum()), held.get(name, 0))
        )
    sizes = [(frame.params, frame.width, frame.height, frame.passes) for frame in frames]
    return Dataflow(
        latency=int((given[firsts] - starts).max()),
        predicted_latency=max(timing.latency(*size) for size in sizes),
        frame_cycles=int((given[lasts] - starts).max()) + 1,
        predicted_frame_cycles=max(timing.frame_cycles(*size) for size in sizes),
        frame_period=int(np.diff(starts).max()) if len(frames) > 1 else None,
        pixels_per_cycle=run.verdict.pixels / run.verdict.cycles,
        stations=stations,
    )


def backlog(arrived: np.ndarray, taken: np.ndarray) -> np.ndarray:
    """The beats left waiting at the end of the clock in which each arrives."""
    return np.arange(1, len(arrived) + 1) - np.searchsorted(taken, arrived, "right")


def queueing(run: Run, arrived: np.ndarray, frames: int) -> Queueing:
    """Of equal frames whose beats left the camera in the clocks `arrived`."""
    waiting = backlog(arrived, run.seen.input_cycles).reshape(frames, -1)
    firsts = slice(0, len(arrived), waiting.shape[1])
    caught_up = (waiting == 0).any(axis=1).all()
    return Queueing(
        int(waiting.max()), bool(caught_up), int((run.seen.output_cycles[firsts] - arrived[firsts]).max())
    )
