"""Image and label-map files, read as arrays and written by suffix."""

import contextlib
import functools
import io
import itertools
import json
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin

from latticeseg._support.errors import LatticesegError
from latticeseg._support.files import PathLike, write_bytes
from latticeseg.palette import PALETTE
from latticeseg.picture import decoders
from latticeseg.picture.channels import is_grey
from latticeseg.picture.decoders import video
from latticeseg.picture.decoders.tiff_samples import NO_DATA_TAG
from latticeseg.picture.masks import NO_LABEL, either, in_any_channel, is_masked, own_masks
from latticeseg.picture.page import Page, Pages

LABEL_SUFFIXES = (".png", ".npy", ".tif", ".tiff")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".ppm")
IMAGE_SUFFIXES = (
    *PICTURE_SUFFIXES,
    *(".npy", ".gif", ".pbm", ".pgm", ".pnm", ".jpe", ".jfif", ".apng", ".avif"),
    *(".jp2", ".j2k", ".j2c", ".jpx", ".jpf", ".btf", ".tf8", ".lsm", ".stk"),
)
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".wmv", ".y4m")

_PNG_EFFORT = 3
_DESCRIPTION_TAG = 270


def is_video(path: PathLike) -> bool:
    return Path(path).suffix.lower() in VIDEO_SUFFIXES


def read_image(path: PathLike, content: bytes | None = None) -> np.ndarray:
    """A file's first picture, upright and at full depth: `(H, W)` or `(H, W, channels)`.

    Pixels that are transparent or have no data make it a masked array. `content` stands for the file's bytes.
    """
    return _first_page(path, content).colours()


def read_frames(path: PathLike) -> Iterator[Callable[[], np.ndarray]]:
    """For each page or frame, a function that decodes it. Call it before taking the next, or never."""

    def decoded(page: Callable[[], Page]) -> np.ndarray:
        with _reading(path):
            return page().colours()

    return (functools.partial(decoded, page) for page in _pages(path))


def has_frames(path: PathLike) -> bool:
    """Whether this is a video, or holds more than one page."""
    return is_video(path) or len(list(itertools.islice(_pages(path), 2))) > 1


def read_mask(path: PathLike) -> np.ndarray:
    """`(H, W)` values, which are zero where the file is black or transparent."""
    return _brightness(_first_page(path))


def _brightness(page: Page) -> np.ndarray:
    values = np.ma.filled(page.colours(), 0)
    return values.max(axis=2) if values.ndim == 3 else values


def read_valid(path: PathLike) -> np.ndarray:
    """The `mask` that a file stands for: false where it is black or transparent."""
    page = _first_page(path)
    shown = _brightness(page)
    valid = shown > 127 if page.lossy else ((shown > 0) | (shown < 0)) != page.negated
    # An indexed label map may give its background any colour.
    if page.palette is not None and valid.all():
        return page.values != 0
    # A cut-out may be black where it is solid.
    return valid if valid.any() or page.alpha is None else page.alpha > 0


def read_start(path: PathLike) -> np.ndarray:
    """Probabilities if the file holds floats, or else a label map. It is masked where it declares no data."""
    page = _first_page(path, classes_first=True)
    if page.values.dtype.kind == "f" or Path(path).suffix.lower() == ".npy":
        return page.colours()
    return _label_map(path, page, masked=True)[0]


def read_marks(path: PathLike) -> np.ndarray:
    """Strokes: `(H, W)` labels with 0 for unmarked, or else colours, with alpha if the file has it."""
    return _marks(_first_page(path))


def read_answers(path: PathLike, *, whole: bool) -> Iterator[np.ndarray]:
    """Each page's strokes or, if `whole`, its label map, whose colours stay to mean the same in each file."""
    for decode in _pages(path):
        with _reading(path):
            page = decode()
        yield _truth(path, page) if whole else _marks(page)


