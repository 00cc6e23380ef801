import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from latticeseg import images
from latticeseg._support.errors import LatticesegError
from latticeseg.palette import colourize
from latticeseg.picture.picture import prepare

RNG = np.random.default_rng(1)
COLOURS = RNG.integers(0, 256, (200, 3), np.uint8)
INDICES = RNG.integers(0, 200, (20, 30), np.uint8)
PHOTO = COLOURS[INDICES]
DEEP = RNG.integers(0, 65536, (20, 30, 3), np.uint16)


def indexed():
    image = Image.fromarray(INDICES)
    image.putpalette(COLOURS.tobytes())
    return image


def pillow(image, **options):
    return lambda path: image.save(path, **options)


def tiff(values, **options):
    return lambda path: tifffile.imwrite(path, values, **options)


def npy(values):
    def save(path):
        with path.open("wb") as file:
            np.save(file, values)

    return save


def deep_png(values):
    return lambda path: path.write_bytes(imagecodecs.png_encode(np.ascontiguousarray(values)))


def deep_ppm(values):
    return lambda path: path.write_bytes(b"P6\n# a comment\n30 20\n65535\n" + values.astype(">u2").tobytes())


RGB = Image.fromarray(PHOTO)
WRITERS = {
    "a.png": pillow(RGB),
    "фото 写真.PNG": pillow(RGB),
    "png named.jpg": pillow(RGB, format="PNG"),
    "a.bmp": pillow(RGB),
    "a.ppm": pillow(RGB),
    "a.webp": pillow(RGB, lossless=True),
    "a.gif": pillow(indexed()),
    "palette.png": pillow(indexed()),
    "palette.tif": pillow(indexed()),
    "rgba.png": pillow(RGB.convert("RGBA")),
    "rgba.tif": pillow(RGB.convert("RGBA")),
    "cmyk.tif": pillow(RGB.convert("CMYK")),
    "lzw.TIFF": pillow(RGB, compression="tiff_lzw"),
    "planar.tif": tiff(PHOTO.transpose(2, 0, 1), photometric="rgb", planarconfig="separate"),
    "tiled.tif": tiff(PHOTO, tile=(16, 16), bigtiff=True, byteorder=">"),
    "float.tif": tiff((PHOTO / 255).astype("f4"), photometric="rgb"),
    "cmyk16.tif": tiff(np.asarray(RGB.convert("CMYK")) * np.uint16(257), photometric="separated"),
    "deep.png": deep_png(PHOTO * np.uint16(257)),
    "deep.ppm": deep_ppm(PHOTO * np.uint16(257)),
    "a.NPY": npy(np.asfortranarray(PHOTO / 255)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_levels(name, tmp_path):
    WRITERS[name](tmp_path / name)
    assert not images.has_frames(tmp_path / name)
    assert np.array_equal(prepare(images.read_image(tmp_path / name)).levels, PHOTO)


@pytest.mark.parametrize(
    ("name", "write"), [("a.png", deep_png), ("a.tif", tiff), ("a.ppm", deep_ppm), ("a.npy", npy)]
)
def test_sixteen_bit_colour_keeps_every_bit(name, write, tmp_path):
    write(DEEP)(tmp_path / name)
    assert np.array_equal(images.read_image(tmp_path / name), DEEP)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pbm", "a.bmp"])
def test_one_bit_files(name, tmp_path):
    Image.fromarray(INDICES > 99).save(tmp_path / name)
    assert np.array_equal(prepare(images.read_image(tmp_path / name)).levels[..., 0], (INDICES > 99) * 255)
    assert np.array_equal(images.read_labels(tmp_path / name), INDICES > 99)


@pytest.mark.parametrize("values", [INDICES, DEEP[..., 0]])
def test_a_tiff_whose_zero_is_white(values, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", ~values, photometric="miniswhite")
    assert np.array_equal(images.read_image(tmp_path / "a.tif"), values)


@pytest.mark.parametrize("options", [{}, {"photometric": "minisblack", "planarconfig": "contig"}])
def test_a_tiff_of_features(options, tmp_path):
    features = RNG.random((20, 30, 6), np.float32)
    tifffile.imwrite(tmp_path / "a.tif", features, **options)
    assert np.array_equal(images.read_image(tmp_path / "a.tif"), features)


@pytest.mark.parametrize("name", ["a.png", "a.webp", "a.tif", "cmyk.tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(name, orientation, tmp_path):
    stored = RGB.convert("CMYK" if "cmyk" in name else "RGB")
    stored.getexif()[0x0112] = orientation
    stored.save(tmp_path / name, exif=stored.getexif(), lossless=True)
    assert np.array_equal(images.read_image(tmp_path / name), ImageOps.exif_transpose(stored).convert("RGB"))


def test_transparency_hides_pixels_however_it_is_stored(tmp_path):
    clear = int(INDICES[0, 0])
    alpha = np.where(clear == INDICES, 0, RNG.integers(1, 256, INDICES.shape)).astype(np.uint8)
    rgba = np.dstack([PHOTO, alpha])
    writers = {
        "rgba.png": pillow(Image.fromarray(rgba)),
        "rgba.tif": pillow(Image.fromarray(rgba)),
        "grey.png": pillow(Image.fromarray(rgba[..., 2:])),
        "deep.png": deep_png(rgba * np.uint16(257)),
        "key.png": pillow(RGB, transparency=tuple(COLOURS[clear].tolist())),
        "palette.gif": pillow(indexed(), transparency=clear),
    }
    for name, write in writers.items():
        write(tmp_path / name)
        assert np.array_equal(prepare(images.read_image(tmp_path / name)).opaque, clear != INDICES), name


@pytest.mark.parametrize("name", ["a.tif", "a.gif", "a.png", "a.webp"])
def test_pages(name, tmp_path):
    pages = [np.roll(INDICES, shift, 1) for shift in range(3)]
    first, *rest = map(Image.fromarray, pages)
    first.save(tmp_path / name, save_all=True, append_images=rest, lossless=True)
    read = [prepare(decode()).levels[..., 0] for decode in images.read_frames(tmp_path / name)]
    assert np.array_equal(read, pages)


def test_previews_are_not_pages(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        writer.write(PHOTO)
        writer.write(PHOTO[::4, ::4], subfiletype=1)
    RGB.save(tmp_path / "a.jpg", format="MPO", save_all=True, append_images=[RGB.reduce(2)])
    assert not images.has_frames(tmp_path / "a.tif") and not images.has_frames(tmp_path / "a.jpg")


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.NPY"])
@pytest.mark.parametrize("count", [1, 2, 256, 257, 65536])
def test_labels_come_back_as_written(name, count, tmp_path):
    labels = np.arange(65536).reshape(256, 256) % count
    images.write_labels(tmp_path / name, labels)
    assert np.array_equal(images.read_labels(tmp_path / name), labels)
    if name == "a.png":
        with Image.open(tmp_path / name) as image:
            assert image.mode == ("P" if count <= 256 else "I;16")


def test_a_palette_mask_is_labels_and_a_colour_mask_is_numbered(tmp_path):
    indexed().save(tmp_path / "palette.png")
    RGB.save(tmp_path / "colour.png")
    images.write_image(tmp_path / "ours.png", colourize(INDICES))
    assert np.array_equal(images.read_labels(tmp_path / "palette.png"), INDICES)
    assert np.array_equal(images.read_labels(tmp_path / "ours.png"), INDICES)
    labels, palette = images.read_label_map(tmp_path / "colour.png")
    assert np.array_equal(palette[labels], PHOTO)


def test_what_is_no_label_map_is_refused(tmp_path):
    Image.fromarray(INDICES).save(tmp_path / "a.jpg")
    np.save(tmp_path / "a.npy", INDICES / 7)
    for name, words in (("a.jpg", "lossy"), ("a.npy", "whole numbers")):
        with pytest.raises(LatticesegError, match=words):
            images.read_labels(tmp_path / name)
    with pytest.raises(LatticesegError, match=r"use \.npy"):
        images.write_labels(tmp_path / "b.png", np.array([[-1, 0]]))


@pytest.mark.parametrize("name", [*WRITERS, "a.jpg"])
@pytest.mark.parametrize("share", [0, 0.02, 0.5, 0.9])
def test_a_truncated_file_gets_one_line_and_nothing_else(name, share, tmp_path, capfd):
    path = tmp_path / name
    WRITERS.get(name, pillow(RGB))(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(LatticesegError, match=f"^cannot read .*{name}: [^\n]*$"):
        images.read_image(path)
    assert capfd.readouterr() == ("", "")


def test_lost_pages_are_reported(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        for _ in range(3):
            writer.write(PHOTO, metadata=None)
    with tifffile.TiffFile(tmp_path / "a.tif") as whole:
        end = whole.pages[2].offset
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes()[:end])
    with pytest.raises(LatticesegError, match="truncated"):
        list(images.read_frames(tmp_path / "a.tif"))


def test_a_huge_image_is_refused_by_its_header():
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", 50_000, 50_000, 8, 2, 0, 0, 0)
    with pytest.raises(LatticesegError, match=r"50000×50000 .* past the limit"):
        images.read_image("a.png", b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT"))


def test_a_pickled_array_is_not_loaded():
    content = io.BytesIO()
    np.save(content, np.array([[None]]))
    with pytest.raises(LatticesegError):
        images.read_image("a.npy", content.getvalue())


@pytest.mark.parametrize("kind", ["PNG", "BMP", "PPM", "JPEG", "TIFF"])
@settings(max_examples=40)
@given(at=st.integers(0, 150), byte=st.integers(0, 255))
def test_a_damaged_header_gives_a_picture_or_our_error(kind, at, byte):
    file = io.BytesIO()
    RGB.save(file, kind)
    content = bytearray(file.getvalue())
    content[at] = byte
    try:
        assert prepare(images.read_image("a", bytes(content))).levels.ndim == 3
    except LatticesegError as error:
        assert "\n" not in str(error)
