"""A byte stream each way that loses and repeats nothing, over a serial port that may."""

import dataclasses
import time
from collections.abc import Callable
from typing import Protocol

from latticeseg._support.errors import LatticesegError
from latticeseg_hdl.link.protocol import EPOCH_BITS, POSITION_BITS, Kind
from latticeseg_tools.link.frames import FrameFinder, Packet

PATIENCE = 5.0
"""Seconds without progress after which the board is given up."""

_POSITIONS = 1 << POSITION_BITS
_SHORTEST_PAYLOAD = 16
_PAYLOADS_IN_FLIGHT = 16


class Wire(Protocol):
    """As much of pyserial as is used. `read` waits for a time-out at most."""

    @property
    def in_waiting(self) -> int: ...

    def read(self, size: int) -> bytes: ...

    def write(self, data: bytes) -> int | None: ...


@dataclasses.dataclass
class Traffic:
    """Bytes on the wire, and the times that both streams went back to what was acknowledged."""

    sent: int = 0
    received: int = 0
    retries: int = 0


class Channel:
    """Opens the link, which resets the core.

    Many requests are in flight at once, to hide a USB adapter's latency. Any loss starts a new
    epoch, in which both ends go back to what the other has acknowledged, and requests are made shorter.
    """

    def __init__(self, port: Wire, patience: float = PATIENCE) -> None:
        self.traffic = Traffic()
        self._port, self._patience, self._parser = port, patience, FrameFinder()
        self._epoch = 0
        self._sent = self._accepted = self._furthest = 0
        self._received = self._acknowledged = 0
        self._results = bytearray()
        self._ring_bytes = self._open()
        # The board still holds a request's checksum, and the tail of the request before.
        self._longest_payload = self._payload = self._ring_bytes * 7 // 8

    def exchange(
        self, commands: bytes, expected: int, progress: Callable[[int, int], None] | None = None
    ) -> bytes:
        """Have the board carry out `commands` exactly once, and return the `expected` bytes of results."""
        start, end = self._sent, self._sent + len(commands)
        # The commands whose results would fill the board's ring. More in flight would be turned away.
        credit = min(self._ring_bytes * len(commands) // max(expected, 1), _POSITIONS // 4)
        deadline = time.monotonic() + self._patience
        while self._accepted < end or len(self._results) < expected:
            size = min(self._payload, max(credit // 4, _SHORTEST_PAYLOAD), end - self._sent)
            window = min(max(credit - size, size), self._payload * _PAYLOADS_IN_FLIGHT)
            before = self._accepted + self._received
            if self._port.in_waiting:
                self._listen()
            elif size and self._sent + size <= self._accepted + window:
                self._request(commands[self._sent - start : self._sent - start + size])
            else:
                if self._acknowledged < self._received:
                    self._request(b"")
                self._listen()
            if self._accepted + self._received > before:
                deadline = time.monotonic() + self._patience
                if progress:
                    progress(self._accepted - start + len(self._results), len(commands) + expected)
            elif time.monotonic() > deadline:
                raise LatticesegError(
                    f"the board made no progress for {self._patience:g} s; check the cable or raise --timeout"
                )
        results = bytes(self._results[:expected])
        del self._results[:expected]
        return results

    def _open(self) -> int:
        """The size of the board's rings."""
        deadline, silent = time.monotonic() + self._patience, True
        while time.monotonic() < deadline:
            if silent:
                self._write(Packet(Kind.OPEN))
            received = self._read()
            silent = not received
            for frame in self._parser.feed(received):
                if frame.kind is Kind.OPENED:
                    return frame.acknowledged
        raise LatticesegError(
            "no board answers; check --port and --baud, and that the board holds a bitstream from build"
        )

    def _request(self, payload: bytes) -> None:
        self._write(Packet(Kind.DATA, self._epoch, self._sent, self._received, payload))
        self._sent += len(payload)
        self._furthest = max(self._furthest, self._sent)
        self._acknowledged = self._received

    def _listen(self) -> None:
        received = self._read()
        losses = [self._take(frame) for frame in self._parser.feed(received)]
        if any(losses) or not received:
            self.traffic.retries += 1
            self._epoch = (self._epoch + 1) % 2**EPOCH_BITS
            self._sent = self._accepted
            self._payload = max(self._payload // 2, _SHORTEST_PAYLOAD)
            self._request(b"")

    def _take(self, reply: Packet) -> bool:
        """Use what is new in a reply, and say if it shows a loss that this epoch has not dealt with."""
        if reply.kind is Kind.CLOSED:
            raise LatticesegError("the board was reset while in use; run the command again")
        if reply.kind not in (Kind.TAKEN, Kind.MISSED):
            return False
        accepted = self._accepted + (reply.acknowledged - self._accepted) % _POSITIONS
        if accepted > self._furthest:
            raise LatticesegError("the board is out of step; close any other program that uses the port")
        if accepted > self._accepted:
            self._payload = min(self._payload + self._payload // 8, self._longest_payload)
        self._accepted, self._sent = accepted, max(self._sent, accepted)

        known = (self._received - reply.position) % _POSITIONS
        gap = known >= _POSITIONS // 2
        fresh = reply.payload[known:]
        self._results += fresh
        self._received += len(fresh)
        return reply.epoch == self._epoch and (gap or reply.kind is Kind.MISSED)

    def _write(self, frame: Packet) -> None:
        encoded = frame.encode()
        self._port.write(encoded)
        self.traffic.sent += len(encoded)

    def _read(self) -> bytes:
        received = self._port.read(max(self._port.in_waiting, 1))
        self.traffic.received += len(received)
        return received
