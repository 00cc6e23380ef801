"""What a picture's pixels have besides flat classes and white noise."""

from typing import NamedTuple, Self

import numpy as np

from latticeseg.classes.medians import Specimens
from latticeseg.fixed.formats import far_nats
from latticeseg.fixed.words import first_class
from latticeseg.lattice.model import ClassModel

_IMPULSE_SHARE = 0.002
_BLURRED_SHARE = 0.25
_LEAST_VOTES = 3


class Residuals(NamedTuple):
    blurred: bool
    """Pixels stray from their classes as their neighbours do: by blur, texture or shading."""
    impulses: bool
    """Lone pixels lie far from every class."""

    @classmethod
    def of(cls, model: ClassModel, specimens: Specimens, floor: float) -> Self:
        means, halved = model.means[..., None].astype(np.float32), (0.5 / model.variances).astype(np.float32)
        centres, boxes = specimens.centres.levels, specimens.boxes.levels
        squares, box_squares = np.square(centres - means), np.square(boxes - means).sum(axis=1)
        from_box = np.square(centres - boxes).sum(axis=0)
        alike = 4 * from_box < squares.sum(axis=1).min(axis=0)
        far = (squares * halved[..., None]).sum(axis=1).min(axis=0) > far_nats(model.channels)

        # A box strays at a sharp edge too, but there its own pixel stays with a class.
        strays = box_squares.min(axis=0)
        owners = first_class(box_squares == strays)
        noises = [
            _median(from_box.compress(owners == k)) + floor * model.channels for k in range(model.classes)
        ]
        votes = alike.compress(strays > 4 * np.take(noises, owners))
        blurred = np.count_nonzero(votes) >= max(_BLURRED_SHARE * len(votes), _LEAST_VOTES)
        return cls(
            bool(blurred or np.count_nonzero(far & alike) >= _LEAST_VOTES),
            bool(np.count_nonzero(far) > _IMPULSE_SHARE * len(far)),
        )


def _median(values: np.ndarray) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2]) if len(values) else 0
