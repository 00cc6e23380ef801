"""The IP folder of a taught model."""

import dataclasses
import html
import runpy
import subprocess

import numpy as np
import pytest
from PIL import Image

import latticeseg
from latticeseg import storage
from latticeseg.images import read_labels
from latticeseg_sim.backends.bench import CoreBench
from latticeseg_sim.compiled import compile_verilog
from latticeseg_sim.oracle import input_beats
from latticeseg_tools.cli import main

NAME = "latticeseg_core"
OPTIONS = {"stages": 1, "max_width": 40, "table_bits": 3, "reject": 8}
FLAGS = [word for name, value in OPTIONS.items() for word in ("--" + name.replace("_", "-"), str(value))]
NAMES = ("belt", 'a | "b" */ <i>\\ ??/\né"""')
STRIPES = np.tile(np.arange(40) // 10, (24, 1))
COLOURS = np.array([[40, 40, 40], [220, 30, 30], [30, 200, 60], [200, 200, 220]])
PHOTO = np.random.default_rng(0).normal(COLOURS[STRIPES], 6).clip(0, 255).astype(np.uint8)
FOREIGN = PHOTO.copy()
FOREIGN[8:16, 12:18] = 20, 20, 250


def taught(labels):
    model = latticeseg.train(PHOTO, truth=np.array(labels)[STRIPES], shading="off")
    return dataclasses.replace(model, names=NAMES)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ip")
    storage.save_model(folder / "model.json", taught([3, 70, 70, 3]))
    words = "--model", str(folder / "model.json"), "--size", "40x24", "--statistics"
    assert main(["verilog", "-o", str(folder), *words, *FLAGS]) == 0
    return folder


def test_the_table_holds_from_reset_and_another_loads_within_a_frame(cli, made, tmp_path):
    storage.save_model(tmp_path / "other.json", taught([3, 3, 70, 70]))
    again = "--config", made / f"{NAME}.toml", "--model", tmp_path / "other.json"
    assert cli("verilog", "-o", tmp_path, *again).status == 0
    bench = CoreBench(compile_verilog((made / f"{NAME}.v").read_text(), NAME))
    driver = runpy.run_path(made / f"{NAME}.py")
    core, beats = driver["Core"](bench.read, bench.write), input_beats(FOREIGN, latticeseg.Params())

    def labels():
        return bench.receive(len(beats)).data.reshape(STRIPES.shape)

    bench.send(beats[:300])
    bench.wait(bench.source, 300, "the top of the frame")
    core.configure(label_0=9, **driver["table_settings"](tmp_path / f"{NAME}_table.inc"))
    bench.send(beats[300:])
    first = labels()
    assert first[12, 5::10].tolist() == [3, 255, 70, 3]
    fixed = latticeseg.segment(FOREIGN, engine="fixed", model=taught([3, 70, 70, 3]), **OPTIONS)
    assert np.array_equal(first, fixed.labels)
    bench.simulator.run(50)
    assert [each["count"] for each in core.statistics()] == [(first == label).sum() for label in (3, 70, 255)]
    bench.send(beats)
    assert labels()[2, 5::10].tolist() == [9, 9, 70, 70]
    bench.reset()
    bench.send(beats)
    assert np.array_equal(labels(), first)
    with pytest.raises(ValueError, match="512 words"):
        core.configure(table=[0] * 511)


def test_names_stay_text_and_c_loads_the_table(made, tmp_path):
    assert runpy.run_path(made / f"{NAME}.py")["CLASS_NAMES"] == (*NAMES, "rejected")
    (row,) = (
        line for line in (made / f"{NAME}.md").read_text().splitlines() if line.startswith("| 1 | 70 |")
    )
    cell = row.split("|")[3].strip()
    assert html.unescape(cell) == NAMES[1] and not set(cell) & set("<*\\")
    (tmp_path / "main.c").write_text(f"""
        #include <stdio.h>
        #include "{NAME}.h"
        static const uint32_t table[] = {{
        #include "{NAME}_table.inc"
        }};
        int main(void) {{
            static uint32_t port[1024];
            const char *names[] = LATTICESEG_CORE_CLASS_NAMES;
            const unsigned labels[] = LATTICESEG_CORE_CLASS_LABELS;
            {NAME}_set_table((uintptr_t)port, table);
            printf("%u %s", labels[1], names[1]);
            return port[LATTICESEG_CORE_TABLE_WORD / 4] != table[511];
        }}
    """)
    strict = "-std=c99", "-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"
    subprocess.run(["cc", *strict, f"-I{made}", "main.c", "-o", "main"], cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "main").decode() == f"70 {NAMES[1]}"


@pytest.mark.slow
@pytest.mark.parametrize("flags", [["--coarse", "4"], ["--no-model", "--pricing", "input", "--reject", "0"]])
def test_the_bench_and_the_lint_pass(cli, made, tmp_path, flags):
    assert cli("verilog", "-o", tmp_path, "--config", made / f"{NAME}.toml", *flags).status == 0
    subprocess.run(["iverilog", "-g2005", f"{NAME}_tb.v", f"{NAME}.v"], cwd=tmp_path, check=True)
    assert b"PASS" in subprocess.check_output(["vvp", "a.out"], cwd=tmp_path)
    subprocess.run(["verilator", "--lint-only", f"{NAME}.v"], cwd=tmp_path, check=True)


@pytest.mark.slow
@pytest.mark.parametrize("flags", [["--coarse", "2"], ["--pricing", "gaussians"]])
def test_the_rtl_engine_gives_the_user_s_labels(cli, made, tmp_path, flags):
    Image.fromarray(FOREIGN).save(tmp_path / "in.png")
    for engine in ("fixed", "rtl"):
        same = "--model", made / "model.json", "--engine", engine, *FLAGS, *flags
        assert cli("segment", tmp_path / "in.png", "-o", tmp_path / f"{engine}.png", *same).status == 0
    labels = read_labels(tmp_path / "rtl.png")
    assert np.array_equal(labels, read_labels(tmp_path / "fixed.png"))
    # One Gaussian over two colours is wide enough to take in the foreign one.
    assert set(labels.flat) == ({3, 70} if "gaussians" in flags else {3, 70, 255})
