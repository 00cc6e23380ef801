"""Puts a core's object records among its packed labels."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.objects import RECORD
from latticeseg_hdl.link.protocol import MARK, Marked
from latticeseg_hdl.objects.layouts import RECORD_BEAT


class Interleaver(wiring.Component):
    """A record follows `MARK` and its tag. A byte of labels that equals `MARK` is followed by another tag."""

    def __init__(self) -> None:
        super().__init__(
            {
                "labels": In(stream.Signature(8)),
                "records": In(stream.Signature(RECORD_BEAT)),
                "o": Out(stream.Signature(8)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        labels, records, o = self.labels, self.records, self.o
        index = Signal(range(RECORD.itemsize))
        m.d.sync += records.ready.eq(0)
        with m.If(o.ready):
            m.d.sync += o.valid.eq(0)

        def send(byte: Any) -> None:
            m.d.sync += [o.payload.eq(byte), o.valid.eq(1)]

        with m.FSM():
            with m.State("idle"), m.If(~o.valid):
                with m.If(records.valid):
                    send(MARK)
                    m.next = "tag"
                with m.Elif(labels.valid):
                    m.d.comb += labels.ready.eq(1)
                    send(labels.payload)
                    with m.If(labels.payload == MARK):
                        m.next = "literal"
            with m.State("literal"), m.If(~o.valid):
                send(Marked.LABELS)
                m.next = "idle"
            with m.State("tag"), m.If(~o.valid):
                send(Marked.RECORD)
                m.next = "record"
            with m.State("record"), m.If(~o.valid):
                send(records.payload.data.word_select(index, 8))
                m.d.sync += index.eq(index + 1)
                with m.If(index.all()):
                    # The record is gone by the time that `o` is free again.
                    m.d.sync += records.ready.eq(1)
                    m.next = "idle"
        return m
