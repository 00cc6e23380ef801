"""Every bit width and binary point, derived once from the options. All values are unsigned."""

import dataclasses
import math
from typing import Self

import numpy as np

from latticeseg.params import Spec

NAT_FRACTION = 4
"""Fraction bits of a term, an offset and a class's total, all in nats."""
DEVIATION_FRACTION = 8
"""A deviation is |x - mean| / (σ√2), so that its square is in nats."""
TERM_SHIFT = 2 * DEVIATION_FRACTION - NAT_FRACTION
COARSE_BITS = 3
"""A large deviation loses this many low bits, so that the squarer stays narrow and yet nothing saturates."""
EXCESS_BITS = 14
NEAR_NATS, FAR_NATS = 10, 4
"""With `robust`, the most that a pixel can hold against a class: if it fits a class, and if not.

At the default smoothness, the first keeps a thin line but not a lone pixel, and the second a 2×2 spot.
"""
REJECT_BITS = 10 + NAT_FRACTION
GAIN_BITS = 16
GAIN_FRACTION = 18
"""The gain turns an excess into a share of the cost's full scale."""
PASS_BITS = 16
MOMENT_FRACTION = 16
"""Fraction bits of the quotients in re-estimation."""
MANTISSA_BITS = 6
"""Re-estimation keeps this many bits of a variance after its leading one."""


def far_nats(channels: int) -> int:
    """The summed terms that noise alone passes in about one pixel of 20,000."""
    return round(channels / 2 + 2.8 * math.sqrt(channels) + 5)


def _bits_to_hold(count: int) -> int:
    return (count - 1).bit_length()


@dataclasses.dataclass(frozen=True)
class Formats:
    """The neuron's arithmetic: all that the fixed engine and its gateware twins know of the options."""

    classes: int
    """Those of the lattice: the model's, and a last one with `reject`."""
    channels: int
    pixel_bits: int
    activation_bits: int
    cost_bits: int
    mean_fraction_bits: int
    weights: str
    update: str
    variance: str
    robust: bool
    reject: float
    pricing: str
    table_bits: int
    radius: int
    smoothness: float
    data_term: bool
    edges: bool
    """Whether edges cut links."""
    delta: int
    """The activation step, with the binary point of an activation."""
    edge_threshold: int
    """The least |gx| + |gy| of an edge."""

    @classmethod
    def of(cls, spec: Spec) -> Self:
        derived = {
            "classes": spec.neurons,
            "edges": spec.method == "boundary",
            "delta": max(1, round(spec.delta * 2 ** (spec.activation_bits - 1))),
            # Sobel answers a step with four times its height, and the channels are summed.
            "edge_threshold": math.ceil(spec.edge_threshold * 4 * spec.channels * (2**spec.pixel_bits - 1)),
        }
        names = (field.name for field in dataclasses.fields(cls) if field.name not in derived)
        return cls(**{name: getattr(spec, name) for name in names}, **derived)  # type: ignore[arg-type]

    @property
    def model_classes(self) -> int:
        return self.classes - bool(self.reject)

    @property
    def modelled(self) -> Self:
        """The same without the class of `reject`, which has no model."""
        return dataclasses.replace(self, classes=self.model_classes, reject=0.0)

    @property
    def index_bits(self) -> int:
        """Those of each channel that index the colour table. Fewer channels than three get more each."""
        return min(self.pixel_bits, 3 * self.table_bits // min(self.channels, 3))

    @property
    def label_bits(self) -> int:
        return _bits_to_hold(self.classes)

    @property
    def mean_bits(self) -> int:
        return self.pixel_bits + self.mean_fraction_bits

    @property
    def scale_bits(self) -> int:
        """A scale is 1 / (σ√2) with σ at least one level: all its bits are fraction."""
        return self.pixel_bits + 6

    @property
    def deviation_shift(self) -> int:
        return self.mean_fraction_bits + self.scale_bits - DEVIATION_FRACTION

    @property
    def deviation_bits(self) -> int:
        """Those that are squared."""
        return self.pixel_bits + DEVIATION_FRACTION - COARSE_BITS

    @property
    def square_bits(self) -> int:
        return 2 * self.deviation_bits - TERM_SHIFT

    @property
    def term_bits(self) -> int:
        return self.square_bits + 2 * COARSE_BITS

    @property
    def excess_bits(self) -> int:
        return (NEAR_NATS << NAT_FRACTION).bit_length() if self.robust else EXCESS_BITS

    @property
    def offset_bits(self) -> int:
        """An offset is the sum of ln σ over the channels, and ln σ is below 16."""
        return _bits_to_hold(16 * self.channels) + NAT_FRACTION

    @property
    def one(self) -> int:
        """The activation 1.0."""
        return 1 << (self.activation_bits - 1)

    @property
    def neighbours(self) -> int:
        return (2 * self.radius + 1) ** 2 - 1

    @property
    def span(self) -> int:
        """The largest difference of support, among neighbours whose activations sum to one."""
        reach = self.classes - 1 if self.weights == "paper" else 1
        return reach * self.neighbours * self.one

    @property
    def support_max(self) -> int:
        """Under Eq. 4 every class adds to a support, and Eq. 3's rounding can take their sum past one."""
        surplus = self.classes // 2 if self.weights == "paper" and self.update == "normalize" else 0
        return self.span // self.one * (self.one + surplus)

    @property
    def support_bits(self) -> int:
        return self.support_max.bit_length()

    @property
    def span_bits(self) -> int:
        """A cost's full scale is `2**span_bits` of support: no neighbourhood outweighs a larger cost."""
        return _bits_to_hold(self.span)

    @property
    def cost_max(self) -> int:
        """The saturated cost, which bars its class from winning."""
        return (1 << self.cost_bits) - 1

    @property
    def cost_type(self) -> np.dtype:
        return np.min_scalar_type(self.cost_max)

    @property
    def support_shift(self) -> int:
        return max(0, self.cost_bits - self.span_bits)

    @property
    def cost_shift(self) -> int:
        return max(0, self.span_bits - self.cost_bits)

    @property
    def score_bits(self) -> int:
        return ((self.support_max << self.support_shift) + (self.cost_max << self.cost_shift)).bit_length()

    @property
    def full_scale_nats(self) -> float:
        """What a cost of `2**cost_bits` stands for."""
        slope = 2 / self.classes if self.weights == "paper" else 1
        return 2**self.span_bits * slope * 8 * self.smoothness / (self.neighbours * self.one)

    @property
    def gain(self) -> int:
        """Dividing the costs by the smoothness, once, saves a multiplier in every neuron."""
        return round(2 ** (GAIN_FRACTION - NAT_FRACTION) / self.full_scale_nats)

    @property
    def gain_shift(self) -> int:
        return GAIN_FRACTION - self.cost_bits

    @property
    def brightness_bits(self) -> int:
        return self.pixel_bits + _bits_to_hold(self.channels)

    @property
    def gradient_bits(self) -> int:
        return self.brightness_bits + 3
