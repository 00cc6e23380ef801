from pathlib import Path

import numpy as np
import pytest
from skimage import data

import latticeseg
from latticeseg.images import write_image, write_labels
from latticeseg.storage import save_model
from latticeseg_tools.compare.samples import find_samples

PHOTOS = {"a": data.camera()[::12, ::12], "b": data.moon()[::16, ::12] // 2 + data.camera()[::16, ::12] // 2}
OPTIONS = {"classes": 2, "cost_bits": 1, "shading": "off"}
FLAGS = ["--classes", 2, "--cost-bits", 1, "--shading", "off", "--jobs", 1]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def truth_of(photo):
    """Dark is 255 and bright is 0, against the order of the classes. The top rows are 128."""
    truth = np.where(photo < 95, 255, 0).astype(np.uint8)
    truth[:3] = 128
    return truth


@pytest.fixture
def labelled():
    for (name, photo), ending in zip(PHOTOS.items(), ("_mask", "_GT"), strict=True):
        write_image(f"photos/{name}.png", photo)
        write_image(f"truth/{name}{ending}.png", truth_of(photo))
    return ["compare", "photos", "--truth", "truth", *FLAGS]


def iou_and_dice(photos, true, **options):
    found = np.concatenate(
        [latticeseg.segment(p, **options).labels[3:].ravel() == (true == 0) for p in photos]
    )
    wanted = np.concatenate([truth_of(photo)[3:].ravel() == true for photo in photos])
    return (found & wanted).sum() / (found | wanted).sum(), 2 * (found & wanted).sum() / (
        found.sum() + wanted.sum()
    )


def test_iou_and_dice_of_each_class_and_image(cli, labelled):
    report = cli(*labelled, "--ignore-label", 128, "-o", "r.html", "--json").report
    parts = [(report, PHOTOS.values()), *zip(report["images"], ([p] for p in PHOTOS.values()), strict=True)]
    page = Path("r.html").read_text()
    for part, photos in parts:
        assert [(each["label"], each["paired"]) for each in part["truth"]["classes"]] == [(0, 1), (255, 0)]
        for each, engine in (
            (each, engine) for each in part["truth"]["classes"] for engine in ("float", "fixed")
        ):
            scores = iou_and_dice(photos, each["label"], engine=engine, **OPTIONS)
            assert (each[f"{engine}_iou"], each[f"{engine}_dice"]) == pytest.approx(scores)
            assert all(f"{score:.4f}" in page for score in scores)
    assert report["truth"]["pixels"] == sum(photo[3:].size for photo in PHOTOS.values())
    assert report["truth"]["iou_loss"] != 0 and not report["notes"]
    assert "has 3 (0, 128, 255)" in cli(*labelled).out


def test_the_sweep_aims_at_a_loss_of_iou(cli, labelled):
    words = [*labelled, "--ignore-label", 128, "--method", "multiscan", "--delta", 0.25, "--stages", 2]
    options = OPTIONS | {"method": "multiscan", "delta": 0.25, "stages": 2}

    def loss(widths):
        ious = [
            [iou_and_dice(PHOTOS.values(), true, engine=engine, **options, **widths)[0] for true in (0, 255)]
            for engine in ("float", "fixed")
        ]
        return np.subtract(*ious).max()

    swept = cli(*words, "--sweep", "--max-iou-loss", "0.1%", "-o", "r.html", "--json").report["sweep"]
    best = swept["cheapest"]
    assert swept["min_agreement"] is None and best["iou_loss"] == pytest.approx(
        loss(best["widths"]), abs=1e-12
    )
    assert best["iou_loss"] <= 0.001 < min(loss(point["widths"]) for point in swept["narrower"])
    statuses = [
        cli(*words, *p["flags"].split(), "--max-iou-loss", 0.001).status for p in (best, swept["narrower"][0])
    ]
    assert statuses == [0, 1]


def test_a_models_labels_mean_the_same_in_every_image(cli):
    """Paired in each image, an empty belt that is all taken for a part would score perfectly."""
    parts = np.full((20, 20), 40, np.uint8)
    parts[5:15] = 200
    save_model("model.json", latticeseg.segment(parts, 2, shading="off").model)
    for name, image, truth in (("parts", parts, parts > 99), ("glare", parts[5:10], np.zeros((5, 20), bool))):
        write_image(f"photos/{name}.png", image)
        write_labels(f"truth/{name}.png", truth)
    report = cli(
        "compare", "photos", "--truth", "truth", "--model", "model.json", "--jobs", 1, "--json"
    ).report
    assert [image["truth"]["fixed_error"] for image in report["images"]] == [1, 0]
    assert [each["fixed_iou"] for each in report["truth"]["classes"]] == [200 / 300, 200 / 300]
    assert report["totals"]["causes"]["quantisation"]["wrong"] == 100


def test_colour_masks_that_lack_a_class_are_numbered_alike(cli):
    colours, bands = np.array([(0, 0, 0), (0, 200, 0), (200, 0, 0)], np.uint8), np.arange(30).repeat(9) // 10
    for name, labels in (("all", bands.reshape(30, 9)), ("some", bands.reshape(30, 9) & 2)):
        write_image(f"photos/{name}.png", (100 * labels).astype(np.uint8))
        write_image(f"truth/{name}.png", colours[labels])
    truth = cli("compare", "photos", "--truth", "truth", "--classes", 3, "--jobs", 1, "--json").report[
        "truth"
    ]
    assert [each["pixels"] for each in truth["classes"]] == [270, 90, 180]


@pytest.mark.parametrize(
    ("files", "truth", "pairs"),
    [
        ("p/a.jpg p/s/b.png t/a-label.tif t/s/b_gt.bmp", "t", "p/a.jpg t/a-label.tif p/s/b.png t/s/b_gt.bmp"),
        ("p/a.png t/a.bmp t/a.png t/a_mask.png", "t", "p/a.png t/a.png"),
        ("p/a.png p/a_mask.png p/b.jpg p/b_gt.png", "p", "p/a.png p/a_mask.png p/b.jpg p/b_gt.png"),
    ],
)
def test_truths_are_found_under_their_usual_names(files, truth, pairs):
    for name in files.split():
        write_image(name, np.zeros((2, 2), np.uint8))
    samples = find_samples([Path("p")], Path(truth))
    assert [str(path) for sample in samples for path in (sample.path, sample.truth_path)] == pairs.split()


def test_a_doubtful_or_missing_truth_is_refused(cli):
    for name in ("p/a.png", "t/a_mask.png", "t/a_gt.png"):
        write_image(name, np.zeros((2, 2), np.uint8))
    assert cli("compare", "p", "--truth", "t").refused("a_mask.png", "a_gt.png")
    assert cli("compare", "p", "--truth", "p").refused("no label map", "a_mask.png")
