"""The core as Verilog-2005, with AXI's port names."""

import importlib.metadata
from typing import Any

from amaranth import (
    Cat,
    ClockDomain,
    ClockSignal,
    Const,
    Elaboratable,
    Instance,
    Module,
    ResetSignal,
    Value,
    unsigned,
)
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from latticeseg.params import OPTIONS
from latticeseg_hdl.core import Core
from latticeseg_hdl.datapaths.lattice_core import LatticeEngine
from latticeseg_hdl.design import Design
from latticeseg_hdl.lib.beats import in_frame
from latticeseg_hdl.verilog.interfaces import interface_attributes
from latticeseg_hdl.verilog.modules import comment, to_verilog
from latticeseg_hdl.video.camera import Camera

TOP = "latticeseg_core"


class Top(wiring.Component):
    """The top level. `aresetn` is active low and synchronous, and the video ports follow AMD's UG934.

    `ports` has each port's flow and inner value. `taps` adds the outputs `tap_N_valid` and `tap_N_data`:
    each beat's activations after N stages.
    """

    def __init__(self, design: Design, *, taps: bool = False) -> None:
        self.core = core = Core(design)
        self._camera = None
        spec, kind = design.params, design.kind
        buses: dict[str, dict[str, tuple[wiring.Flow, Value]]] = {}
        if design.params.camera:
            self._camera = Camera(
                kind.input_format, spec.camera_fifo, bus_bytes=kind.bus_bytes, line_scan=spec.line_scan
            )
            pins = ["clk", "vsync", "de", *["enable"] * bool(kind.bus_bytes), "data"]
            buses["camera"] = {pin: (In, getattr(self._camera, pin)) for pin in pins}
        else:
            buses["s_axis_video"] = _stream(core.i, In)
        buses["m_axis_video"] = _stream(core.o, Out)
        if spec.tlast == "packet":
            buses["s_axis_video"]["tkeep"] = In, core.keep
            buses["m_axis_video"]["tkeep"] = Out, Const(-1, unsigned(kind.output_format.bits // 8))
        if spec.objects:
            buses["m_axis_objects"] = _stream(core.objects, Out)
        if design.params.control:
            wires = core.ctrl.signature.flatten(core.ctrl)
            buses["s_axi_ctrl"] = {name: (member.flow, value) for (name,), member, value in wires}
        if taps and isinstance(core.engine, LatticeEngine):
            array = core.engine.array
            points = [(array.i, array.i.data)]
            points += [(stage.o, [lane.state for lane in stage.o.data]) for stage in array.stages]
            for n, (beats, states) in enumerate(points):
                activations = Cat(state.activations for state in states)
                buses[f"tap_{n}"] = {
                    "valid": (Out, in_frame(beats) & array.awake),
                    "data": (Out, activations),
                }

        self.ports = {f"{bus}_{name}": port for bus, ports in buses.items() for name, port in ports.items()}
        if design.params.control:
            self.ports["irq"] = Out, core.irq
        members = {name: flow(len(value)) for name, (flow, value) in self.ports.items()}
        super().__init__({"aclk": In(1), "aresetn": In(1), **members})
        for name, attributes in interface_attributes(self.signature.members).items():
            getattr(self, name).attrs.update(attributes)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.sync = sync = ClockDomain(local=True)
        m.submodules.core = self.core
        if self._camera is not None:
            m.submodules.camera = camera = self._camera
            wiring.connect(m, camera.o, self.core.i)
            m.d.comb += [self.core.overflow.eq(camera.overflow), camera.height.eq(self.core.height)]
        m.d.comb += [sync.clk.eq(self.aclk), sync.rst.eq(~self.aresetn)]
        for name, (flow, value) in self.ports.items():
            m.d.comb += value.eq(getattr(self, name)) if flow is In else getattr(self, name).eq(value)
        return m


def _stream(stream: Any, flow: wiring.Flow) -> dict[str, tuple[wiring.Flow, Value]]:
    payload = {f"t{name}": (flow, stream.payload[name]) for name, _ in stream.payload.shape()}
    return payload | {"tvalid": (flow, stream.valid), "tready": (flow.flip(), stream.ready)}


class Shipped(Elaboratable):
    """An instance of the Verilog that `latticeseg verilog` writes, whose file it gives to the platform.

    `core` has the interfaces to connect. `inputs` and `outputs` are their values, by port.
    """

    def __init__(self, design: Design) -> None:
        self._top = top = Top(design)
        self.core = top.core
        self.inputs, self.outputs = (
            {name: value for name, (flow, value) in top.ports.items() if flow is way} for way in (In, Out)
        )
        self.outputs.pop("m_axis_video_tkeep", None)  # It is a constant.

    def elaborate(self, platform: Any) -> Instance:
        platform.add_file(f"{TOP}.v", emit_top(self._top, TOP))
        ports = {f"i_{name}": value for name, value in self.inputs.items()}
        ports |= {f"o_{name}": value for name, value in self.outputs.items()}
        return Instance(TOP, i_aclk=ClockSignal(), i_aresetn=~ResetSignal(), **ports)


def emit(design: Design, name: str = TOP, *, taps: bool = False) -> str:
    """The same text on every run. Every module's name starts with `name`."""
    return emit_top(Top(design, taps=taps), name)


def emit_top(top: Top, name: str) -> str:
    design = top.core.design
    spec = design.params
    about = (
        f"The {spec.core} core {name}: neural-lattice image segmentation, in Verilog-2005. From reset it"
        f" takes frames of {design.width}×{design.height}. Its datasheet is {name}.md."
    )
    options = " ".join(f"{each}={str(getattr(spec, each)).lower()}" for each in OPTIONS)
    return (
        f"{comment(about)}//\n{comment(f'Options: {options}')}//\n"
        f"// Generated by latticeseg {importlib.metadata.version('latticeseg')}; do not edit."
        " To make it again, run this in its IP folder:\n"
        f"//   latticeseg verilog --config {name}.toml -o regenerated\n\n{to_verilog(top, name)}"
    )
