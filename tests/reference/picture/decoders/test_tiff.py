import numpy as np
import pytest
import tifffile
from PIL import Image

from latticeseg import LatticesegError, images
from latticeseg.picture.picture import prepare

RNG = np.random.default_rng(0)
SIZES = {"T": 2, "Z": 3, "C": 2, "Y": 20, "X": 24, "S": 3}
PHOTO = RNG.integers(0, 256, (20, 24, 3), np.uint8)
GREY = PHOTO[..., 0]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def frames(path):
    return [decode() for decode in images.read_frames(path)]


LAYOUTS = [
    *(
        (axes, {"ome": True})
        for axes in ("CYX", "ZCYX", "CZYX", "TCYX", "TZCYX", "CTZYX", "ZYXS", "CYXS", "ZSYX")
    ),
    *((axes, {}) for axes in ("CYX", "YXC", "ZYX", "ZCYX", "CZYX", "ZYXC", "XYC", "YXZ", "SYX")),
    *((axes, {"imagej": True}) for axes in ("CYX", "ZYX", "TZCYX", "TYXS")),
    *((axes, {"imagej": True, "truncate": True, "byteorder": ">"}) for axes in ("ZYX", "TZCYX", "TYXS")),
    ("TZCYX", {"truncate": True}),
    ("TZCYX", {"ome": True, "compression": "zlib", "tile": (16, 16)}),
    ("ZCYX", {"imagej": True, "compression": "zlib"}),
    ("CZYX", {"volumetric": True, "tile": (2, 16, 16), "photometric": "minisblack"}),
]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(("axes", "options"), LAYOUTS)
def test_declared_axes_give_frames_and_channels(axes, options, path):
    stack = RNG.integers(0, 256, [SIZES[axis] for axis in axes]).astype("u1" if "S" in axes else "u2")
    if "S" in axes or options.get("ome"):
        options = options | {"photometric": "rgb" if "S" in axes else "minisblack"}
    tifffile.imwrite(path, stack, metadata={"axes": axes}, **options)
    counting, inside = "".join(a for a in axes if a in "TZ"), "".join(a for a in "YXCS" if a in axes)
    expected = np.einsum(f"{axes}->{counting}{inside}", stack)
    expected = expected.reshape(-1, 20, 24, np.prod(expected.shape[len(counting) + 2 :], dtype=int))
    assert np.array_equal(list(map(np.atleast_3d, frames(path))), expected)
    assert images.has_frames(path) == bool(counting)


@pytest.mark.parametrize("options", [{}, {"metadata": None}, {"ome": True}])
@pytest.mark.parametrize("subifds", [0, 1])
def test_a_pyramid_is_one_picture(options, subifds, path):
    with tifffile.TiffWriter(path, ome=options.get("ome", False)) as writer:
        metadata = options.get("metadata", {})
        writer.write(PHOTO, subifds=subifds, metadata=metadata)
        writer.write(PHOTO[::2, ::2], subfiletype=1, metadata=metadata)
        writer.write(PHOTO[::5, ::5], subfiletype=1, metadata=metadata)
    assert np.array_equal(frames(path), [PHOTO])


@pytest.mark.parametrize("options", [{}, {"metadata": None}, {"metadata": None, "subifds": 1}])
def test_a_thumbnail_that_comes_first_is_not_the_picture(options, path):
    with tifffile.TiffWriter(path) as writer:
        writer.write(PHOTO[::4, ::4], subfiletype=1, **options)
        writer.write(PHOTO, metadata=options.get("metadata", {}))
    assert np.array_equal(frames(path), [PHOTO])


def test_a_slides_thumbnail_and_label_are_not_pages(path):
    with tifffile.TiffWriter(path) as writer:
        writer.write(PHOTO, tile=(16, 16), description="Aperio Image Library\n24x20", metadata=None)
        writer.write(PHOTO[::2, ::2], description="Aperio Image Library\n24x20 -> 12x10", metadata=None)
        writer.write(
            PHOTO[:9, :9], subfiletype=1, description="Aperio Image Library\nlabel 9x9", metadata=None
        )
    assert np.array_equal(frames(path), [PHOTO])


