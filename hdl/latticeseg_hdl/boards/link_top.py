"""A board's usual top level: a core behind the serial link."""

from fractions import Fraction
from typing import Any

from amaranth import ClockDomain, DomainRenamer, Elaboratable, Module
from amaranth.lib import wiring

from latticeseg._support.errors import LatticesegError
from latticeseg.params import Params
from latticeseg_hdl.boards.board import Board
from latticeseg_hdl.boards.chassis import Chassis
from latticeseg_hdl.design import Design
from latticeseg_hdl.link.link import Link
from latticeseg_hdl.verilog.emission import Shipped


def check_linkable(params: Params) -> None:
    refusals = {
        "a board's link needs the control port; turn control on": not params.control,
        "a board's link carries labels, not colours; turn palette off": params.palette,
        "a board's link carries labels, not colours; turn overlay off": params.overlay,
        "a board's link sends whole frames; turn line_scan off": params.line_scan,
        "a board takes its pixels from the link; turn camera off": params.camera,
    }
    for message, refused in refusals.items():
        if refused:
            raise LatticesegError(message)


class LinkTop(Elaboratable):
    def __init__(self, board: Board, design: Design) -> None:
        check_linkable(design.params)
        self._board = board
        self._link = Link(design.params, Fraction(round(board.mhz * 1e6), board.baud), board.ram_bytes)
        self._shipped = Shipped(design)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        link, core, chassis = self._link, self._shipped.core, Chassis(m, self._board, platform)
        chassis.start(chassis.oscillator)
        m.domains.session = session = ClockDomain(local=True)
        m.d.comb += [session.clk.eq(chassis.oscillator), session.rst.eq(link.restart)]
        m.submodules.link = link
        m.submodules.core = DomainRenamer("session")(self._shipped)

        wiring.connect(m, link.ctrl, core.ctrl)
        wiring.connect(m, link.pixels, core.i)
        wiring.connect(m, core.o, link.labels)
        if core.design.params.objects:
            wiring.connect(m, core.objects, link.records)
        m.d.comb += link.rx.eq(chassis.input("uart:0.rx"))
        chassis.output("uart:0.tx", link.tx)
        chassis.show(link.damage | core.irq, link.traffic, core.o.valid)
        return m
