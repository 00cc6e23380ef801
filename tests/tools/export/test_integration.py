"""What takes a core into a design: constraints, the LiteX module, and the drivers' classes and records."""

import re
import runpy
import subprocess

import numpy as np
import pytest

from latticeseg.fixed.model import FixedModel
from latticeseg.fixed.objects import RECORD
from latticeseg.lattice.model import ClassModel
from latticeseg_hdl import timing
from latticeseg_sim.ip_folder import IpFolder
from latticeseg_tools.cli import main

NAME = "latticeseg_core"
FLAGS = "--camera --camera-bus dvp --pixel-format rgb565 --objects"
SMALL = "--classes 2 --stages 1 --size 9x7 --max-width 32"


def output(folder, *command):
    done = subprocess.run(command, cwd=folder, text=True, capture_output=True, timeout=200)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("ip")
    assert main(["verilog", "-o", str(made), *FLAGS.split(), *SMALL.split()]) == 0
    return made


def test_the_bench_checks_the_records(folder):
    output(folder, "iverilog", "-g2005", "-o", "bench", f"{NAME}_tb.v", f"{NAME}.v")
    assert re.search(r"PASS: \d+ beats and \d\d+ records", output(folder, "vvp", "bench"))
    (folder / "wrong.hex").write_text("1" + (folder / f"{NAME}_records.hex").read_text()[1:])
    wrong = f'-P{NAME}_tb.RECORDS="wrong.hex"'
    output(folder, "iverilog", "-g2005", wrong, "-o", "bench", f"{NAME}_tb.v", f"{NAME}.v")
    with pytest.raises(AssertionError, match="FAIL: line 1 of the records"):
        output(folder, "vvp", "bench")


def test_the_constraints_are_tcl_and_name_registers_that_exist(folder):
    stubs = "proc unknown args {puts $args; return 1}\nsource [lindex $argv 0]\n"
    (folder / "stubs.tcl").write_text(stubs)
    assert output(folder, "tclsh", "stubs.tcl", f"{NAME}.sdc").count("set_max_delay") == 2
    named = re.findall(
        r"get_cells .*?(camera/\S+)_reg\*", output(folder, "tclsh", "stubs.tcl", f"{NAME}.xdc")
    )
    verilog = (folder / f"{NAME}.v").read_text()
    modules = dict(re.findall(r"^module (\w+) (.*?)^endmodule", verilog, re.MULTILINE | re.DOTALL))
    assert len(named) == 4
    for *instances, register in (path.split("/") for path in named):
        text = modules[NAME]
        for instance in instances:
            text = modules[re.search(rf"(\w+) {instance} \(", text)[1]]
        assert re.search(rf"reg .*\b{register}\b", text)


def test_c_loads_a_class_as_the_fixed_engine_rounds_it_and_reads_records(folder):
    rng = np.random.default_rng(0)
    means, sigmas = rng.uniform(0, 255, (40, 3)), np.exp(rng.uniform(-1, 6, (40, 3)))
    rows = ", ".join("{{{}, {}, {}}}".format(*row) for row in np.vstack([means, sigmas]).tolist())
    offsets = " && ".join(
        f"offsetof(struct {NAME}_record, {n}) == {RECORD.fields[n][1]}" for n in RECORD.names
    )
    (folder / "main.c").write_text(f"""
        #include <stddef.h>
        #include <stdio.h>
        #include "{NAME}.h"
        int main(void) {{
            static const double rows[][3] = {{{rows}}}, bright[] = {{0, 0, 256}};
            static uint32_t words[1024];
            uintptr_t base = (uintptr_t)words;
            if ({NAME}_set_class(base, 2, rows[0], rows[40]) || {NAME}_set_class(base, 1, bright, rows[40]))
                return 1;
            for (unsigned n = 0; n < 40; n++) {{
                {NAME}_set_class(base, 1, rows[n], rows[40 + n]);
                for (unsigned word = 0; word < 7; word++)
                    printf("%u\\n", (unsigned)words[LATTICESEG_CORE_MEAN_1_0 / 4 + word]);
            }}
            return !({offsets} && sizeof(struct {NAME}_record) == 32);
        }}
    """)
    output(folder, "cc", "-std=c99", "-Wall", "-Wconversion", "-Werror", "main.c", "-o", "main")
    written = np.array(output(folder, "./main").split(), int).reshape(40, 7)
    model = FixedModel.quantize(ClassModel(means, sigmas**2), IpFolder.open(folder).design.formats)
    assert np.array_equal(written, np.column_stack([model.means, model.scales, model.offsets]))


def test_python_reads_records(folder):
    sent = np.array([(7, 4, 300, 2, 9, -5, 2**32 - 1, 2**40, -(2**41))], RECORD)
    (record,) = runpy.run_path(folder / f"{NAME}.py")["records"](sent.tobytes())
    assert record._asdict() == dict(zip(RECORD.names, sent[0].tolist(), strict=True))


def test_the_litex_module_joins_every_port_at_its_width(folder):
    from litex.build.generic_platform import GenericPlatform
    from migen import Instance

    core = runpy.run_path(folder / f"{NAME}_litex.py")["Core"](platform := GenericPlatform("", []))
    (instance,) = (each for each in core._fragment.specials if isinstance(each, Instance))
    head = (folder / f"{NAME}.v").read_text().partition(");\n")[0]
    ports = re.findall(r"(input|output) +wire (?:\[(\d+):0\] )?(\w+)", head)
    joined = {item.name: (type(item).__name__.lower(), len(item.expr)) for item in instance.items}
    assert joined == {name: (way, int(top or 0) + 1) for way, top, name in ports}
    assert instance.get_io("m_axis_video_tuser") is core.source.first
    assert instance.get_io("m_axis_objects_tlast") is core.objects.last
    assert instance.get_io("s_axi_ctrl_arready") is core.bus.ar.ready
    assert platform.sources[0][0] == str(folder / f"{NAME}.v")


def test_the_datasheet_says_what_small_frames_cost(folder):
    rate = 32 * 32 / timing.frame_period(IpFolder.open(folder).design.params, 32, 32)
    assert rate < 0.9 and f"32×32 runs at {rate:.2f} pixels a clock." in (folder / f"{NAME}.md").read_text()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--pixel-format rgb565 --channels 1", "rgb565 has channels 3"),
        ("--pixel-format yuv422 --pixel-bits 10", "yuv422 has pixel_bits 8"),
        ("--pixel-format nv12", "one of native, rgbx"),
        ("--pixel-format rgbx --core regularizer", "takes no pixels"),
        ("--camera --camera-bus dvp", "rgb565 or yuv422"),
        ("--camera --camera-bus dvp --pixel-format rgbx", "rgb565 or yuv422"),
        ("--overlay --palette", "two kinds of output"),
        ("--overlay --core frame", "stream core"),
        ("--line-scan --core frame", "endless"),
        ("--line-scan --adapt", "no sums"),
    ],
)
def test_impossible_ports_get_one_line(cli, tmp_path, flags, cause):
    assert cli("verilog", "-o", tmp_path / "ip", *flags.split()).refused(cause)
