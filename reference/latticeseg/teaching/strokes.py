"""Strokes and label maps, as painting tools save them, read as marked pixels."""

import colorsys
import dataclasses
import functools
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.params import MAX_CLASSES

_COLOUR = 1 << 40
"""Added to a packed colour, it makes a key that no label has."""
_PACKING = np.array([1 << 16, 1 << 8, 1])
_SAME_COLOUR = 40
"""In levels: the paint of one brush, after soft edges and compression."""
_SAME_HUE = 1 / 12
_DARK = 48
_PLAIN_NUMBERS = 32
"""Values up to this are label numbers, never paint."""


@dataclasses.dataclass(frozen=True, eq=False)
class Strokes:
    """The flat `places` of the marked pixels, and a key for each: its label, or its paint's colour."""

    shape: tuple[int, int]
    places: np.ndarray
    keys: np.ndarray

    @classmethod
    def of(cls, marks: Any, shape: tuple[int, int], name: str = "marks") -> Self:
        """Of `(H, W)` labels with 0 for unmarked, or of colours on a black or transparent ground."""
        values, shown = _checked(marks, shape, name)
        if values.ndim == 2:
            places = np.flatnonzero((values != 0) & shown)
            keys = values.reshape(-1)[places].astype(np.int64)
            if keys.max(initial=0) <= _PLAIN_NUMBERS or values.dtype != np.uint8:
                return cls(shape, places, keys)
            values = values[..., None]
        return cls(shape, *_painted(values, shown, name))

    @classmethod
    def of_truth(cls, truth: Any, shape: tuple[int, int], ignore: int | None, name: str = "truth") -> Self:
        """Of a label map, in which 0 is a class too."""
        values, shown = _checked(truth, shape, name)
        if values.ndim == 3 and ignore is not None and 0 <= ignore <= 255:
            shown = shown & (values != ignore).any(axis=2)
        places = np.flatnonzero(
            np.broadcast_to(shown if values.ndim == 3 else shown & (values != ignore), shape)
        )
        keys = values.reshape(values.shape[0] * values.shape[1], -1)[places].astype(np.int64)
        return cls(shape, places, keys[:, 0] if values.ndim == 2 else keys @ _PACKING + _COLOUR)

    @functools.cached_property
    def owners(self) -> tuple[list[int], np.ndarray]:
        """The different keys in rising order, and each marked pixel's place among them."""
        # A stroke is long runs of one key.
        keys = np.unique(self.keys[np.diff(self.keys, prepend=-1) != 0])
        if len(keys) > MAX_CLASSES:
            numbered(keys.tolist(), 0)
        return keys.tolist(), keys.searchsorted(self.keys).astype(np.uint8)

    def without(self, hidden: np.ndarray | None) -> Self:
        if hidden is None:
            return self
        kept = ~hidden.reshape(-1)[self.places]
        return dataclasses.replace(self, places=self.places[kept], keys=self.keys[kept])


def _checked(marks: Any, shape: tuple[int, int], name: str) -> tuple[np.ndarray, Any]:
    """Whole numbers or RGB bytes, and where they are not transparent."""
    values = np.asarray(marks)
    shown = ~np.atleast_3d(np.ma.getmaskarray(marks)).any(axis=2) if np.ma.is_masked(marks) else True
    if values.ndim not in (2, 3) or values.shape[:2] != shape:
        size = f"{values.shape[1]}×{values.shape[0]}" if values.ndim in (2, 3) else f"of shape {values.shape}"
        raise LatticesegError(
            f"{name} is {size} and the image {shape[1]}×{shape[0]}; save it at the image's size"
        )
    if values.ndim == 3 and values.shape[2] in (2, 4):
        alpha = values[..., -1]
        values, shown = values[..., :-1], shown & (alpha > alpha.max() / 2)
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[..., 0]
    if values.ndim == 3:
        if values.shape[2] != 3 or values.dtype.kind not in "uif":
            raise LatticesegError(f"{name} has the shape {values.shape}; give labels, or red, green and blue")
        top = 1 if values.dtype.kind == "f" and values.max() <= 1 else 65535 if values.max() > 255 else 255
        return values if values.dtype == np.uint8 else np.rint(values * (255 / top)).astype(np.uint8), shown
    if values.dtype.kind not in "buif" or (values.dtype.kind == "f" and (values != np.rint(values)).any()):
        raise LatticesegError(f"{name} must hold whole numbers, one for each class")
    if values.dtype.kind in "if" and (lowest := values.min(where=shown, initial=0)) < 0:
        raise LatticesegError(f"{name} has the label {lowest}; number the labels from 0")
    if values.max(where=shown, initial=0) >= 2**32:
        raise LatticesegError(f"{name} has a label past {2**32 - 1}; use smaller numbers")
    return values, shown


