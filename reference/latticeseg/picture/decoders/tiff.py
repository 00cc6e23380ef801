"""A TIFF file's pictures, laid out as it declares: by tifffile's series and axes, or a page at a time."""

import functools
import json
import logging
import math
import os
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import numpy as np

from latticeseg.picture.decoders import pillow, tiff_samples
from latticeseg.picture.decoders.deep import SILENCE
from latticeseg.picture.page import Page, Pages
from latticeseg.picture.picture import check_size

_DECLARING = (
    *("ome", "imagej", "lsm", "stk", "fluoview", "sis", "scanimage", "nih"),
    *("svs", "scn", "qpi", "ndpi", "bif", "philips"),
)
_ASIDES = ("thumbnail", "label", "macro", "overview", "map", "label image", "macro image")
"""The names of what a slide scanner stores beside the slide."""
_PICTURE_AXES = "YXCES"
"""Rows, columns, channels, wavelengths and samples. Every other axis counts frames."""
_MOST_FEATURES = 16


def pages(file: BinaryIO) -> Pages:
    import tifffile

    logging.getLogger("tifffile").addHandler(SILENCE)
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    # These would open the other files that this one names.
    tiff = tifffile.TiffFile(file, name="image.tif", _multifile=False, is_mmstack=False, is_ndtiff=False)
    if declared := _declared_series(tiff):
        for series in declared:
            yield from _series_frames(series)
    else:
        yield from _plain_pages(tiff, file)
    # tifffile only logs a chain of pages that leads past the end of the file.
    file.seek(tiff.pages.next_page_offset or size)
    link = file.read(tiff.tiff.offsetsize)
    if int.from_bytes(link, "little" if tiff.byteorder == "<" else "big") >= size - 2:
        raise EOFError("its last pages are missing")


def _directories(tiff: Any) -> Iterator[Any]:
    return (tiff.pages.get(index, aspage=True) for index in range(len(tiff.pages)))


def _declared_series(tiff: Any) -> list[Any]:
    """At full size. tifffile's own guesses are not taken: they reorder pages, and take quadratic time."""
    if tiff.is_shaped:
        if all(map(_declares_only_itself, _directories(tiff))):
            return []
    elif not any(getattr(tiff, f"is_{kind}") for kind in _DECLARING):
        return []
    found = [each for each in tiff.series if each.kind not in ("generic", "uniform")]
    images = tiff.imagej_metadata.get("images", 1) if tiff.is_imagej else 1
    if not found and tiff.pages.first.is_final and images > len(tiff.pages):
        raise EOFError(f"it declares {images} images, and holds fewer")
    if not all({"Y", "X"} <= set(each.get_axes(False).upper()) for each in found):
        return []
    whole = [each for each in found if not (each.keyframe.is_reduced or each.keyframe.is_mask)]
    return [each for each in whole if each.kind == "shaped" or each.name.lower() not in _ASIDES] or found[:1]


def _declares_only_itself(page: Any) -> bool:
    if not (page.shaped_description or "").startswith("{"):
        return False
    declared = json.loads(page.shaped_description)
    return math.prod(declared["shape"]) == page.size and declared.get("axes", page.axes) == page.axes


def _series_frames(series: Any) -> Pages:
    key, shape, axes = series.keyframe, series.get_shape(False), series.get_axes(False).upper()
    # Told nothing, tifffile saves an (H, W, features) array as H narrow pages.
    bare = axes == "QYX" and key.ndim == 2 and shape[2] <= _MOST_FEATURES < min(shape[:2])
    offset = series.dataoffset
    if math.prod(shape) > len(series) * key.size and offset is None:
        raise EOFError(f"it declares the shape {shape}, and holds less")
    if offset is not None and offset + series.nbytes > series.parent.filehandle.size:
        raise EOFError(f"it declares the shape {shape}, and is cut short")

    def stored(index: int) -> np.ndarray:
        if offset is None:
            return _stored(series[index])
        # A stack may have one directory for all of its slices.
        series.parent.filehandle.seek(offset + index * key.nbytes)
        return series.parent.filehandle.read_array(series.parent.byteorder + key.dtype.char, key.size)

    yield from _frames(key, shape, "YXC" if bare else axes, stored, features=not bare)


