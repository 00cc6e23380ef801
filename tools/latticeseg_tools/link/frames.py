"""Frames as bytes on the wire, and back."""

import dataclasses
import re
import zlib

from latticeseg_hdl.link.protocol import (
    CHECKSUM_BYTES,
    ESCAPE,
    ESCAPE_MASK,
    FLAG,
    HEADER,
    HEADER_BYTES,
    Kind,
)

_FLAG, _ESCAPE = bytes([FLAG]), bytes([ESCAPE])
_ESCAPED = re.compile(re.escape(_ESCAPE) + b"(.)", re.DOTALL)
_KINDS = {kind.value: kind for kind in Kind}
_FIELDS = [(field.offset, 2**field.width - 1) for _, field in HEADER]
_LONGEST = 1 << 16
"""No frame is this long, so a port that never sends a flag cannot fill memory."""


@dataclasses.dataclass(frozen=True)
class Packet:
    """The header's fields wrap around when they are sent."""

    kind: Kind
    epoch: int = 0
    position: int = 0
    acknowledged: int = 0
    payload: bytes = b""

    def encode(self) -> bytes:
        values = self.kind.value, self.epoch, self.position, self.acknowledged
        header = sum((value & mask) << offset for value, (offset, mask) in zip(values, _FIELDS, strict=True))
        body = header.to_bytes(HEADER_BYTES, "little") + self.payload
        body += _checksum(body)
        for special in (ESCAPE, FLAG):
            body = body.replace(bytes([special]), bytes([ESCAPE, special ^ ESCAPE_MASK]))
        return _FLAG + body + _FLAG


class FrameFinder:
    """Finds the intact frames in bytes that arrive in any pieces."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, received: bytes) -> list[Packet]:
        *finished, unfinished = (self._unfinished + received).split(_FLAG)
        self._unfinished = unfinished[-_LONGEST:]
        return [frame for frame in map(_decode, finished) if frame]


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(CHECKSUM_BYTES, "little")


def _decode(escaped: bytes) -> Packet | None:
    whole = _ESCAPED.sub(lambda found: bytes([found[1][0] ^ ESCAPE_MASK]), escaped)
    body = whole[:-CHECKSUM_BYTES]
    if len(body) < HEADER_BYTES or whole[-CHECKSUM_BYTES:] != _checksum(body):
        return None
    header = int.from_bytes(body[:HEADER_BYTES], "little")
    kind, epoch, position, acknowledged = (header >> offset & mask for offset, mask in _FIELDS)
    return (
        Packet(_KINDS[kind], epoch, position, acknowledged, body[HEADER_BYTES:]) if kind in _KINDS else None
    )
