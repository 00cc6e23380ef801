"""Boards that amaranth-boards does not describe: one from the user's file, and a chip with no board.

Of a file's text only pin names reach the tools, and those are letters and digits.
"""

import dataclasses
import re
import tomllib
from pathlib import Path
from typing import Any

from amaranth.build import Attrs, Clock, Pins, Resource, Subsignal
from amaranth.vendor import LatticeECP5Platform, SiliconBluePlatform

from latticeseg._support.errors import LatticesegError
from latticeseg.storage import check_keys, load_document
from latticeseg_hdl.boards import BOARDS, Board
from latticeseg_hdl.boards.board import leds
from latticeseg_hdl.link.protocol import BAUD
from latticeseg_hdl.link.uart import MIN_CLOCKS_PER_BIT
from latticeseg_tools.fpga.chips import ECP5, Chip
from latticeseg_tools.fpga.parts import device_of, find_chip

_KEYS = ("chip", "mhz", "pins", "volts", "baud", "version")
_PINS = ("clock", "rx", "tx", "reset", "reset_n", "leds", "leds_n")
_VOLTS = (3.3, 2.5, 1.8, 1.5, 1.2)
_MOST_LEDS = 4


# A platform only writes the constraints, which are the same for every device of a family.
class _Ecp5(LatticeECP5Platform):
    device, package, speed, default_clk = "LFE5U-85F", "BG381", "6", "clock"
    resources = connectors = ()


class _Ice40(SiliconBluePlatform):
    device, package, default_clk = "iCE40UP5K", "SG48", "clock"
    resources = connectors = ()


@dataclasses.dataclass(frozen=True, kw_only=True)
class OwnBoard(Board):
    """With no `file` it is a bare chip, whose pins nextpnr chooses."""

    file: Path | None = None

    def platform(self) -> Any:
        platform = (_Ecp5 if self.platform_class == ECP5.name else _Ice40)()
        platform.add_resources(self.resources)
        if self.file is None:
            platform.iter_port_constraints_bits = tuple  # type: ignore[method-assign]
        return platform


def bare_board(chip: Chip) -> OwnBoard:
    """Just what the harness asks for."""
    uart = Resource("uart", 0, Subsignal("rx", Pins("2", dir="i")), Subsignal("tx", Pins("3", dir="o")))
    return _board(chip, chip.name, chip.planning_mhz, [Resource("clock", 0, Pins("1", dir="i")), uart])


def load_board(path: Path) -> OwnBoard:
    return load_document(path, "TOML board file", tomllib.loads, lambda content: _from_file(content, path))


def _board(chip: Chip, name: str, mhz: float, resources: list[Resource], **more: Any) -> OwnBoard:
    """Its default design and the link's buffers are those of the listed board of the same family."""
    like, names = BOARDS["ulx3s" if chip.family is ECP5 else "icebreaker"], [each.name for each in resources]
    return OwnBoard(
        **more,
        chip=chip.name,
        name=name,
        title=name,
        platform_class=chip.family.name,
        mhz=mhz,
        reset="reset:0" * ("reset" in names),
        lights=leds(names.count("led")),
        options=like.options,
        program="",
        ram_bytes=like.ram_bytes,
        resources=tuple(resources),
    )


def _from_file(content: dict[str, Any], path: Path) -> OwnBoard:
    check_keys(content, "the board", _KEYS, _KEYS[:3])
    part, mhz, baud = content["chip"], content["mhz"], content.get("baud", BAUD)
    if not isinstance(part, str) or device_of(part) is None:
        raise LatticesegError(
            f"chip must be an iCE40 or ECP5 part such as LFE5U-25F-6BG256, not {part!r:.40}"
        )
    chip = find_chip(part)
    if not chip.package:
        raise LatticesegError(
            f"pins need a package; give the {chip.name}'s whole part number, as in LFE5U-25F-6BG256"
            " or iCE40HX8K-CT256"
        )
    if type(mhz) not in (int, float) or not 0.1 <= mhz <= 1000:
        raise LatticesegError(f"mhz must be the clock in MHz, from 0.1 to 1000, not {mhz!r:.40}")
    fastest = round(mhz * 1e6) // MIN_CLOCKS_PER_BIT
    if type(baud) is not int or not 300 <= baud <= fastest:
        raise LatticesegError(
            f"at {mhz:g} MHz, set baud to a whole number from 300 to {fastest}, not {baud!r:.40}"
        )
    wiring = _Wiring(chip, content.get("volts", _VOLTS[0]))
    resources = wiring.resources(content["pins"], mhz)
    name = "".join(each if each.isprintable() else "?" for each in path.stem)
    board = _board(chip, name, mhz, resources, baud=baud, file=path)
    return dataclasses.replace(board, chip=part)


class _Wiring:
    """Reads [pins]. A pin is its name, or a table that adds its own `volts`."""

    def __init__(self, chip: Chip, volts: Any) -> None:
        self._ecp5, self._volts = chip.family is ECP5, volts
        self._roles: dict[str, str] = {}

    def resources(self, pins: Any, mhz: float) -> list[Resource]:
        check_keys(pins, "[pins]", _PINS, _PINS[:3])
        for role in ("reset", "leds"):
            if role in pins and f"{role}_n" in pins:
                raise LatticesegError(f"[pins] has both {role} and {role}_n; keep one")
        resources = [
            Resource("clock", 0, *self._pin("clock", pins["clock"], "i"), Clock(mhz * 1e6)),
            Resource(
                "uart",
                0,
                Subsignal("rx", *self._pin("rx", pins["rx"], "i", "UP")),
                Subsignal("tx", *self._pin("tx", pins["tx"], "o")),
            ),
        ]
        for role, pull in (("reset", "DOWN"), ("reset_n", "UP")):
            if role in pins:
                resources.append(Resource("reset", 0, *self._pin(role, pins[role], "i", pull)))
        for role in pins.keys() & {"leds", "leds_n"}:
            lights = pins[role] if isinstance(pins[role], list) else [pins[role]]
            if len(lights) > _MOST_LEDS:
                raise LatticesegError(f"{role} lists {len(lights)} pins; keep up to {_MOST_LEDS}")
            resources += [Resource("led", n, *self._pin(role, pin, "o")) for n, pin in enumerate(lights)]
        return resources

    def _pin(self, role: str, given: Any, direction: str, pull: str = "NONE") -> tuple[Pins, Attrs]:
        table = given if isinstance(given, dict) else {"pin": given}
        check_keys(table, role, ("pin", "volts"), ["pin"])
        pin, volts = table["pin"], table.get("volts", self._volts)
        if type(pin) not in (str, int) or not re.fullmatch(r"[A-Za-z]{0,2}[0-9]{1,3}", str(pin)):
            raise LatticesegError(f'{role} must be a pin of the package, such as "B2" or 35, not {pin!r:.40}')
        if volts not in _VOLTS:
            raise LatticesegError(f"volts must be one of {', '.join(map(str, _VOLTS))}, not {volts!r:.40}")
        name = str(pin).upper()
        if name in self._roles:
            raise LatticesegError(f"pin {name} is given for {self._roles[name]} and for {role}; change one")
        self._roles[name] = role
        # An iCE40's pin follows its bank's supply, and has no pull-down.
        attrs = Attrs(IO_STANDARD="SB_LVCMOS", PULLUP=int(pull == "UP"))
        if self._ecp5:
            attrs = Attrs(IO_TYPE=f"LVCMOS{round(10 * volts)}", PULLMODE=pull)
        return Pins(name, dir=direction, invert=role.endswith("_n")), attrs
