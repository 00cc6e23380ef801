"""Proofs of the ports' handshakes. Claims named "lemma" only make the others inductive."""

from amaranth import Array, Cat, Const, Mux, Signal, Value

from latticeseg.palette import PALETTE
from latticeseg_hdl.core import Core
from latticeseg_hdl.datapaths.multiscale import MultiscaleKind
from latticeseg_hdl.design import Design
from latticeseg_hdl.lib.arithmetic import widen
from latticeseg_hdl.lib.axi_lite import AxiLite
from latticeseg_hdl.lib.beats import in_frame
from latticeseg_hdl.video.framer import Framer
from latticeseg_hdl.video.output import Output, fifo_entry
from latticeseg_sim.formal.proof import Proof


def holds_until_ready(proof: Proof, valid: Value, ready: Value, *payload: Value) -> Value:
    """AXI's rule for a source: once valid, it stays so, with the same payload, until the handshake."""
    return ~proof.past(valid & ~ready) | (valid & (Cat(payload) == proof.past(Cat(payload))))


def axi_lite(design: Design) -> Proof:
    """The control port, with the design's registers, against any manager that keeps AXI's rules."""
    proof = Proof(depth=12)
    port = AxiLite([register.address for register in design.registers])
    inside, bus = proof.examine(port), port.bus
    proof.assume(holds_until_ready(proof, bus.awvalid, bus.awready, bus.awaddr))
    proof.assume(holds_until_ready(proof, bus.wvalid, bus.wready, bus.wdata, bus.wstrb))
    proof.assume(holds_until_ready(proof, bus.arvalid, bus.arready, bus.araddr))

    proof.claim("write response holds", holds_until_ready(proof, bus.bvalid, bus.bready, bus.bresp))
    proof.claim("read response holds", holds_until_ready(proof, bus.rvalid, bus.rready, bus.rdata, bus.rresp))
    proof.claim("responses are OKAY", (bus.bresp == 0) & (bus.rresp == 0))

    wrote, read = bus.awvalid & bus.awready, bus.arvalid & bus.arready
    proof.claim("address and data are taken together", wrote == (bus.wvalid & bus.wready))
    owed = []
    for asked, valid, ready in ((wrote, bus.bvalid, bus.bready), (read, bus.rvalid, bus.rready)):
        owed.append(Signal(name="owed"))
        proof.m.d.sync += owed[-1].eq(asked | (owed[-1] & ~(valid & ready)))
        proof.claim("one response to each request", (~valid | owed[-1]) & ~(asked & owed[-1]))
        proof.claim("a response comes in time", proof.streak(owed[-1] & ~valid, 4) < 4)

    # A clock in which the manager leaves a response waiting is not the port's delay.
    blocked = (bus.bvalid & ~bus.bready) | (bus.rvalid & ~bus.rready)
    for wants, taken in ((bus.awvalid & bus.wvalid, wrote), (bus.arvalid, read)):
        proof.claim("a request is taken in time", proof.streak(wants & ~taken & ~blocked, 13) < 13)

    acted = Signal()
    proof.m.d.sync += acted.eq(owed[0] & (acted | port.strobes.any()))
    proof.claim(
        "a write acts at most once, before its response",
        ~port.strobes.any() | (owed[0] & ~acted & ~bus.bvalid),
    )

    steps = [inside[name] for name in ("accept", "decode", "act", "gather")]
    proof.claim("lemma: one transfer at a time", sum([*steps, bus.bvalid, bus.rvalid]) == inside["serving"])
    under_way = inside["serving"] & ~steps[0]
    proof.claim("lemma: that transfer is owed", Cat(owed) == Mux(under_way, Mux(inside["writing"], 1, 2), 0))
    return proof


def framer(design: Design) -> Proof:
    """The input port, against any source, well-formed or not, and a frame of any size."""
    proof = Proof(depth=3)
    port = Framer(
        design.kind.input_format,
        design.kind.geometry,
        design.kind.pad_rows,
        packets=design.params.tlast == "packet",
        line_scan=design.params.line_scan,
    )
    inside, i = proof.examine(port), port.i
    taking, filling, parked, skipping = (inside[name] for name in ("taking", "filling", "parked", "skipping"))
    proof.assume(~port.arm | ~(port.armed | taking | filling))
    proof.assume(~port.abort | ~port.room)

    accepted, step = i.valid & i.ready, inside["step"]
    from_port = step & ~filling & ~parked
    proof.claim("no beat moves without room", port.room | ~(i.ready | step))
    proof.claim("a beat is used only at its handshake", ~from_port | accepted)
    unused = accepted & ~from_port & ~skipping
    flagged = port.errors.missing_start | (port.errors.early_start & parked)
    proof.claim("a beat that is not used is flagged", ~proof.past(unused) | flagged)
    proof.claim(
        "the rest of a line is dropped only with a flag, or by an abort",
        ~skipping | proof.past(skipping | port.abort) | port.errors.long_line,
    )
    held = inside["held"]
    proof.claim(
        "an early start is kept for the next frame",
        holds_until_ready(proof, parked, step & ~filling, held) & ~(parked & i.ready),
    )
    proof.claim(
        "with room, a frame is ready or moves on",
        ~(port.room & (port.armed | taking | filling)) | i.ready | step,
    )
    proof.claim(
        "lemma: one state at a time",
        (port.armed + taking + filling <= 1)
        & ~(parked & taking)
        & ~(parked & filling & ~inside["abandoned"]),
    )
    return proof


