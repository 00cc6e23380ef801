"""Turns a camera's vsync/DE video, on its own clock, into the core's input stream."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, ClockDomain, Module, Mux, Signal, Value
from amaranth.lib import cdc, data, fifo, wiring
from amaranth.lib.wiring import In, Out

from latticeseg_hdl.control.registers import SIZE_BITS
from latticeseg_hdl.lib.structs import fill
from latticeseg_hdl.video.formats import BeatFormat


class Camera(wiring.Component):
    """Takes one pixel on each rising edge of `clk` with `de` high. A line ends when `de` falls.

    Any edge of `vsync` ends a frame, so its polarity does not matter and a frame-valid signal serves too.

    A beat that finds the FIFO full is lost with the rest of its frame, and `overflow` pulses once. The
    lines that a frame lacks of `height` follow at once as short lines. Left to the core, they would be
    filled in when the next frame starts, and that frame would overflow in its turn.

    Reset acts on the `sync` side alone, which empties the FIFO and waits for a frame to start. It may
    therefore be of any length, and come while the camera's clock is stopped.

    With `bus_bytes` it is a DVP port: those bytes of a pixel come in turn, in the clocks with `enable` high.
    With `line_scan` it needs no `vsync`: after reset or a loss it goes on with the next line.
    """

    def __init__(
        self, form: BeatFormat, depth: int, *, bus_bytes: Sequence[int] = (), line_scan: bool = False
    ) -> None:
        self._format, self._depth = form, depth
        self._bus_bytes, self._line_scan = bus_bytes, line_scan
        flags = ["user", "last", "end_of_frame", *["starts_line"] * line_scan]
        self._entry = data.StructLayout({"data": self._format.bits, **dict.fromkeys(flags, 1)})
        super().__init__(
            {
                "clk": In(1),
                "vsync": In(1),
                "de": In(1),
                **({"enable": In(1)} if bus_bytes else {}),
                "data": In(8 if bus_bytes else self._format.pixel_bits),
                "height": In(SIZE_BITS),
                "o": Out(self._format.signature()),
                "overflow": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.camera = camera = ClockDomain(reset_less=True, local=True)
        m.d.comb += camera.clk.eq(self.clk)
        m.submodules.queue = queue = fifo.AsyncFIFO(
            width=self._entry.size, depth=self._depth, w_domain="camera", r_domain="sync"
        )
        self._enqueue(m, queue, *self._pack(m))
        self._dequeue(m, queue)
        return m

    def _resumes(self, entry: Any) -> Value:
        """Whether a beat counts even though those before it were not seen."""
        return entry.starts_line if self._line_scan else entry.user

    def _gather(self, m: Module, de: Value) -> tuple[Value, Value]:
        """A pixel, and a strobe for when it is whole, a clock after its last pins."""
        pins = Signal.like(self.data, name="pins")
        m.d.camera += pins.eq(self.data)
        if not self._bus_bytes:
            return pins, de
        enable = Signal()
        count = Signal(range(len(self._bus_bytes)))
        earlier = Signal(8 * (len(self._bus_bytes) - 1))
        strobe = de & enable & (count == len(self._bus_bytes) - 1)
        come = Cat(earlier, pins)
        m.d.camera += [enable.eq(self.enable), count.eq(Mux(de & ~strobe, count + enable, 0))]
        with m.If(enable):
            m.d.camera += earlier.eq(come[8:])
        places = (self._bus_bytes.index(byte) for byte in range(len(self._bus_bytes)))
        return Cat(come.word_select(place, 8) for place in places), strobe

    def _pack(self, m: Module) -> tuple[Any, Signal]:
        """The entry being filled, and a strobe for when its beat is complete."""
        lanes, bits = self._format.lanes, self._format.pixel_bits
        de = Signal()
        vsync = Signal(2)
        # Until both samples of vsync are real, their difference is no edge.
        sampled = Signal(2)
        m.d.camera += [
            de.eq(self.de),
            vsync.eq(Cat(self.vsync, vsync)),
            sampled.eq(Cat(1, sampled)),
        ]
        edge = vsync.xor() & sampled.all()
        pixel, strobe = self._gather(m, de)

        entry = Signal(self._entry)
        lane = Signal(range(lanes))
        held = Signal()
        complete = Signal()
        starting = Signal()
        m.d.comb += [entry.last.eq(~de), complete.eq(held & ((strobe & (lane == 0)) | ~de))]
        m.d.camera += [
            held.eq(de & (held | strobe)),
            lane.eq(Mux(de, lane + strobe, 0)),
            starting.eq((starting | edge) & ~strobe),
        ]
        m.d.camera += entry.end_of_frame.eq(edge)
        with m.If(strobe & (lane == 0)):
            m.d.camera += [entry.data.eq(pixel), entry.user.eq(starting | edge)]
        for index in range(1, lanes):
            with m.If(strobe & (lane == index)):
                m.d.camera += entry.data.word_select(index, bits).eq(pixel)
        if self._line_scan:
            between_lines = Signal()
            m.d.camera += between_lines.eq((between_lines & ~strobe) | (sampled[0] & ~de))
            with m.If(strobe & (lane == 0)):
                m.d.camera += entry.starts_line.eq(between_lines)
        return entry, complete

    def _enqueue(self, m: Module, queue: fifo.AsyncFIFO, entry: Any, complete: Signal) -> None:
        intact = Signal()
        end_owed = Signal()
        losses = Signal()
        wanted = complete & (self._resumes(entry) | (intact & ~entry.end_of_frame))
        written = data.View(self._entry, queue.w_data)
        m.d.comb += [written.eq(entry), written.end_of_frame.eq(~wanted), queue.w_en.eq(wanted | end_owed)]
        with m.If(wanted):
            m.d.camera += [
                intact.eq(queue.w_rdy),
                end_owed.eq(~queue.w_rdy),
                losses.eq(losses ^ ~queue.w_rdy),
            ]
        with m.Elif(intact & entry.end_of_frame):
            m.d.camera += [intact.eq(0), end_owed.eq(1)]
        with m.Elif(queue.w_rdy):
            m.d.camera += end_owed.eq(0)

        # Not PulseSynchronizer: resetting one side of it alone can make a pulse.
        seen = Signal()
        reported = Signal(reset_less=True)
        m.submodules.losses = cdc.FFSynchronizer(losses, seen)
        m.d.sync += [reported.eq(seen), self.overflow.eq(seen != reported)]

    def _dequeue(self, m: Module, queue: fifo.AsyncFIFO) -> None:
        head = Signal(self._entry, reset_less=True)
        present = Signal()
        taken = Signal()
        stale = self._stale(m, queue)
        m.d.comb += queue.r_en.eq(taken | ~present)
        with m.If(queue.r_en):
            m.d.sync += [head.eq(queue.r_data), present.eq(queue.r_rdy & ~stale)]

        in_frame = Signal()
        lacking = Signal()
        beat = Signal.like(self.o.payload)
        offered = Signal()
        with m.If(present & head.end_of_frame):
            m.d.comb += [beat.last.eq(1), offered.eq(lacking)]
        with m.Elif(present):
            m.d.comb += [
                fill(beat, data=head.data, user=head.user, last=head.last),
                offered.eq(in_frame | self._resumes(head)),
            ]

        # After each beat, an end of frame waits a clock for `lacking` to catch up.
        counting = Signal()
        moves = (self.o.ready | ~self.o.valid) & ~(head.end_of_frame & counting)
        m.d.comb += taken.eq(moves & ~(head.end_of_frame & lacking))
        m.d.sync += counting.eq(moves & offered)
        with m.If(self.o.ready | ~self.o.valid):
            m.d.sync += [self.o.valid.eq(moves & offered), self.o.payload.eq(beat)]
        with m.If(moves & offered):
            m.d.sync += in_frame.eq(1)
        with m.Elif(present & taken):
            m.d.sync += in_frame.eq(0)
        self._count(m, lacking, beat, moves & offered)

    def _count(self, m: Module, lacking: Signal, beat: Any, sent: Value) -> None:
        """Whether a line's end is `lacking`: of any line of the frame, or with `line_scan` of this one."""
        if self._line_scan:
            with m.If(sent):
                m.d.sync += lacking.eq(~beat.last)
            return
        lines = Signal(SIZE_BITS)
        m.d.sync += lacking.eq(lacking & (lines < self.height))
        with m.If(sent):
            m.d.sync += lines.eq(Mux(beat.user, 0, lines) + beat.last)
            # Only a start sets it: the height may grow once the core has a whole frame.
            with m.If(beat.user):
                m.d.sync += lacking.eq(1)

    def _stale(self, m: Module, queue: fifo.AsyncFIFO) -> Any:
        """High during reset, and then for a clock for each entry that reset left in the FIFO."""
        resetting = Signal(init=1)
        left = Signal.like(queue.r_level)
        m.d.sync += [resetting.eq(0), left.eq(Mux(resetting, queue.r_level, left - left.any()))]
        return resetting | left.any()
