"""Registers as data, from which the gateware, the drivers and the datasheet are all made."""

import dataclasses
import enum
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

from amaranth.lib import data

from latticeseg_hdl.lib.loaded_ram import Content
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
    legal: range | None = None
    """A commit is refused unless it is within this."""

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
class Ram:
    """A setting too large for registers. It is written whole, a word at a time, through two."""

    content: Content
    index: Register
    word: Register

    @classmethod
    def of(cls, name: str, address: int, content: Content, help: str) -> Self:
        where = f"which of {content.depth} words `{name}_word` writes next"
        index = Register(f"{name}_index", address, Access.CONTROL, content.depth.bit_length(), where)
        return cls(content, index, Register(f"{name}_word", address + 4, Access.COMMAND, content.bits, help))

    def writes(self) -> list[tuple[str, int]]:
        """The register writes that stage its content."""
        return [(self.index.name, 0), *((self.word.name, word) for word in self.content.words)]


@dataclasses.dataclass(frozen=True)
class RegisterMap:
    """A datapath's banks. Each group is a struct port of the control port, and a bank is a field of it."""

    settings: Mapping[str, Bank]
    """Take effect together, at a commit."""
    results: Mapping[str, Bank]
    """Latched when a frame ends."""
    live: Mapping[str, Bank]
    """Read as they are."""
    rams: Mapping[str, Ram]
    """Take effect with the settings."""

    def members(self, *, settings: Any, results: Any) -> dict[str, Any]:
        """The four ports, given the directions of what is written and of what is read."""

        def layout(banks: Mapping[str, Bank]) -> data.StructLayout:
            return data.StructLayout({name: bank.shape for name, bank in banks.items()})

        return {
            "settings": settings(layout(self.settings)),
            "loads": settings(data.StructLayout({name: ram.content.load for name, ram in self.rams.items()})),
            "results": results(layout(self.results)),
            "live": results(layout(self.live)),
        }

    def __iter__(self) -> Iterator[Register]:
        for bank in (*self.settings.values(), *self.results.values(), *self.live.values()):
            yield from bank.registers
        for ram in self.rams.values():
            yield from (ram.index, ram.word)

    def staged(self) -> dict[str, int | Ram]:
        """All that a commit applies, at its reset value."""
        settings = {each.name: each.reset for bank in self.settings.values() for each in bank.registers}
        return {**settings, **self.rams}

    def writes(self, held: Mapping[str, int | Ram] | None = None) -> Iterator[tuple[str, int]]:
        """The register writes that stage the reset values, less what is `held` already."""
        for name, value in self.staged().items():
            if held is None or held[name] != value:
                yield from value.writes() if isinstance(value, Ram) else [(name, value)]
