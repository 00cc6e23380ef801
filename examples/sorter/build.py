"""Build the sorter for an ULX3S with a camera on its GPIO header: python build.py FOLDER"""

import dataclasses
import sys
from pathlib import Path
from typing import Any

from amaranth import Elaboratable, Module
from amaranth.build import Attrs, Clock, Pins, Resource, Subsignal
from sorter import CAMERA_PINS, Sorter, taught_design

from latticeseg_hdl.boards import BOARDS
from latticeseg_hdl.boards.chassis import Chassis
from latticeseg_hdl.design import Design
from latticeseg_tools.fpga.flow import build
from latticeseg_tools.fpga.target import Target

BOARD = BOARDS["ulx3s"]
PULSE_SECONDS = 0.02


def header(names: str, direction: str) -> Pins:
    return Pins(names, dir=direction, conn=("gpio", 0))


WIRING = Resource(
    "sorter",
    0,
    Subsignal("clk", header("0+", "i"), Clock(25e6)),
    Subsignal("xclk", header("0-", "o")),
    Subsignal("vsync", header("1+", "i")),
    Subsignal("de", header("1-", "i")),
    Subsignal("data", header("2+ 2- 3+ 3- 4+ 4- 5+ 5-", "i")),
    Subsignal("eject", header("6+", "o")),
    Attrs(IO_TYPE="LVCMOS33"),
)


class SorterTop(Elaboratable):
    def __init__(self, design: Design) -> None:
        self.sorter = Sorter(design, pulse=round(PULSE_SECONDS * BOARD.mhz * 1e6))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        platform.add_resources([WIRING])
        m.submodules.sorter = sorter = self.sorter
        chassis = Chassis(m, BOARD, platform)
        chassis.start(chassis.oscillator)
        for pin in CAMERA_PINS:
            m.d.comb += getattr(sorter, f"camera_{pin}").eq(chassis.input(f"sorter:0.{pin}"))
        chassis.output("sorter:0.xclk", chassis.oscillator)
        chassis.output("sorter:0.eject", sorter.eject)
        chassis.show(sorter.eject)
        return m


if __name__ == "__main__":
    target = dataclasses.replace(Target.of(BOARD.name, "board"), top=SorterTop)
    built = build(target, taught_design(), Path(sys.argv[1]))
    print(built.used, *(f"{clock.name}: {clock.fmax_mhz:.1f} MHz" for clock in built.clocks), sep="\n")
    print(built.bitstream or sys.exit("a clock was missed"))
