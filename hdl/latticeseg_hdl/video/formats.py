"""How pixels lie in a beat (AMD's UG934)."""

import dataclasses

from amaranth.lib import data, stream

from latticeseg.picture.pixel_formats import WORD_BYTES

GREY, GBR = (0,), (1, 2, 0)


@dataclasses.dataclass(frozen=True)
class BeatFormat:
    """Pixels lie side by side, the leftmost lowest, and the beat is padded to whole bytes."""

    lanes: int
    component_bits: int
    order: tuple[int, ...]
    """The image channel of each component, from the least significant: G, B, R for colour."""
    coding: str = "native"
    """Any other pixel format has words of its own, which hold these components."""

    @property
    def pixel_bits(self) -> int:
        return (
            self.component_bits * len(self.order) if self.coding == "native" else 8 * WORD_BYTES[self.coding]
        )

    @property
    def bits(self) -> int:
        return -(-self.lanes * self.pixel_bits // 8) * 8

    def signature(self) -> stream.Signature:
        """`user` marks a frame's first beat, and `last` a line's last."""
        return stream.Signature(data.StructLayout({"data": self.bits, "user": 1, "last": 1}))
