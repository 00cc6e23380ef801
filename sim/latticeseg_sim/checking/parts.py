"""The regression in named parts. Each starts from reset, so that it can run and fail alone."""

import dataclasses
import zlib
from collections.abc import Callable

import numpy as np

from latticeseg_hdl import timing
from latticeseg_hdl.control.registers import Access
from latticeseg_hdl.design import Design
from latticeseg_sim.checking.corners import close_calls, corner_goals, corners_of, with_like_classes
from latticeseg_sim.checking.pins import PinScenario
from latticeseg_sim.checking.regression import Regression
from latticeseg_sim.oracle import Settings, input_beats
from latticeseg_sim.scenario import Scenario
from latticeseg_sim.stimulus import pictures, script

SLOW_FRAME_BEATS = 20_000
"""The largest frame of the reset size that an event-driven simulator gets whole."""
_SIDE = 12
_CHECKED_ROWS = 4
_RESET_PIXELS, _RESET_FRAMES = 100_000, 50
_CORNER_SIDE, _CORNER_PIXELS, _CORNER_FRAMES = 16, 1_000_000, 60
_SATURATING_SMOOTHNESS = 0.2
_REGULARIZED_ROWS = 1100


class Parts(Regression):
    """With `compiled`, the simulator is fast enough for frames of any size."""

    def __init__(self, scenario: Scenario, rng: np.random.Generator, compiled: bool) -> None:
        super().__init__(scenario, rng, _SIDE)
        self.compiled = compiled

    def load(self, shape: tuple[int, int] | None = None) -> None:
        """Small frames and new settings, if the core can take them."""
        if self.params.control:
            self.scenario.commit(self.settings(shape))

    def reset_values(self) -> None:
        """Every register, and frames with none written: at power-up, and after all have been changed."""
        if self.params.control:
            self.expect_reset_values()
            if self.design.width * self.design.height <= 16 * _SIDE**2:
                self.frames(1)
            self.disturb()
            self.scenario.reset()
            self.expect_reset_values()
        self.frames_from_reset()

    def expect_reset_values(self) -> None:
        for name, register in self.scenario.registers.items():
            if not name.startswith("live_"):
                self.scenario.expect(name, register.reset)
        self.scenario.actions.append(script.Interrupt(0))

    def disturb(self) -> None:
        scenario = self.scenario
        self.load()
        self.frames(1)
        scenario.commit(self.out_of_range())
        for name, register in scenario.registers.items():
            if register.access in (Access.SETTING, Access.CONTROL):
                scenario.write(name, inverse := register.reset ^ (2**register.bits - 1))
                scenario.expect(name, inverse)

    def frames_from_reset(self) -> None:
        design, scenario = self.design, self.scenario
        if self.compiled or not is_large(design):
            count = _RESET_PIXELS // (design.width * design.height) if self.compiled else 1
            for _ in range(min(max(count, 1), _RESET_FRAMES)):
                scenario.send_frame(close_calls(design, scenario.oracle.settings, self.rng))
        elif not design.kind.keeps_frame:
            rows = max(min(timing.pad_rows(self.params) + _CHECKED_ROWS, design.height - 1), 1)
            pixels = close_calls(design, scenario.oracle.settings, self.rng)
            whole = input_beats(pixels, self.params)
            beats = whole[: len(whole) // design.height * rows]
            if isinstance(scenario, PinScenario):
                scenario.show(pixels[:rows])
                scenario.oracle.send(beats)
            else:
                scenario.send(beats)
            due = max(rows - timing.pad_rows(self.params) - 1, 0)
            scenario.actions.append(script.Await(due * timing.line_beats(self.params, design.width)))
            scenario.reset()

    def all_sizes(self) -> None:
        self.sizes()
        if self.compiled and not self.design.kind.keeps_frame:
            # Narrow bands make the fixed engine's regulariser slow.
            self.load((_REGULARIZED_ROWS if self.params.regularize else self.params.max_height, 1))
            self.frames(1)

    def results(self) -> None:
        self.load()
        self.frames(2)
        if not self.design.kind.takes_labels:
            self.extremes()

    def corners(self) -> None:
        """New settings and frames, until the fixed engine has met every tie and saturation."""
        scenario, wanted, pixels = self.scenario, corner_goals(self.design), 0
        for attempt in range(_CORNER_FRAMES):
            if self.params.control:
                scenario.commit(self.corner_settings(attempt % 4))
            scenario.send_frame(close_calls(self.design, scenario.oracle.settings, self.rng))
            wanted -= corners_of(self.design, scenario.oracle.frames[-1])
            pixels += scenario.oracle.frames[-1].labels.size
            if not wanted or pixels > _CORNER_PIXELS:
                break

    def corner_settings(self, kind: int) -> Settings:
        """In a narrow core, only a lone pixel may have neighbours that favour no class."""
        settings = self.settings((1, 1) if kind == 3 else (_CORNER_SIDE, _CORNER_SIDE))
        if kind == 2:
            sharp = settings.params.replace(smoothness=_SATURATING_SMOOTHNESS)
            return dataclasses.replace(settings, params=sharp, model=pictures.random_model(sharp, self.rng))
        return with_like_classes(settings) if kind else settings

    def stalls(self) -> None:
        """Every channel pauses, and the sink for long enough to fill the core."""
        scenario, full = self.scenario, 4 * self.design.kind.in_flight
        scenario.pauses = {
            name: pictures.bursts(0.7, self.rng) for name in script.channels(self.params.objects)
        }
        scenario.pauses["output"] = np.append(np.zeros(full, bool), pictures.bursts(0.8, self.rng)[-full:])
        if isinstance(scenario, PinScenario):
            paused = PinScenario(self.design, scenario.pauses | {"output": np.array([1, 1, 1, 0])})
            scenario.pauses, scenario.camera_period = paused.pauses, paused.camera_period
        across = timing.line_beats(self.params, min(8 * self.params.lanes, self.params.max_width))
        self.load((2 * full // across, 8 * self.params.lanes))
        self.frames(2)

    def each_error(self) -> None:
        self.load()
        self.broken_frames()
        self.load((3, 3 * self.params.lanes))
        for flag in ("short_line", "long_line", "early_start", "missing_start"):
            if flag not in self.scenario.oracle.errors:
                beats = input_beats(self.picture(), self.params)
                self.scenario.send(pictures.break_frame(beats, flag, self.rng))
                self.frames(1)

    def resets(self) -> None:
        self.load()
        self.reset_in_flight()

    def pause(self) -> None:
        if not self.params.camera:  # A camera cannot wait.
            super().pause()

    def camera(self) -> None:
        """Short, long and stray lines at the pins, and more pixels than the FIFO holds."""
        scenario, lanes = self.scenario, self.params.lanes
        assert isinstance(scenario, PinScenario)
        self.load((3, 3 * lanes))
        pixels = self.picture()
        for broken in (pixels[:, : max(pixels.shape[1] - lanes, 1)], np.tile(pixels, (1, lanes + 1, 1))):
            scenario.send_frame(broken[:, : pixels.shape[1] + lanes])
            self.frames(1)
        scenario.send_stray_line(pixels[:1])
        self.frames(1)
        if self.params.control:
            scenario.write("control", enable=0)
            scenario.show(np.tile(pixels[:1, :1], (1, 2 * lanes * (self.params.camera_fifo + 8), 1)))
            scenario.drain()
            scenario.expect("errors", overflow=1)
            scenario.reset()
            scenario.actions.append(script.Idle(2 * self.params.camera_fifo))
            self.load()
            self.frames(1)


_PARTS: dict[str, Callable[[Parts], None]] = {
    "registers": Parts.registers,
    "commits": Parts.commits,
    "results": Parts.results,
    "corners": Parts.corners,
    "stalls": Parts.stalls,
    "broken-frames": Parts.each_error,
    "resets": Parts.resets,
    "aborts": Parts.aborts,
    "objects": Parts.crowds,
    "camera": Parts.camera,
    # The long ones come last, beside the images, so that no short one waits behind them for a core.
    "sizes": Parts.all_sizes,
    "reset-values": Parts.reset_values,
}
_NEED_CONTROL = {"registers", "sizes", "commits", "aborts", "objects"}
NEED_STREAM = {"commits", "broken-frames", "resets", "aborts"}
"""These cut frames up, which a camera's adapter would mend."""
_UNPAUSED = {"reset-values", "corners"}


def parts_of(design: Design) -> list[str]:
    params = design.params
    return [
        name
        for name in _PARTS
        if (params.control or name not in _NEED_CONTROL)
        and (params.camera or name != "camera")
        and (params.objects or name != "objects")
    ]


def is_large(design: Design) -> bool:
    return design.height * timing.line_beats(design.params, design.width) > SLOW_FRAME_BEATS


def part_scenario(design: Design, name: str, seed: int, compiled: bool = True) -> Scenario:
    """One part, under random pauses. It is the same whichever others run."""
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    pauses = (
        {}
        if name in _UNPAUSED
        else {channel: pictures.random_pauses(rng) for channel in script.channels(design.params.objects)}
    )
    if design.params.camera:
        pauses.pop("output", None)
    scenario = (PinScenario if design.params.camera else Scenario)(design, pauses)
    _PARTS[name](Parts(scenario, rng, compiled))
    return scenario
