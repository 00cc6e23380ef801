import numpy as np
import pytest
from scipy import ndimage

from latticeseg import segment
from latticeseg.methods.canny import canny_edges

Y, X = np.indices((64, 64))


@pytest.mark.parametrize("engine", ["float", "fixed"])
def test_edges_keep_a_thin_segment_from_being_absorbed(engine):
    stripe, edges = X == 30, abs(X - 30) == 1
    options = {"engine": engine, "initial": stripe}
    assert not segment(stripe, method="csnn", **options).labels.any()
    assert (segment(stripe, method="boundary", edges=edges, **options).labels == stripe).all()


@pytest.mark.parametrize("engine", ["float", "fixed"])
def test_an_edge_pixel_takes_the_label_of_a_side(engine):
    start = np.where(X < 30, 0, 1)
    start[:, 30] = 2
    labels = segment(start, method="boundary", engine=engine, initial=start, edges=X == 30).labels
    assert set(labels[:, 30]) <= {0, 1}
    assert (labels == start)[X != 30].all()


def test_the_detector_is_the_hardwares_in_both_engines_unless_it_is_named():
    image = np.where(X < 30, 20, 220).astype(np.uint8)

    def thickness(**options):
        return segment(image, method="boundary", initial=X >= 30, **options).edges[32].sum()

    for engine in ("float", "fixed"):
        assert [thickness(engine=engine), thickness(engine=engine, edge_detector="canny")] == [2, 1]


def test_canny_closes_a_noisy_ring_between_colours_of_one_brightness():
    radius = np.hypot(Y - 31.2, X - 30.6)
    image = np.where(radius[..., None] < 20, [170, 80, 125], [80, 170, 125])
    noisy = (image + np.random.default_rng(0).normal(0, 25, image.shape)).clip(0, 255).astype(np.uint8)
    edges = canny_edges(noisy, 2, 32)
    assert (abs(radius[edges] - 20) < 1.5).all()
    assert ndimage.label(~edges)[1] == 2


def test_canny_keeps_a_weak_edge_only_where_it_leads_to_a_strong_one():
    def found(heights):
        return canny_edges((heights * (X >= 30)).astype(np.uint8)[..., None], 2, 40)[1:-1].any(axis=1)

    assert not found(36).any()
    assert found(44).all()
    fading = found(Y)
    assert fading[23:].all() and not fading[:17].any()


def test_canny_finds_nothing_in_noise():
    assert not canny_edges(
        np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8), 2, 8
    ).any()
