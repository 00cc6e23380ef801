"""Files that released versions wrote must open whole. Each folder is one format version, never edited."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pytest

import latticeseg
from latticeseg.storage import load_config, load_model

V1 = Path(__file__).with_name("v1")
ROWS, COLUMNS = np.mgrid[:48, :64]
SPOTS = np.hypot(ROWS % 24 - 12, COLUMNS % 32 - 16) < 7
SCENES = {
    "colour.json": np.where(SPOTS[..., None], [200, 170, 60], [40, 70, 110]).astype(np.uint8),
    "deep.json": (300 + 500 * SPOTS).astype(np.uint16),
    "float.json": (100 + 20 * SPOTS).astype(np.float32),
}


@pytest.mark.parametrize("name", SCENES)
@pytest.mark.parametrize("engine", ["float", "fixed"])
def test_a_model_keeps_its_classes(name, engine):
    model, saved = load_model(V1 / name), json.loads((V1 / name).read_text())["classes"]
    assert model.means.tolist() == [each["mean"] for each in saved]
    assert model.variances.tolist() == [each["variance"] for each in saved]
    assert (latticeseg.segment(SCENES[name], model=model, engine=engine).labels == SPOTS).mean() > 0.99


@pytest.mark.parametrize("path", sorted(V1.glob("*.toml")), ids=lambda path: path.name)
def test_a_config_keeps_every_option(path):
    saved = {
        key: value
        for key, value in tomllib.loads(path.read_text()).items()
        if key not in ("version", "verilog")
    }
    params = latticeseg.Params.create(**load_config(path))
    assert {name: getattr(params, name) for name in saved} == saved


def test_a_cores_config_makes_its_core_again(cli, tmp_path):
    report = cli("verilog", "--config", V1 / "latticeseg_core.toml", "-o", tmp_path, "--json").report
    assert [report[name] for name in ("width", "height", "classes", "stages")] == [64, 48, 2, 2]
    assert np.allclose(
        load_model(tmp_path / "latticeseg_core_model.json").means,
        load_model(V1 / "latticeseg_core_model.json").means,
    )


def test_a_config_of_the_papers_preset_still_is_that_preset():
    saved = latticeseg.Params.create(**load_config(V1 / "paper.toml"))
    # The network stays the one that the config names, which the hardware has.
    assert saved == latticeseg.Params.create(
        "paper", classes=2, method="boundary", regularize=0, network="hopfield"
    )