def _stall_limit(design: Design) -> int:
    """No beat reaches the FIFO once it has had no room for this many clocks. `credit` proves it."""
    return design.kind.in_flight + 4


def _beat(design: Design, word: Value) -> Value:
    """The payload that a word of the FIFO stands for."""
    params, entry = design.params, fifo_entry(design.kind.output_format, design.formats.label_bits)(word)
    colours = Array(
        Const(int(g) | int(b) << 8 | int(r) << 16, 24) for r, g, b in PALETTE[: 2**design.formats.label_bits]
    )
    shown = (colours[label] if params.palette else widen(label, 8) for label in entry.labels)
    pixels = [Mux(pad, 0, pixel) for pad, pixel in zip(Cat(0, entry.padding), shown, strict=True)]
    return Cat(*pixels, entry.user, entry.last & (entry.bottom | (params.tlast == "line")))


def output(design: Design) -> Proof:
    """The output port and its FIFO, against any sink, and any source that keeps to `_stall_limit`."""
    proof = Proof(depth=4)
    port = Output(
        design.kind.output_format,
        design.formats.label_bits,
        design.kind.in_flight,
        line_last=design.params.tlast == "line",
    )
    inside, o, fifo, limit = proof.examine(port), port.o, port.fifo, _stall_limit(design)
    proof.assume(port.shown.as_value() == port.shown.as_value().init)  # A setting: steady within a frame.
    stalled = proof.streak(~port.room, limit)
    proof.assume((stalled < limit) | ~in_frame(port.i))

    proof.claim("a beat holds until it is taken", holds_until_ready(proof, o.valid, o.ready, o.payload))
    proof.claim("the FIFO never overflows", ~fifo.w_en | fifo.w_rdy)
    spare_full = inside["skid.spare_full"]
    owed = Signal(range(2 * fifo.depth + 8))
    proof.m.d.sync += owed.eq(owed + in_frame(port.i) - (o.valid & o.ready))
    proof.claim("no beat is lost or repeated", owed == fifo.w_en + fifo.level + spare_full + o.valid)
    proof.claim("a beat that is owed is offered", proof.streak(owed.any() & ~o.valid, 4) < 4)

    # A model queue of the two words that have left the FIFO. What the RAM returns does not matter.
    proof.loosen("fifo.r_data")
    queue = [Signal.like(fifo.r_data) for _ in range(2)]
    taken = o.valid & o.ready
    with proof.m.If(taken):
        proof.m.d.sync += queue[0].eq(queue[1])
    for place, word in enumerate(queue):
        with proof.m.If(fifo.r_en & fifo.r_rdy & (o.valid + spare_full - taken == place)):
            proof.m.d.sync += word.eq(fifo.r_data)
    proof.claim("beats leave in the FIFO's order", ~o.valid | (Cat(o.payload) == _beat(design, queue[0])))
    proof.claim("lemma: the spare is next", ~spare_full | (inside["skid.spare"] == queue[1]))

    stored = inside["fifo.inner_level"]
    proof.claim("lemma: the spare fills last", o.valid | ~spare_full)
    proof.claim(
        "lemma: the level rises a beat a clock",
        (stalled <= limit) & (stored + fifo.r_rdy + fifo.w_en <= fifo.depth // 2 + 3 + stalled),
    )
    return proof


def credit(design: Design) -> Proof:
    """The whole core, against any input at any port: it stops as soon as `output` assumes."""
    limit = _stall_limit(design)
    proof = Proof(depth=limit + 2)
    core = Core(design)
    proof.examine(core)
    # The claim does not rest on where in a frame the core is, and the solver is spared that logic.
    proof.loosen(
        "labels_out.under_half", "framer.armed", "framer.taking", "framer.filling", "framer.raster.tag"
    )
    if isinstance(design.kind, MultiscaleKind):
        proof.loosen("engine.gather.sweeping", "engine.sequencer.plan", "engine.sequencer.raster.tag")
    elif design.kind.keeps_frame:
        proof.loosen("engine.sweeping", "engine.emit", "engine.raster.tag")
    stalled = proof.streak(~core.output.room, limit)
    proof.claim("the datapath drains in time", (stalled < limit) | ~core.output.i.valid)
    return proof
