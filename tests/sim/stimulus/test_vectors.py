import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from latticeseg.params import Params
from latticeseg_hdl.ports import input_format
from latticeseg_sim.stimulus.vectors import pack, unpack


def test_a_pixel_is_green_blue_red_and_the_leftmost_is_lowest():
    row = np.array([[[0x11, 0x22, 0x33], [0x44, 0x55, 0x66], [0x77, 0x88, 0x99]]] * 2)
    beats = pack(row, input_format(Params(lanes=2)))
    assert beats.numbers() == [0x446655_113322, 0x779988] * 2
    assert beats.user.tolist() == [True, False, False, False]
    assert beats.last.tolist() == [False, True, False, True]
    assert pack(row, input_format(Params(lanes=2)), packet=True).last.tolist() == [False, False, False, True]


def test_deep_pixels_lie_side_by_side():
    beats = pack(
        np.array([[0x3FF, 0x001, 0x200]]), input_format(Params(lanes=2, channels=1, pixel_bits=10)), padding=5
    )
    assert beats.numbers() == [0x3FF | 0x001 << 10, 0x200 | 5 << 10]
    assert beats.data.shape == (2, 3)


@given(
    st.sampled_from([1, 2, 4, 8]), st.sampled_from([1, 3]), st.sampled_from([8, 10, 12]), st.integers(1, 17)
)
def test_unpack_undoes_pack(lanes, channels, bits, width):
    form = input_format(Params(lanes=lanes, channels=channels, pixel_bits=bits))
    pixels = np.random.default_rng(width).integers(0, 2**bits, (3, width, channels))
    assert np.array_equal(unpack(pack(pixels, form).data, form, (3, width)), pixels)
