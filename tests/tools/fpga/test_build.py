import dataclasses
import json

import pytest
from amaranth import Cat, ClockDomain, ClockSignal, Const, Elaboratable, Instance, Module, Signal
from amaranth.lib import memory

from latticeseg._support import files
from latticeseg._support.errors import LatticesegError
from latticeseg._support.programs import ToolFailed
from latticeseg.params import Params
from latticeseg_hdl.boards.chassis import Chassis
from latticeseg_hdl.design import Design
from latticeseg_hdl.lib.ram import BLOCK_RAM
from latticeseg_tools.fpga import flow, synthesis, target
from latticeseg_tools.fpga.harness import Harness
from latticeseg_tools.fpga.resources import Resources
from latticeseg_tools.fpga.routing import read_clocks
from latticeseg_tools.fpga.synthesis import synthesize
from latticeseg_tools.output.ownership import Ownership

SMALL = ["--classes", 2, "--channels", 1, "--stages", 1, "--max-width", 64]
ICE40_PREAMBLE = bytes.fromhex("7eaa997e")


class Accumulator(Elaboratable):
    """Stands in for a core where only the flow is under test."""

    def __init__(self, bits=24):
        self.i, self.o = Signal(bits), Signal(bits)
        self.inputs, self.outputs = {"i": self.i}, {"o": self.o}

    def elaborate(self, platform):
        m = Module()
        total = Signal(len(self.o), reset_less=True)
        m.d.sync += total.eq(total + self.i)
        m.d.comb += self.o.eq(total)
        return m


class Ram(Elaboratable):
    def __init__(self):
        self.i, self.o = Signal(32), Signal(16)
        self.inputs, self.outputs = {"i": self.i}, {"o": self.o}

    def elaborate(self, platform):
        m = Module()
        m.submodules.ram = ram = memory.Memory(shape=16, depth=256, init=[], attrs=BLOCK_RAM)
        write, read = ram.write_port(), ram.read_port()
        m.d.comb += [Cat(write.data, write.addr, read.addr).eq(self.i), write.en.eq(1), self.o.eq(read.data)]
        return m


def test_a_ram_with_no_collisions_gets_no_logic_for_them(tmp_path):
    small = target.Target.of("icebreaker")
    assert synthesize(Harness(Ram()), small.board.platform(), small.chip.family, tmp_path) == Resources(
        brams=1
    )


def test_a_bitstream(cli, tmp_path):
    folder = tmp_path / "my build"
    cli("verilog", *SMALL, "--cost-unit", "tables", "--compact", "-o", folder)
    shipped = (folder / "latticeseg_core.v").read_text()
    report = cli("build", "--board", "icebreaker", *SMALL, "-o", folder, "--json").report
    assert report["bitstream"] == str(folder / "latticeseg_top.bin")
    assert ICE40_PREAMBLE in (folder / "latticeseg_top.bin").read_bytes()[:64]
    assert report["met"] and report["fmax_mhz"] >= 12
    assert report["program"] == f"iceprog '{report['bitstream']}'"
    assert (folder / "latticeseg_top.core.v").read_text() == shipped
    assert "read_verilog latticeseg_top.core.v" in (folder / "latticeseg_top.ys").read_text()

    estimated = cli("estimate", "--board", "icebreaker", *SMALL, "--json").report
    assert (estimated["brams"], estimated["dsps"]) == (report["brams"], report["dsps"])
    for resource in ("luts", "ffs"):
        assert estimated[resource] == pytest.approx(report[resource], rel=0.1)


