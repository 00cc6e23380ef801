import dataclasses

import numpy as np
import pytest
from scipy import stats

from latticeseg import ClassModel, Params
from latticeseg.fixed import costs
from latticeseg.fixed.edges import sobel_edges
from latticeseg.fixed.formats import Formats
from latticeseg.fixed.model import FixedModel

GREY = Formats.of(Params(classes=2, channels=1, mean_fraction_bits=3, cost_bits=6, smoothness=1.5).resolve())


def grey_model(means, variances):
    return FixedModel.quantize(ClassModel(np.array(means)[:, None], np.array(variances)[:, None]), GREY)


def test_quantizing_by_hand():
    # σ√2 = 8 gives a scale of 2^14 / 8, and 16 ln √32 = 27.7. A σ of ½ is raised to 1: 2^14 / √2 = 11585.2.
    model = grey_model([100.3, 300.0], [32.0, 0.25])
    assert model.means.ravel().tolist() == [802, 2047]
    assert model.scales.ravel().tolist() == [2048, 11585]
    assert model.offsets.tolist() == [28, 0]


def test_misfits_by_hand():
    # In sixteenths of a nat: (12 / 8)² = 2.25 and (8 / 8)² = 1.
    misfits = costs.class_misfits(np.array([[[112]]], np.uint8), grey_model([100, 120], [32, 32]), GREY)
    assert misfits.ravel().tolist() == [36, 16]


@pytest.mark.parametrize("bits", [8, 10, 12])
def test_a_term_is_within_a_percent_at_any_distance(bits):
    formats, levels = Formats.of(Params(classes=2, channels=1, pixel_bits=bits).resolve()), np.arange(2**bits)
    model = FixedModel.quantize(ClassModel(np.zeros((2, 1)), np.ones((2, 1))), formats)
    terms = costs.class_misfits(levels.reshape(1, -1, 1), model, formats)[0, 0]
    np.testing.assert_allclose(terms / 16, levels**2 / 2, rtol=0.01, atol=0.1)
    assert (np.diff(terms) > 0).all() and terms[-1] < 2**formats.term_bits


def priced(misfits, offsets, **changes):
    formats = dataclasses.replace(GREY, **changes)
    start, above = costs.start_and_costs(
        np.array(misfits)[:, None, None], np.array(offsets)[:, None, None], formats
    )
    return start.item(), above.ravel().tolist()


def test_costs_by_hand():
    # Eight neighbours of 1.5 nats make 12 nats the full scale of 64, so 3 nats are 16.
    assert priced([48, 90, 0, 1, 60_000], [100, 10, 100, 100, 0], robust=False) == (1, [16, 0, 0, 0, 63])


def test_a_pixel_holds_10_nats_against_a_class_or_4_if_it_is_far_from_all():
    assert priced([128, 999], [50, 50]) == (0, [0, 53])
    assert priced([129, 999], [50, 50]) == (0, [0, 21])


def test_the_start_is_taken_before_the_costs_are_rounded():
    assert priced([101, 100], [0, 0]) == (1, [0, 0])


@pytest.mark.parametrize("bits", [8, 10, 12])
def test_totals_are_within_a_third_of_a_nat_and_two_percent_of_floating_point(bits):
    random, gain = np.random.default_rng(bits), 2 ** (bits - 8)
    model = ClassModel(random.uniform(20, 235, (16, 3)) * gain, (random.uniform(5, 60, (16, 3)) * gain) ** 2)
    pixels = random.integers(2**bits, size=(40, 40, 3), dtype=np.uint16)
    formats = Formats.of(Params(classes=16, pixel_bits=bits).resolve())
    fixed = FixedModel.quantize(model, formats)
    nats = (costs.class_misfits(pixels, fixed, formats) + fixed.offsets[:, None, None]) / 16
    densities = stats.norm.logpdf(pixels, model.means[:, None, None], model.variances[:, None, None] ** 0.5)
    np.testing.assert_allclose(nats, -densities.sum(axis=3) - 1.5 * np.log(2 * np.pi), rtol=0.02, atol=1 / 3)


@pytest.mark.parametrize(("step", "columns"), [(63, []), (64, [2, 3])])
def test_sobel_finds_a_step_of_the_stated_height_but_not_on_the_rim(step, columns):
    pixels = np.zeros((4, 6, 3), np.uint8)
    pixels[:, 3:] = step
    expected = np.zeros((4, 6), bool)
    expected[1:3, columns] = True
    threshold = Formats.of(Params(edge_threshold=0.25).resolve()).edge_threshold
    assert (sobel_edges(pixels, threshold) == expected).all()
    assert (sobel_edges(pixels.transpose(1, 0, 2), threshold) == expected.T).all()
