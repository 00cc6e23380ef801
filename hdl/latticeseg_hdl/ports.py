"""The ports of a core, and how pixels lie in a beat (AMD's UG934)."""

import dataclasses

from amaranth.lib import data, stream

from latticeseg.params import Params


@dataclasses.dataclass(frozen=True)
class BeatFormat:
    """Pixels lie side by side, the leftmost lowest, and the beat is padded to whole bytes."""

    lanes: int
    component_bits: int
    order: tuple[int, ...]
    """The image channel of each component, from the least significant: G, B, R for colour."""

    @property
    def pixel_bits(self) -> int:
        return self.component_bits * len(self.order)

    @property
    def bits(self) -> int:
        return -(-self.lanes * self.pixel_bits // 8) * 8

    def signature(self) -> stream.Signature:
        """`user` marks a frame's first beat, and `last` a line's last."""
        return stream.Signature(data.StructLayout({"data": self.bits, "user": 1, "last": 1}))


_GREY, _GBR = (0,), (1, 2, 0)


def input_format(params: Params) -> BeatFormat:
    if params.core == "regularizer":
        return BeatFormat(params.lanes, 8, _GREY)
    return BeatFormat(params.lanes, params.pixel_bits, _GREY if params.channels == 1 else _GBR)


def output_format(params: Params) -> BeatFormat:
    return BeatFormat(params.lanes, 8, _GBR if params.palette else _GREY)
