"""A core's config brings its class model and size to every command."""

from pathlib import Path

import numpy as np
import pytest

from latticeseg import storage
from latticeseg.classes.anchored import AnchoredModel
from latticeseg.images import read_labels, write_image
from latticeseg.params import Params
from latticeseg_tools.commands import build, cosim

MEANS = [[10.0], [90.0]]
CONFIG = ("--config", "ip/core.toml")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    storage.save_model("ip/model.json", AnchoredModel(np.array(MEANS), np.full((2, 1), 25.0)))
    table = {"size": "24x10", "model": "model.json"}
    storage.save_config("ip/core.toml", Params(classes=2, stages=1, max_width=64), verilog=table)
    write_image("bright.png", np.repeat(np.uint8([100, 200]), 8)[None].repeat(8, 0))


def test_segment_takes_the_model_unless_told_to_fit(cli):
    def found(*flags):
        assert cli("segment", "bright.png", "-o", "out/", *CONFIG, *flags).status == 0
        return np.unique(read_labels("out/bright.png")).tolist()

    assert found() == [1]
    assert found("--no-model") == found("--shared-model") == [0, 1]


@pytest.mark.parametrize(
    ("command", "worker", "line", "size"),
    [
        (cosim, "Job", "cosim bright.png", (16, 8)),
        (cosim, "Job", "cosim --regression", (24, 10)),
        (build, "build", "build --board ulx3s -o out", (24, 10)),
    ],
)
def test_the_core_that_is_checked_or_built_has_the_model(cli, monkeypatch, command, worker, line, size):
    def stop(target=None, design=None, *ignored, **more):
        raise InterruptedWork(design)

    class InterruptedWork(Exception):
        pass

    monkeypatch.setattr(command, worker, stop)
    with pytest.raises(InterruptedWork) as stopped:
        cli(*line.split(), *CONFIG)
    (design,) = stopped.value.args
    assert design.model.means.tolist() == MEANS and (design.width, design.height) == size


def test_estimate_describes_that_core(cli):
    report = cli("estimate", *CONFIG, "--json").report
    assert (report["width"], report["height"], report["design"]["channels"]) == (24, 10, 1)
    assert cli("estimate", *CONFIG, "--max-width", 16, "--json").report["width"] == 16


def test_a_model_that_is_gone_is_not_passed_over(cli):
    Path("ip/model.json").unlink()
    assert cli("compare", "bright.png", *CONFIG).refused("ip/model.json")
