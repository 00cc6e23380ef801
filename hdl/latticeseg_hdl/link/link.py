"""The whole link, from the serial pins to a core's ports."""

from fractions import Fraction
from typing import Any

from amaranth import Module, ResetInserter, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from latticeseg._support.errors import LatticesegError
from latticeseg.params import Params
from latticeseg_hdl.link.bridge import Bridge, core_ports
from latticeseg_hdl.link.framing import Packer, Unpacker
from latticeseg_hdl.link.protocol import Kind
from latticeseg_hdl.link.transport import Transport
from latticeseg_hdl.link.uart import MIN_CLOCKS_PER_BIT, Receiver, Transmitter


class Link(wiring.Component):
    """Reset the core with `restart`, which is high during reset and when a host opens the link.

    `ram_bytes` is a power of two from 128 to 2048.
    `traffic` pulses for each intact request, and `damage` for each other.
    """

    def __init__(self, params: Params, clocks_per_bit: Fraction, ram_bytes: int) -> None:
        if clocks_per_bit < MIN_CLOCKS_PER_BIT:
            raise LatticesegError(
                f"the link needs {MIN_CLOCKS_PER_BIT} clocks for a bit; lower the baud rate"
            )

        self._params, self._clocks_per_bit, self._ram_bytes = params, clocks_per_bit, ram_bytes
        status = {"restart": Out(1, init=1), "traffic": Out(1), "damage": Out(1)}
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1), **status, **core_ports(params)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        restarted = ResetInserter(self.restart)
        m.submodules.receiver = receiver = Receiver(self._clocks_per_bit)
        m.submodules.unpacker = unpacker = Unpacker()
        m.submodules.transport = transport = restarted(Transport(self._ram_bytes // 2))
        m.submodules.bridge = bridge = restarted(Bridge(self._params))
        m.submodules.packer = packer = restarted(Packer())
        m.submodules.transmitter = transmitter = Transmitter(self._clocks_per_bit)
        for source, sink in (
            (receiver.o, unpacker.i),
            (unpacker.o, transport.requests),
            (transport.commands, bridge.commands),
            (bridge.results, transport.results),
            (transport.replies, packer.i),
            (packer.o, transmitter.i),
            *(
                (getattr(bridge, name), wiring.flipped(getattr(self, name)))
                for name in core_ports(self._params)
            ),
        ):
            wiring.connect(m, source, sink)

        frame = unpacker.o
        opened = Signal()
        opening = frame.intact & (frame.header.kind == Kind.OPEN)
        m.d.sync += [self.restart.eq(opening), opened.eq(opened | opening)]
        m.d.comb += [
            receiver.rx.eq(self.rx),
            self.tx.eq(transmitter.tx),
            transport.opened.eq(opened),
            self.traffic.eq(frame.intact),
            self.damage.eq(frame.ended & ~frame.intact),
        ]
        return m
