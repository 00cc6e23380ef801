"""The IP folder of an unevenly lit picture."""

import runpy
import subprocess

import numpy as np
import pytest
from PIL import Image
from skimage import data

import latticeseg
from latticeseg.images import read_labels
from latticeseg_hdl.design import Design
from latticeseg_sim.backends.bench import CoreBench
from latticeseg_sim.backends.playback import play
from latticeseg_sim.checking.regression import regression
from latticeseg_sim.checking.verdict import judge
from latticeseg_sim.compiled import compile_verilog
from latticeseg_sim.oracle import input_beats
from latticeseg_tools.cli import main

NAME = "latticeseg_core"
OPTIONS = {"classes": 2, "stages": 1, "lanes": 2, "max_width": 128}
FLAGS = [word for name, value in OPTIONS.items() for word in ("--" + name.replace("_", "-"), str(value))]
PAGE = np.ascontiguousarray(data.page()[::2, ::3])
OTHER = np.ascontiguousarray(PAGE[:60, ::-1])


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ip")
    Image.fromarray(PAGE).save(folder / "page.png")
    assert main(["verilog", "-o", str(folder), "--fit", str(folder / "page.png"), *FLAGS]) == 0
    return folder


@pytest.fixture(scope="module")
def fitted():
    result = latticeseg.segment(PAGE, engine="fixed", **OPTIONS)
    assert result.shading is not None
    return result


@pytest.fixture
def bench(made):
    return CoreBench(compile_verilog((made / f"{NAME}.v").read_text(), NAME))


def test_a_field_holds_from_reset_and_another_loads_within_a_frame(made, fitted, bench):
    driver = runpy.run_path(made / f"{NAME}.py")
    core, page = driver["Core"](bench.read, bench.write), input_beats(PAGE, fitted.params)
    other = latticeseg.segment(OTHER, engine="fixed", model=fitted.model, **OPTIONS)
    field, cell = other.shading, driver["shading_cell"](128, 60)

    bench.send(page[:1000])
    bench.wait(bench.source, 1000, "the top of the page")
    core.configure(height=60, **driver["shading_settings"](field.grounds, field.gains, field.level, cell))
    bench.send(page[1000:])
    assert np.array_equal(bench.receive(len(page)).data.reshape(PAGE.shape), fitted.labels)
    bench.send(input_beats(OTHER, fitted.params))
    assert np.array_equal(bench.receive(OTHER.size // 2).data.reshape(OTHER.shape), other.labels)
    bench.reset()
    bench.send(page)
    assert np.array_equal(bench.receive(len(page)).data.reshape(PAGE.shape), fitted.labels)

    with pytest.raises(ValueError, match="at most"):
        core.configure(shading=[0] * 5000)
    with pytest.raises(ValueError, match="power of two"):
        driver["shading_settings"](field.grounds, field.gains, field.level, 24)


def test_the_core_passes_the_regression(fitted, bench):
    design = Design.of(fitted.params, PAGE.shape, fitted.model)
    scenario = regression(design, 0)
    verdict = judge(scenario, play(scenario.finish(), bench))
    assert verdict.passed, verdict.complaints()


def test_the_header_lays_out_a_field_as_the_datasheet_says(made, tmp_path):
    header = (made / f"{NAME}.h").read_text()
    store = "*(volatile uint32_t *)(base + address) = value;"
    (tmp_path / "main.c").write_text(f"""
        #include <stdio.h>
        {header.replace(store, '(void)base; printf("%u %u ", (unsigned)address, (unsigned)value);')}
        int main(void) {{
            const uint16_t grounds[] = {{1, 2, 3, 4, 5, 6}}, gains[] = {{11, 12, 13, 14, 15, 16, 1024}};
            const uint32_t words[] = {{8, 9}};
            if ({NAME}_set_shading(0, grounds, gains + 1, 2, 3, 4, 7) || {NAME}_set_shading(0, grounds, gains, 2, 3, 3, 7))
                return 1;
            {NAME}_load(0, LATTICESEG_CORE_SHADING_INDEX, words, 2);
            return !{NAME}_set_shading(0, grounds, gains, 2, 3, 4, 7);
        }}
    """)  # noqa: E501
    strict = "-std=c99", "-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"
    subprocess.run(["cc", *strict, "main.c", "-o", "main"], cwd=tmp_path, check=True)
    written = np.array(subprocess.check_output(tmp_path / "main").split(), int).reshape(-1, 2).tolist()
    nodes = [[0xB4, 1024 * n + 10 + n] for n in (1, 3, 2, 4, 5, 5, 6, 6)]
    settings = [[0xA0, 2], [0xA4, 3], [0xA8, 4], [0xAC, 7], [0xB0, 0]]
    assert written == [[0xB0, 0], [0xB4, 8], [0xB4, 9], *settings, *nodes]


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--no-control"], ["--size", "100x400"], ["--shading", "off"]])
def test_the_model_brings_its_field_and_the_bench_checks_it(cli, made, tmp_path, flags):
    ran = cli("verilog", "-o", tmp_path, "--model", made / f"{NAME}_model.json", *FLAGS, *flags, "--json")
    assert ran.report["shading"] == ("off" not in flags)
    assert ("__even_light" in (tmp_path / f"{NAME}.v").read_text()) == ran.report["shading"]
    assert cli("verilog", "-o", tmp_path / "again", "--config", tmp_path / f"{NAME}.toml").status == 0
    assert (tmp_path / "again" / f"{NAME}.v").read_text() == (tmp_path / f"{NAME}.v").read_text()
    subprocess.run(["iverilog", "-g2005", f"{NAME}_tb.v", f"{NAME}.v"], cwd=tmp_path, check=True)
    assert b"PASS" in subprocess.check_output(["vvp", "a.out"], cwd=tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--converge", "--max-height", "96"], ["--method", "boundary"]])
def test_the_rtl_engine_gives_each_image_its_own_field(cli, made, tmp_path, flags):
    (tmp_path / "in").mkdir()
    for name, image in (("page", PAGE), ("other", OTHER)):
        Image.fromarray(image).save(tmp_path / "in" / f"{name}.png")
    for engine in ("fixed", "rtl"):
        same = "--model", made / f"{NAME}_model.json", "--jobs", 1, *FLAGS, *flags
        assert (
            cli("segment", tmp_path / "in", "-o", f"{tmp_path / engine}/", "--engine", engine, *same).status
            == 0
        )
    pairs = list(zip(*(sorted((tmp_path / each).glob("*.png")) for each in ("fixed", "rtl")), strict=True))
    assert len(pairs) == 2 and all(np.array_equal(*map(read_labels, pair)) for pair in pairs)
