import gzip

import av
import imagecodecs
import numpy as np
import pytest

from latticeseg import LatticesegError, images
from latticeseg.picture.declared import declared_bits
from latticeseg.picture.picture import prepare

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize(
    ("name", "bits"), [("jp2", 8), ("jp2", 12), ("jp2", 16), ("j2k", 16), ("avif", 10), ("avif", 12)]
)
def test_deep_files_keep_every_bit_and_their_alpha(name, bits, channels):
    values = RNG.integers(1, 2**bits, (32, 40, channels)).astype("u1" if bits == 8 else "u2")
    has_alpha = channels in (2, 4)
    if has_alpha:
        values[:4, :, -1], values[4:, :, -1] = 0, 2**bits - 1
    if name == "avif":
        content = imagecodecs.avif_encode(values.squeeze(), level=100, bitspersample=bits, speed=10)
    else:
        content = imagecodecs.jpeg2k_encode(values.squeeze(), level=0, codecformat=name, bitspersample=bits)
    image = images.read_image(f"a.{name}", content)
    picture = prepare(image)
    assert np.array_equal(picture.values[4:], values[4:, :, : channels - has_alpha])
    assert (picture.hidden is not None) == has_alpha
    assert declared_bits(image.dtype) == (bits if bits in (10, 12) else None)


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
@pytest.mark.parametrize("mirror", [None, "hflip", "vflip"])
def test_a_video_is_shown_as_its_display_matrix_says(turn, mirror, tmp_path):
    frame, path = RNG.integers(0, 256, (16, 24, 3), np.uint8), tmp_path / "a.mov"
    with path.open("wb") as file, av.open(file, "w") as container:
        stream = container.add_stream("png", rate=25, width=24, height=16, pix_fmt="rgb24")
        stream.set_display_rotation(turn, hflip=mirror == "hflip", vflip=mirror == "vflip")
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")), *stream.encode()])
    turned = np.rot90(frame, turn // 90)
    shown = {None: turned, "hflip": turned[:, ::-1], "vflip": turned[::-1]}[mirror]
    assert np.array_equal(images.read_image(path), shown)


NIFTI = (348).to_bytes(4, "little") + bytes(340) + b"n+1\0" + RNG.bytes(5000)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("DICOM", bytes(128) + b"DICM" + bytes(99)),
        ("DICOM", b"II*\0" + bytes(124) + b"DICM" + bytes(99)),
        ("NIfTI", NIFTI),
        ("NIfTI", gzip.compress(NIFTI)),
        ("HEIC", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(99)),
        ("HEIC", b"\0\0\0\x18ftypmif1\0\0\0\0mif1heic" + bytes(99)),
        ("JPEG XL", b"\xff\x0a" + bytes(99)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_is_not_read_is_named_and_not_called_damaged(name, content):
    with pytest.raises(LatticesegError, match=f"the {name} format is not read; convert it to PNG.*TIFF"):
        images.read_image("scan", content)


def test_an_arrays_channels_are_counted_on_its_header(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((3, 20, 300), np.float32))
    assert images.read_start(tmp_path / "a.npy").shape == (3, 20, 300)
    with pytest.raises(LatticesegError, match="300 channels"):
        images.read_image("a.npy", (tmp_path / "a.npy").read_bytes()[:200])
