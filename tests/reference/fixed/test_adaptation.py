import numpy as np

from latticeseg import ClassModel, Params
from latticeseg.fixed.adaptation import Adaptation, adapted, in_runs
from latticeseg.fixed.estimation import Statistics
from latticeseg.fixed.formats import Formats
from latticeseg.fixed.model import FixedModel

FORMATS = Formats.of(Params(classes=2, channels=1).resolve())
MODEL = FixedModel.quantize(ClassModel(np.array([[100.0], [200.0]]), np.full((2, 1), 64.0)), FORMATS)


def means_after(rule, levels=(110, 180), pixels=8, areas=(8, 8)):
    samples = Statistics.of(np.repeat(levels, pixels)[:, None], np.repeat([0, 1], pixels), 2)
    after = adapted(MODEL, MODEL, samples, np.array(areas), rule, FORMATS)
    assert (after.scales == MODEL.scales).all() and (after.offsets == MODEL.offsets).all()
    return (after.means.ravel() / 8).tolist()


def test_a_mean_moves_by_the_rate_and_by_one_step_at_least():
    assert means_after(Adaptation(0, 2047)) == [110, 180]
    assert means_after(Adaptation(2, 2047)) == [102.5, 195]
    assert means_after(Adaptation(7, 2047), (101, 199)) == [100.125, 199.875]


def test_the_limit_and_the_freeze_hold():
    assert means_after(Adaptation(0, 4 * 8)) == [104, 196]
    assert means_after(Adaptation(0, 2047, frozen=0b10)) == [110, 200]


def test_a_class_that_is_rare_or_was_smoothed_away_stays():
    assert means_after(Adaptation(0, 2047), pixels=7) == [100, 200]
    assert means_after(Adaptation(0, 2047), areas=(9, 7)) == [110, 200]


def test_a_rare_class_does_not_follow_samples_that_lie_between_two_classes():
    def rare(level, pixels=(57, 8)):
        return means_after(Adaptation(0, 2047), (100, level), pixels, pixels)[1]

    assert [rare(175), rare(174), rare(250)] == [175, 200, 250]
    assert rare(160, (56, 8)) == 160


def test_the_options_give_the_rule():
    assert Adaptation.of(Params(adapt_rate=0.13, adapt_limit=0.25).resolve()) == Adaptation(3, 512)


def test_runs_by_hand():
    assert np.flatnonzero(in_runs(np.repeat([1, 0, 1, 0], [9, 7, 1, 8])[None])).tolist() == [7, 8, 24]
    assert not in_runs(np.zeros((2, 1))).any() and not in_runs(np.zeros((2, 7))).any()
