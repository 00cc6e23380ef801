"""The sorter: a DVP camera in, and a pulse out for each mouldy apple."""

from typing import Any

import belt
from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

import latticeseg
from latticeseg_hdl.core import Core
from latticeseg_hdl.design import Design
from latticeseg_hdl.objects.layouts import RECORD_LAYOUT
from latticeseg_hdl.video.camera import Camera

GATE = 60
"""The row of the picture over which the ejector stands."""
CAMERA_PINS = {"clk": 1, "vsync": 1, "de": 1, "data": 8}

PARAMS = latticeseg.Params(
    camera=True,
    camera_bus="dvp",
    pixel_format="rgb565",
    table_bits=4,
    objects=True,
    min_area=60,
    control=False,
    max_width=belt.WIDTH,
    max_height=belt.HEIGHT,
)


def taught_design() -> Design:
    """A core that has the belt's classes and the lamp's field from reset."""
    pictures, strokes = zip(*belt.stroked_pictures(), strict=True)
    names = ["belt", "apple", "mould"]
    model = latticeseg.train(pictures, strokes, names=names, flat=belt.empty_belt(), pixel_format="rgb565")
    return Design.of(PARAMS, (belt.HEIGHT, belt.WIDTH), model)


class Sorter(wiring.Component):
    """`eject` is high for `pulse` clocks when a patch of mould reaches the gate."""

    def __init__(self, design: Design, pulse: int) -> None:
        self.design, self.pulse = design, pulse
        camera = {f"camera_{pin}": In(width) for pin, width in CAMERA_PINS.items()}
        super().__init__({**camera, "eject": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        kind = self.design.kind
        m.submodules.core = core = Core(self.design)
        m.submodules.camera = camera = Camera(kind.input_format, PARAMS.camera_fifo, bus_bytes=kind.bus_bytes)
        wiring.connect(m, camera.o, core.i)
        m.d.comb += [
            *(getattr(camera, pin).eq(getattr(self, f"camera_{pin}")) for pin in CAMERA_PINS),
            camera.enable.eq(1),
            camera.height.eq(core.height),
            core.overflow.eq(camera.overflow),
            core.o.ready.eq(1),
            core.objects.ready.eq(1),
        ]

        record = RECORD_LAYOUT(core.objects.payload.data)
        at_gate = (record.label == belt.MOULD) & (record.top <= GATE) & (record.top + record.height > GATE)
        # A patch lies over the gate for several frames, and only the first counts.
        seen, seen_before, left = Signal(), Signal(), Signal(range(self.pulse + 1))
        m.d.sync += [left.eq(left - left.any()), self.eject.eq(left.any())]
        with m.If(core.objects.valid & core.objects.payload.last):
            m.d.sync += [seen_before.eq(seen), seen.eq(0)]
        with m.Elif(core.objects.valid & at_gate):
            m.d.sync += seen.eq(1)
            with m.If(~seen & ~seen_before):
                m.d.sync += left.eq(self.pulse)
        return m
