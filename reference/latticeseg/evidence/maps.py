"""Another model's output, in any usual layout, as planes of logits."""

import math
from typing import Any

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.params import MAX_GIVEN_CLASSES
from latticeseg.picture.masks import fill_hidden, is_masked

_MOST_SKEW = 0.35


def is_probabilities(initial: Any) -> bool:
    """Whether a start is probabilities, and not labels."""
    try:
        values = np.ma.filled(initial, 0) if is_masked(initial) else np.asarray(initial)
    except ValueError:
        return False
    return values.ndim > 2 or (values.dtype.kind == "f" and bool((values != np.rint(values)).any()))


def logit_planes(given: Any, name: str, shape: tuple[int, int], void: np.ndarray | None) -> np.ndarray:
    """`(classes, h, w)` float32 of `logits`, or of the probabilities of `initial`."""
    try:
        values = np.ma.filled(given, 0) if is_masked(given) else np.asarray(given)
    except ValueError:
        raise LatticesegError(f"{name} has rows of different lengths; give an array") from None
    if values.dtype.kind not in "buif":
        raise LatticesegError(f"{name} must be an array of numbers, not {type(given).__name__}")
    planes = _classes_first(values, name, shape)
    with np.errstate(over="ignore"):
        planes = planes.astype(np.float32, copy=False)
    if void is not None and planes.shape[1:] == shape:
        planes = np.moveaxis(fill_hidden(np.moveaxis(planes, 0, 2), void), 2, 0)
    if not planes.max() < np.inf:
        raise LatticesegError(f"{name} has NaN or infinite values; replace them first")
    if name == "logits":
        return planes if len(planes) > 1 else np.concatenate([np.zeros_like(planes), planes])
    if len(planes) == 1:
        if planes.min() < 0 or planes.max() > 1:
            raise LatticesegError(
                "initial has fractions outside 0 to 1; give labels or probabilities, or logits="
            )
        planes = np.concatenate([1 - planes, planes])
    if planes.min() < 0:
        raise LatticesegError(
            "initial has negative probabilities; give them as logits=, or apply a softmax first"
        )
    # The logarithm is several times slower at zero.
    logits = np.maximum(planes, np.float32(1e-30))
    return np.log(logits, out=logits)


def _classes_first(values: np.ndarray, name: str, shape: tuple[int, int]) -> np.ndarray:
    planes = (
        values[0] if values.ndim == 4 and len(values) == 1 else values[None] if values.ndim == 2 else values
    )
    layouts = [np.moveaxis(planes, 2, 0), planes] if planes.ndim == 3 and planes.size else []
    fitting = [each for each in layouts if each.shape[1] <= shape[0] and each.shape[2] <= shape[1]]
    if not fitting:
        raise LatticesegError(
            f"{name} has shape {values.shape}; give one image's map, no larger than its {shape},"
            " with the classes first or last"
        )

    def oddness(layout: np.ndarray) -> tuple[bool, float]:
        classes, height, width = layout.shape
        # A network may have squeezed the image into a square.
        skew = min(abs(math.log(height / width * shape[1] / shape[0])), abs(math.log(height / width)) + 0.1)
        return (height, width) != shape, skew + (classes > MAX_GIVEN_CLASSES)

    chosen = min(fitting, key=oddness)
    if oddness(chosen)[0] and oddness(chosen)[1] > _MOST_SKEW and len(chosen) <= MAX_GIVEN_CLASSES:
        raise LatticesegError(
            f"{name} has shape {values.shape}, which is no smaller copy of the image's {shape}"
        )
    if len(chosen) > MAX_GIVEN_CLASSES:
        raise LatticesegError(f"{name} has {len(chosen)} classes; give from 2 to {MAX_GIVEN_CLASSES}")
    return chosen
