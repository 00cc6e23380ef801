"""A Vivado project script, for chips that the open tools cannot route."""

from pathlib import Path
from typing import Any

from latticeseg_hdl.verilog import emission
from latticeseg_tools.fpga.chips import TOP
from latticeseg_tools.fpga.synthesis import source_name

SCRIPT = f"{TOP}.tcl"
BITSTREAM = f"{TOP}.bit"

# The script finds its own folder, so no path or other text of the user's is ever written into Tcl.
_SCRIPT = """\
# Run with: vivado -mode batch -source {top}.tcl
set folder [file dirname [file normalize [info script]]]
set bitstream [file join $folder {top}.bit]
file delete -- $bitstream

create_project -force {top} [file join $folder {top}.vivado] -part {part}
add_files [list [file join $folder {top}.v] [file join $folder {core}]]
add_files -fileset constrs_1 [list [file join $folder {top}.xdc]]
set_property top {top} [current_fileset]

synth_design -top {top}
foreach cell [get_cells -quiet -hierarchical -filter {{amaranth.vivado.false_path == "TRUE"}}] {{
    set_false_path -to $cell
}}
foreach cell [get_cells -quiet -hierarchical -filter {{amaranth.vivado.false_path_pre == "TRUE"}}] {{
    set_false_path -to [get_pins -of_objects $cell -filter {{REF_PIN_NAME == PRE}}]
}}
{clock}opt_design
place_design
phys_opt_design
route_design
report_utilization -file [file join $folder {top}.utilization.txt]
report_timing_summary -file [file join $folder {top}.timing.txt]

foreach check {{-setup -hold}} {{
    if {{[get_property SLACK [get_timing_paths $check]] < 0}} {{
        report_timing $check
        error "the clock is missed, so there is no bitstream"
    }}
}}
write_bitstream $bitstream
"""


def write_project(folder: Path, platform: Any, harness_mhz: float | None) -> None:
    """The harness's clock pin has no constraint of its own, so the script gives it `harness_mhz`."""
    part = f"{platform.device}{platform.package}-{platform.speed}"
    clock = ""
    if harness_mhz:
        clock = f"create_clock -period {1000 / harness_mhz:.3f} [get_ports {platform.default_clk}_0__io]\n"
    core = source_name(f"{emission.TOP}.v")
    (folder / SCRIPT).write_text(_SCRIPT.format(top=TOP, core=core, part=part, clock=clock))
