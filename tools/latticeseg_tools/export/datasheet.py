"""The datasheet's tables, folded to fit one page."""

import dataclasses
import re

from latticeseg_hdl import timing
from latticeseg_hdl.control.registers import Access, Register
from latticeseg_hdl.design import Design

_SMALL_SIDES = (32, 128, 512)
_GROUP = re.compile(r"[sm]_axis?_[a-z]+_|camera_|")
_INDEXED = re.compile(r"(\D+?)_(\d+)(?:_(\d+))?(_lo|_hi)?")
_ACCESS = {
    Access.CONSTANT: "R",
    Access.STATUS: "R",
    Access.CONTROL: "RW",
    Access.SETTING: "RWC",
    Access.FLAGS: "W1C",
    Access.COMMAND: "W",
}


@dataclasses.dataclass(frozen=True)
class Row:
    address: str
    name: str
    access: str
    reset: str
    meaning: str


def small_frames(design: Design) -> dict[int, float]:
    """The pixels a clock of square frames sent back to back, by their side."""
    params = design.params
    sides = (side for side in _SMALL_SIDES if side <= min(params.max_width, params.max_height))
    return {side: side**2 / timing.frame_period(params, side, side) for side in sides}


def port_groups(ports: dict[str, tuple[bool, int]]) -> dict[str, dict[bool, list[str]]]:
    """Each bus's inputs (under True) and outputs, from each port's direction and width."""
    groups: dict[str, dict[bool, list[str]]] = {}
    for name, (is_input, width) in ports.items():
        bus = _GROUP.findall(name)[0]
        text = name.removeprefix(bus) + f"[{width - 1}:0]" * (width > 1)
        groups.setdefault(bus, {True: [], False: []})[is_input].append(f"`{text}`")
    return groups


def register_rows(registers: list[Register]) -> list[Row]:
    """A row for each register, but one for all the classes k and channels c of an array."""
    addresses = {register.name: register.address for register in registers}
    rows = []
    for register in registers:
        name, address, reset = register.name, f"0x{register.address:03X}", f"0x{register.reset:X}"
        if found := _INDEXED.fullmatch(name):
            stem, k, c, half = found.groups("")
            if int(k) or int(c or 0):
                continue
            pattern = f"{stem}_{{k}}{'_{c}' * bool(c)}{half}"
            for index, second in (("k", pattern.format(k=1, c=0)), ("c", pattern.format(k=0, c=1))):
                if addresses.get(second, register.address) != register.address:
                    address += f" + 0x{addresses[second] - register.address:X} {index}"
            name, reset = pattern.format(k="k", c="c"), ""
        reset = "" if register.access is Access.STATUS else reset
        rows.append(Row(address, name, _ACCESS[register.access], reset, _meaning(register)))
    return rows


def _meaning(register: Register) -> str:
    fields = []
    for field in register.fields:
        low = register.offset(field.name)
        bits = f"{low + field.bits - 1}:{low}" if field.bits > 1 else str(low)
        fields.append(
            f"[{bits}] `{field.name}`" + f": {field.help}" * (register.access is not Access.CONSTANT)
        )
    joint = ", " if register.access is Access.CONSTANT else "<br>"
    return (joint.join(fields) or register.help).replace("|", r"\|")
