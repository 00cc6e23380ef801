"""The searches on a model with a colour table and its own label numbers."""

import numpy as np
import pytest
from PIL import Image

from latticeseg import storage, train


@pytest.fixture
def taught(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stripes = np.tile(np.arange(48) // 16, (32, 1))
    colours = np.array([[220, 30, 30], [120, 120, 40], [30, 200, 60]])
    photo = np.random.default_rng(0).normal(colours[stripes], 8).clip(0, 255).astype(np.uint8)
    Image.fromarray(photo).save("photo.png")
    storage.save_model("model.json", train(photo, truth=np.array([5, 9, 5])[stripes], shading="off"))
    return "--model", "model.json", "--board", "icebreaker"


def test_explore_chooses_the_table_s_bits(cli, taught):
    ran = cli("explore", "photo.png", *taught, "--video", "320x240p30", "--stages", 1, "--json")
    assert ran.report["met"] and ran.report["chosen"]["options"]["table_bits"] == 3


def test_a_table_that_is_too_large_leads_to_bits_that_fit(cli, taught):
    ran = cli("estimate", *taught, "--stages", 1)
    assert "--table-bits 4" in ran.out + ran.err
