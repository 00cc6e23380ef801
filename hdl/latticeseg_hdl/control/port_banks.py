"""The registers of a core's optional ports: objects, the overlay and line scan."""

import dataclasses
from collections.abc import Sequence
from typing import Self

from amaranth.lib import data

from latticeseg.fixed.objects import EVERY_CLASS
from latticeseg.fixed.overlay import HALF_OPAQUE, OPACITY_BITS, OPAQUE
from latticeseg.params import MAX_CLASSES, Spec
from latticeseg_hdl.control.registers import Access, Bank, Register


@dataclasses.dataclass(frozen=True, kw_only=True)
class PortSettings:
    """Those that no option sets."""

    report: int = EVERY_CLASS
    """A bit for each class whose objects get records."""
    opacities: tuple[int, ...] = (HALF_OPAQUE,) * MAX_CLASSES
    endless: bool = False

    @classmethod
    def of(cls, spec: Spec) -> Self:
        """From reset."""
        return cls(endless=spec.line_scan)


def objects(layout: data.StructLayout, min_area: int, report: int) -> Bank:
    rows = (
        ("min_area", 0x90, "pixels in the smallest object that gets a record", min_area),
        (
            "report",
            0x94,
            "a bit for each class whose objects get records",
            report % 2 ** layout["report"].width,
        ),
    )
    return Bank(
        layout,
        [
            Register(name, address, Access.SETTING, layout[name].width, help, value, path=(name,))
            for name, address, help, value in rows
        ],
    )


def endless(is_endless: bool) -> Bank:
    help = "1: a frame has no height, and ends only by abort or the next start of frame"
    return Bank.of(Register("endless", 0x98, Access.SETTING, 1, help, int(is_endless)))


def opacities(quarters: Sequence[int]) -> Bank:
    return _of_classes("opacity", 0x300, OPACITY_BITS, f"of the class's tint, 0 to {OPAQUE}", quarters)


def numbers(labels: Sequence[int]) -> Bank:
    """For a core whose `label_k` hold colours."""
    return _of_classes("number", 0x340, 8, "the class's label in records", labels)


def _of_classes(name: str, base: int, bits: int, help: str, values: Sequence[int]) -> Bank:
    registers = [
        Register(f"{name}_{k}", base + 4 * k, Access.SETTING, bits, help, value, path=(k,))
        for k, value in enumerate(values)
    ]
    return Bank(data.ArrayLayout(bits, len(values)), registers)
