"""The bench's vectors: the steps that it takes, and the beats that the fixed engine says must come out."""

import dataclasses
import enum
from collections.abc import Iterator

import numpy as np
from bitstring import Bits, pack

from latticeseg_hdl import timing
from latticeseg_hdl.control.port_banks import PortSettings
from latticeseg_hdl.control.registers import Access
from latticeseg_hdl.design import Design
from latticeseg_hdl.lib.axi_lite import ADDRESS_BITS
from latticeseg_hdl.ports import input_format
from latticeseg_sim.oracle import Frame, Oracle, Settings, input_beats
from latticeseg_sim.stimulus.pictures import calm_picture, random_picture
from latticeseg_sim.stimulus.vectors import Beats, camera_pins

_SMALL_FRAME = (20, 29)
_LONG_FRAME_CLOCKS = 20_000
"""A frame is kept to about this, so that an event-driven simulator takes seconds."""
_CHECKED_ROWS = 4
_NOISY_PASSES = 20
_SPARE_CLOCKS = 200
_OBJECT_CLOCKS = 6
"""The most that the object finder takes for a pixel, under the bench's stalls."""


class Step(enum.IntEnum):
    """The first hex digit of a step. None is 0, which is what a missing file reads as."""

    BEAT = 1
    WRITE = 2
    READ = 3
    POLL = 4
    AWAIT = 5
    PAUSES = 6
    END = 7
    PINS = 8
    IDLE = 9
    RESET = 10