def _marks(page: Page) -> np.ndarray:
    values = page.values
    if page.palette is not None:
        # Painting tools number a palette as they please, so only a ground at 0 shows that indices are labels.
        ground = np.bincount(values.reshape(-1)).argmax()
        hidden = page.alpha is not None and not page.alpha.flat[(values == ground).argmax()]
        if ground == 0 or not (hidden or not page.palette[ground].any()):
            return values
        values = page.palette[values]
    if page.alpha is None or not page.alpha.any() or page.alpha.all():
        return values
    colours = np.atleast_3d(values)
    return np.dstack([np.broadcast_to(colours, (*colours.shape[:2], 3)), page.alpha.astype(values.dtype)])


def _truth(path: PathLike, page: Page) -> np.ndarray:
    labels, palette = _label_map(path, page, masked=True)
    return labels if palette is None or page.palette is not None or palette is PALETTE else page.values


def read_labels(path: PathLike, content: bytes | None = None) -> np.ndarray:
    """`(H, W)` integers: a palette's indices, grey values, or a number for each colour."""
    return _label_map(path, _first_page(path, content), masked=False)[0]


def read_label_map(path: PathLike, *, masked: bool = False) -> tuple[np.ndarray, np.ndarray | None]:
    """`read_labels`, `masked` on request where it declares no data, and the file's colours if it has any."""
    return _label_map(path, _first_page(path), masked)


def _label_map(path: PathLike, page: Page, masked: bool) -> tuple[np.ndarray, np.ndarray | None]:
    values, palette = page.values, page.palette
    with _reading(path):
        if page.lossy:
            raise LatticesegError("lossy compression has blurred its labels; use a PNG, TIFF or .npy mask")
        if values.ndim == 3 and (values.shape[2] == 1 or is_grey(values)):
            values = values[..., 0]
        if values.ndim == 3 and values.shape[2] == 3 and values.dtype == np.uint8:
            return _number_colours(values)
        if values.dtype.kind == "f" and (values == np.rint(values)).all() and (abs(values) < 2.0**31).all():
            values = values.astype(np.int32)
        if values.ndim != 2 or values.size == 0 or values.dtype.kind not in "biu":
            raise LatticesegError(
                f"labels are (H, W) whole numbers, not {values.shape} {values.dtype.name}; choose a label map"
            )
    values = values.astype(np.uint8 if values.dtype == bool else values.dtype.name)
    if palette is not None and palette.dtype != np.uint8:
        palette = (palette >> 8).astype(np.uint8)
    if masked:
        # Many masks make their background transparent, and it is a label all the same.
        clear = None if page.alpha is None else (page.alpha == 0) & np.isin(values, NO_LABEL)
        if (void := either(in_any_channel(page.gaps()), clear)) is not None:
            values = np.ma.masked_array(values, void, fill_value=values[void][0])
    return values, palette


def _number_colours(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Our own colours give their labels back. Any others are numbered in the order of red, green, blue."""
    packing = np.array([1 << 16, 1 << 8, 1], np.int32)
    packed, firsts, labels = np.unique(rgb @ packing, return_index=True, return_inverse=True)
    ours = (PALETTE @ packing).tolist()
    if set(packed.tolist()) <= set(ours):
        return np.array([ours.index(colour) for colour in packed], np.uint8)[labels], PALETTE
    return labels.astype(np.min_scalar_type(len(packed) - 1)), rgb.reshape(-1, 3)[firsts]


def _first_page(path: PathLike, content: bytes | None = None, *, classes_first: bool = False) -> Page:
    pages = _pages(path, content, classes_first=classes_first)
    decode = next(pages)
    with _reading(path):
        return decode()


def _pages(path: PathLike, content: bytes | None = None, *, classes_first: bool = False) -> Pages:
    with contextlib.ExitStack() as stack:
        with _reading(path):
            file = stack.enter_context(Path(path).open("rb")) if content is None else io.BytesIO(content)
            pages = video.pages(file) if is_video(path) else decoders.pages(file, classes_first=classes_first)
            page = next(pages, None)
            if page is None:
                raise EOFError("it holds no picture")
        while page is not None:
            yield page
            with _reading(path):
                page = next(pages, None)


@contextlib.contextmanager
def _reading(path: PathLike) -> Iterator[None]:
    """Decoders fail on damaged files with every kind of exception. Each becomes one line."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except LatticesegError as error:
        raise LatticesegError(f"cannot read {path}: {error}") from None
    except (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError) as error:
        raise LatticesegError(f"cannot read {path}: {error.strerror}; check the path") from None
    except MemoryError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:120] or type(error).__name__
        raise LatticesegError(
            f"cannot read {path}: it is damaged or truncated ({cause}); copy or export it again"
        ) from error


