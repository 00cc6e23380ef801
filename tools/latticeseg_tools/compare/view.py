"""The pictures of one comparison, packed for the page."""

import base64
import dataclasses
import zlib
from collections.abc import Callable

import numpy as np

from latticeseg.images import encode_image
from latticeseg.segmentation import Plan
from latticeseg_tools.compare.samples import class_names

MAX_SIDE = 2048
MAX_FRAMES = 128
_LOSSLESS_PIXELS = 256 * 256

Pair = tuple[np.ndarray, np.ndarray]
"""The float and the fixed labels."""


@dataclasses.dataclass(frozen=True)
class View:
    """A frame is the float classes and then the fixed ones, a byte each, deflated and in base 64. Every
    frame but the last is XORed with the last, which leaves little to store. `labels` has each class's."""

    top: int
    left: int
    width: int
    height: int
    photo: str
    captions: list[str]
    frames: list[str]
    labels: list[int]

    @property
    def size(self) -> int:
        return len(self.photo) + sum(map(len, self.frames))


def make_view(plan: Plan, classes_at: Callable[[int], Pair], iterations: int, final: Pair) -> View:
    """Of a large image, the part where most labels differ; of a long run, a spread of its iterations."""
    differs = final[0] != final[1]
    rows = _busiest(differs.sum(axis=1))
    columns = _busiest(differs[rows].sum(axis=0))

    def packed(pair: Pair) -> np.ndarray:
        return np.stack([labels[rows, columns] for labels in pair]).astype(np.uint8)

    shown = np.unique(np.linspace(0, iterations, MAX_FRAMES).round().astype(int)).tolist()
    captions = [f"iteration {n} of {iterations}" if n else "the start" for n in shown]
    if plan.params.regularize:
        captions.append("regularised")
    numbers = list(class_names(plan))
    classes = np.zeros(max(numbers) + 1, np.uint8)
    classes[numbers] = range(len(numbers))
    last = packed((classes[final[0]], classes[final[1]]))
    frames = [_deflated(packed(classes_at(n)) ^ last) for n in shown[: len(captions) - 1]] + [_deflated(last)]

    _, height, width = last.shape
    kind = "png" if height * width <= _LOSSLESS_PIXELS else "jpeg"
    encoded = encode_image(f"photo.{kind}", plan.picture.rgb()[rows, columns])
    photo = f"data:image/{kind};base64,{base64.b64encode(encoded).decode()}"
    return View(rows.start, columns.start, width, height, photo, captions, frames, numbers)


def _busiest(counts: np.ndarray) -> slice:
    side = min(MAX_SIDE, len(counts))
    running = np.concatenate([[0], counts.cumsum()])
    first = int((running[side:] - running[:-side]).argmax())
    return slice(first, first + side)


def _deflated(frame: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(frame.tobytes())).decode()
