import numpy as np
import pytest
from PIL import Image
from skimage import data

import latticeseg
from latticeseg.picture.pixel_formats import decode, encode
from latticeseg.segmentation import plan

ORANGE_AND_WHITE = np.array([[[255, 128, 8], [255, 255, 255]]], np.uint8)


@pytest.mark.parametrize(
    ("name", "memory", "back"),
    [
        ("rgbx", "ff8008ff ffffffff", [255, 128, 8]),
        ("bgrx", "0880ffff ffffffff", [255, 128, 8]),
        ("rgb565", "01fc ffff", [255, 130, 8]),
    ],
)
def test_the_bytes_lie_as_in_memory(name, memory, back):
    words = encode(ORANGE_AND_WHITE, name)
    assert words.tobytes() == bytes.fromhex(memory)
    assert decode(words, name, 3).tolist() == [[back, [255, 255, 255]]]


def test_yuv_is_that_of_jpeg_in_the_order_yuyv():
    photo = data.coffee()[::8, ::8].repeat(2, axis=1)
    y, u, v = np.moveaxis(np.asarray(Image.fromarray(photo).convert("YCbCr"), int), 2, 0)
    words = encode(photo, "yuv422")
    expected = np.dstack([y, np.where(np.arange(photo.shape[1]) % 2, v, u)])
    assert np.abs(words - expected).max() <= 1
    assert np.abs(decode(words, "yuv422", 3) - photo.astype(int)).max() <= 2
    assert np.array_equal(decode(words, "yuv422", 1), words[:, :, :1])


def test_grey_comes_through_yuv_unchanged():
    ramp = np.arange(255, dtype=np.uint8).reshape(5, 51, 1)
    assert (decode(encode(ramp, "yuv422"), "yuv422", 3) == ramp).all()


def test_an_odd_last_pixel_borrows_its_v():
    words = np.array([[[100, 128], [100, 178], [50, 128]]], np.uint8)
    assert decode(words, "yuv422", 3)[0].tolist() == [[170, 64, 100], [170, 64, 100], [120, 14, 50]]
    assert decode(words[:, 2:], "yuv422", 3).tolist() == [[[50, 50, 50]]]


@pytest.mark.parametrize("engine", ["float", "fixed"])
@pytest.mark.parametrize("name", ["rgb565", "yuv422"])
def test_an_engine_fits_and_labels_what_the_format_leaves_of_an_image(engine, name):
    photo = data.astronaut()[::8, ::9]
    seen = decode(encode(photo, name), name, 3)
    found, expected, plain = (
        latticeseg.segment(image, engine=engine, **options).labels
        for image, options in ((photo, {"pixel_format": name}), (seen, {}), (photo, {}))
    )
    assert np.array_equal(found, expected) and not np.array_equal(found, plain)


def test_a_core_is_sent_the_picture_from_before_the_format():
    photo = data.astronaut()[::8, ::9]
    assert np.array_equal(plan(photo, latticeseg.Params(pixel_format="yuv422")).picture.sent(), photo)
