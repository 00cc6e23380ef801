"""A top level that keeps all of a core alive on three pins, for measuring its size and clock."""

import copy
from typing import Any

from amaranth import Cat, ClockDomain, Elaboratable, Module, Signal
from amaranth.lib import io

from latticeseg_hdl.verilog.emission import Shipped

CORE = "core"
"""The core's name in the harness. Synthesis keeps its boundary, so none of it is optimised away."""

_LUT_INPUTS = 4


class Harness(Elaboratable):
    """A shift register from the UART's receive pin drives the reset and every input, and the parity of
    all outputs goes to its transmit pin. No path of the harness has more than one LUT. Ports whose
    names end in "clk" get the clock."""

    def __init__(self, core: Shipped) -> None:
        self.core = core

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules[CORE] = self.core
        m.domains.sync = sync = ClockDomain()
        uart = platform.request("uart", 0, dir="-")
        m.submodules.clock = clock = io.Buffer("i", _unconstrained_clock(platform))
        m.submodules.rx = rx = io.Buffer("i", uart.rx)
        m.submodules.tx = tx = io.Buffer("o", uart.tx)

        clocks = [value for name, value in self.core.inputs.items() if name.endswith("clk")]
        inputs = Cat(value for name, value in self.core.inputs.items() if not name.endswith("clk"))
        outputs = Cat(self.core.outputs.values())
        m.d.comb += [each.eq(clock.i) for each in (sync.clk, *clocks)]

        stimulus = Signal(1 + len(inputs), reset_less=True)
        m.d.sync += stimulus.eq(Cat(rx.i, stimulus))
        m.d.comb += [sync.rst.eq(~stimulus[0]), inputs.eq(stimulus[1:])]

        parity = Signal(len(outputs), reset_less=True)
        m.d.sync += parity.eq(outputs)
        while len(parity) > 1:
            groups = [parity[first : first + _LUT_INPUTS] for first in range(0, len(parity), _LUT_INPUTS)]
            parity = Signal(len(groups), reset_less=True)
            m.d.sync += parity.eq(Cat(group.xor() for group in groups))
        m.d.comb += tx.o.eq(parity)
        return m


def _unconstrained_clock(platform: Any) -> Any:
    """The oscillator's pin without its frequency, which would override the clock that is asked for."""
    key = platform.default_clk, 0
    platform.resources[key] = copy.copy(platform.resources[key])
    platform.resources[key].clock = None
    return platform.request(*key, dir="-")
