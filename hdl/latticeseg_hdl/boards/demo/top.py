"""The demo's top level, for an ECP5."""

from typing import Any

from amaranth import ClockDomain, Elaboratable, Instance, Module, Signal
from amaranth.lib import io

from latticeseg_hdl.boards.board import Board
from latticeseg_hdl.boards.chassis import Chassis
from latticeseg_hdl.boards.demo.show import VGA, Scan, Show
from latticeseg_hdl.boards.demo.tmds import SHIFTS_PER_PIXEL
from latticeseg_hdl.design import Design

DEMO_OPTIONS = {"max_width": 320, "max_height": 480, "palette": True}
_VCO_PER_SHIFT = 5
"""The PLL's oscillator then runs at 625 MHz, within its 400 to 800."""


class DemoTop(Elaboratable):
    """`design` comes from `demo_design`."""

    def __init__(self, board: Board, design: Design, sweeps: tuple[Scan, Scan] = VGA) -> None:
        self._board = board
        self._show = Show(design, sweeps)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        chassis = Chassis(m, self._board, platform)
        m.submodules.show = show = self._show
        m.domains.shift = shift = ClockDomain(reset_less=True)
        pixel_clock = Signal()
        locked = Signal()
        m.submodules.pll = _pll(chassis.oscillator, shift.clk, pixel_clock, locked)
        platform.add_clock_constraint(pixel_clock, self._board.mhz * 1e6)
        platform.add_clock_constraint(shift.clk, self._board.mhz * 1e6 * SHIFTS_PER_PIXEL)
        chassis.start(pixel_clock, locked)

        for signal, lanes in (("d", slice(0, 3)), ("clk", slice(3, 4))):
            m.submodules[signal] = pins = io.DDRBuffer(
                "o", chassis.port(f"hdmi:0.{signal}"), o_domain="shift"
            )
            m.d.comb += [pins.o[0].eq(show.rising[lanes]), pins.o[1].eq(show.falling[lanes])]
        chassis.show(show.starved, show.taking, show.giving)
        return m


def _pll(oscillator: Any, shift_clock: Signal, pixel_clock: Signal, locked: Signal) -> Instance:
    """With the dividers, phases and loop filter that Project Trellis's ecppll chooses for these rates."""
    return Instance(
        "EHXPLLL",
        a_ICP_CURRENT="12",
        a_LPF_RESISTOR="8",
        a_MFG_ENABLE_FILTEROPAMP="1",
        a_MFG_GMCREF_SEL="2",
        p_CLKI_DIV=1,
        p_FEEDBK_PATH="CLKOP",
        p_CLKFB_DIV=SHIFTS_PER_PIXEL,
        p_CLKOP_ENABLE="ENABLED",
        p_CLKOP_DIV=_VCO_PER_SHIFT,
        p_CLKOP_CPHASE=_VCO_PER_SHIFT // 2,
        p_CLKOS_ENABLE="ENABLED",
        p_CLKOS_DIV=_VCO_PER_SHIFT * SHIFTS_PER_PIXEL,
        p_CLKOS_CPHASE=_VCO_PER_SHIFT // 2,
        i_RST=0,
        i_STDBY=0,
        i_CLKI=oscillator,
        i_CLKFB=shift_clock,
        o_CLKOP=shift_clock,
        o_CLKOS=pixel_clock,
        o_LOCK=locked,
    )
