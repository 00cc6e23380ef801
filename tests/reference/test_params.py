import dataclasses

import numpy as np
import pytest

from latticeseg import LatticesegError, Params


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": 17}, "classes must be a whole number from 2 to 16, or auto, not 17"),
        ({"classes": 2.5}, "whole number"),
        ({"classes": True}, "whole number"),
        ({"classes": 0}, "from 2 to 16"),
        ({"stages": 0}, "from 1 to 256"),
        ({"delta": float("nan")}, "from 0.01 to 1"),
        ({"lanes": 3}, "one of 1, 2, 4, 8"),
        ({"converge": "no"}, "true or false"),
        ({"smothness": 1}, "the closest is 'smoothness'"),
        ({"preset": "best"}, "one of default, paper"),
    ],
)
def test_a_bad_option_is_refused_with_its_legal_values(options, message):
    with pytest.raises(LatticesegError, match=message):
        Params.create(**options)


def test_numpy_numbers_become_plain_ones():
    params = Params(classes=np.int64(3), delta=1, converge=np.True_)
    assert [type(value) for value in (params.classes, params.delta, params.converge)] == [int, float, bool]


@pytest.mark.parametrize(
    ("delta", "update", "bits"),
    [(1, "clamp", 1), (0.5, "normalize", 2), (0.25, "clamp", 3), (0.25, "normalize", 8), (0.1, "clamp", 9)],
)
def test_activation_bits_follow_delta(delta, update, bits):
    assert Params().replace(delta=delta, update=update).resolve().activation_bits == bits


def test_given_options_survive_a_change_and_derived_ones_follow_it():
    assert Params().replace(converge=True).resolve().stages == 1
    assert Params(stages=8).replace(converge=True).resolve().stages == 8
    assert Params(core="frame").resolve().converge


@pytest.mark.parametrize("change", [{"converge": True}, {"delta": 0.25}, {"lanes": 8}, {"core": "frame"}])
def test_equal_options_stay_equal_under_any_change(change):
    plain, spelt_out = Params(), Params(stages=8, activation_bits=2, max_width=1920)
    assert plain != spelt_out
    assert plain.resolve() == spelt_out.resolve()
    assert plain.resolve().replace(**change) == spelt_out.resolve().replace(**change)


def test_a_specification_holds_no_auto():
    assert "auto" not in vars(Params().resolve()).values()
    assert Params().resolve().replace(delta=0.25, activation_bits="auto").activation_bits == 3
    with pytest.raises(LatticesegError, match="needs an image"):
        Params(classes="auto").resolve()


def test_params_are_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        Params().classes = 3
