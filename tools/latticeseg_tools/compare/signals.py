"""The range that each of the fixed engine's signals really uses, and how often it saturates."""

import dataclasses

import numpy as np

from latticeseg.fixed.formats import NAT_FRACTION, NEAR_NATS
from latticeseg.params import Spec


@dataclasses.dataclass(frozen=True)
class Range:
    """`least` and `most` are taken before saturation; `limit` is the most that the signal holds."""

    limit: int
    least: int
    most: int
    values: int
    saturated: int
    bits: int = dataclasses.field(init=False)
    bits_used: int = dataclasses.field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "bits", self.limit.bit_length())
        object.__setattr__(self, "bits_used", min(self.most, self.limit).bit_length())

    def __add__(self, other: "Range") -> "Range":
        return Range(
            max(self.limit, other.limit),
            min(self.least, other.least),
            max(self.most, other.most),
            self.values + other.values,
            self.saturated + other.saturated,
        )


class Ranges(dict[str, Range]):
    """Each signal's range, by name. `probe` is a `latticeseg.fixed.probe.Probe`."""

    def probe(self, name: str, values: np.ndarray, limit: int) -> None:
        saturated = int(np.count_nonzero(values > limit))
        self.include(name, Range(int(limit), int(values.min()), int(values.max()), values.size, saturated))

    def include(self, name: str, seen: Range) -> None:
        self[name] = self[name] + seen if name in self else seen

    def in_hardware(self, spec: Spec) -> "Ranges":
        """Less the costs where they only choose the start, and a support that has no set width."""
        idle = {"excess", "cost"} if not spec.data_term else set()
        idle |= {"support"} if spec.method in ("multiscan", "pyramid") else set()
        return Ranges({name: seen for name, seen in self.items() if name not in idle})


def meanings(spec: Spec) -> dict[str, str]:
    """What each signal is, in words for the page."""
    limit = f"; --robust has already cut it to {NEAR_NATS << NAT_FRACTION}" * spec.robust
    return {
        "excess": f"how much worse a pixel fits a class than its best class, in sixteenths of a nat{limit}",
        "cost": "the excess as the stages carry it, in --cost-bits; saturating bars a class, by design",
        "support": "the neighbours' vote for a class",
        "activation": "how strongly a pixel holds a class, in --activation-bits; it saturates at 1 by design",
    }
