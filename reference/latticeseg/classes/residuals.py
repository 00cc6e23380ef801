"""What a picture's pixels have besides flat classes and white noise."""

from typing import NamedTuple, Self

import numpy as np

from latticeseg.classes.medians import Specimens
from latticeseg.fixed.formats import far_nats
from latticeseg.floating.nearest import nearest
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
        centres, boxes = specimens.centres.levels, specimens.boxes.levels
        from_box, squares = np.square(centres - boxes).sum(axis=0), nearest(centres, model.means)[0]
        alike, limit = 4 * from_box < squares, far_nats(model.channels)
        far = squares > 2 * limit * model.variances.min()  # No other can be.
        means, halved = model.means[..., None].astype(np.float32), (0.5 / model.variances).astype(np.float32)
        far[far] = (halved[:, None] @ np.square(centres.compress(far, axis=1) - means)).min(axis=0)[0] > limit

        # A box strays at a sharp edge too, but there its own pixel stays with a class.
        strays, owners = nearest(boxes, model.means)
        votes = alike.compress(strays > 4 * (_medians(from_box, owners) + floor * model.channels))
        blurred = np.count_nonzero(votes) >= max(_BLURRED_SHARE * len(votes), _LEAST_VOTES)
        return cls(
            bool(blurred or np.count_nonzero(far & alike) >= _LEAST_VOTES),
            bool(np.count_nonzero(far) > _IMPULSE_SHARE * len(far)),
        )


def _medians(values: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """For each value, the median of those with the same owner."""
    medians = np.empty(int(owners.max()) + 1, np.float32)
    for k in range(len(medians)):
        own = values.compress(owners == k)
        medians[k] = np.partition(own, len(own) // 2)[len(own) // 2] if len(own) else 0
    return medians.take(owners.astype(np.intp))