@pytest.mark.parametrize("metadata", [None, {}])
def test_pages_of_several_sizes_keep_their_order(metadata, path, monkeypatch):
    pages = [GREY, GREY[::2, ::2], GREY[::-1], GREY > 99]
    with tifffile.TiffWriter(path) as writer:
        for page in pages:
            writer.write(page, photometric="minisblack", metadata=metadata)
    # Its search for pyramids takes quadratic time.
    monkeypatch.delattr(tifffile.TiffFile, "series")
    assert [page.tolist() for page in frames(path)] == [page.tolist() for page in pages]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compression": "group4"},
        {"compression": "group4", "tiffinfo": {262: 0, 266: 2}},
        {"compression": "group3"},
        {"compression": "group3", "tiffinfo": {292: 5}},
        {"compression": "tiff_ccitt"},
        {"compression": "packbits"},
    ],
)
def test_bilevel_pages_are_read_without_starting_again_for_each(options, path, monkeypatch):
    pages = RNG.random((3, 20, 27)) < 0.3
    first, *rest = map(Image.fromarray, pages)
    first.save(path, save_all=True, append_images=rest, **options)
    monkeypatch.delattr(Image, "open")
    assert np.array_equal(frames(path), pages)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("YCbCr", "raw"), ("LAB", "raw"), ("RGB", "jpeg"), ("YCbCr", "jpeg"), ("CMYK", "jpeg"), ("RGBX", "raw")],
)
def test_other_colour_spaces_become_rgb(mode, compression, path):
    colours = [(204, 51, 102), (30, 140, 90)]
    first, second = (Image.new("RGB", (16, 16), colour).convert(mode) for colour in colours)
    first.save(path, save_all=True, append_images=[second], compression=compression)
    assert np.allclose([frame[8, 8] for frame in frames(path)], colours, atol=4)


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("bands", [1, 3])
def test_only_a_sample_that_is_declared_alpha_hides_pixels(bands, planar, path):
    alpha = RNG.choice(np.uint8([0, 0, 128, 255, 255]), GREY.shape)
    colours, options = PHOTO[..., :bands], {"photometric": "rgb" if bands == 3 else "minisblack"}
    for meaning in ("unspecified", "unassalpha", "assocalpha"):
        stored = np.rint(colours * (alpha[..., None] / 255)) if meaning == "assocalpha" else colours
        stored = np.dstack([stored.astype(np.uint8), alpha])
        layout = (
            {"data": np.moveaxis(stored, 2, 0), "planarconfig": "separate"} if planar else {"data": stored}
        )
        tifffile.imwrite(path, extrasamples=[meaning], **options, **layout)
        picture = prepare(images.read_image(path))
        if meaning == "unspecified":
            assert picture.hidden is None and np.array_equal(picture.levels, stored)
        else:
            assert np.array_equal(picture.hidden, alpha == 0)
            assert np.allclose(picture.levels[alpha > 0], colours[alpha > 0], atol=1, rtol=0)


@pytest.mark.parametrize("deep", [False, True])
def test_a_palette_of_sixteen_bits(deep, path):
    indices, colours = (
        RNG.integers(0, 65536, GREY.shape, "u2"),
        RNG.integers(0, 65536 if deep else 256, (65536, 3), "u2"),
    )
    tifffile.imwrite(path, indices, photometric="palette", colormap=colours.T * np.uint16(1 if deep else 257))
    assert np.array_equal(images.read_image(path), colours[indices])
    assert np.array_equal(images.read_labels(path), indices)


@pytest.mark.parametrize(
    ("dtype", "value", "text"),
    [
        ("f4", -9999, "-9999"),
        ("f4", np.nan, "nan"),
        ("f4", np.finfo("f4").min, "-3.40282e+38"),
        ("i2", -32768, "-32768"),
        ("u2", 300, "300.0"),
    ],
)
def test_a_declared_no_data_value(dtype, value, text, path):
    image = GREY.astype(dtype)
    image[:3] = value
    if dtype == "f4":
        image[2] = np.inf
    tifffile.imwrite(path, image, extratags=[(42113, "s", 0, text, True)])
    picture = prepare(images.read_image(path))
    assert picture.void[:3].all() and not picture.void[3:].any()
    assert np.array_equal(picture.levels[3:, :, 0], GREY[3:])


def test_a_mask_page_hides_pixels(path):
    with tifffile.TiffWriter(path) as writer:
        writer.write(PHOTO, metadata=None)
        writer.write(GREY > 99, subfiletype=4, photometric="mask", metadata=None)
    (frame,) = frames(path)
    assert np.array_equal(frame.mask[..., 0], GREY <= 99)


@pytest.mark.parametrize("options", [{"imagej": True}, {}])
def test_a_stack_with_one_directory_that_is_cut_short_is_reported(options, path):
    tifffile.imwrite(path, np.stack([GREY] * 5), truncate=True, metadata={"axes": "ZYX"}, **options)
    path.write_bytes(path.read_bytes()[:-600])
    with pytest.raises(LatticesegError, match="truncated"):
        frames(path)


@pytest.mark.parametrize(
    ("shape", "options"),
    [((300, 8, 8), {"metadata": {"axes": "CYX"}}), ((8, 8, 300), {"planarconfig": "contig"})],
)
def test_too_many_channels_are_refused_before_any_is_decoded(shape, options, path):
    tifffile.imwrite(path, np.zeros(shape, "u1"), photometric="minisblack", **options)
    with pytest.raises(LatticesegError, match="300 channels"):
        images.has_frames(path)
