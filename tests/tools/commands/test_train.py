import csv
import json

import numpy as np
import pytest
from PIL import Image

from latticeseg.images import read_labels
from latticeseg.storage import load_model

X = np.indices((40, 60))[1]
TRUTH = np.array([4, 9], np.uint8)[X // 30]


@pytest.fixture(autouse=True)
def pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("photos", "strokes"):
        (tmp_path / folder).mkdir()
    for seed, name in enumerate("ab"):
        photo = np.random.default_rng(seed).normal(20 * TRUTH, 6).astype(np.uint8)
        Image.fromarray(photo).save(f"photos/{name}.png")
        Image.fromarray(TRUTH * (X % 10 == 5)).save(f"strokes/{name}.png")


@pytest.mark.parametrize("names", ['belt,"ripe, red"', '"9=ripe, red",4=belt'])
def test_a_folder_teaches_numbers_and_names_that_reach_every_file(cli, tmp_path, names):
    ran = cli("train", "photos", "--marks", "strokes", "--names", names, "-o", "m.json", "--json")
    assert (ran.status, ran.err) == (0, "")
    assert (ran.report["labels"], ran.report["pixels"]) == ([4, 9], [240, 240])
    assert ran.report["confusion"] == [[1, 0], [0, 1]]
    cli("segment", "photos/a.png", "--model", "m.json", "-o", "l.png", "--object-table", "o.csv")
    assert (read_labels("l.png") == TRUTH).all()
    rows = csv.DictReader((tmp_path / "o.csv").read_text().splitlines())
    named = {"4": "belt", "9": "ripe, red"}
    assert {row["label"]: row["name"] for row in rows} == named
    with Image.open("l.png") as labels:
        assert json.loads(labels.text["Description"])["names"] == named


def test_strokes_may_lie_beside_some_of_the_images(cli, tmp_path):
    (tmp_path / "strokes/a.png").rename("photos/a_marks.png")
    ran = cli("train", "photos", "--marks", "photos", "-o", "m.json", "--json")
    assert ran.report["pixels"] == [120, 120] and "passed over 1 image" in ran.err and "b.png" in ran.err


def test_one_image_and_its_label_map(cli):
    Image.fromarray(TRUTH - 4).save("truth.png")
    ran = cli("train", "photos/a.png", "--truth", "truth.png", "-o", "m.json", "--lanes", 2)
    assert "2 classes from 1 image" in ran.out and "--lanes has no effect" in ran.err
    cli("segment", "photos/b.png", "--model", "m.json", "-o", "l.png")
    assert (read_labels("l.png") == TRUTH - 4).all()


def test_the_classes_are_those_that_the_pixel_format_leaves(cli):
    Image.fromarray(np.where(TRUTH == 4, 7, 248).astype(np.uint8)).convert("RGB").save("flat.png")
    ran = cli("train", "flat.png", "--marks", "strokes/a.png", "--pixel-format", "rgb565", "-o", "m.json")
    assert (ran.status, ran.err) == (0, "")
    np.testing.assert_allclose(load_model("m.json").means, [[0, 4, 0], [255, 251, 255]], atol=0.01)


def test_segment_takes_strokes_or_logits(cli):
    np.save("logits.npy", 5 * np.eye(10, dtype=np.float16)[:, TRUTH[::2, ::2]][None])
    for given in (["--marks", "strokes/a.png"], ["--logits", "logits.npy"]):
        assert cli("segment", "photos/a.png", "-o", "l.png", *given).status == 0
        assert (read_labels("l.png") == TRUTH).all()
        assert cli("segment", "photos/a.png", "-o", "l.png", "--engine", "rtl", *given).refused("no marks")
        assert cli("segment", "photos", "-o", "out/", *given).refused("one image")


def test_mistakes_get_one_line_and_write_nothing(cli, tmp_path):
    Image.fromarray(TRUTH[:20]).save("small.png")
    assert cli("train", "photos/a.png", "--marks", "small.png", "-o", "m.json").refused("small.png", "60×20")
    assert cli("train", "photos", "--marks", "small.png", "-o", "m.json").refused("name a folder")
    assert cli("train", "photos", "-o", "m.json").refused("--marks")
    assert cli("train", "photos", "--marks", "strokes", "-o", "strokes/a.png").refused("strokes/a.png")
    assert not (tmp_path / "m.json").exists()
