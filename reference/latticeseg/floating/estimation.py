"""Re-estimation of the class model (Eqs. 10 and 11)."""

import numpy as np

from latticeseg.floating.costs import split_channels
from latticeseg.floating.layout import Pixels
from latticeseg.jit.compiler import kernel
from latticeseg.jit.threads import share
from latticeseg.jit.vectors import LANES, claim, first_lanes, load, load_padded, splat, store, total, where
from latticeseg.lattice.model import MIN_CLASS_PIXELS, ClassModel
from latticeseg.params import Spec

_RUN = 64 * LANES
"""Pixels that are summed in float32 before the sum moves to float64."""
_JOB = 32 * _RUN


@kernel
def _add_moments(
    pixels: Pixels,
    labels: np.ndarray,
    counted: np.ndarray,
    planes: np.ndarray,
    planar: np.ndarray,
    moments: np.ndarray,
    taken: np.ndarray,
) -> None:
    """For each job, class and channel: the count, the sum and the sum of squares."""
    jobs, classes, channels, _ = moments.shape
    owners = channels * _RUN
    while True:
        job = claim(taken, 1)
        if job >= jobs:
            return
        for start in range(job * _JOB, min((job + 1) * _JOB, labels.size), _RUN):
            length = min(_RUN, labels.size - start)
            for x in range(0, length, LANES):
                split_channels(pixels, start + x, planar)
                for channel in range(channels):
                    store(planes, channel * _RUN + x, load(planar, channel * LANES))
                counts = first_lanes(length - x)
                if counted.size:
                    counts &= load_padded(counted, start + x) > 0
                store(planes, owners + x, where(counts, load_padded(labels, start + x), -1))

            for k in range(classes):
                members = splat(0)
                for x in range(0, length, LANES):
                    members += where(load(planes, owners + x) == k, 1, 0)
                count = total(members)
                for channel in range(channels if count else 0):
                    rough = splat(0)
                    for x in range(0, length, LANES):
                        rough += where(load(planes, owners + x) == k, load(planes, channel * _RUN + x), 0)
                    # Deviations from a whole level near the run's mean lose nothing to cancellation.
                    centre = np.float64(int(total(rough) / count))
                    first, second = splat(0), splat(0)
                    for x in range(0, length, LANES):
                        deviation = load(planes, channel * _RUN + x) - centre
                        deviation = where(load(planes, owners + x) == k, deviation, 0)
                        first += deviation
                        second += deviation * deviation
                    moments[job, k, channel, 0] += count
                    moments[job, k, channel, 1] += total(first) + count * centre
                    moments[job, k, channel, 2] += total(second) + centre * (
                        2 * total(first) + count * centre
                    )


def reestimate(
    model: ClassModel, pixels: Pixels, labels: np.ndarray, counted: np.ndarray, floor: float, spec: Spec
) -> ClassModel:
    """The model of the labelled pixels that are `counted` (a uint8 mask, or empty for all)."""
    moments = np.zeros((-(-labels.size // _JOB), model.classes, pixels.channels, 3))
    taken = np.zeros(1, np.intp)

    def work() -> None:
        planes = np.empty((pixels.channels + 1) * _RUN, np.float32)
        planar = np.empty(2 * pixels.channels * LANES, np.float32)
        _add_moments(pixels, labels, counted, planes, planar, moments, taken)

    share(work, len(moments))
    counts, sums, squares = moments.sum(axis=0).transpose(2, 0, 1)
    means = sums / np.maximum(counts, 1)
    variances = np.maximum(squares / np.maximum(counts, 1) - means**2, floor)
    if spec.variance == "spherical":
        variances[:] = variances.mean(axis=1, keepdims=True)
    enough = counts >= MIN_CLASS_PIXELS
    if spec.robust and enough.any() and (model.variances == model.variances[0]).all():
        variances[:] = variances[enough[:, 0]].mean(axis=0)
    else:
        variances = np.where(enough, variances, model.variances)
    return ClassModel(np.where(enough, means, model.means), variances)
