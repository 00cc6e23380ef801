"""Register values under which a class's total passes the least by a chosen amount."""

import numpy as np

from latticeseg.fixed.costs import channel_term
from latticeseg.fixed.formats import Formats
from latticeseg.fixed.model import FixedModel

_SLACK = 12
"""In 16ths of a nat: less than a neighbour is worth."""


def aliased(
    formats: Formats, excess: int, shape: tuple[int, int], rng: np.random.Generator
) -> tuple[FixedModel, np.ndarray]:
    """A model, and a picture of two of its classes at the two ends of the range, and perhaps of any levels.

    At one's pixels the other costs about `excess` more, or the most that it can.
    """
    top, size = 2**formats.pixel_bits - 1, (formats.model_classes, formats.channels)
    scales, widest = np.arange(1, 2**formats.scale_bits), 2**formats.offset_bits - 1
    model = FixedModel(
        rng.integers(2**formats.mean_bits, size=size),
        rng.choice(scales, size),
        rng.integers(widest + 1, size=formats.model_classes),
    )
    (near, far), end = rng.choice(formats.model_classes, 2, replace=False), rng.choice([0, top])
    apart = rng.integers(1, formats.channels + 1)
    levels = np.where(rng.permutation(formats.channels) < apart, [[end], [top - end]], end)
    model.means[[near, far]] = levels << formats.mean_fraction_bits
    misfits = apart * channel_term(np.array(top), np.array(0), scales, formats)
    best = np.abs(misfits - excess).argmin()
    model.scales[far], model.offsets[near] = scales[best], widest // 2
    model.offsets[far] = np.clip(widest // 2 + excess - misfits[best] + rng.integers(_SLACK), 0, widest)
    strays = rng.integers(top + 1, size=(*shape, formats.channels))
    pixels = np.where(
        rng.random((*shape, 1)) < rng.choice([0, 0.5]), strays, levels[rng.integers(2, size=shape)]
    )
    return model, pixels.astype(np.min_scalar_type(top))
