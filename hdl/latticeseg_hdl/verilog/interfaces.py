"""The attributes by which Vivado's block designs know a core's ports for buses, a clock and a reset."""

import re
from collections.abc import Collection

_BUS_PORT = re.compile(r"([sm]_axi(s?)_\w+)_([a-z]+)")
_SIGNALS = {
    "aclk": ("clock", "CLK"),
    "aresetn": ("reset", "RST"),
    "irq": ("interrupt", "INTERRUPT"),
    "camera_clk": ("clock", "CLK"),
}


def interface_attributes(ports: Collection[str]) -> dict[str, dict[str, str]]:
    """By port. Any that belongs to no interface is left out."""
    infos = {name: f"signal:{kind}:1.0 {name} {role}" for name, (kind, role) in _SIGNALS.items()}
    buses = {}
    for port in ports:
        if found := _BUS_PORT.fullmatch(port):
            bus, is_stream, wire = found.groups()
            infos[port] = f"interface:{'axis' if is_stream else 'aximm'}:1.0 {bus} {wire.upper()}"
            buses[bus] = port
    parameters = {
        "aclk": f"ASSOCIATED_BUSIF {':'.join(buses)}, ASSOCIATED_RESET aresetn",
        "aresetn": "POLARITY ACTIVE_LOW",
        "irq": "SENSITIVITY LEVEL_HIGH",
        "s_axi_ctrl_awaddr": "PROTOCOL AXI4LITE",
    }
    return {
        port: {"X_INTERFACE_INFO": f"xilinx.com:{infos[port]}"}
        | ({"X_INTERFACE_PARAMETER": parameters[port]} if port in parameters else {})
        for port in ports
        if port in infos
    }
