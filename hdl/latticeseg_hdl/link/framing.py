"""Frames between flags, with escapes and a CRC-32, in the manner of RFC 1662."""

from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.wiring import In, Out

from latticeseg_hdl.link.protocol import CHECKSUM_BYTES, ESCAPE, ESCAPE_MASK, FLAG, HEADER, HEADER_BYTES

RECEIVED = wiring.Signature(
    {"header": Out(HEADER), "byte": Out(8), "in_body": Out(1), "ended": Out(1), "intact": Out(1)}
)
"""`in_body` pulses for each byte after the header, the checksum's included. `intact` goes with `ended`."""

OUTGOING = stream.Signature(data.StructLayout({"byte": 8, "end": 1}))
"""A frame's bytes, and then an item with `end` set and no byte."""


def _checksum(m: Module, restart: Signal) -> Any:
    m.submodules.checksum = checksum = ResetInserter(restart)(CRC32_ISO_HDLC(data_width=8).create())
    return checksum


class Unpacker(wiring.Component):
    """Takes at most a byte every third clock."""

    def __init__(self) -> None:
        super().__init__({"i": In(stream.Signature(8, always_ready=True)), "o": Out(RECEIVED)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        o, shortest = self.o, HEADER_BYTES + CHECKSUM_BYTES
        escaped = Signal()
        arrived = Signal()
        count = Signal(range(shortest + 1))
        checksum = _checksum(m, o.ended)
        m.d.comb += [checksum.data.eq(o.byte), checksum.valid.eq(arrived)]
        m.d.sync += [arrived.eq(0), o.ended.eq(0), o.intact.eq(0), o.in_body.eq(0)]
        with m.If(self.i.valid):
            m.d.sync += [
                escaped.eq(self.i.payload == ESCAPE),
                o.byte.eq(self.i.payload ^ Mux(escaped, ESCAPE_MASK, 0)),
            ]
            with m.If(self.i.payload == FLAG):
                intact = (count == shortest) & checksum.match_detected
                m.d.sync += [count.eq(0), o.ended.eq(count != 0), o.intact.eq(intact)]
            with m.Elif(self.i.payload != ESCAPE):
                m.d.sync += [
                    arrived.eq(1),
                    o.in_body.eq(count >= HEADER_BYTES),
                    count.eq(count + (count != shortest)),
                ]
        with m.If(arrived & ~o.in_body):
            m.d.sync += o.header.eq(Cat(o.header.as_value()[8:], o.byte))
        return m


class Packer(wiring.Component):
    def __init__(self) -> None:
        super().__init__({"i": In(OUTGOING), "o": Out(stream.Signature(8))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        restart = Signal()
        index = Signal(range(CHECKSUM_BYTES))
        checksum = _checksum(m, restart)
        byte = Signal(8)
        is_flag = Signal()
        held = Signal()
        m.d.comb += checksum.data.eq(self.i.payload.byte)
        with m.FSM():
            with m.State("idle"), m.If(~held & self.i.valid):
                m.d.sync += [byte.eq(FLAG), is_flag.eq(1), held.eq(1)]
                m.next = "body"
            with m.State("body"), m.If(~held & self.i.valid):
                m.d.comb += self.i.ready.eq(1)
                with m.If(self.i.payload.end):
                    m.next = "checksum"
                with m.Else():
                    m.d.comb += checksum.valid.eq(1)
                    m.d.sync += [byte.eq(self.i.payload.byte), is_flag.eq(0), held.eq(1)]
            with m.State("checksum"), m.If(~held):
                m.d.sync += [byte.eq(checksum.crc.word_select(index, 8)), index.eq(index + 1), held.eq(1)]
                with m.If(index == CHECKSUM_BYTES - 1):
                    m.next = "close"
            with m.State("close"), m.If(~held):
                m.d.comb += restart.eq(1)
                m.d.sync += [byte.eq(FLAG), is_flag.eq(1), held.eq(1)]
                m.next = "idle"

        needs_escape = ~is_flag & byte.matches(FLAG, ESCAPE)
        m.d.comb += [self.o.valid.eq(held), self.o.payload.eq(Mux(needs_escape, ESCAPE, byte))]
        with m.If(held & self.o.ready):
            m.d.sync += [held.eq(needs_escape), byte.eq(byte ^ ESCAPE_MASK)]
        return m
