from fractions import Fraction as F

import numpy as np

from latticeseg import Params
from latticeseg.fixed import neuron
from latticeseg.fixed.formats import Formats


def site(*values):
    return np.array(values, np.int32)[:, None, None]


def formats(**options):
    return Formats.of(Params(**options).resolve())


def test_neighbours_outside_the_image_add_nothing():
    ones = np.ones((1, 3, 4), np.int32)
    assert neuron.neighbour_sums(ones)[0].tolist() == [[3, 5, 5, 3], [5, 8, 8, 5], [3, 5, 5, 3]]
    assert neuron.neighbour_sums(ones, radius=2)[0].tolist() == [[8, 11, 11, 8]] * 3
    assert neuron.neighbour_sums(site(7)).item() == 0


def test_an_edge_pixel_listens_unheard_and_a_diagonal_edge_does_not_leak():
    bits = (2 ** np.arange(9, dtype=np.int32)).reshape(1, 3, 3)
    sums = neuron.neighbour_sums(bits, edges=np.eye(3, dtype=bool))[0]
    assert sums[0, 1] == 4 + 32
    assert sums[1, 1] == 2 + 4 + 8 + 32 + 64 + 128


def test_paper_support_is_table_1_with_its_sign_restored():
    table = [
        [F(1, 8), F(1, 24), F(-1, 24)],
        [F(1, 24), F(1, 8), F(1, 24)],
        [F(-1, 24), F(1, 24), F(1, 8)],
    ]
    three = formats(classes=3, weights="paper", delta=1)
    for neighbour, row in enumerate(table):
        supports = neuron.support(site(*np.eye(3, dtype=int)[neighbour]), three).ravel().tolist()
        # A unit of support is Eq. 4's slope, 2 / (8 · 3), and the full span stands for the diagonal.
        assert [F(1, 8) + (support - three.span) * F(1, 12) for support in supports] == row


def test_paper_weights_choose_the_median_and_potts_the_mode():
    sums, idle = site(3, 0, 2, 1, 2), site(0, 0, 0, 0, 0)
    for weights, expected in (("paper", 2), ("potts", 0)):
        five = formats(classes=5, weights=weights, delta=1)
        assert neuron.winner(neuron.support(sums, five), idle, five).argmax() == expected


def test_a_tie_goes_to_the_more_active_class_and_then_to_the_lower():
    assert neuron.winner(site(5, 5, 4), site(0, 1, 2), formats()).ravel().tolist() == [False, True, False]
    assert neuron.winner(site(4, 5, 5), site(2, 0, 0), formats()).ravel().tolist() == [False, True, False]
    assert neuron.label(site(1, 1, 0), site(0, 1, 0)).item() == 1
    assert neuron.label(site(1, 0, 1), site(0, 1, 0)).item() == 0


def test_a_saturated_cost_loses_to_any_other():
    default = formats(cost_bits=6)
    scores = neuron.score(site(default.span, 0), site(63, 62), default).ravel()
    assert scores[0] < scores[1]


def test_the_clamp_holds_activations_between_zero_and_one():
    half = formats(delta=0.5)
    assert neuron.update(site(2, 0, 0), site(1, 0, 0) > 0, half).ravel().tolist() == [2, 0, 0]
    assert neuron.update(site(2, 0, 0), site(0, 0, 1) > 0, half).ravel().tolist() == [1, 0, 1]


def test_equation_3_by_hand():
    # (½, ¼, ¼) steps to (⅜, ⅜, ⅛), which sums to ⅞: 3/7 and 1/7 of 128 are 54.9 and 18.3.
    eighth = formats(delta=0.125, update="normalize", activation_bits=8)
    assert neuron.update(site(64, 32, 32), site(0, 1, 0) > 0, eighth).ravel().tolist() == [55, 55, 18]


def test_energy_is_the_sum_of_squared_changes():
    assert neuron.energy(site(4, 0, 1), site(1, 2, 1)) == 13
