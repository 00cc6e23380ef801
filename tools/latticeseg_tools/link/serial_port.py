"""Opening a serial port."""

import contextlib
import os
from collections.abc import Iterator

from latticeseg._support.errors import LatticesegError
from latticeseg._support.extras import require
from latticeseg_tools.link.channel import Wire

_ADAPTER_SECONDS = 0.1
_LONGEST_FRAME_BITS = 2 * 1024 * 10


@contextlib.contextmanager
def serial_port(name: str, baud: int, patience: float) -> Iterator[Wire]:
    """The port, locked against other users. Silence on it for longer than a frame means a loss."""
    serial = require("serial", "fpga")
    silence = _ADAPTER_SECONDS + _LONGEST_FRAME_BITS / baud
    try:
        port = serial.Serial(name, baud, timeout=silence, write_timeout=patience, exclusive=True)
    except (OSError, ValueError, OverflowError) as error:
        raise LatticesegError(
            f"cannot open {name} at {baud} baud ({_cause(error)}); check --port, and that it is free"
        ) from error
    with port:
        try:
            yield port
        except OSError as error:
            raise LatticesegError(f"lost {name} ({_cause(error)}); check the cable and run again") from error


def _cause(error: Exception) -> str:
    number = getattr(error, "errno", None)
    return os.strerror(number) if number else str(error)
