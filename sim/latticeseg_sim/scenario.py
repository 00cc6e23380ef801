"""Builds a script step by step, while the oracle works out what must come of it."""

import dataclasses

import numpy as np

from latticeseg_hdl import timing
from latticeseg_hdl.design import Design
from latticeseg_sim.compiled.simulator import PERIOD_PS
from latticeseg_sim.oracle import Frame, Oracle, Settings, input_beats, model_registers
from latticeseg_sim.stimulus import script
from latticeseg_sim.stimulus.script import Action, Script
from latticeseg_sim.stimulus.vectors import Beats

# Long enough for a flag to reach its register, and for a beat too many to show itself.
_SETTLE_CYCLES = 16
_CROSSING_CYCLES = 64
RUN_CYCLES = 4
"""The most that the object finder needs for a run."""


@dataclasses.dataclass(frozen=True, eq=False)
class Stretch:
    """The frames between two resets. A reset may cut the output short, after the first `due` beats."""

    frames: list[Frame]
    due: int
    records_due: int = 0


class Scenario:
    """Starts at reset. `finish` ends it, and gives the script."""

    def __init__(self, design: Design, pauses: dict[str, np.ndarray] | None = None) -> None:
        self.design = design
        self.pauses = pauses or {}
        self.oracle = Oracle(design)
        self.actions: list[Action] = []
        self.stretches: list[Stretch] = []
        self.registers = {register.name: register for register in design.registers}
        self.camera_period: int | None = None
        self._due = script.Await(0)
        self.held = self.design.banks.staged()

    def send(self, beats: Beats, not_before: np.ndarray | int = 0) -> None:
        self.actions.append(script.Send(beats, not_before))
        self.oracle.send(beats)

    def send_frame(self, pixels: np.ndarray) -> None:
        # Lanes past a line's end must not matter, so they get the brightest level.
        top = 1 if self.design.kind.takes_labels else 2**self.design.params.pixel_bits - 1
        self.send(input_beats(pixels, self.design.params, padding=top))
        self.end_endless_frame()

    def end_endless_frame(self) -> None:
        """Abort it, once every line that was sent has left any camera's FIFO."""
        if not (self.oracle.in_frame and self.oracle.settings.endless):
            return
        if self.camera_period:
            self.drain()
            # At most the rows that wait in the core for the next are still missing, and then one more.
            (frame,) = self.oracle.unfinished()
            across, rows = len(frame.beats) // frame.height, frame.height - self.design.kind.pad_rows - 2
            self.actions.append(script.Await(self._due.outputs + max(rows, 0) * across))
            self.actions.append(script.Idle(int(self._slowdown() * (2 * frame.width + _CROSSING_CYCLES))))
        self.abort()

    def abort(self) -> None:
        self._synchronise()
        self.write("abort", 1)
        self.actions.append(script.Idle(_SETTLE_CYCLES))
        self.oracle.abort()

    def drain(self) -> None:
        """Wait until all input is taken and every whole frame is out."""
        frames = self.oracle.frames
        self._due = script.Await(
            sum(len(each.beats) for each in frames), sum(len(each.records) for each in frames)
        )
        self.actions.append(self._due)

    def write(self, name: str, value: int = 0, **fields: int) -> None:
        register = self.registers[name]
        self.actions.append(script.Write(register.address, value | register.pack(**fields)))

    def expect(self, name: str, value: int = 0, **fields: int) -> None:
        register = self.registers[name]
        self.actions.append(script.Read(name, register.address, value | register.pack(**fields)))

    def stage(self, settings: Settings) -> None:
        """Write the registers and RAMs that differ from `settings`, and commit nothing."""
        self._synchronise()
        banks = settings.banks()
        for name, value in banks.writes(self.held):
            self.write(name, value)
            self.oracle.withdraw()
        self.held = banks.staged()
        for name, value in ({} if settings.raw is None else model_registers(settings.raw, "")).items():
            self.write(name, value)
            self.oracle.withdraw()
            self.held[name] = value

    def commit(self, settings: Settings, keep_model: bool = False) -> None:
        """Load `settings` for the next frame that starts. A frame may be in flight."""
        self.stage(settings)
        self.write("commit", apply=1, keep_model=keep_model)
        self.oracle.commit(settings, keep_model)
        if "bad_settings" in self.oracle.errors:
            self.actions.append(script.Idle(_SETTLE_CYCLES))

    def freeze(self, frozen: bool) -> None:
        self._synchronise()
        self.write("control", enable=1, freeze=frozen)
        self.oracle.frozen = frozen

    def check(self) -> None:
        """Read the error flags and clear them, and read the results of the last frame."""
        self._synchronise()
        self.actions.append(script.Idle(_SETTLE_CYCLES))
        flags = dict.fromkeys(self.oracle.errors, 1)
        if flags:
            self.write(
                "errors", self.registers["errors"].pack(**flags) ^ 2**32 - 1
            )  # This clears none of them.
        self.expect("errors", **flags)
        self.write("errors", **flags)
        self.oracle.errors.clear()
        for name, value in self.oracle.registers.items():
            self.expect(name, value)

    def reset(self, after: int = 0) -> None:
        """Reset the core `after` clocks from when it takes the last beat, whatever it is doing."""
        self.actions += [self._due, script.Idle(after), script.Reset()]
        self._end_stretch()
        self.oracle, self._due, self.held = Oracle(self.design), script.Await(0), self.design.banks.staged()

    def finish(self) -> Script:
        self.drain()
        if self.design.params.control:
            self.check()
        self.actions.append(script.Idle(_SETTLE_CYCLES))
        self._end_stretch()
        return Script(self.actions, self.pauses, self._patience(), self.camera_period)

    def periods(self) -> list[int]:
        """The clocks that each frame of a finished scenario takes when nothing pauses."""
        frames = (frame for stretch in self.stretches for frame in stretch.frames)
        return [timing.frame_period(each.params, each.width, each.height, each.passes) for each in frames]

    def _end_stretch(self) -> None:
        frames = [*self.oracle.frames, *self.oracle.unfinished()]
        self.stretches.append(Stretch(frames, self._due.outputs, self._due.records))

    def _patience(self) -> int:
        """Well over the longest time for which a sound core can be silent."""
        sends = (np.atleast_1d(each.not_before) for each in self.actions if isinstance(each, script.Send))
        blanking = max((np.diff(clocks, prepend=0).max() for clocks in sends), default=0)
        pause = max(map(len, self.pauses.values()), default=0)
        # A slow sink holds the input back for as long as a frame takes to leave.
        frame = max(self.periods(), default=0) * self._slowdown()
        work = frame + timing.commit_cycles(self.design.params)
        return int(1000 + 2 * work + 4 * pause + blanking * (self.camera_period or PERIOD_PS) / PERIOD_PS)

    def _slowdown(self) -> float:
        """The most clocks that the outputs may take for a beat."""
        params, ready = (
            self.design.params,
            {name: np.mean(self.pauses.get(name, 1)) for name in ("output", "objects")},
        )
        return float(1 / ready["output"] + params.objects * params.lanes * RUN_CYCLES / ready["objects"])

    def _synchronise(self) -> None:
        """Wait until the core is in the same frame as the oracle."""
        self.drain()
        count = self.registers["frame_count"]
        self.actions.append(script.Read(count.name, count.address, len(self.oracle.frames), poll=True))
        self._poll("status", "busy", self.oracle.in_frame)
        # Between frames the oracle applies a commit at once, but a core may still be filling its tables.
        if not self.oracle.in_frame:
            self._poll("status", "pending", 0)

    def _poll(self, name: str, field: str, value: int) -> None:
        register = self.registers[name]
        value, mask = register.pack(**{field: value}), register.pack(**{field: 1})
        self.actions.append(script.Read(f"{name}.{field}", register.address, value, poll=True, mask=mask))
