"""Image and label-map files, read as arrays and written by suffix."""

import contextlib
import functools
import io
import itertools
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from latticeseg._support.errors import LatticesegError
from latticeseg._support.files import PathLike, write_bytes
from latticeseg.palette import PALETTE
from latticeseg.picture import decoders, video
from latticeseg.picture.channels import is_grey
from latticeseg.picture.decoders import Page

LABEL_SUFFIXES = (".png", ".npy", ".tif", ".tiff")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".ppm")
IMAGE_SUFFIXES = (
    *PICTURE_SUFFIXES,
    *(".npy", ".gif", ".pbm", ".pgm", ".pnm", ".jpe", ".jfif", ".apng", ".jp2", ".avif"),
)
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".wmv", ".y4m")

_PNG_EFFORT = 3


def is_video(path: PathLike) -> bool:
    return Path(path).suffix.lower() in VIDEO_SUFFIXES


def read_image(path: PathLike, content: bytes | None = None) -> np.ndarray:
    """A file's first picture, upright and at full depth: `(H, W)` or `(H, W, channels)`.

    Transparent pixels make it a masked array. `content` stands for the file's bytes.
    """
    return _colours(_first_page(path, content))


def read_frames(path: PathLike) -> Iterator[Callable[[], np.ndarray]]:
    """For each page or frame, a function that decodes it. Call it before taking the next, or never."""

    def decoded(page: Callable[[], Page]) -> np.ndarray:
        with _reading(path):
            return _colours(page())

    return (functools.partial(decoded, page) for page in _pages(path))


def has_frames(path: PathLike) -> bool:
    """Whether this is a video, or holds more than one page."""
    return is_video(path) or len(list(itertools.islice(_pages(path), 2))) > 1


def read_mask(path: PathLike) -> np.ndarray:
    """`(H, W)` values, which are zero where the file is black or transparent."""
    values = np.ma.filled(read_image(path), 0)
    return values.max(axis=2) if values.ndim == 3 else values


def read_start(path: PathLike) -> np.ndarray:
    """Probabilities if the file holds floats, or else a label map."""
    values = _first_page(path).values
    return values if values.dtype.kind == "f" or Path(path).suffix.lower() == ".npy" else read_labels(path)


def read_labels(path: PathLike) -> np.ndarray:
    """`(H, W)` integers: a palette's indices, grey values, or a number for each colour."""
    return read_label_map(path)[0]


def read_label_map(path: PathLike) -> tuple[np.ndarray, np.ndarray | None]:
    """`read_labels`, and the file's colour for each label if it has colours."""
    page = _first_page(path)
    values = page.values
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
    return values.astype(np.uint8 if values.dtype == bool else values.dtype.newbyteorder("=")), page.palette


def _number_colours(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Our own colours give their labels back. Any others are numbered in the order of red, green, blue."""
    packing = np.array([1 << 16, 1 << 8, 1], np.int32)
    packed, firsts, labels = np.unique(rgb @ packing, return_index=True, return_inverse=True)
    ours = (PALETTE @ packing).tolist()
    if set(packed.tolist()) <= set(ours):
        return np.array([ours.index(colour) for colour in packed], np.uint8)[labels], PALETTE
    return labels.astype(np.min_scalar_type(len(packed) - 1)), rgb.reshape(-1, 3)[firsts]


def _colours(page: Page) -> np.ndarray:
    values = page.values if page.palette is None else page.palette[page.values]
    if page.alpha is None or page.alpha.all():
        return values
    hidden = (page.alpha == 0).reshape(page.alpha.shape + (1,) * (values.ndim - 2))
    return np.ma.masked_array(values, np.broadcast_to(hidden, values.shape).copy())


def _first_page(path: PathLike, content: bytes | None = None) -> Page:
    pages = _pages(path, content)
    decode = next(pages)
    with _reading(path):
        return decode()


def _pages(path: PathLike, content: bytes | None = None) -> decoders.Pages:
    with contextlib.ExitStack() as stack:
        with _reading(path):
            file = stack.enter_context(Path(path).open("rb")) if content is None else io.BytesIO(content)
            pages = (video if is_video(path) else decoders).pages(file)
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


def encode_labels(path: PathLike, labels: np.ndarray, palette: np.ndarray | None = None) -> bytes:
    """The bytes of a label file named `path`: `.npy`, or an image that is indexed, or 16-bit past 255."""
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
    return _encode(path, image)


def encode_image(path: PathLike, pixels: np.ndarray) -> bytes:
    """The bytes of a picture file named `path`, from grey or RGB uint8."""
    checked_suffix(path, PICTURE_SUFFIXES)
    return _encode(path, Image.fromarray(pixels))


def _encode(path: PathLike, image: Image.Image) -> bytes:
    kind = Image.registered_extensions()[Path(path).suffix.lower()]
    settings: dict = {"PNG": {"compress_level": _PNG_EFFORT}, "TIFF": {"compression": "tiff_adobe_deflate"}}
    content = io.BytesIO()
    try:
        image.save(content, kind, **settings.get(kind, {}))
    except (ValueError, OSError) as error:
        raise LatticesegError(f"cannot write {path}: {error}; use .png") from None
    return content.getvalue()


def write_labels(path: PathLike, labels: np.ndarray, palette: np.ndarray | None = None) -> None:
    write_bytes(path, encode_labels(path, labels, palette))


def write_image(path: PathLike, pixels: np.ndarray) -> None:
    write_bytes(path, encode_image(path, pixels))
