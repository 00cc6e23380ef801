"""Class costs that are given for each pixel, in place of a class model."""

import dataclasses

import numpy as np

from latticeseg.picture.picture import Picture

EVIDENCE_BITS = 8
BARRED = 2**EVIDENCE_BITS - 1
"""The cost that no neighbourhood outweighs."""


@dataclasses.dataclass(frozen=True, eq=False)
class Evidence:
    """`costs` is `(classes, H, W)` uint8, in 256ths of a cost's full scale. Only differences count."""

    costs: np.ndarray

    @property
    def blank(self) -> Picture:
        """A picture of the same size, with no channels."""
        return Picture(np.empty((*self.costs.shape[1:], 0), np.uint8))
