"""What the speed benchmarks share: their images and their clock."""

import timeit
from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np
from skimage import data

from latticeseg.jit.threads import using_threads

SMALL, FULL_HD, LARGE = (256, 256), (1080, 1920), (4000, 6000)
PHOTOS = ("astronaut", "chelsea", "rocket", "immunohistochemistry")
"""scikit-image's samples."""

Name = TypeVar("Name")


def median_seconds(jobs: Mapping[Name, Callable[[], object]], rounds: int) -> dict[Name, float]:
    """Each job's median wall time. The jobs take turns, so that a busy spell slows them all."""
    times = [[timeit.timeit(job, number=1) for job in jobs.values()] for _ in range(rounds)]
    return dict(zip(jobs, np.median(times, axis=0).tolist(), strict=True))


def on_threads(count: int, job: Callable[[], object]) -> Callable[[], object]:
    return using_threads(count)(job)


def photo(name: str, shape: tuple[int, int]) -> np.ndarray:
    """A sample photo, cropped or mirrored to `shape`. Enlarging it would make it smoother, and so easier."""
    return mirrored(getattr(data, name)(), shape)


def mirrored(image: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    margins = [(0, max(wanted - size, 0)) for wanted, size in zip(shape, image.shape, strict=False)]
    image = np.pad(image, margins + [(0, 0)] * (image.ndim - 2), mode="symmetric")
    top, left = (image.shape[0] - shape[0]) // 2, (image.shape[1] - shape[1]) // 2
    return np.ascontiguousarray(image[top : top + shape[0], left : left + shape[1]])


def size_name(shape: tuple[int, ...]) -> str:
    return f"{shape[1]}x{shape[0]}"


def milliseconds(seconds: float) -> float:
    return float(f"{1000 * seconds:.3g}")
