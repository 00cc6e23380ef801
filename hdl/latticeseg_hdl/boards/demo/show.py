"""The demo, from the scene to the bits for the DVI pins."""

import dataclasses
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import fifo, wiring
from amaranth.lib.wiring import Out

from latticeseg._support.errors import LatticesegError
from latticeseg.params import Params
from latticeseg_hdl import timing
from latticeseg_hdl.boards.demo.scene import MAX_CLASSES, Scene, scene_model
from latticeseg_hdl.boards.demo.tmds import CLOCK_SYMBOL, LANES, Encoder, Serializer
from latticeseg_hdl.design import Design
from latticeseg_hdl.ports import input_format
from latticeseg_hdl.verilog.emission import Shipped
from latticeseg_hdl.video.output import fifo_depth

_NEEDS = {
    "core": "stream",
    "lanes": 1,
    "channels": 3,
    "pixel_bits": 8,
    "pixel_format": "native",
    "objects": False,
    "line_scan": False,
    "palette": True,
    "camera": False,
    "tlast": "line",
}
_DELAY_PIXELS = 8192
_BLUE_GREEN_RED = (2, 1, 0)


@dataclasses.dataclass(frozen=True)
class Scan:
    """The parts of a line in pixels, or of a frame in lines. Sync pulses are low."""

    active: int
    front_porch: int
    sync: int
    back_porch: int

    @property
    def total(self) -> int:
        return self.active + self.front_porch + self.sync + self.back_porch

    def sync_level(self, position: Value) -> Value:
        return (position < self.active + self.front_porch) | (position >= self.total - self.back_porch)


VGA = Scan(640, 16, 96, 48), Scan(480, 10, 2, 33)


class Show(wiring.Component):
    """The scene fills the left half of the screen, and its labels the right half.

    The screen sets the pace: the core fills during vertical blanking, and then waits for each label to be
    shown. `starved` would mark a pixel that came too late. `rising` and `falling` are the serialiser's.
    """

    def __init__(self, design: Design, sweeps: tuple[Scan, Scan]) -> None:
        self._across, self._down = sweeps
        self.design = design
        status = {"starved": Out(1), "taking": Out(1), "giving": Out(1)}
        super().__init__({"rising": Out(LANES), "falling": Out(LANES), **status})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.scene = scene = Scene(self.design)
        m.submodules.core = shipped = Shipped(self.design)
        core = shipped.core
        m.submodules.delay = delay = fifo.SyncFIFOBuffered(width=24, depth=_DELAY_PIXELS + 1)
        m.d.comb += [
            core.i.payload.eq(scene.o.payload),
            core.i.valid.eq(scene.o.valid),
            scene.o.ready.eq(core.i.ready),
            self.taking.eq(scene.o.valid & core.i.ready),
            delay.w_data.eq(scene.o.payload.data),
            delay.w_en.eq(self.taking),
        ]

        across, down = self._across, self._down
        x = Signal(range(across.total))
        y = Signal(range(down.total), init=down.active)
        m.d.sync += x.eq(x + 1)
        with m.If(x == across.total - 1):
            m.d.sync += [x.eq(0), y.eq(Mux(y == down.total - 1, 0, y + 1))]
        active, left = (x < across.active) & (y < down.active), x < self.design.width
        m.d.comb += [delay.r_en.eq(active & left), core.o.ready.eq(active & ~left)]

        pixel = Signal(24)
        shown = Signal()
        syncs = Signal(2, init=-1)
        m.d.sync += [
            pixel.eq(Mux(left, delay.r_data, core.o.payload.data)),
            shown.eq(active),
            syncs.eq(Cat(across.sync_level(x), down.sync_level(y))),
            self.starved.eq(active & ~Mux(left, delay.r_rdy, core.o.valid)),
            self.giving.eq(core.o.ready),
        ]
        self._transmit(m, pixel, shown, syncs)
        return m

    def _transmit(self, m: Module, pixel: Value, shown: Value, syncs: Value) -> None:
        m.submodules.serializer = serializer = Serializer()
        order = input_format(self.design.params).order
        for lane, channel in enumerate(_BLUE_GREEN_RED):
            m.submodules[f"encoder_{lane}"] = encoder = Encoder()
            m.d.comb += [
                encoder.active.eq(shown),
                encoder.level.eq(pixel.word_select(order.index(channel), 8)),
                encoder.control.eq(0 if lane else syncs),
                serializer.symbols[lane].eq(encoder.symbol),
            ]
        m.d.comb += [
            serializer.symbols[LANES - 1].eq(CLOCK_SYMBOL),
            self.rising.eq(serializer.rising),
            self.falling.eq(serializer.falling),
        ]


def demo_design(params: Params, sweeps: tuple[Scan, Scan] = VGA) -> Design:
    """The core for half of the screen, with the scene's own classes."""
    shape, params = (sweeps[1].active, sweeps[0].active // 2), params.resolve()
    for name, needed in _NEEDS.items():
        if getattr(params, name) != needed:
            raise LatticesegError(
                f"the demo needs {name} {needed}, not {getattr(params, name)}; leave it out"
            )
    if params.classes > MAX_CLASSES:
        raise LatticesegError(f"the demo's scene has at most {MAX_CLASSES} classes; use fewer")
    held = timing.latency(params, shape[1], shape[0]) + fifo_depth(timing.in_flight(params))
    if held > _DELAY_PIXELS:
        raise LatticesegError(
            f"the demo can hold {_DELAY_PIXELS} pixels until their labels come, and this core needs {held};"
            " use fewer stages or regularising iterations"
        )
    return Design.of(params, shape, scene_model(params.classes))
