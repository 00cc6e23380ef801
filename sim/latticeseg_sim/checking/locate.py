"""Finds the first stage, pixel and class at which the gateware leaves the fixed engine."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from latticeseg.methods.levels import start_coarsely
from latticeseg.params import Spec
from latticeseg_hdl.datapaths.kinds import kind_type
from latticeseg_hdl.timing import line_beats
from latticeseg_sim.backends.bench import CoreBench, Monitors
from latticeseg_sim.checking.verdict import Difference
from latticeseg_sim.compiled import Transfers
from latticeseg_sim.oracle import Frame, lattice_of
from latticeseg_sim.scenario import Scenario


@dataclasses.dataclass(frozen=True)
class Sighting:
    difference: Difference
    cycle: int


def tap_count(params: Spec) -> int:
    return params.stages + 1 if kind_type(params).traceable else 0


def tap_monitors(params: Spec, data: bool = True) -> Monitors:
    """Monitors for the Verilog's taps, named by their number of stages."""
    return {str(n): ([f"tap_{n}_data"] * data, f"tap_{n}_valid") for n in range(tap_count(params))}


def first_wrong_activation(scenario: Scenario, bench: CoreBench, frame_index: int) -> Sighting | None:
    """In that frame, the earliest iteration with a wrong activation, and its first such pixel and class."""
    params = scenario.design.params
    taps = [bench.monitors[str(n)].take() for n in range(tap_count(params))]
    for stretch, reset in zip(scenario.stretches, bench.resets, strict=False):
        if frame_index < len(stretch.frames):
            earlier = sum(_tapped_beats(frame) for frame in stretch.frames[:frame_index])
            starts = [int(np.searchsorted(tap.cycles, reset)) + earlier for tap in taps]
            return _search(stretch.frames[frame_index], scenario, taps, starts) if taps else None
        frame_index -= len(stretch.frames)
    return None


def _tapped_beats(frame: Frame) -> int:
    return len(frame.beats) * frame.passes


def _search(frame: Frame, scenario: Scenario, taps: list[Transfers], starts: list[int]) -> Sighting | None:
    params, (_, width) = frame.params, frame.labels.shape
    across = line_beats(params, width)
    index = [each for stretch in scenario.stretches for each in stretch.frames].index(frame)
    for sweep, tap, state in _states(frame):
        first = starts[tap] + sweep * len(frame.beats)
        rows = taps[tap].bytes[f"tap_{tap}_data"][first : first + len(frame.beats)]
        found = _activations(rows, params)
        expected = np.pad(state.transpose(1, 2, 0), [(0, 0), (0, -width % params.lanes), (0, 0)])
        expected = expected.reshape(-1, params.neurons)[: len(found)]
        within = np.arange(len(found)) % (across * params.lanes) < width
        wrong = np.argwhere((found != expected) & within[:, None])
        if len(wrong):
            pixel, k = wrong[0].tolist()
            y, x = divmod(pixel, across * params.lanes)
            values = int(found[pixel, k]), int(expected[pixel, k])
            difference = Difference(index, x, y, "activation", *values, sweep * params.stages + tap, k)
            return Sighting(difference, int(taps[tap].cycles[first + pixel // params.lanes]))
    return None


def _states(frame: Frame) -> Iterator[tuple[int, int, np.ndarray]]:
    """The pass, the tap and the fixed engine's activations there, in order."""
    lattice, links = lattice_of(frame.even_pixels, frame.params, frame.model)
    start_coarsely(lattice)
    for sweep in range(frame.passes):
        if sweep:
            lattice.reestimate()
        yield sweep, 0, lattice.state
        for stage in range(frame.params.stages):
            lattice.relax(1, links)
            yield sweep, stage + 1, lattice.state


def _activations(rows: np.ndarray, params: Spec) -> np.ndarray:
    """`(pixels, classes)`, from a tap's beats."""
    bits = np.unpackbits(
        rows, axis=1, count=params.lanes * params.neurons * params.activation_bits, bitorder="little"
    )
    return bits.reshape(-1, params.neurons, params.activation_bits) @ (
        1 << np.arange(params.activation_bits, dtype=np.uint16)
    )
