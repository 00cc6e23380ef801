"""Carries out the host's commands on a core, and gathers what the core answers."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.params import Params
from latticeseg_hdl.lib.axi_lite import AXI_LITE
from latticeseg_hdl.link.interleaver import Interleaver
from latticeseg_hdl.link.protocol import COMMAND, COMMAND_BYTES, WORD_BYTES, Operation, packed_label_bits
from latticeseg_hdl.objects.layouts import RECORD_BEAT
from latticeseg_hdl.ports import input_format, output_format


def core_ports(params: Params) -> dict[str, Any]:
    """The members that face the core."""
    return {
        "ctrl": Out(AXI_LITE),
        "pixels": Out(input_format(params).signature()),
        "labels": In(output_format(params).signature()),
        **({"records": In(stream.Signature(RECORD_BEAT))} if params.objects else {}),
    }


class Bridge(wiring.Component):
    """`results` holds register words, packed labels and any records, as the core gave them."""

    def __init__(self, params: Params) -> None:
        self._params = params
        super().__init__(
            {"commands": In(stream.Signature(8)), "results": Out(stream.Signature(8)), **core_ports(params)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        output = self._pack_labels(m)
        if self._params.objects:
            m.submodules.interleaver = interleaver = Interleaver()
            wiring.connect(m, output, interleaver.labels)
            wiring.connect(m, wiring.flipped(self.records), interleaver.records)
            output = interleaver.o
        wiring.connect(m, output, wiring.flipped(self.results))
        self._interpret(m, output.valid)
        return m

    def _interpret(self, m: Module, labels_due: Signal) -> None:
        ctrl, pixels, commands = self.ctrl, self.pixels, self.commands
        beat_bytes = len(pixels.payload.data) // 8
        command = Signal(COMMAND)
        word = Signal(8 * max(beat_bytes, WORD_BYTES), reset_less=True)
        count = Signal(range(max(beat_bytes, WORD_BYTES)))
        m.d.comb += [
            ctrl.awaddr.eq(command.argument),
            ctrl.araddr.eq(command.argument),
            ctrl.wdata.eq(word[-8 * WORD_BYTES :]),
            ctrl.wstrb.eq(-1),
            ctrl.bready.eq(1),
            pixels.payload.data.eq(word[-8 * beat_bytes :]),
            pixels.payload.user.eq(command.user),
            pixels.payload.last.eq(command.last & (command.argument == 0)),
        ]
        for valid, ready in (
            (ctrl.awvalid, ctrl.awready),
            (ctrl.wvalid, ctrl.wready),
            (ctrl.arvalid, ctrl.arready),
        ):
            with m.If(ready):
                m.d.sync += valid.eq(0)

        def gather(target: Any, size: int, state: str, *and_then: Any) -> None:
            m.d.comb += commands.ready.eq(1)
            with m.If(commands.valid):
                m.d.sync += [target.eq(Cat(target[8:], commands.payload)), count.eq(count + 1)]
                with m.If(count == size - 1):
                    m.d.sync += [count.eq(0), *and_then]
                    m.next = state

        with m.FSM():
            with m.State("command"):
                gather(command.as_value(), COMMAND_BYTES, "decode")
            with m.State("decode"), m.Switch(command.operation):
                with m.Case(Operation.WRITE):
                    m.next = "word"
                with m.Case(Operation.BEATS):
                    m.next = "beat"
                with m.Default():
                    m.d.sync += ctrl.arvalid.eq(1)
                    m.next = "read"
            with m.State("word"):
                gather(word, WORD_BYTES, "write", ctrl.awvalid.eq(1), ctrl.wvalid.eq(1))
            with m.State("write"), m.If(ctrl.bvalid):
                m.next = "command"
            with m.State("read"), m.If(ctrl.rvalid & ~labels_due):
                m.d.comb += [
                    self.results.payload.eq(ctrl.rdata.word_select(count[:2], 8)),
                    self.results.valid.eq(1),
                ]
                with m.If(self.results.ready):
                    m.d.sync += count.eq(count + 1)
                    with m.If(count == WORD_BYTES - 1):
                        m.next = "release"
            with m.State("release"):
                m.d.comb += ctrl.rready.eq(1)
                m.d.sync += count.eq(0)
                m.next = "command"
            with m.State("beat"):
                gather(word, beat_bytes, "offer", pixels.valid.eq(1))
            with m.State("offer"), m.If(pixels.ready):
                m.d.sync += [
                    pixels.valid.eq(0),
                    command.user.eq(0),
                    command.argument.eq(command.argument - 1),
                ]
                with m.If(command.argument == 0):
                    m.next = "command"
                with m.Else():
                    m.next = "beat"

    def _pack_labels(self, m: Module) -> Any:
        """One label a clock; `last` ends a byte early. Returns the stream of bytes."""
        labels, lanes, bits = self.labels, self._params.lanes, packed_label_bits(self._params)
        byte = Signal(8)
        slot = Signal(range(8 // bits))
        lane = Signal(range(lanes))
        due = Signal()
        packed = stream.Signature(8).create(path=("packed",))
        m.d.comb += [packed.payload.eq(byte), packed.valid.eq(due)]
        with m.If(due):
            with m.If(packed.ready):
                m.d.sync += [due.eq(0), byte.eq(0), slot.eq(0)]
        with m.Else():
            m.d.comb += labels.ready.eq(lane == lanes - 1)
            with m.If(labels.valid):
                m.d.sync += [
                    byte.word_select(slot, bits).eq(labels.payload.data.word_select(lane, 8)),
                    slot.eq(slot + 1),
                    lane.eq(Mux(labels.ready, 0, lane + 1)),
                    due.eq(slot.all() | (labels.ready & labels.payload.last)),
                ]
        return packed