class Vectors:
    """Hex lines for `$readmemh`. The frames are drawn from the design's own classes, with its seed."""

    def __init__(self, design: Design) -> None:
        self.design = design
        params = design.params
        self.operand_bits = max(input_format(params).bits + 4, ADDRESS_BITS + 32)
        self.stimulus: list[str] = []
        self.expected: list[str] = []
        self.records: list[str] = []
        self.patience = 0
        """The clocks after which a step has hung."""
        self._rng = np.random.default_rng(params.seed)
        self._table = {register.name: register for register in design.registers}
        for register in design.registers if params.control else ():
            if register.access in (Access.CONSTANT, Access.CONTROL, Access.SETTING):
                self._access(Step.READ, register.name, register.reset)
        self._frame_from_reset()
        if params.control:
            self._step(Step.RESET)
            self._programmed_frames()
        self._step(Step.END)

    def _programmed_frames(self) -> None:
        design, params = self.design, self.design.params
        height, width = min(_SMALL_FRAME[0], params.max_height), min(_SMALL_FRAME[1], params.max_width)
        small = Settings.of(dataclasses.replace(design, width=width, height=height))
        runs = [(small, 2), (dataclasses.replace(small, shape=(1, 1), ports=PortSettings()), 1)]
        if design.kind.shaded:
            # A strip down the whole of the reset field, before another is loaded.
            strip = min(design.height, _LONG_FRAME_CLOCKS // 8), min(2, params.max_width)
            runs.insert(0, (dataclasses.replace(Settings.of(design), shape=strip), 1))
        oracle = Oracle(design)
        self._step(Step.PAUSES, True)
        for settings, count in runs:
            shape = settings.shape
            for name, value in settings.banks().writes(oracle.settings.banks().staged()):
                self._access(Step.WRITE, name, value)
            self._access(Step.WRITE, "commit", self._table["commit"].pack(apply=1))
            oracle.commit(settings)
            for _ in range(count):
                pixels = random_picture(design, self._rng, shape, grid=settings.grid)
                oracle.send(input_beats(pixels, params))
                oracle.abort()
                self._frame(pixels, oracle.frames[-1], oracle.frames[-1].height)
                if settings.endless:
                    self._step(Step.IDLE, self.patience // 2 if params.camera else 0)
                    self._access(Step.WRITE, "abort", 1)
                if params.camera or settings.endless:
                    self._finish(len(oracle.frames))
            self._finish(len(oracle.frames))
            for name, value in (oracle.registers | {"errors": 0}).items():
                self._access(Step.READ, name, value)

    def _frame_from_reset(self) -> None:
        """With no register written. Of a large frame, the stream core is sent only the top."""
        design, params = self.design, self.design.params
        sent, checked = timing.pad_rows(params) + _CHECKED_ROWS, _CHECKED_ROWS
        affordable = _LONG_FRAME_CLOCKS // timing.line_beats(params, design.width)
        oracle, shape = Oracle(design), (sent + 1, design.width)
        if not params.line_scan:
            if design.kind.keeps_frame or design.height <= max(sent, affordable):
                sent = checked = design.height
            shape = min(sent + 1, design.height), design.width
            oracle.commit(dataclasses.replace(oracle.settings, shape=shape))
        # The frame core gives nothing before the end, so a large frame must settle in few passes.
        calm = design.kind.keeps_frame and design.height > affordable // _NOISY_PASSES
        pixels = calm_picture(design) if calm else random_picture(design, self._rng, shape)
        oracle.send(input_beats(pixels, params))
        oracle.abort()
        self._step(Step.PAUSES, not params.control)
        self._frame(pixels[:sent], oracle.frames[0], checked)
        self._await()

    def _frame(self, sent: np.ndarray, frame: Frame, checked_rows: int) -> None:
        """`sent` may be only the top of the frame's pixels."""
        params, (height, width) = frame.params, frame.labels.shape
        across = timing.line_beats(params, width)
        period = timing.frame_period(params, width, height, frame.iterations // params.stages)
        period += params.objects * _OBJECT_CLOCKS * height * width
        self.patience = max(self.patience, 2 * (period + timing.commit_cycles(params)) + _SPARE_CLOCKS)
        if params.camera:
            self._camera_lines(sent, ends_frame=len(sent) == height)
        else:
            beats = input_beats(sent, params)
            beats.last[-1] &= len(sent) == height or params.tlast != "packet"
            for beat in _words(beats):
                self._step(Step.BEAT, beat.u)
        self.expected += [beat.hex for beat in _words(frame.beats[: checked_rows * across])]
        records = frame.records
        if checked_rows < height:  # A piece is known to have ended once the row below it has been seen.
            records = records[records["top"] + records["height"] < checked_rows]
        self.records += [record.tobytes()[::-1].hex() for record in records]

    def _camera_lines(self, pixels: np.ndarray, ends_frame: bool) -> None:
        """A camera cannot wait, so it starts only when the core has had time to load its settings."""
        params = self.design.params
        pins = camera_pins(pixels, input_format(params), self.design.kind.bus_bytes)
        bits = 8 if self.design.kind.bus_bytes else input_format(params).pixel_bits
        pins = Beats.joined([pins, pins[:2]]) if ends_frame else pins
        self._step(Step.IDLE, timing.commit_cycles(params) + _SPARE_CLOCKS)
        line_ends = np.diff(pins.last.astype(int), prepend=0) < 0
        for vsync, de, pixel, ends_line in zip(
            pins.user.tolist(), pins.last.tolist(), pins.numbers(), line_ends, strict=True
        ):
            self._step(Step.PINS, pack(f"bool, bool, u{bits}", vsync, de, pixel).u)
            if ends_line and params.objects:
                self._step(Step.IDLE, _OBJECT_CLOCKS * pixels.shape[1])

    def _await(self) -> None:
        self._step(Step.AWAIT, len(self.expected) + len(self.records))

    def _finish(self, frames: int) -> None:
        self._await()
        self._access(Step.POLL, "frame_count", frames)

    def _access(self, step: Step, register: str, value: int) -> None:
        self._step(step, pack(f"u{ADDRESS_BITS}, u32", self._table[register].address, value).u)

    def _step(self, step: Step, operand: int = 0) -> None:
        self.stimulus.append(pack(f"u4, u{self.operand_bits}", step, int(operand)).hex)


def _words(beats: Beats) -> Iterator[Bits]:
    """`{tuser, tlast, tdata}`, padded to whole hex digits."""
    for user, last, data in zip(beats.user.tolist(), beats.last.tolist(), beats.numbers(), strict=True):
        yield pack(f"pad2, bool, bool, u{8 * beats.data.shape[1]}", user, last, data)
