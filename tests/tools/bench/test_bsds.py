import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from latticeseg._support.errors import LatticesegError
from latticeseg.regions.agglomeration import FEATURES
from latticeseg_tools import fit_regions
from latticeseg_tools.bench import Setup, bsds, regions

TRUTH = np.tile(1 + (np.arange(96) >= 48), (64, 1)).astype(np.uint16)


@pytest.fixture
def folder(tmp_path):
    """One photo of two halves in the official layout. One person drew the halves, and one drew nothing."""
    root = tmp_path / "BSDS500" / "data"
    for kind in ("images", "groundTruth"):
        (root / kind / "val").mkdir(parents=True)
    Image.fromarray((80 * TRUTH).astype(np.uint8)).convert("RGB").save(root / "images/val/7.jpg")
    people = np.array([[{"Segmentation": TRUTH}, {"Segmentation": np.ones_like(TRUTH)}]])
    savemat(root / "groundTruth/val/7.mat", {"groundTruth": people})
    return tmp_path


def test_loads_every_person(folder):
    (photo,) = bsds.load(folder, "val")
    assert (photo.name, photo.image.shape[:2]) == ("7", TRUTH.shape)
    np.testing.assert_array_equal(photo.truths, [TRUTH, np.ones_like(TRUTH)])


def test_missing_parts_are_named(folder):
    with pytest.raises(LatticesegError, match="images/train"):
        bsds.load(folder, "train")
    next(folder.rglob("7.mat")).unlink()
    with pytest.raises(LatticesegError, match=r"7\.mat is missing"):
        bsds.load(folder, "val")
    with pytest.raises(LatticesegError, match="--data"):
        regions.run(Setup())


def test_benchmark_scores_all_methods(folder):
    methods = regions.run(Setup(data=folder, plots=folder))["methods"]
    assert methods["default"]["covering"] == (1 + 0.5) / 2
    assert methods["default"]["variation_of_information"] == (0 + 1) / 2
    assert methods["opencv_graph"]["regions"] >= 2
    assert (folder / "regions-scores.png").is_file()


def test_logistic_fit_recovers_known_weights():
    features = np.c_[np.ones(200), np.random.default_rng(0).normal(size=200), np.full(200, 3)]
    targets = 1 / (1 + np.exp(1 - 2 * features[:, 1]))
    assert fit_regions.fit_logistic(features, targets, np.ones(200)) == pytest.approx([-1, 2, 0], abs=0.01)


def test_fit_writes_a_weight_for_each_feature(monkeypatch):
    monkeypatch.setattr(fit_regions, "DRAWINGS", 3)
    monkeypatch.setattr(fit_regions, "ROUNDS", 1)
    weights = fit_regions.fit([fit_regions.drawing(7)], 3)
    module = {}
    exec(fit_regions.source(weights, -weights), module)
    assert tuple(module["WEIGHTS"]) == FEATURES
    colour, grey = module["WEIGHTS"]["separation"]
    assert colour == -grey > 0
