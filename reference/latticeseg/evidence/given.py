"""One image's evidence, and how a lattice is started on it: coarse to fine, and led by the image's edges."""

import dataclasses

import numpy as np

from latticeseg.evidence.guide import Guide
from latticeseg.evidence.marks import Marks
from latticeseg.fixed.formats import Formats
from latticeseg.lattice.evidence import EVIDENCE_BITS, Evidence
from latticeseg.lattice.operations import Lattice, Links
from latticeseg.methods.levels import SURE_NATS, start_from_above
from latticeseg.params import Spec

TRUST = 0.17
"""What a nat counts for. Neighbouring pixels of a photo or of a network's output err together."""
_SURE_NATS_OF_A_NETWORK = 5
"""It has weighed the neighbours already, so a pixel that it is this sure of starts where it says."""
_LEAST_SIDE = 16
_MOST_LEVELS = 6


def units_a_nat(spec: Spec) -> float:
    return TRUST * 2**EVIDENCE_BITS / Formats.of(spec).full_scale_nats


@dataclasses.dataclass(frozen=True, eq=False)
class Given:
    """`classes` has the class of each of the evidence's planes; those that are absent have none."""

    evidence: Evidence
    guide: Guide
    classes: np.ndarray
    marks: Marks | None = None

    def start(self, base: Lattice) -> Links:
        """Start `base` from its coarser levels, and return its own links."""
        count = min(max(min(base.picture.shape) // _LEAST_SIDE, 1).bit_length() - 1, _MOST_LEVELS)
        links = [Links(strengths=self.guide.shrunk(2**level).strengths) for level in range(count + 1)]
        sure = _SURE_NATS_OF_A_NETWORK if self.marks is None else SURE_NATS
        # A cell has four times the pixels and twice the boundary.
        start_from_above(base, 2, 2, links[1:], base.spec.stages, TRUST * sure)
        return links[0]

    def finished(self, labels: np.ndarray, spec: Spec) -> np.ndarray:
        """The marks put back where anything has moved them and, with `touching`, stray pieces removed."""
        if self.marks is None:
            return labels
        np.put(labels := labels.copy(), self.marks.places, self.marks.owners)
        return self.marks.touched(labels) if spec.touching else labels
