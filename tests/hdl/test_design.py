import dataclasses

import pytest

from latticeseg import ClassModel, LatticesegError, Params
from latticeseg_hdl.design import Design


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "regions"}, "software only"),
        ({"method": "boundary", "edge_detector": "canny"}, "sobel"),
        ({"regularize": 1, "network": "competitive"}, "hopfield"),
        ({"regularize": 1, "gradient_weight": 0.5}, "gradient_weight"),
        ({"regularize": 33}, "at most 32"),
        ({"pricing": "colours", "adapt": True}, "refit Gaussians"),
        ({"pricing": "input", "reject": 8}, "leave reject out"),
        ({"coarse": 4, "converge": True}, "coarse needs the stream core"),
        ({"classes": 16, "reject": 8}, "reject is one"),
        ({"radius": 2}, "radius 1"),
        ({"channels": 2}, "grey or colour"),
        ({"classes": "auto"}, "needs an image"),
        ({"converge": True, "core": "stream"}, "frame core"),
        ({"converge": True, "adapt": True}, "stream core"),
        ({"statistics": True, "control": False}, "control port"),
        ({"max_width": 16_385}, "16384"),
        ({"core": "frame", "max_width": 2000, "max_height": 2000}, "holds at most"),
        ({"lanes": 8, "stages": 256, "classes": 16}, "at most 16384"),
    ],
)
def test_what_has_no_gateware_is_refused(options, cause):
    with pytest.raises(LatticesegError, match=cause):
        Design.of(Params(**options))


def test_limits_on_auto_grow_to_the_frame():
    assert Design.of(Params(), (10, 300)).params.max_width == 1920
    assert Design.of(Params(), (10, 4000)).params.max_width == 4000
    frame = Design.of(Params(converge=True), (128, 192)).params
    assert (frame.max_width, frame.max_height) == (192, 128)


def test_a_label_past_a_byte_is_refused():
    model = dataclasses.replace(ClassModel.grey_ramp(2, 1, 8), labels=(1, 300))
    with pytest.raises(LatticesegError, match="label 300"):
        Design.of(Params(), model=model)


def test_a_given_limit_is_kept():
    with pytest.raises(LatticesegError, match="raise max_width"):
        Design.of(Params(max_width=100), (10, 101))
