import numpy as np
import pytest

from latticeseg._support.errors import LatticesegError
from latticeseg_sim.compiled import Simulator, compile_verilog

TOY = """
module toy(input a_clk, input b_clk, input [69:0] i_data, input i_valid, output i_ready,
           output reg [69:0] o_data = 0, output reg o_valid = 0, input o_ready, input fickle,
           input [4:0] step, output reg [15:0] total = 0, output [15:0] next_total);
  assign i_ready = !o_valid || o_ready;
  always @(posedge a_clk) if (i_ready || fickle) begin o_data <= i_data + 1; o_valid <= i_valid; end
  assign next_total = total + step;
  always @(posedge b_clk) total <= next_total;
endmodule
"""


@pytest.fixture(scope="module")
def library():
    return compile_verilog(TOY, "toy", fast=False, waveforms=True)


def stream(simulator):
    return simulator.source(["i_data"], "i_valid", "i_ready"), simulator.sink(
        ["o_data"], "o_valid", "o_ready"
    )


def test_channels_move_wide_words_through_gaps_and_stalls(library):
    simulator = Simulator(library, "a_clk")
    source, sink = stream(simulator)
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 64, (500, 9), dtype=np.uint8)
    source.pause(rng.random(97) < 0.6)
    sink.pause(rng.random(89) < 0.5)
    source.send({"i_data": rows})
    assert simulator.run(10_000, sink, 500)
    rows[:, 0] += 1
    assert np.array_equal(sink.take().bytes["o_data"], rows)
    assert source.waits > 0 and sink.violations == 0
    assert not simulator.run(50, sink, 501)


def test_rows_wait_for_their_clock(library):
    simulator = Simulator(library, "a_clk")
    source, sink = stream(simulator)
    source.send({"i_data": [1, 2, 3]}, not_before=[0, 10, 10])
    simulator.run(20)
    assert source.cycles.tolist() == [0, 10, 11]
    assert sink.cycles.tolist() == [1, 11, 12]


def test_an_offer_that_changes_is_a_violation(library):
    simulator = Simulator(library, "a_clk")
    source, sink = stream(simulator)
    simulator["fickle"] = 1
    sink.pause([0])
    source.send({"i_data": [1, 2]})
    simulator.run(5)
    assert sink.violations == 1


def test_each_clock_keeps_its_own_period(library, tmp_path):
    simulator = Simulator(library, {"a_clk": 3000, "b_clk": 7000})
    simulator.source(["step"], clock="b_clk").send({"step": [1, 2, 3 + 32]})
    totals = simulator.sink(["total", "next_total"], clock="b_clk")
    simulator.run(7)
    with simulator.waveform(tmp_path / "toy.vcd"):
        simulator.run(7)
    seen = totals.take()
    assert seen["total"].tolist() == [0, 1, 3, 6, 9, 12]
    assert seen["next_total"].tolist() == [1, 3, 6, 9, 12, 15]
    assert (simulator["total"], simulator["next_total"]) == (15, 18)
    text = (tmp_path / "toy.vcd").read_text()
    assert "next_total" in text and "#28000" in text and "#14000" not in text


def test_bad_verilog_and_a_missing_compiler_are_named(monkeypatch):
    with pytest.raises(LatticesegError, match=r"yosys failed.*syntax"):
        compile_verilog("module broken(", "broken")
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(LatticesegError, match=r"no-such-compiler.*C\+\+ compiler"):
        compile_verilog("module lone(input a, output b); assign b = a; endmodule", "lone")