def _plain_pages(tiff: Any, file: BinaryIO) -> Pages:
    directories = list(_directories(tiff))
    fallback = functools.cache(functools.partial(pillow.opened, file))
    found = False
    for index, directory in enumerate(directories):
        masks = (each for each in directories[index + 1 : index + 2] if each.is_mask and not each.is_reduced)
        mask = next((each for each in masks if each.shaped[2:4] == directory.shaped[2:4]), None)
        # Under a preview, the picture itself may hang as a subdirectory.
        for page in (directory.pages or ()) if directory.is_reduced else [directory]:
            if not (page.is_reduced or page.is_mask):
                found = True
                yield from _page_frames(page, mask, lambda index=index: pillow.page(fallback(), index))  # type: ignore[misc]
    if not found and directories:
        index = max(range(len(directories)), key=lambda index: directories[index].size)
        yield from _page_frames(directories[index], None, lambda: pillow.page(fallback(), index))


def _page_frames(page: Any, mask: Any, by_pillow: Callable[[], Page]) -> Pages:
    _check_whole(page)
    if not tiff_samples.is_understood(page):
        yield by_pillow
        return
    yield from _frames(page, page.shape, page.axes, lambda index: _stored(page), mask=mask)


def _check_whole(page: Any) -> None:
    if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > page.parent.filehandle.size:
        raise EOFError("a page is cut short")


def _stored(page: Any) -> np.ndarray:
    if page is None:
        raise EOFError("a plane that it declares is missing")
    _check_whole(page)
    return page.asarray()


def _frames(
    key: Any,
    shape: tuple[int, ...],
    axes: str,
    stored: Callable[[int], np.ndarray],
    *,
    features: bool = True,
    mask: Any = None,
) -> Pages:
    """The frames of an array of `shape`, which is `stored` as pages like `key`."""
    inside = [axis for name in _PICTURE_AXES for axis, each in enumerate(axes) if each == name]
    outside = [axis for axis in range(len(axes)) if axis not in inside]
    height, width, *depths = (shape[axis] for axis in inside)
    check_size(height, width, math.prod(depths))
    check_size(key.imagedepth * key.imagelength, key.imagewidth)
    # The axes before `split` count pages, and the others lie within a page.
    count = math.prod(shape) // key.size
    split = next((at for at in range(len(shape) + 1) if math.prod(shape[:at]) == count), 0)
    numbers = np.arange(count).reshape(shape[:split] or -1)
    # A page's samples are no colours or alpha where the axes call them slices or channels.
    as_samples = math.prod(depths) == key.samplesperpixel and ("S" in axes or key.samplesperpixel == 1)

    @functools.lru_cache(1)
    def block(wanted: tuple[int, ...]) -> np.ndarray:
        return stored(wanted[0]) if len(wanted) == 1 else np.stack([stored(number) for number in wanted])

    def frame(place: tuple[int, ...]) -> Page:
        part: list[Any] = [slice(None)] * len(axes)
        for axis, index in zip(outside, place, strict=True):
            part[axis] = slice(index, index + 1)
        wanted = numbers[tuple(part[:split])]
        values = block(tuple(wanted.ravel().tolist())).reshape(*wanted.shape[:split], *shape[split:])
        values = values[(..., *part[split:])].transpose(*inside, *outside).reshape(height, width, -1)
        clear = None if mask is None else _stored(mask).reshape(height, width)
        return tiff_samples.page_of(values, key, as_samples, features, clear)

    for place in np.ndindex(*(shape[axis] for axis in outside)):
        yield functools.partial(frame, place)
