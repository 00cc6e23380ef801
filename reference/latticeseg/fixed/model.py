"""The class model as the hardware's registers hold it."""

import dataclasses

import numpy as np

from latticeseg.fixed.formats import NAT_FRACTION, Formats
from latticeseg.lattice.model import ClassModel


@dataclasses.dataclass(frozen=True, eq=False)
class FixedModel:
    """Integer `means` and `scales` of shape `(classes, channels)`, and `offsets` of `(classes,)`."""

    means: np.ndarray
    scales: np.ndarray
    offsets: np.ndarray

    @classmethod
    def quantize(cls, model: ClassModel, formats: Formats) -> "FixedModel":
        """Round to nearest. A σ under one level becomes one level."""
        means = np.rint(model.means * 2**formats.mean_fraction_bits)
        unit_scale = 2**formats.scale_bits / np.sqrt(2)
        scales = np.maximum(np.rint(unit_scale / np.sqrt(np.maximum(model.variances, 1))), 1)
        # From the rounded scales, so that each class stays a true Gaussian.
        offsets = np.rint(np.log(unit_scale / scales).sum(axis=1) * 2**NAT_FRACTION)
        return cls(
            means.clip(0, 2**formats.mean_bits - 1).astype(np.int64),
            scales.astype(np.int64),
            offsets.clip(0).astype(np.int64),
        )

    def to_float(self, formats: Formats) -> ClassModel:
        return ClassModel(
            self.means / 2**formats.mean_fraction_bits, (2**formats.scale_bits / self.scales) ** 2 / 2
        )
