"""The chips: what each holds, and how the open tools are called for its family."""

import dataclasses
import fnmatch
import importlib.resources
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from latticeseg_tools.fpga.resources import NAMES, Resources

TOP = "latticeseg_top"
"""The top module, and the stem of every file in a build folder."""

LEAST_ENABLED, LEAST_RESET = 4, 16
"""An enable or a reset of fewer flip-flops is built from LUTs, for nextpnr.

A tile's flip-flops share these signals. Yosys infers many rare ones, which scatter the logic of a chip
that is half full, and leave a fuller one no legal placement.
"""

_LUT, _FF, _BRAM, _DSP = Resources(luts=1), Resources(ffs=1), Resources(brams=1), Resources(dsps=1)


class RamMode(NamedTuple):
    """One shape of a RAM cell, with the costs that Yosys's library for the family gives it."""

    width: int
    depth: int
    byte: int
    """The bits that share a write enable."""
    cost: int
    brams: int = 1
    luts: int = 0
    cost_by_width: int = 0
    """The part of the cost that shrinks with the bits in use."""
    reads_first: bool = False


def _modes(widths: Sequence[int], words: int, cost: int, **rest: Any) -> list[RamMode]:
    """Each width has half the words of the one before, and bytes of 9 bits."""
    return [RamMode(width, words >> n, min(width, 9), cost, **rest) for n, width in enumerate(widths)]


_WIDTHS_18K = (1, 2, 4, 9, 18, 36)


@dataclasses.dataclass(frozen=True, eq=False)
class Family:
    """`place` and `pack` are command lines; a family without them is left to its vendor's tools."""

    name: str
    synthesize: str
    cells: Mapping[str, Resources]
    """What the cells that match each pattern use."""
    rams: Sequence[RamMode]
    multiplier_bits: tuple[int, int]
    least_product_bits: int
    constraints: str
    place: str = ""
    output: str = ""
    """The argument of `place` that names its result."""
    pack: str = ""
    bitstream: str = ""
    free_pins: str = ""
    """The argument that lets `place` choose the pins."""
    has_dsps: bool = True
    lut_inputs: int = 4
    soft_bits: int = 2
    """Sums of up to this many bits get no carry chain."""
    any_reset: bool = False
    """Whether a flip-flop can be reset to the value that it does not start with."""
    paired_luts: float | None = None
    """Where a flip-flop is fed through its own cell's LUT: the share of LUTs that have one."""

    def count(self, cells: Mapping[str, int]) -> Resources:
        used = (
            cost * cells[cell]
            for pattern, cost in self.cells.items()
            for cell in fnmatch.filter(cells, pattern)
        )
        return sum(used, Resources())


