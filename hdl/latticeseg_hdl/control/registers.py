"""Registers as data, from which the gateware, the drivers and the datasheet are all made."""

import dataclasses
import enum
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

from amaranth.lib import data

from latticeseg_hdl.lib.structs import Path

SIZE_BITS = 16


class Access(enum.Enum):
    CONSTANT = "read only, fixed at build"
    STATUS = "read only"
    CONTROL = "read and write, acts at once"
    SETTING = "read and write, acts after a commit"
    FLAGS = "read, write 1 to clear"
    COMMAND = "write only, reads as 0"


@dataclasses.dataclass(frozen=True)
class Field:
    name: str
    bits: int
    help: str


@dataclasses.dataclass(frozen=True)
class Register:
    """`fields` lie side by side from bit 0. A register without them is one number."""

    name: str
    address: int
    access: Access
    bits: int
    help: str
    reset: int = 0
    fields: tuple[Field, ...] = ()
    path: Path = ()
    """The keys that lead to its value within its bank."""
    low_bit: int = 0
    """Where it begins in that value."""
    most: int | None = None
    """A commit is refused unless it is from 1 to this."""

    def offset(self, field: str) -> int:
        index = [each.name for each in self.fields].index(field)
        return sum(each.bits for each in self.fields[:index])

    def pack(self, **values: int) -> int:
        return sum(value << self.offset(field) for field, value in values.items())

    def unpack(self, word: int) -> dict[str, int]:
        return {field.name: word >> self.offset(field.name) & (2**field.bits - 1) for field in self.fields}


STREAM_ERRORS = (
    Field("short_line", 1, "tlast came early; the rest of the line was filled with zeros"),
    Field("long_line", 1, "tlast came late; the extra beats were dropped"),
    Field("early_start", 1, "a start of frame came early; the old frame was finished with zeros"),
    Field("missing_start", 1, "beats came outside a frame and were dropped"),
)


def layout_of(fields: Iterable[Field]) -> data.StructLayout:
    return data.StructLayout({field.name: field.bits for field in fields})


def wide(
    name: str, address: int, access: Access, bits: int, help: str, reset: int = 0, path: Path = ()
) -> Iterator[Register]:
    """The two registers of a value that may pass 32 bits."""
    yield Register(
        f"{name}_lo", address, access, min(bits, 32), f"{help}: low word", reset % 2**32, path=path
    )
    yield Register(
        f"{name}_hi", address + 4, access, max(bits - 32, 1), f"{help}: high word", reset >> 32, (), path, 32
    )


@dataclasses.dataclass(frozen=True)
class Bank:
    """A value that passes between the control port and the datapath, and the registers that hold it."""

    shape: Any
    registers: Sequence[Register]

    @classmethod
    def of(cls, register: Register) -> Self:
        return cls(register.bits, [register])


@dataclasses.dataclass(frozen=True)
class RegisterMap:
    """A datapath's banks. Each group is a struct port of the engine and the control port, a bank a field."""

    settings: Mapping[str, Bank]
    """Take effect together, at a commit."""
    results: Mapping[str, Bank]
    """Latched when a frame ends."""
    live: Mapping[str, Bank]
    """Read as they are."""

    def members(self, *, settings: Any, results: Any) -> dict[str, Any]:
        """The three ports, given the directions of the settings and of the other two."""
        flows = {"settings": settings, "results": results, "live": results}
        return {
            group: flows[group](data.StructLayout({name: bank.shape for name, bank in banks.items()}))
            for group, banks in vars(self).items()
        }

    def __iter__(self) -> Iterator[Register]:
        return (each for banks in vars(self).values() for bank in banks.values() for each in bank.registers)

    def reset_settings(self) -> dict[str, int]:
        return {each.name: each.reset for bank in self.settings.values() for each in bank.registers}