def checked_suffix(path: PathLike, suffixes: tuple[str, ...]) -> str:
    """The lower-case suffix of an output's name, which must be one of `suffixes`."""
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes:
        raise LatticesegError(f"cannot write {path}: its name must end in one of {', '.join(suffixes)}")
    return suffix


def encode_labels(
    path: PathLike,
    labels: np.ndarray,
    palette: np.ndarray | None = None,
    names: Mapping[int, str] | None = None,
) -> bytes:
    """The bytes of a label file named `path`: `.npy`, or an image that is indexed, or 16-bit past 255.

    An image records the classes' `names`, and declares the value of pixels with no data.
    """
    blank = (
        int(np.ma.asarray(labels).fill_value)
        if is_masked(labels) and own_masks(labels)[1] is not None
        else None
    )
    labels = np.asarray(labels)
    if checked_suffix(path, LABEL_SUFFIXES) == ".npy":
        content = io.BytesIO()
        np.save(content, labels)
        return content.getvalue()
    low, high = int(labels.min()), int(labels.max())
    if low < 0 or high >= 2**16:
        raise LatticesegError(f"cannot write {path}: labels from {low} to {high} fit no image; use .npy")
    image = Image.fromarray(labels.astype(np.uint8 if high < 256 else np.uint16))
    if high < 256:
        # Pillow drops index bits that a short palette does not need.
        image.putpalette(np.resize(PALETTE if palette is None else palette, (256, 3)).tobytes())
    description = names and json.dumps({"names": dict(names)})
    if Path(path).suffix.lower() != ".png":
        tags = {_DESCRIPTION_TAG: description, NO_DATA_TAG: None if blank is None else str(blank)}
        return _encode(path, image, tiffinfo={tag: text for tag, text in tags.items() if text})
    texts = PngImagePlugin.PngInfo()
    if description:
        texts.add_text("Description", str(description))
    return _encode(path, image, pnginfo=texts, **({} if blank is None else {"transparency": blank}))


def encode_image(path: PathLike, pixels: np.ndarray) -> bytes:
    """The bytes of a picture file named `path`, from grey or RGB uint8."""
    checked_suffix(path, PICTURE_SUFFIXES)
    return _encode(path, Image.fromarray(pixels))


def _encode(path: PathLike, image: Image.Image, **extras: object) -> bytes:
    kind = Image.registered_extensions()[Path(path).suffix.lower()]
    settings: dict = {"PNG": {"compress_level": _PNG_EFFORT}, "TIFF": {"compression": "tiff_adobe_deflate"}}
    content = io.BytesIO()
    try:
        image.save(content, kind, **settings.get(kind, {}), **extras)
    except (ValueError, OSError) as error:
        raise LatticesegError(f"cannot write {path}: {error}; use .png") from None
    return content.getvalue()


def write_labels(path: PathLike, labels: np.ndarray, palette: np.ndarray | None = None) -> None:
    write_bytes(path, encode_labels(path, labels, palette))


def write_image(path: PathLike, pixels: np.ndarray) -> None:
    write_bytes(path, encode_image(path, pixels))
