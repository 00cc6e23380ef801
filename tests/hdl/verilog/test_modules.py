"""The Verilog of random gateware does under Icarus what the gateware does in Amaranth's own simulator."""

import operator
import random

import pytest
from amaranth import Array, Cat, ClockDomain, Const, Module, Mux, Shape, Signal, Value
from amaranth.hdl import DriverConflict
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator

from latticeseg._support.programs import run_program
from latticeseg_hdl.verilog.modules import to_verilog

BINARY = [operator.add, operator.sub, operator.mul, operator.and_, operator.or_, operator.xor]
BINARY += [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
UNARY = [operator.neg, operator.invert, abs, Value.any, Value.all, Value.xor, Value.bool, Value.as_unsigned]
# Keywords, a name that is no identifier, and names that the ports and helpers have.
NAMES = ["final", "reg", "x", "x", "x_0", "x_full", "2nd$", "", "i", "clk"]
CLOCKS = 60


class Random(wiring.Component):
    def __init__(self, seed, depth=1):
        self.rng, self.depth = random.Random(seed), depth
        super().__init__({"i": In(24), "o": Out(400)})

    def leaf(self):
        rng = self.rng
        if rng.random() < 0.2:
            width = rng.randrange(5)
            return Const(rng.choice([0, 2**width - 1, rng.getrandbits(width)]), width)
        return rng.choice(self.pool)

    def value(self, depth=3):
        rng = self.rng
        if not depth or rng.random() < 0.1:
            return self.leaf()
        a, b, c = (self.value(depth - 1) for _ in range(3))
        low = rng.randint(0, len(a))
        return rng.choice(
            [lambda: rng.choice(BINARY)(a, b)] * 8
            + [lambda: rng.choice(UNARY)(a)] * 3
            + [
                lambda: a.as_signed() if len(a) else a,
                lambda: a[low : rng.randint(low, len(a))],
                lambda: Cat(a, b, a)[:20],
                lambda: Mux(a, b, c),
                lambda: Mux(a[:1], b[:1], c[:1]),
                lambda: a << b[:2],
                lambda: a >> b[:3],
                lambda: Cat(a).word_select(b[:2], 3),  # Bare, Amaranth's simulator reads past its top.
                lambda: Cat(a).bit_select(b[:3], 2),
                lambda: Array([a, b, self.leaf()])[c[:2]],
            ]
        )()

    def statements(self, m, domain, targets, depth=2):
        rng = self.rng
        for _ in range(rng.randint(0, 3)):
            target, kind = rng.choice(targets), rng.randrange(5 if depth else 3)
            if kind < 3:
                places = [target, target, target[1:3], Cat(target[2:], target[:2])]
                places += [target.word_select(self.value(1)[:2], 2), Array(targets)[self.value(1)[:2]]]
                m.d[domain] += rng.choice(places).eq(self.value())
            elif kind == 3:
                branches = [lambda: m.If(Cat(self.value(1))), lambda: m.Elif(Cat(self.value(1))), m.Else]
                for branch in branches[: rng.randint(1, 3)]:
                    with branch():
                        self.statements(m, domain, targets, depth - 1)
            else:
                cases = rng.sample([(0,), (1, 2), (3,), (2,), ("1-",), ()], 3)
                with m.Switch(Cat(self.value(1), self.i)[:2]):
                    for case in [*cases, None][: rng.randint(3, 4)]:
                        with m.Default() if case is None else m.Case(*case):
                            self.statements(m, domain, targets, depth - 1)

    def signals(self, count, **options):
        rng = self.rng
        shapes = (Shape(rng.randint(1, 9), rng.random() < 0.3) for _ in range(count))
        return [Signal(shape, name=rng.choice(NAMES), init=-shape.signed, **options) for shape in shapes]

    def elaborate(self, platform):
        m, rng = Module(), self.rng
        mixed, split = (
            Signal(data.StructLayout({"wire": 2, "none": 0, "kept": 3}), init={"kept": 5}),
            Signal(4),
        )
        registers = [*self.signals(3), *self.signals(2, reset_less=True), mixed.kept, split[:2]]
        self.pool = [self.i[:1], self.i[1:6], self.i[6:14].as_signed(), self.i[14:], *registers]
        self.pool += self.signals(1)
        for _ in range(4):
            wires = self.signals(2)
            self.statements(m, "comb", wires)
            self.pool += wires
        m.d.comb += [mixed.wire.eq(self.value()), split[3].eq(self.value())]
        self.pool += [mixed.as_value(), split]
        if self.depth:
            m.submodules.input = part = Random(rng.random(), 0)
            m.d.comb += part.i.eq(Cat(self.value(1), self.i))
            self.pool += [part.o[:9]]

        m.submodules.ram = ram = memory.Memory(shape=6, depth=4, init=[1, 2, 3, 4])
        write = ram.write_port(granularity=3)
        reads = [ram.read_port(), ram.read_port(transparent_for=[write]), ram.read_port(domain="comb")]
        m.d.comb += [each.eq(self.value(1) ^ self.i[3:]) for each in (write.addr, write.data, write.en)]
        # A read port is unknown until its first read.
        started = Signal()
        m.d.sync += started.eq(1)
        m.d.comb += [read.addr.eq(self.value(1)) for read in reads]
        m.d.comb += reads[0].en.eq(self.i[0] | ~started)
        words = Mux(started, Cat(read.data for read in reads), 0)

        with m.FSM():
            for state, following in (("begin", "end"), ("end", "2 go"), ("2 go", "begin")):
                with m.State(state):
                    self.statements(m, "sync", registers)
                    with m.If(Cat(self.value(1))):
                        m.next = following
        m.d.sync += [mixed.kept.eq(self.value()), split[:2].eq(self.value())]
        self.statements(m, "sync", registers)
        m.d.comb += self.o.eq(Cat(words, *self.pool[4:], part.o[:200] if self.depth else 0))
        return m


def in_amaranth(component, stimulus):
    m, seen = Module(), []
    m.domains.sync = sync = ClockDomain()
    m.submodules.component = component

    async def bench(context):
        for word in stimulus:
            context.set(Cat(component.i, sync.rst), word)
            seen.append(context.get(component.o))
            await context.tick()

    simulator = Simulator(m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return seen


def in_icarus(verilog, stimulus, folder):
    steps = "".join(
        f'{{rst, i}} = {word}; #1 $display("%0d", o); clk = 1; #1 clk = 0;\n' for word in stimulus
    )
    (folder / "bench.v").write_text(
        f"{verilog} module bench; reg clk = 0, rst; reg [23:0] i; wire [399:0] o;"
        f" random top(.clk(clk), .rst(rst), .i(i), .o(o)); initial begin {steps} end endmodule"
    )
    run_program(["iverilog", "-g2012", "-o", "bench", "bench.v"], folder)
    return run_program(["vvp", "-n", "bench"], folder).split()


@pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(n, marks=pytest.mark.slow) for n in range(6, 100))]
)
def test_random_gateware(seed, tmp_path):
    rng = random.Random(seed)
    stimulus = [rng.getrandbits(24) | (rng.random() < 0.1) << 24 for _ in range(CLOCKS)]
    expected = in_amaranth(Random(seed), stimulus)
    assert len(set(expected)) > CLOCKS // 2
    assert in_icarus(to_verilog(Random(seed), "random"), stimulus, tmp_path) == list(map(str, expected))


class Wired(wiring.Component):
    def __init__(self, logic):
        self.logic = logic
        super().__init__({"i": In(4), "o": Out(4)})

    def elaborate(self, platform):
        m = Module()
        self.logic(m, self.i, self.o)
        return m


def test_what_has_no_verilog_or_two_drivers_is_refused():
    def divided(m, i, o):
        m.d.comb += o.eq(i // 3)

    def contested(m, i, o):
        m.submodules.part = Wired(lambda inner, *_: inner.d.comb.__iadd__(o.eq(0)))
        m.d.comb += o.eq(i)

    with pytest.raises(NotImplementedError, match="//"):
        to_verilog(Wired(divided), "top")
    with pytest.raises(DriverConflict):
        to_verilog(Wired(contested), "top")
