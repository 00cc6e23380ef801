"""The object finder alone on a chip, from its emitted Verilog."""

import re

import pytest
from amaranth import ClockSignal, Elaboratable, Instance, ResetSignal, Signal

from latticeseg.fixed.objects import RecordFormat
from latticeseg_hdl.objects.finder import ObjectFinder
from latticeseg_hdl.verilog.modules import to_verilog
from latticeseg_tools.fpga.harness import Harness
from latticeseg_tools.fpga.routing import route
from latticeseg_tools.fpga.synthesis import synthesize
from latticeseg_tools.fpga.target import Target


class Emitted(Elaboratable):
    """What `Harness` takes."""

    def __init__(self, finder):
        self.verilog = to_verilog(finder, "finder")
        ports = re.findall(r"(input|output) +\w+ +(?:\[(\d+):0\] )?(\w+)", self.verilog.partition(");")[0])
        self.inputs, self.outputs = (
            {name: Signal(int(top or 0) + 1) for flow, top, name in ports if flow == way}
            for way in ("input", "output")
        )
        del self.inputs["clk"], self.inputs["rst"]

    def elaborate(self, platform):
        platform.add_file("finder.v", self.verilog)
        ports = {f"i_{name}": value for name, value in self.inputs.items()}
        ports |= {f"o_{name}": value for name, value in self.outputs.items()}
        return Instance("finder", i_clk=ClockSignal(), i_rst=ResetSignal(), **ports)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("board", "lanes", "width", "height", "mhz", "brams"),
    [("ulx3s", 2, 1920, 1080, 100, 20), ("ecpix5", 4, 3840, 2160, 160, 40)],
)
def test_it_is_fast_enough_for_video(board, lanes, width, height, mhz, brams, tmp_path):
    form, target = RecordFormat(max_height=height, row_bits=height.bit_length()), Target.of(board)
    top = Harness(Emitted(ObjectFinder(form, classes=4, lanes=lanes, max_width=width)))
    used = synthesize(top, target.board.platform(), target.chip.family, tmp_path)
    (clock,) = route(target.chip, tmp_path, mhz=mhz, seed=0, placer="heap")
    print(f"{target.chip.name}: {clock.fmax_mhz:.1f} MHz, {used}")
    assert clock.met, clock.critical_path
    assert used.brams <= brams
