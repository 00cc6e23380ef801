import numpy as np
import pytest

from latticeseg import ClassModel, Params
from latticeseg.fixed.estimation import Statistics, reestimate
from latticeseg.fixed.formats import Formats
from latticeseg.fixed.model import FixedModel


def refit(pixels, labels, robust=False, **options):
    params = Params(channels=pixels.shape[-1], robust=robust, **options).resolve()
    formats = Formats.of(params)
    ramp = ClassModel.grey_ramp(params.classes, params.channels, params.pixel_bits)
    before = FixedModel.quantize(ramp, formats)
    return before, reestimate(before, Statistics.of(pixels, labels, params.classes), formats), formats


def test_statistics_by_hand():
    sums = Statistics.of(np.array([[1, 255], [2, 0], [3, 255]], np.uint8), np.array([2, 0, 2], np.uint8), 3)
    assert sums.counts.tolist() == [1, 0, 2]
    assert sums.sums.tolist() == [[2, 0], [0, 0], [4, 510]]
    assert sums.squares.tolist() == [[4, 0], [0, 0], [10, 130_050]]


def test_reestimation_by_hand():
    # 96 and 104: σ = 4, so the scale is 2^14 / (4√2) = 2896.3 and the offset 16 ln 4 = 22.2.
    # A flat class has its σ raised to 1.
    pixels = np.array([96, 104] * 4 + [7] * 8, np.uint8)[:, None]
    _, after, _ = refit(pixels, np.repeat([0, 1], 8), classes=2, mean_fraction_bits=3)
    assert after.means.ravel().tolist() == [800, 56]
    assert after.scales.ravel().tolist() == [2896, 11585]
    assert after.offsets.tolist() == [22, 0]


def test_classes_that_share_a_variance_go_on_sharing_one():
    # Variances of 49 and 1 have the mean 25: the scale is 2^14 / (5√2) = 2317.05, and 16 ln 5 = 25.75.
    pixels = np.array([93, 107] * 4 + [7] * 16, np.uint8)[:, None]
    before, after, _ = refit(pixels, np.repeat([0, 1], [8, 16]), robust=True, classes=3)
    assert after.means.ravel().tolist() == [800, 56, before.means[2, 0]]
    assert after.scales.ravel().tolist() == [2317] * 3 and after.offsets.tolist() == [26] * 3


def test_an_empty_or_tiny_class_keeps_its_model():
    before, after, _ = refit(np.full((15, 1), 200, np.uint8), np.repeat([0, 2], [8, 7]), classes=3)
    for name in ("means", "scales", "offsets"):
        assert (getattr(after, name)[1:] == getattr(before, name)[1:]).all()
        assert getattr(after, name)[0] != getattr(before, name)[0]


@pytest.mark.parametrize("variance", ["diagonal", "spherical"])
@pytest.mark.parametrize("bits", [8, 12])
def test_the_model_is_within_a_stated_bound_of_equations_10_and_11(bits, variance):
    random, top = np.random.default_rng(bits), 2**bits - 1
    means, sigmas = random.uniform(0.1, 0.9, (16, 1, 3)) * top, np.geomspace(1.5, top / 4, 48)
    pixels = np.rint(random.normal(means, sigmas.reshape(16, 1, 3), (16, 500, 3))).clip(0, top)
    labels = np.arange(16).repeat(500)
    _, after, formats = refit(
        pixels.astype(np.uint16), labels, classes=16, pixel_bits=bits, variance=variance
    )
    variances = pixels.var(axis=1)
    if variance == "spherical":
        variances[:] = variances.mean(axis=1, keepdims=True)
    model = after.to_float(formats)
    np.testing.assert_allclose(model.means, pixels.mean(axis=1), atol=0.063)
    # The mean is cut to 16 fraction bits before it is squared, which adds up to twice the mean over 2^16.
    np.testing.assert_allclose(model.variances, variances, rtol=0.04, atol=2 * top / 2**16)
    np.testing.assert_allclose(after.offsets / 16, np.log(model.variances).sum(axis=1) / 2, atol=0.07)