def _painted(paint: np.ndarray, shown: np.ndarray | bool, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The pixels that have a brush's full colour. Its soft rim, which is dimmer, stays unmarked."""
    from scipy import ndimage

    grey, clear_ground = bool((paint == paint[..., :1]).all()), not np.all(shown)
    strength = paint.max(axis=2) * shown
    if grey and 0 < strength.max() <= _PLAIN_NUMBERS:
        return (places := np.flatnonzero(strength)), strength.reshape(-1)[places].astype(np.int64)
    places = np.flatnonzero(shown if clear_ground and paint.shape[2] == 3 else strength)
    colours = paint.reshape(strength.size, -1)[places].astype(np.int32)
    packed = colours @ _PACKING if colours.shape[1] == 3 else colours[:, 0]
    distinct, which, counts = np.unique(packed, return_inverse=True, return_counts=True)
    crest = clear_ground | (ndimage.maximum_filter(strength, 3) == strength).reshape(-1)[places]
    crests = np.bincount(which, crest, len(distinct))
    if len(distinct) <= MAX_CLASSES and (4 * crests >= counts).all():
        return places, packed.astype(np.int64) + (_COLOUR if colours.shape[1] == 3 else 0)

    keys, free = np.zeros(len(places), np.int64), crest & (clear_ground | (colours.max(axis=1) > _DARK))
    pieces = ndimage.label(strength > _DARK, np.ones((3, 3)))[0].reshape(-1)[places]
    brushes: list[tuple[np.ndarray, np.ndarray]] = []
    covered = np.count_nonzero(pieces) > 0.6 * strength.size
    least = np.count_nonzero(free) // 200
    while np.count_nonzero(free) > least:
        brush = colours[(which == np.bincount(which[free]).argmax()).argmax()]
        near = abs(colours - brush).max(axis=1) <= _SAME_COLOUR
        free &= ~near
        # A thin stroke does not reach its brush's full colour everywhere, and JPEG tints parts of a stroke.
        if grey or not any(
            _is_dimmer(brush, other) or (_same_hue(brush, other) and np.isin(pieces[near], own).mean() > 0.5)
            for other, own in brushes
        ):
            keys[near & (keys == 0)] = brush[0] if len(brush) == 1 else brush @ _PACKING + _COLOUR
            brushes.append((brush, np.unique(pieces[near])))
        if len(brushes) > MAX_CLASSES or covered:
            raise LatticesegError(
                f"{name} is no set of up to {MAX_CLASSES} kinds of stroke on a black or transparent ground;"
                " save the strokes' layer alone"
            )
    return places[keys > 0], keys[keys > 0]


def _is_dimmer(colour: np.ndarray, other: np.ndarray) -> bool:
    return bool(
        abs(colour * (other.max() / max(colour.max(), 1)) - other).max() <= _SAME_COLOUR and colour.any()
    )


def _same_hue(colour: np.ndarray, other: np.ndarray) -> bool:
    first, second = (colorsys.rgb_to_hsv(*each / 255)[0] for each in (colour, other))
    return abs((first - second + 0.5) % 1 - 0.5) < _SAME_HUE


def known_as(key: int, known: Iterable[int]) -> int:
    """The key among `known` that is the same paint, or else `key`."""
    if key >= _COLOUR:
        for other in known:
            if (
                other >= _COLOUR
                and np.ptp(_rgb(key))
                and abs(_rgb(key) - _rgb(other)).max() <= _SAME_COLOUR // 4
            ):
                return other
    return key


def numbered(keys: Iterable[int], first: int) -> dict[int, tuple[int, str]]:
    """Each key's label and name, by label. Colours count from `first`: black, then by hue from red."""
    keys = sorted(keys)
    if len(keys) < 2:
        found = "nothing is marked" if not keys else "only one class is marked"
        raise LatticesegError(f"{found}; mark two classes at least, the background too")
    if len(keys) > MAX_CLASSES:
        raise LatticesegError(f"there are over {MAX_CLASSES} labels; give each class one, not each object")
    if keys[-1] < _COLOUR:
        return {key: (key, "") for key in keys}
    if keys[0] < _COLOUR:
        raise LatticesegError("some marks are label numbers and some are colours; save them all the same way")
    paints = {key: _rgb(key) for key in keys}
    # Grey is a number, though it was saved as a colour.
    if all(np.ptp(paint) == 0 and paint[0] >= first for paint in paints.values()):
        return {key: (int(paint[0]), "") for key, paint in paints.items()}

    def place(key: int) -> tuple[float, ...]:
        hue, saturation, value = colorsys.rgb_to_hsv(*paints[key] / 255)
        return value > 0, saturation < 0.15, (hue + 1 / 24) % 1 if saturation >= 0.15 else 0, value

    ordered = enumerate(sorted(keys, key=place), first)
    return {key: (label, "#" + paints[key].astype(np.uint8).tobytes().hex()) for label, key in ordered}


def _rgb(key: int) -> np.ndarray:
    return (key - _COLOUR) // _PACKING % 256
