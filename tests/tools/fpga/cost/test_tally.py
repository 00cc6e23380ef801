import itertools
import json
import operator

import pytest
from amaranth import Array, Cat, Module, Mux, Signal, Value, signed, unsigned
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator

from latticeseg._support.programs import run_yosys
from latticeseg.params import Params
from latticeseg_hdl.design import Design
from latticeseg_hdl.lib.ram import BLOCK_RAM
from latticeseg_hdl.verilog.emission import Top
from latticeseg_hdl.verilog.modules import to_verilog
from latticeseg_tools.fpga.chips import ECP5
from latticeseg_tools.fpga.cost import circuit
from latticeseg_tools.fpga.cost.folding import Folded
from latticeseg_tools.fpga.cost.tally import tally

BINARY = [operator.add, operator.sub, operator.and_, operator.or_, operator.xor, operator.eq, operator.ne]
BINARY += [operator.lt, operator.le, operator.gt, operator.ge]
UNARY = [operator.neg, operator.invert, abs, Value.any, Value.all, Value.xor]


class Block(wiring.Component):
    """Whatever `body(m, i)` makes, on its output."""

    def __init__(self, body):
        self.body = body
        super().__init__({"i": In(64), "o": Out(256)})

    def elaborate(self, platform):
        m = Module()
        m.d.comb += self.o.eq(Cat(self.body(m, self.i)))
        return m


def register(m, value, **options):
    signal = Signal(len(value), **options)
    m.d.sync += signal.eq(value)
    return signal


def ram(m, i, word, depth):
    m.submodules += (store := memory.Memory(shape=len(word), depth=depth, init=[], attrs=BLOCK_RAM))
    write, read = store.write_port(), store.read_port()
    m.d.comb += [write.data.eq(word), write.addr.eq(i), write.en.eq(i[-1]), read.addr.eq(i[16:])]
    return read.data


@pytest.mark.parametrize("soft_bits", [0, 8])
@pytest.mark.parametrize(
    "shapes", [(unsigned(4), unsigned(3)), (signed(4), unsigned(4)), (signed(3), signed(4))]
)
def test_constants_fold_to_what_the_simulator_computes(shapes, soft_bits):
    for first, second in itertools.product((0, 3, -2), (0, 2, 3, -1)):

        def body(m, _, values=(first, second)):
            a, b = (
                Signal(shape, init=value if shape.signed else value % 2**shape.width)
                for shape, value in zip(shapes, values, strict=True)
            )
            chosen, placed, raw, index = Signal(3, init=5), Signal(8), Cat(a), b[:2]
            with m.If(b[0]):
                m.d.comb += chosen.eq(1)
            with m.Elif(b[1]):
                m.d.comb += chosen[1:].eq(a)
            m.d.comb += placed.word_select(index, 2).eq(a)
            picks = [
                Mux(b, a, 5),
                Array([a, b, 6, 1])[index],
                raw.bit_select(index, 2),
                raw >> index,
                a << index,
            ]
            return [*(op(a, b) for op in BINARY), *(op(a) for op in UNARY), *picks, chosen, placed]

        folded = Folded(circuit.Circuit(Block(body), soft_bits), any_reset=False)
        block = Block(body)

        async def bench(context, block=block, bits=folded.roots):
            assert bits == [context.get(block.o) >> bit & 1 for bit in range(len(block.o))]

        simulator = Simulator(block)
        simulator.add_testbench(bench)
        simulator.run()


def stuck(m, i):
    never = Signal(8)
    with m.If(i[0]):
        m.d.sync += never.eq(0)
    return register(m, never & i[:8])


@pytest.mark.parametrize(
    ("body", "ffs"),
    [
        (lambda m, i: register(m, register(m, i[:8]))[:3], 6),
        (lambda m, i: [register(m, i[:8] ^ i[8:16]), register(m, i[8:16] ^ i[:8])], 8),
        (lambda m, i: [register(m, i[:8]), register(m, i[:8], reset_less=True)], 16),
        (stuck, 0),
    ],
    ids=["unread", "equal", "unequal", "constant"],
)
def test_only_the_flip_flops_that_matter_count(body, ffs):
    assert tally(Block(body), ECP5)["ffs"] == ffs


def test_a_block_that_no_core_has_costs_what_yosys_says(tmp_path):
    def body(m, i):
        sparse = Cat(Cat(bit, 0) for bit in i[24:42])
        once = register(m, ram(m, i, sparse, 1024))
        twice = register(m, ram(m, i, once, 1024))
        shifted, total = register(m, i[:9] * Signal(5, init=16)), Signal(24)
        with m.If(i[62]):
            m.d.sync += total.eq(total + register(m, i[:12] * i[12:24]))
        largest = register(m, Mux(total > i[30:54], total, i[:24]))
        return [twice, shifted, largest, register(m, ram(m, i, i[:40], 2048)[:9])]

    (tmp_path / "block.v").write_text(to_verilog(Block(body), "block"))
    script = f"read_verilog block.v; proc; opt_expr -mux_undef; {ECP5.synthesize} -top block"
    run_yosys(f"{script}; tee -o cells.json stat -json", tmp_path)
    real = ECP5.count(json.loads((tmp_path / "cells.json").read_text())["design"]["num_cells_by_type"])
    found = tally(Block(body), ECP5)
    assert (found["brams"], found["dsps"]) == (real.brams, real.dsps) == (4, 1)
    assert found["ffs"] + found["product_ffs"] == real.ffs
    luts = found["luts"] + found["sums"] + found["steps"] + found["compares"]
    assert luts == pytest.approx(real.luts, rel=0.15)


@pytest.mark.parametrize(
    "options",
    [
        {"stages": 7, "method": "boundary"},
        {"stages": 1, "lanes": 4},
        {"core": "regularizer", "regularize": 4},
    ],
)
def test_repeats_cost_as_if_each_were_counted(monkeypatch, options):
    design = Design.of(Params(classes=2, channels=1, control=False, **options))
    short = tally(Top(design), ECP5)
    monkeypatch.setattr(circuit, "_FEW", 1000)
    monkeypatch.setattr(circuit, "_BLOCKS", {})
    whole = tally(Top(design), ECP5)
    assert (short["brams"], short["dsps"]) == (whole["brams"], whole["dsps"])
    assert (short["ffs"], short["luts"]) == pytest.approx((whole["ffs"], whole["luts"]), rel=0.02)
