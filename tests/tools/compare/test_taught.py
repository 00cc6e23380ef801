"""A taught model: the user's own labels and names, rejects, and the colour table's loss."""

import base64
import collections
import dataclasses
import json
import re
import zlib
from pathlib import Path

import numpy as np
import pytest
from skimage import data

import latticeseg
from latticeseg.images import write_image, write_labels
from latticeseg.storage import save_model
from latticeseg_tools.compare.truth import best_pairs

PHOTO = data.astronaut()[::8, ::8]
TRUTH = np.array([7, 44, 300])[(PHOTO[..., 0] > 110).astype(int) + (PHOTO[..., 2] > 150)]


@pytest.fixture(scope="module")
def model():
    return latticeseg.train(PHOTO, truth=TRUTH, names={44: "<suit>"}, pricing="colours", shading="off")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    write_image("photo.png", PHOTO)
    write_labels("truth.png", TRUTH)
    save_model("model.json", model)


def test_the_report_has_the_users_labels_and_the_rejects(cli, model):
    flags = ("--model", "model.json", "--reject", 1.5, "--truth", "truth.png", "-o", "page.html")
    report = cli("compare", "photo.png", *flags, "--json").report
    floating, fixed = (
        latticeseg.segment(PHOTO, model=model, reject=1.5, engine=engine).labels
        for engine in ("float", "fixed")
    )
    assert report["differing"] == np.count_nonzero(floating != fixed) > 0
    classes = {
        each["label"]: (each["name"], each["pixels"]) for each in report["totals"]["agreement"]["classes"]
    }
    names = {7: "", 44: "<suit>", 255: "rejected", 300: ""}
    assert classes == {label: (name, np.count_nonzero(floating == label)) for label, name in names.items()}
    assert classes[255][1] > 0 and report["truth"]["fixed_error"] == pytest.approx(np.mean(fixed != TRUTH))

    page = Path("page.html").read_text()
    shown = json.loads(re.search(r'<script type="application/json">(.*?)</script>', page)[1])
    *_, change, last = (
        np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8) for text in shown["frames"]
    )
    assert np.array_equal(np.take(shown["labels"], last), np.ravel([floating, fixed]))
    assert np.mean(change == 0) > 0.9 and "44 &lt;suit&gt;" in page and "5-bit colour table" in page


def test_a_coarse_table_is_a_cause_of_its_own(cli):
    def causes(bits):
        flags = ("--model", "model.json", "--table-bits", bits, "--cost-bits", 10)
        return cli("compare", "photo.png", *flags, "--json").report["totals"]["causes"]

    coarse, fine = causes(2), causes(6)
    assert coarse["colour table"]["changed"] > 5 * coarse["quantisation"]["changed"]
    assert coarse["colour table"]["changed"] > 5 * fine["colour table"]["changed"]
    assert "colour table" not in cli("compare", "photo.png", "--json").report["totals"]["causes"]


def test_rejects_take_no_true_label_from_a_class():
    overlaps = collections.Counter({(1, 1): 5, (1, 255): 9, (2, 2): 4})
    assert best_pairs(overlaps, rejects=True) == {1: 1, 2: 2}
    assert best_pairs(overlaps + collections.Counter({(9, 255): 3}), rejects=True) == {1: 1, 2: 2, 9: 255}
    assert best_pairs(overlaps) == {1: 255, 2: 2}


@pytest.mark.slow
def test_a_sweep_tries_tables_that_are_larger_than_the_chip(cli, model):
    save_model("model.json", dataclasses.replace(model, labels=(1, 2, 3)))  # No core has the label 300.
    flags = ("--model", "model.json", "--reject", 4, "--stages", 1, "--min-agreement", 90)
    swept = cli("compare", "photo.png", *flags, "--sweep", "-o", "page.html", "--json").report["sweep"]
    dearest = swept["designs"][-1]
    assert dearest["widths"]["table_bits"] == 6 and dearest["price"] > 1
    assert f"{100 * dearest['price']:.2f}%" in Path("page.html").read_text()
