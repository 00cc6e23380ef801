"""Any Verilog module as a compiled CXXRTL simulator. Nothing here knows about segmentation."""

from latticeseg_sim.compiled.channels import Sink, Source, Transfers
from latticeseg_sim.compiled.files import Sources
from latticeseg_sim.compiled.library import Library, compile_sources, compile_verilog
from latticeseg_sim.compiled.simulator import Simulator

__all__ = [
    "Library",
    "Simulator",
    "Sink",
    "Source",
    "Sources",
    "Transfers",
    "compile_sources",
    "compile_verilog",
]
