"""What the object finder's blocks pass to each other, and how wide it is.

Inside, a pixel is a code: its label inverted, or 0 where it is outside the frame or not reported. A run is
a stretch of one code other than 0. The row that is arriving is the lower, and the one before it the upper.
"""

import dataclasses

from amaranth.lib import data

from latticeseg.fixed.objects import RECORD, RecordFormat

RECORD_LAYOUT = data.StructLayout({name: 8 * RECORD[name].itemsize for name in RECORD.names or ()})
RECORD_BEAT = data.StructLayout({"data": RECORD_LAYOUT.size, "last": 1})

ENDS = data.StructLayout({"row": 1, "frame": 1, "aborted": 1})
"""What ends with this. `frame` comes with the empty row after the last, and `aborted` only with it."""


@dataclasses.dataclass(frozen=True)
class Dimensions:
    form: RecordFormat
    classes: int
    lanes: int
    max_width: int

    @property
    def diagonal(self) -> bool:
        return self.form.connectivity == 8

    @property
    def line_beats(self) -> int:
        return -(-self.max_width // self.lanes)

    @property
    def code_bits(self) -> int:
        return self.classes.bit_length()

    @property
    def x_bits(self) -> int:
        return self.max_width.bit_length()

    @property
    def slots(self) -> int:
        """Runs take these in turn. A piece that leans right needs its next before it leaves its last."""
        return max(self.max_width + self.diagonal, 2)

    @property
    def settings(self) -> data.StructLayout:
        return data.StructLayout({"min_area": RECORD_LAYOUT["area"].width, "report": self.classes})

    @property
    def beat(self) -> data.StructLayout:
        labels = data.ArrayLayout(max((self.classes - 1).bit_length(), 1), self.lanes)
        return data.StructLayout({"labels": labels, "keep": self.lanes, "last": 1, "bottom": 1, "aborted": 1})

    @property
    def change(self) -> data.StructLayout:
        """A beat of both rows. Bit n of `corners` says that either row changes just before lane n."""
        codes = data.ArrayLayout(self.code_bits, self.lanes)
        column = range(self.line_beats)
        return data.StructLayout(
            {"column": column, "upper": codes, "lower": codes, "corners": self.lanes, "ends": ENDS}
        )

    @property
    def corner(self) -> data.StructLayout:
        """The codes of both rows from column `x` on."""
        return data.StructLayout(
            {"x": self.x_bits, "upper": self.code_bits, "lower": self.code_bits, "ends": ENDS}
        )

    @property
    def tally(self) -> data.StructLayout:
        """Some pixels of one piece, as seen from a row of this `parity`. All zeros is no pixels.

        `left` is inverted, so that the larger wins as it does for `right`. `height` is how far the highest
        pixel lies above that row, up to `max_height` + 1, and `depth` is the sum of that over all pixels.
        """
        width, height = self.max_width, self.form.max_height
        return data.StructLayout(
            {
                "left": self.x_bits,
                "right": self.x_bits,
                "height": range(height + 2),
                "area": range(width * height + 1),
                "sum_x": range(height * width * (width - 1) // 2 + 2),
                "depth": range(width * height * (height + 1) // 2 + 1),
                "parity": 1,
            }
        )

    @property
    def note(self) -> data.StructLayout:
        """What a record needs besides its tally."""
        return data.StructLayout({"code": self.code_bits, "aborted": 1})
