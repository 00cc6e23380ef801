"""When `converge` stops. The energy of Eq. 1 seldom reaches zero, so there are three rules."""

import dataclasses
import math

from latticeseg.params import Spec


@dataclasses.dataclass(frozen=True)
class StopRule:
    """Judged after each pass, on the energy of the pass's last iteration."""

    threshold: float
    patience: int
    max_passes: int

    @classmethod
    def of(cls, spec: Spec, pixels: int) -> "StopRule":
        # A pixel in motion moves two activations by delta each.
        return cls(
            threshold=spec.tolerance * pixels * 2 * spec.delta**2,
            # From a one-hot start the energy stays level until the first pixels have crossed over.
            patience=math.ceil(max(spec.patience, 1 / spec.delta) / spec.stages),
            max_passes=math.ceil(spec.max_iterations / spec.stages),
        )

    def met(self, energies: list[float]) -> bool:
        """Whether to stop, given one energy for each pass so far."""
        passes_since_lowest = len(energies) - 1 - energies.index(min(energies))
        return (
            energies[-1] <= self.threshold
            or passes_since_lowest >= self.patience
            or len(energies) >= self.max_passes
        )
