"""Takes the records of a core with objects from among its labels."""

import re
from collections.abc import Callable

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.fixed.objects import RECORD, RecordFlag
from latticeseg_hdl.link.protocol import MARK, Marked

_MARK = bytes([MARK])
_LITERAL, _RECORD = (re.escape(bytes([MARK, tag])) for tag in (Marked.LABELS, Marked.RECORD))
_PIECE = re.compile(
    b"([^%s]+)|%s|%s(.{%d})" % (re.escape(_MARK), _LITERAL, _RECORD, RECORD.itemsize), re.DOTALL
)
_FLAGS_BYTE = 1


def separated(received: bytes, label_bytes: int, more: Callable[[int], bytes]) -> tuple[bytes, np.ndarray]:
    """A frame's packed labels and its records. `more` gives so many further bytes, all of which must come."""
    labels, records, closed = bytearray(), bytearray(), False
    while True:
        at = 0
        while piece := _PIECE.match(received, at):
            at, record = piece.end(), piece[2]
            if record:
                records += record
                closed = bool(record[_FLAGS_BYTE] & RecordFlag.CLOSING)
            else:
                labels += piece[1] or _MARK
        received = received[at:]
        if closed and len(labels) >= label_bytes:
            return bytes(labels), np.frombuffer(records, RECORD)
        if len(received) > 1 + RECORD.itemsize:
            raise LatticesegError("the board sent neither labels nor a record; load its bitstream again")
        least = label_bytes - len(labels) + (not closed) * (2 + RECORD.itemsize)
        received += more(max(least - len(received), 1))
