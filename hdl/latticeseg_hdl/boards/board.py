"""What describes a board."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from amaranth.build import Resource

from latticeseg._support.extras import require
from latticeseg_hdl.link.protocol import BAUD


def leds(count: int) -> tuple[str, ...]:
    return tuple(f"led:{number}" for number in range(count))


@dataclasses.dataclass(frozen=True, kw_only=True)
class Board:
    """Pins are named as amaranth-boards has them: `resource:number` or `resource:number.signal`."""

    name: str
    title: str
    chip: str
    """Its part number."""
    platform_class: str
    """Its module and class in amaranth-boards."""
    mhz: float
    """The oscillator, which clocks the core and the link."""
    reset: str
    """A button, or nothing."""
    lights: tuple[str, ...]
    """Up to four LEDs: alive, fault, input and output."""
    options: Mapping[str, Any]
    """The default design."""
    program: str
    """The command that loads a bitstream, with `{0}` for its path."""
    held_high: tuple[str, ...] = ()
    resources: tuple[Resource, ...] = ()
    """Pins that take the place of the platform's own of the same name and number."""
    ram_bytes: int = 2048
    """What one block RAM holds: the link's buffers take one."""
    baud: int = BAUD
    has_demo: bool = False
    """The demo needs an ECP5, a 25 MHz oscillator and an `hdmi` resource."""

    def platform(self) -> Any:
        module, name = self.platform_class.split(".")
        platform = getattr(require(f"amaranth_boards.{module}", "fpga"), name)()
        platform.resources.update({(each.name, each.number): each for each in self.resources})
        return platform
