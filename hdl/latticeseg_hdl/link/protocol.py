"""The constants and layouts that both ends of the link share."""

import enum

from amaranth.lib import data

from latticeseg.params import Params
from latticeseg_hdl.datapaths.kinds import kind_of

BAUD = 2_000_000

FLAG = 0x7E
ESCAPE = 0x7D
ESCAPE_MASK = 0x20
CHECKSUM_BYTES = 4

EPOCH_BITS = 5
POSITION_BITS = 16
REPLY_BYTES = 64
"""The longest payload that the board sends, so that a damaged frame costs little."""


class Kind(enum.IntEnum):
    """The host sends the first two, and the board the rest."""

    OPEN = 0
    DATA = 1
    OPENED = 4
    TAKEN = 5
    MISSED = 6
    CLOSED = 7


HEADER = data.StructLayout(
    {"kind": Kind, "epoch": EPOCH_BITS, "position": POSITION_BITS, "acknowledged": POSITION_BITS}
)
HEADER_BYTES = HEADER.size // 8


class Operation(enum.IntEnum):
    READ = 0
    WRITE = 1
    BEATS = 2


COMMAND = data.StructLayout({"operation": Operation, "user": 1, "last": 1, "spare": 4, "argument": 16})
"""The argument is a register's address, or the number of beats less one."""
COMMAND_BYTES = COMMAND.size // 8
WORD_BYTES = 4

MARK = 0xD8
"""Among the labels of a core with objects, it comes before a byte that says what is `Marked`."""


class Marked(enum.IntEnum):
    LABELS = 0
    """The mark was itself a byte of labels."""
    RECORD = 1


def packed_label_bits(params: Params) -> int:
    """The bits of a label on the wire: 1, 2 or 4, so that none straddles a byte."""
    return 1 << (kind_of(params).formats.label_bits - 1).bit_length()
