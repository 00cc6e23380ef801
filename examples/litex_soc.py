"""A RISC-V SoC for the ULX3S, in LiteX: one DMA engine feeds the core, and another stores its objects.

    python examples/litex_soc.py DIR

It writes the IP folder and the SoC's Verilog into DIR, and runs no FPGA tool. It needs the packages
litex and pythondata-cpu-vexriscv.
"""

import runpy
import sys
from pathlib import Path

from litex.build.generic_platform import IOStandard, Pins, Subsignal
from litex.build.io import CRG
from litex.build.lattice import LatticeECP5Platform
from litex.soc.cores.dma import WishboneDMAReader, WishboneDMAWriter
from litex.soc.integration.soc_core import SoCCore
from litex.soc.interconnect import stream, wishbone

from latticeseg_tools.cli import main

CORE = "--pixel-format rgbx --tlast packet --objects --classes 3 --stages 2 --size 96x64 --max-width 320"
PINS = [
    ("clk25", 0, Pins("G2"), IOStandard("LVCMOS33")),
    ("serial", 0, Subsignal("tx", Pins("L4")), Subsignal("rx", Pins("M1")), IOStandard("LVCMOS33")),
]


class Inspector(SoCCore):
    def __init__(self, core_class: type) -> None:
        platform = LatticeECP5Platform("LFE5U-85F-6BG381C", PINS, toolchain="trellis")
        self.crg = CRG(platform.request("clk25"))
        super().__init__(platform, 25e6, integrated_rom_size=0x8000, integrated_main_ram_size=0x10000)
        core = core_class(platform).add_to(self)

        # A 32-bit word is a pixel, and a record is eight.
        self.pixels = WishboneDMAReader(self.master("pixels"), endianness="big", with_csr=True)
        self.records = WishboneDMAWriter(self.master("records"), endianness="big", with_csr=True)
        self.words = stream.Converter(256, 32)
        self.comb += [
            self.pixels.source.connect(core.sink),
            core.source.ready.eq(1),
            core.objects.connect(self.words.sink),
            self.words.source.connect(self.records.sink),
        ]

    def master(self, name: str) -> wishbone.Interface:
        bus = wishbone.Interface(data_width=32, address_width=32, addressing="word")
        self.bus.add_master(name, bus)
        return bus


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    if status := main(["verilog", "-o", str(folder / "ip"), *CORE.split()]):
        sys.exit(status)
    soc = Inspector(runpy.run_path(str(folder / "ip/latticeseg_core_litex.py"))["Core"])
    soc.build(build_dir=str(folder / "soc"), build_name="inspector", run=False)
    print(f"{folder / 'soc/inspector.v'}: the core is at {soc.bus.regions['latticeseg_core'].origin:#x}")
