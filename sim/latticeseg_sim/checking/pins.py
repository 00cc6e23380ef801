"""Scenarios for a core whose input is a camera's pins."""

import numpy as np

from latticeseg_hdl import timing
from latticeseg_hdl.design import Design
from latticeseg_sim.compiled.simulator import PERIOD_PS
from latticeseg_sim.oracle import input_beats
from latticeseg_sim.scenario import RUN_CYCLES, Scenario
from latticeseg_sim.stimulus import script
from latticeseg_sim.stimulus.vectors import Beats, camera_pins

_BLANK_CLOCKS = 16
_VSYNC_CLOCKS = 2


class PinScenario(Scenario):
    """Sends each frame alone, and slowly enough for any FIFO. The sink may rest in single clocks."""

    def __init__(self, design: Design, pauses: dict[str, np.ndarray] | None = None) -> None:
        kept = {name: each for name, each in (pauses or {}).items() if name not in ("input", "objects")}
        super().__init__(design, kept)
        clocks = 1 / np.mean(self.pauses.get("output", 1)) + design.params.objects * RUN_CYCLES
        self.camera_period = int(1.13 * PERIOD_PS * clocks)

    def send_frame(self, pixels: np.ndarray) -> None:
        """Its lines may be shorter or longer than the core expects."""
        self.show(pixels)
        self.oracle.send(input_beats(pixels, self.design.params))
        self.end_endless_frame()
        self.drain()
        self._rest()

    def send_stray_line(self, line: np.ndarray) -> None:
        """After a whole frame, with no vsync before it."""
        self.show(line, vsync=False)
        beats = input_beats(line, self.design.params)
        self.oracle.send(Beats(beats.data, np.zeros_like(beats.user), beats.last))
        self.drain()
        self._rest()

    def show(self, pixels: np.ndarray, vsync: bool = True) -> None:
        """Drive the pins, and tell the oracle nothing."""
        kind = self.design.kind
        height, width = len(pixels), pixels.shape[1] * max(len(kind.bus_bytes), 1)
        line_clocks = max(width, self.oracle.settings.shape[1]) + _BLANK_CLOCKS
        lines = line_clocks * np.arange(height)[:, None] + np.arange(width + 1) + _BLANK_CLOCKS
        clocks = np.append(np.arange(_VSYNC_CLOCKS), lines)
        sent = slice(0 if vsync else _VSYNC_CLOCKS, None)
        self._rest()
        self.actions.append(
            script.Send(camera_pins(pixels, kind.input_format, kind.bus_bytes)[sent], clocks[sent])
        )

    def _rest(self) -> None:
        self.actions.append(script.Idle(2 * (timing.commit_cycles(self.design.params) + _BLANK_CLOCKS)))
