"""A test scene: bouncing discs on a plain ground, under heavy noise that changes with every frame."""

from typing import Any

import numpy as np
from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import Out

from latticeseg.lattice.model import ClassModel
from latticeseg.palette import PALETTE
from latticeseg_hdl.design import Design
from latticeseg_hdl.lib.arithmetic import lookup
from latticeseg_hdl.lib.structs import fill
from latticeseg_hdl.ports import input_format

_DISCS = (
    # Radius and x as shares of the width, y of the height, and the steps of a frame in pixels.
    (0.34, 0.35, 0.25, 1, 1),
    (0.28, 0.70, 0.75, -1, 2),
    (0.22, 0.25, 0.62, 2, -1),
    (0.17, 0.75, 0.35, -2, -2),
    (0.12, 0.30, 0.88, 3, 1),
    (0.08, 0.55, 0.15, -1, 3),
)
MAX_CLASSES = len(_DISCS) + 1

# A channel's noise is twice the sum of four 5-bit dice, less its mean: close to Gaussian.
_DICE, _DIE_BITS, _NOISE_SHIFT = 4, 5, 1
_NOISE_MEAN = 2**_NOISE_SHIFT * _DICE * (2**_DIE_BITS - 1) // 2
_NOISE_VARIANCE = 4**_NOISE_SHIFT * _DICE * (4**_DIE_BITS - 1) / 12
_FLAGS = data.StructLayout({"valid": 1, "user": 1, "last": 1})
_CONTRAST = 0.65
_SEED = 0x9E3779B97F4A7C15


def scene_model(classes: int) -> ClassModel:
    """The scene's true classes: faded copies of the colours that their labels are shown in."""
    means = np.rint(128 + _CONTRAST * (PALETTE[:classes] - 128.0))
    return ClassModel(means, np.full_like(means, _NOISE_VARIANCE))


class Scene(wiring.Component):
    """Frames of the design's size and class means, a pixel a clock, without end."""

    def __init__(self, design: Design) -> None:
        self._design, self._format = design, input_format(design.params)
        super().__init__({"o": Out(self._format.signature())})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        width, height = self._design.width, self._design.height
        x = Signal(range(width))
        y = Signal(range(height))
        ends_line = x == width - 1
        ends_frame = ends_line & (y == height - 1)
        label = Signal(range(self._design.params.classes))
        tags = [Signal(_FLAGS, name=f"tags_{step}") for step in range(2)]
        with m.If(self.o.ready | ~self.o.valid):
            m.d.sync += x.eq(Mux(ends_line, 0, x + 1))
            m.d.sync += y.eq(Mux(ends_frame, 0, y + ends_line))

            m.d.sync += label.eq(0)
            for number, (radius, left, top, across, down) in enumerate(_DISCS):
                dx = _offset(m, x, width, round(left * width), across, ends_frame)
                dy = _offset(m, y, height, round(top * height), down, ends_frame)
                with m.If(dx * dx + dy * dy <= round(radius * width) ** 2):
                    m.d.sync += label.eq(1 + number % (self._design.params.classes - 1))

            m.d.sync += [
                fill(tags[0], valid=1, user=(x == 0) & (y == 0), last=ends_line),
                tags[1].eq(tags[0]),
                self.o.valid.eq(tags[1].valid),
                self.o.payload.user.eq(tags[1].user),
                self.o.payload.last.eq(tags[1].last),
                self.o.payload.data.eq(self._colour(m, label)),
            ]
        return m

    def _colour(self, m: Module, label: Value) -> Value:
        state = Signal(64, init=_SEED)
        # Marsaglia's xorshift64.
        random = (state ^ state << 13)[:64]
        random = random ^ random >> 7
        m.d.sync += state.eq(random ^ random << 17)
        levels = []
        for channel in self._format.order:
            dice = (state.word_select(channel * _DICE + die, _DIE_BITS) for die in range(_DICE))
            mean = lookup(self._design.model.means[:, channel].astype(int).tolist(), label)
            level = mean + (sum(dice) << _NOISE_SHIFT) - _NOISE_MEAN
            levels.append(Mux(level < 0, 0, Mux(level > 255, 255, level))[:8])
        return Cat(levels)


def _offset(m: Module, position: Value, size: int, start: int, step: int, moves: Value) -> Signal:
    """`position` less a centre that bounces between 0 and `size`, a clock later."""
    centre = Signal(range(size), init=start)
    forward = Signal(init=step > 0)
    speed = abs(step)
    offset = Signal(signed(len(centre) + 1))
    with m.If(moves):
        with m.If(Mux(forward, centre >= size - speed, centre < speed)):
            m.d.sync += forward.eq(~forward)
        with m.Else():
            m.d.sync += centre.eq(centre + Mux(forward, speed, -speed))
    m.d.sync += offset.eq(position - centre)
    return offset
