"""Images with a known answer: occluding discs in Gaussian colours (the first paper's §5.2)."""

import dataclasses

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.lattice.model import ClassModel
from latticeseg.params import MAX_CLASSES

DISCS = 25
RADII = (0.04, 0.25)
"""As shares of the image's side, which for an oblong is that of a square of its area."""
MEANS = (40, 215)
MEAN_DISTANCE = 40
SIGMAS = (10, 40)
LEAST_SHARE = 0.02
_ATTEMPTS = 2000


@dataclasses.dataclass(frozen=True, eq=False)
class Discs:
    """An `(H, W, 3)` uint8 image, its `(H, W)` true classes, darkest first, and the model that painted it."""

    image: np.ndarray
    truth: np.ndarray
    model: ClassModel

    @property
    def classes(self) -> int:
        return self.model.classes

    @property
    def separation(self) -> float:
        """The paper's λ, the variance between classes over that within them. A low one is difficult."""
        return _separation(self.truth, self.model)


def make_discs(
    seed: int,
    shape: tuple[int, int] = (256, 256),
    classes: int | None = None,
    separation: float | None = None,
) -> Discs:
    """A random disc image. `classes` is by default from 2 to 6; `separation` scales the noise to that λ."""
    random = np.random.default_rng(seed)
    if classes is None:
        classes = int(random.integers(2, 7))
    if not 2 <= classes <= MAX_CLASSES:
        raise LatticesegError(f"classes must be from 2 to {MAX_CLASSES}, not {classes}")
    if separation is not None and not separation > 0:
        raise LatticesegError(f"separation must be above 0, not {separation}")
    truth = _layout(random, shape, classes)
    model = ClassModel(_means(random, classes), random.uniform(*SIGMAS, (classes, 3)) ** 2)
    if separation is not None:
        model = ClassModel(model.means, model.variances * _separation(truth, model) / separation)
    noise = random.standard_normal((*shape, 3), np.float32)
    painted = (
        model.means.astype(np.float32)[truth] + np.sqrt(model.variances, dtype=np.float32)[truth] * noise
    )
    return Discs(np.rint(painted).clip(0, 255).astype(np.uint8), truth, model)


def _layout(random: np.random.Generator, shape: tuple[int, int], classes: int) -> np.ndarray:
    height, width = shape
    if min(shape) < 1 or height * width < classes:
        raise LatticesegError(f"shape {shape} has no room for {classes} classes; make it larger")
    # Beyond six classes, 25 discs seldom leave 2% to each.
    least = LEAST_SHARE * min(1, 6 / classes) ** 2 * height * width
    rows, columns = np.arange(height) + 0.5, np.arange(width) + 0.5
    for _ in range(_ATTEMPTS):
        paints = random.permutation(np.arange(DISCS + 1) % classes)
        truth = np.full(shape, paints[0], np.uint8)
        for paint in paints[1:]:
            y, x = random.uniform(0, shape)
            radius = random.uniform(*RADII) * np.sqrt(height * width)
            band = slice(max(int(y - radius), 0), int(y + radius) + 1)
            truth[band][(columns - x) ** 2 <= radius**2 - (rows[band, None] - y) ** 2] = paint
        if np.bincount(truth.ravel(), minlength=classes).min() >= least:
            return truth
    raise LatticesegError(f"discs in shape {shape} do not show all {classes} classes; make it larger")


def _means(random: np.random.Generator, classes: int) -> np.ndarray:
    means: list[np.ndarray] = []
    while len(means) < classes:
        mean = random.uniform(*MEANS, 3)
        if all(np.linalg.norm(mean - other) >= MEAN_DISTANCE for other in means):
            means.append(mean)
    return np.array(sorted(means, key=np.sum))


def _separation(truth: np.ndarray, model: ClassModel) -> float:
    shares = np.bincount(truth.ravel(), minlength=model.classes) / truth.size
    between = shares @ np.square(model.means - shares @ model.means).sum(axis=1)
    return float(between / (shares @ model.variances.sum(axis=1)))