def test_a_missed_clock_shows_its_path_and_leaves_no_bitstream(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(target, "_harness", lambda design: Harness(Accumulator()))
    with files.overseen(Ownership()):
        files.write_text(tmp_path / "latticeseg_top.bin", "an earlier build's")
    (tmp_path / "notes.txt").write_text("mine")
    ran = cli(
        "build",
        "--board",
        "icebreaker",
        "--core-only",
        *SMALL,
        "--mhz",
        900,
        "--seed",
        2**32 - 1,
        "-o",
        tmp_path,
    )
    assert ran.status == 1 and "MISSES 900 MHz" in ran.out and "critical path" in ran.out
    # The harness adds none of its own registers to the count, and none of the core's is lost.
    assert " 24 of " in next(line for line in ran.out.splitlines() if "flip-flops" in line)
    assert "core." in ran.out.partition("critical path")[2]
    assert not list(tmp_path.glob("*.bin"))
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert "Max frequency" in (tmp_path / "latticeseg_top.nextpnr.log").read_text()


@pytest.mark.parametrize("interrupted", [False, True])
def test_a_failed_tool_leaves_its_log_and_an_interrupt_changes_nothing(tmp_path, interrupted):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    small = target.Target.of("icebreaker")
    broken = dataclasses.replace(small.chip.family, synthesize="no_such_pass")
    small = dataclasses.replace(small, chip=dataclasses.replace(small.chip, family=broken))
    top = interrupt if interrupted else lambda design: Harness(Accumulator())
    (tmp_path / "latticeseg_top.bin").write_text("an earlier build's")
    with pytest.raises(KeyboardInterrupt if interrupted else LatticesegError) as raised:
        flow.build(dataclasses.replace(small, top=top), Design.of(Params()), tmp_path)
    left = {path.name for path in tmp_path.iterdir()}
    if interrupted:
        assert left == {"latticeseg_top.bin"}
    else:
        assert "no_such_pass" in str(raised.value)
        assert "latticeseg_top.yosys.log" in left and "latticeseg_top.bin" not in left


def test_a_build_in_an_ip_folder_leaves_its_files_alone(cli, tmp_path, monkeypatch):
    def fail(*arguments):
        raise ToolFailed("yosys failed")

    cli("verilog", *SMALL, "--classes", 3, "-o", tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr(synthesis, "run_tool", fail)
    assert cli("build", "--board", "icebreaker", *SMALL, "-o", tmp_path).status == 2
    assert all(path.read_bytes() == content for path, content in before.items())
    assert "classes=2" in (tmp_path / "latticeseg_top.core.v").read_text()


class Skewed(Accumulator):
    """Its second register's clock comes late, through a chain of LUTs."""

    def elaborate(self, platform):
        m = Module()
        m.domains.late = late = ClockDomain(reset_less=True, local=True)
        clock, first = ClockSignal(), Signal.like(self.i, reset_less=True)
        for _ in range(6):
            clock, before = Signal(), clock
            m.submodules += Instance("SB_LUT4", a_keep=1, p_LUT_INIT=Const(2, 16), i_I0=before, o_O=clock)
        m.d.comb += late.clk.eq(clock)
        m.d.sync += first.eq(self.i)
        m.d.late += self.o.eq(self.o + first)
        return m


def test_a_hold_violation_fails_the_build(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(target, "_harness", lambda design: Harness(Skewed(4)))
    ran = cli("build", "--board", "icebreaker", "--core-only", *SMALL, "-o", tmp_path)
    assert ran.status == 1 and "HOLD VIOLATIONS" in ran.out and "MISSES" not in ran.out
    assert not list(tmp_path.glob("*.bin"))


class Multiplier(Accumulator):
    def elaborate(self, platform):
        m = Module()
        m.d.sync += self.o.eq(self.i[: len(self.i) // 2] * self.i[len(self.i) // 2 :])
        return m


def test_a_path_through_a_gowin_multiplier_limits_the_clock(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(target, "_harness", lambda design: Harness(Multiplier()))
    words = ["--board", "tangnano9k", "--core-only", "--mhz", 100, *SMALL, "-o", tmp_path, "--json"]
    report = cli("build", *words).report
    (claimed,) = json.loads((tmp_path / "latticeseg_top.timing.json").read_text())["fmax"].values()
    assert report["dsps"] == 1 and 50 < report["fmax_mhz"] < 1000 / 11.3 and claimed["achieved"] > 100
    assert not report["met"] and not report["bitstream"]
    assert any("DOUT" in hop["net"] for hop in report["critical_path"]["hops"])


@pytest.mark.parametrize("chip", ["iCE40HX8K", "LFE5U-12F-8"])
def test_a_chip_alone_is_routed_and_gets_no_bitstream(cli, tmp_path, monkeypatch, chip):
    monkeypatch.setattr(target, "_harness", lambda design: Harness(Multiplier(12)))
    report = cli("build", "--chip", chip, "--mhz", 20, *SMALL, "-o", tmp_path, "--json").report
    assert report["met"] and report["target_mhz"] == 20 and report["bitstream"] is None
    assert report["dsps"] == chip.startswith("LFE") and not list(tmp_path.glob("*.bi[nt]"))


class Blinker(Elaboratable):
    """Uses every pin that a board's top level does."""

    def __init__(self, board):
        self.board = board

    def elaborate(self, platform):
        m = Module()
        chassis = Chassis(m, self.board, platform)
        chassis.start(chassis.oscillator)
        received = chassis.input("uart:0.rx")
        chassis.output("uart:0.tx", received)
        chassis.show(received, received, received)
        return m


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tangnano9k", "ecpix5", "ulx3s"])
def test_the_tools_take_the_corrected_pins(name, tmp_path):
    whole = target.Target.of(name, "board")
    blinking = dataclasses.replace(whole, top=lambda design: Blinker(whole.board))
    assert flow.build(blinking, Design.of(Params()), tmp_path).bitstream.stat().st_size


def test_a_path_through_an_ice40_multiplier_limits_the_clock():
    def path(start, end, ns):
        step = {"type": "routing", "net": "n", "delay": ns, "to": {"cell": "c", "port": "p"}}
        return {"from": f"posedge {start}", "to": f"posedge {end}", "path": [step]}

    unclocked = "$PACKER_GND_NET_$glb_clk"
    paths = [path("clk", "clk", 25), path("clk", unclocked, 10), path(unclocked, "clk", 28.7)]
    (clock,) = read_clocks({"fmax": {"clk": {"achieved": 40, "constraint": 30}}, "critical_paths": paths})
    assert clock.fmax_mhz == 20 and not clock.met


def test_what_cannot_fit_is_refused_before_synthesis(cli, tmp_path):
    ran = cli("build", "--board", "icebreaker", "--stages", 32, "-o", tmp_path / "out")
    assert ran.refused("block RAMs of 30", "nearest that fits has --stages")
    assert not (tmp_path / "out").exists()


def test_an_output_that_is_a_file_is_refused(cli, tmp_path):
    (tmp_path / "out").write_text("mine")
    assert cli("build", "--board", "ulx3s", "-o", tmp_path / "out").refused("not a folder")
    assert (tmp_path / "out").read_text() == "mine"


def test_the_vivado_project_holds_none_of_the_users_text(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(target, "_harness", lambda design: Harness(Accumulator()))
    folder = tmp_path / "a [exit] $b {c"
    report = cli("build", "--board", "arty", "--core-only", "--mhz", 125, "-o", folder, "--json").report
    assert (report["ffs"], report["bitstream"], report["fmax_mhz"]) == (24, None, None)
    script = (folder / "latticeseg_top.tcl").read_text()
    assert (
        "-part xc7a35ticsg324-1L" in script
        and "create_clock -period 8.000 [get_ports clk100_0__io]" in script
    )
    assert 'LOC E3 [get_ports "clk100_0__io"]' in (folder / "latticeseg_top.xdc").read_text()
    for suffix in ("tcl", "xdc", "v"):
        text = (folder / f"latticeseg_top.{suffix}").read_text()
        assert "[exit]" not in text and str(tmp_path) not in text


@pytest.mark.slow
@pytest.mark.parametrize("words", ["icebreaker", "ulx3s", "ecpix5", "tangnano9k", "ulx3s --demo"])
def test_each_boards_default_design_meets_its_clocks(cli, tmp_path, words):
    report = cli("build", "--board", *words.split(), "-o", tmp_path, "--json").report
    assert report["met"] and report["bitstream"]
    timing = json.loads((tmp_path / "latticeseg_top.timing.json").read_text())
    assert all(clock["achieved"] >= clock["constraint"] for clock in timing["fmax"].values())
    estimated = cli("estimate", "--board", *words.split(), "--json").report
    assert (estimated["brams"], estimated["dsps"]) == (report["brams"], report["dsps"])
