"""The ports that a core must have, and the module of a user's Verilog that has them."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from latticeseg._support.errors import LatticesegError
from latticeseg.fixed.objects import RECORD
from latticeseg_hdl.design import Design
from latticeseg_hdl.lib.axi_lite import AXI_LITE
from latticeseg_sim.compiled import Sources

CONTROL = "s_axi_ctrl"
INPUT, OUTPUT, OBJECTS = "s_axis_video", "m_axis_video", "m_axis_objects"
OUTPUT_STREAMS = {"output": OUTPUT, "objects": OBJECTS}
"""The prefix of each stream that a core may put out, by its channel's name in a script's pauses."""
CAMERA_PINS = ["camera_data", "camera_vsync", "camera_de"]
HELD_HIGH = ["camera_enable", f"{INPUT}_tkeep"]
"""The inputs that a bench ties to ones, if the core has them."""

_NOT_CODE = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
_MODULE = re.compile(r"\bmodule\s+(\w+)([^;]*);(.*?)\bendmodule\b", re.DOTALL)


def payload(stream: str) -> list[str]:
    return [f"{stream}_{name}" for name in ("tdata", "tuser", "tlast")]


def stream_ports(stream: str, bits: int) -> dict[str, int]:
    flags = dict.fromkeys(("tuser", "tlast", "tvalid", "tready"), 1)
    return {f"{stream}_{name}": width for name, width in {"tdata": bits, **flags}.items()}


def record_ports(stream: str = OBJECTS) -> dict[str, int]:
    return {
        name: bits for name, bits in stream_ports(stream, 8 * RECORD.itemsize).items() if "_tuser" not in name
    }


def ports_of(design: Design) -> dict[str, int]:
    """The width of each."""
    kind = design.kind
    ports = {"aclk": 1, "aresetn": 1, **stream_ports(OUTPUT, kind.output_format.bits)}
    if design.params.camera:
        ports |= dict.fromkeys(["camera_clk", *CAMERA_PINS], 1)
        ports["camera_data"] = kind.input_format.pixel_bits
        if kind.bus_bytes:
            ports |= {"camera_data": 8, "camera_enable": 1}
    else:
        ports |= stream_ports(INPUT, kind.input_format.bits)
    if design.params.objects:
        ports |= record_ports()
    if design.params.control:
        ports |= {f"{CONTROL}_{name}": member.shape for name, member in AXI_LITE.members.items()}
        ports["irq"] = 1
    return ports


def port_faults(wanted: Mapping[str, int], found: Mapping[str, int]) -> list[str]:
    """Further ports are no fault."""
    return [
        f"the port {name} has {found[name]} bits, not {width}"
        if name in found
        else f"the port {name} is missing"
        for name, width in wanted.items()
        if found.get(name) != width
    ]


def read_core(paths: Sequence[Path], name: str) -> Sources:
    """The top is the outermost module with a core's ports. If several are, it is the one of this `name`."""
    sources = Sources.read(paths, name)
    code = _NOT_CODE.sub(" ", b"\n".join(sources.contents.values()).decode("latin-1"))
    cores = {module: body for module, ports, body in _MODULE.findall(code) if f"{OUTPUT}_tdata" in ports}
    within = set(re.findall(r"(?<![.\w])(\w+)(?:\s*#|\s+\w+\s*\()", " ".join(cores.values())))
    tops = [module for module in cores if module not in within]
    if name in tops or not tops:
        return sources
    if len(tops) > 1:
        raise LatticesegError(f"{' and '.join(tops)} each have a core's ports; give the files of only one")
    return dataclasses.replace(sources, top=tops[0])