ICE40 = Family(
    "ice40",
    "synth_ice40 -dsp -device u",
    {"SB_LUT4": _LUT, "SB_DFF*": _FF, "SB_RAM40_4K*": _BRAM, "SB_MAC16": _DSP},
    rams=[RamMode(width, 4096 // width, 1, 64) for width in (2, 4, 8, 16)],
    multiplier_bits=(16, 16),
    least_product_bits=11,
    constraints=f"{TOP}.pcf",
    place=f"nextpnr-ice40 --pcf {TOP}.pcf",
    output="--asc",
    pack=f"icepack {TOP}.routed {TOP}.bin",
    bitstream=f"{TOP}.bin",
    free_pins="--pcf-allow-unconstrained",
    any_reset=True,
    paired_luts=0.35,
)
ECP5 = Family(
    "ecp5",
    "synth_lattice -family ecp5 -nowidelut",
    {
        "LUT4": _LUT,
        "CCU2C": _LUT * 2,
        "TRELLIS_DPR16X4": _LUT * 6,
        "TRELLIS_FF": _FF,
        "*DP*16KD": _BRAM,
        "MULT18X18D": _DSP,
    },
    rams=[*_modes(_WIDTHS_18K, 16_384, 128), RamMode(4, 16, 4, 4, brams=0, luts=6)],
    multiplier_bits=(18, 18),
    least_product_bits=0,
    constraints=f"{TOP}.lpf",
    place=f"nextpnr-ecp5 --lpf {TOP}.lpf",
    output="--textcfg",
    pack=f"ecppack --compress {TOP}.routed {TOP}.bit",
    bitstream=f"{TOP}.bit",
    free_pins="--lpf-allow-unconstrained",
    soft_bits=4,
)
GOWIN = Family(
    "gowin",
    "synth_gowin -nowidelut",
    {
        "LUT[1-4]": _LUT,
        "ALU": _LUT,
        "RAM16SDP*": _LUT * 6,
        "DFF*": _FF,
        "SP*": _BRAM,
        "DP*": _BRAM,
        "SDP*": _BRAM,
        "MULT9X9": _DSP,
        "MULT18X18": _DSP,
        "MULT36X36": _DSP * 4,
    },
    rams=[*_modes(_WIDTHS_18K, 16_384, 128), RamMode(4, 16, 4, 4, brams=0, luts=6, cost_by_width=4)],
    multiplier_bits=(18, 18),
    least_product_bits=0,
    constraints=f"{TOP}.cst",
    place=f"nextpnr-himbaechel-gowin --vopt cst={TOP}.cst",
    output="--write",
    pack=f"gowin_pack --sspi_as_gpio --mspi_as_gpio -o {TOP}.fs {TOP}.routed",
    bitstream=f"{TOP}.fs",
    paired_luts=0.35,
)
XILINX = Family(
    "xilinx",
    "synth_xilinx -flatten -nowidelut -nosrl",
    {
        "LUT[1-6]": _LUT,
        "RAM[36][24]M": _LUT * 4,
        "RAM*X1D": _LUT * 2,
        "FD?E": _FF,
        "RAMB18E1": _BRAM,
        "RAMB36E1": _BRAM * 2,
        "DSP48E1": _DSP,
    },
    rams=[
        *_modes(_WIDTHS_18K, 16_384, 129, reads_first=True),
        *_modes((*_WIDTHS_18K, 72), 32_768, 257, brams=2, reads_first=True),
        RamMode(6, 32, 6, 8, brams=0, luts=4, cost_by_width=7),
        RamMode(3, 64, 3, 8, brams=0, luts=4, cost_by_width=7),
    ],
    multiplier_bits=(24, 17),
    least_product_bits=9,
    constraints=f"{TOP}.xdc",
    lut_inputs=6,
    any_reset=True,
)


@dataclasses.dataclass(frozen=True)
class Chip:
    """`place` and `pack` are the arguments that name this chip to its family's tools."""

    name: str
    family: Family
    capacity: Resources
    planning_mhz: float
    """A clock that cores can be expected to reach."""
    place: str = ""
    pack: str = ""
    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    """What suits any core on this chip."""
    placeable_ffs: int | None = None
    """The most that nextpnr finds room for, where that is well short of all."""
    package: str = ""
    """As nextpnr names it, if the part number has one."""

    def shares(self, used: Resources) -> dict[str, float]:
        """Where a LUT and a flip-flop share a cell, the LUTs' share is that of the cells."""
        return self._in_cells(used).shares(self._usable)

    def lacks(self, used: Resources) -> str:
        """In words, what a design needs more of than there is."""
        nouns = NAMES | ({} if self.family.paired_luts is None else {"luts": "logic cells"})
        return ", ".join(
            f"{getattr(self._in_cells(used), name):,} {nouns[name]} of {getattr(self._usable, name):,}"
            + " that can be placed" * (getattr(self._usable, name) < getattr(self.capacity, name))
            for name, share in self.shares(used).items()
            if share > 1
        )

    @property
    def _usable(self) -> Resources:
        return dataclasses.replace(self.capacity, ffs=self.placeable_ffs or self.capacity.ffs)

    def _in_cells(self, used: Resources) -> Resources:
        paired = self.family.paired_luts
        lone = 0 if paired is None else max(0, used.ffs - round(paired * used.luts))
        return used + Resources(luts=lone)


CHIPS = {
    chip.name: chip
    for chip in (
        Chip(
            "GW1NR-9C",
            GOWIN,
            Resources(luts=8640, ffs=6480, brams=26, dsps=20),
            27,
            "--device GW1NR-LV9QN88PC6/I5 --vopt family=GW1N-9C",
            "-d GW1N-9C",
            {"compact": True},
            placeable_ffs=4000,
        ),
        Chip("XC7A35T", XILINX, Resources(luts=20_800, ffs=41_600, brams=100, dsps=90), 100),
    )
}
"""Those of other families than iCE40 and ECP5."""

DEVICES = importlib.resources.files(__package__) / "devices.json"
"""What nextpnr says of each iCE40 and ECP5 device. `survey` writes it, and `parts` reads it."""
