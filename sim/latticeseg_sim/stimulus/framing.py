"""The stream policy: which frames a core makes of any sequence of beats, broken or not."""

import numpy as np

from latticeseg_hdl.video.formats import BeatFormat
from latticeseg_sim.stimulus.vectors import Beats, line_beats, unpack

Shape = tuple[int | None, int]
"""An endless frame has no height."""


class Framing:
    """Fills frames run by run. A run is what `tlast` should end: a line or, with `packet`, the frame.

    With `line_scan`, any line may start a frame.
    """

    def __init__(self, form: BeatFormat, packet: bool, line_scan: bool = False) -> None:
        self.form = form
        self.packet, self.line_scan = packet, line_scan
        self.cut_short = False
        """Whether the last frame was given up."""
        self.errors: set[str] = set()
        self._data: np.ndarray | None = None
        self._shape: Shape = (0, 0)
        self._filled = 0
        self._dropping = False

    @property
    def open(self) -> bool:
        """Whether a frame has begun and not ended."""
        return self._data is not None

    def feed(self, beats: Beats, shape: Shape) -> tuple[Beats, np.ndarray | None]:
        """Take beats until a frame ends, and return the rest with that frame. A new frame has `shape`."""
        while len(beats):
            if self._data is None:
                beats = self._skip(beats) if self._dropping else self._begin(beats, shape)
            elif self._filled and beats.user[0]:
                self.errors.add("early_start")
                return beats, self.finish()
            elif self._dropping:
                beats = self._skip(beats)
            else:
                beats = self._fill(beats, self._data)
                if self._shape[0] is not None and self._filled == len(self._data):
                    return beats, self.finish(cut_short=False)
        return beats, None

    def abort(self) -> np.ndarray | None:
        """The open frame, if any. A packet's source starts afresh, and a line-scan camera's line goes on."""
        if self.packet:
            self._dropping = False
        elif self.line_scan and self.open and self._filled % self._across:
            self._dropping = True
        return self.finish() if self.open else None

    def finish(self, cut_short: bool = True) -> np.ndarray:
        """The open frame, with zeros for what has not come. An endless one gets a row of them."""
        assert self._data is not None
        data, self._data, self.cut_short = self._data, None, cut_short
        height, width = self._shape
        if height is None:
            height = -(-self._filled // self._across) + 1
            data = _with_rows(data[: self._filled], height * self._across)
        return unpack(data, self.form, (height, width))

    @property
    def _across(self) -> int:
        return line_beats(self._shape[1], self.form)

    def _begin(self, beats: Beats, shape: Shape) -> Beats:
        if not (self.packet or self.line_scan or beats.user[0]):
            self.errors.add("missing_start")
            return beats[_first(beats.user) :]
        self._shape, self._filled = shape, 0
        self._data = np.zeros(((shape[0] or 1) * self._across, self.form.bits // 8), np.uint8)
        return beats

    def _skip(self, beats: Beats) -> Beats:
        """Drop the rest of a long run: up to its `tlast`, or a start of frame."""
        stop = min(_first(beats.last) + 1, _first(beats.user))
        self._dropping = stop == len(beats) and not beats.last[-1]
        return beats[stop:]

    def _fill(self, beats: Beats, data: np.ndarray) -> Beats:
        run = len(data) if self.packet else self._across
        room = run - self._filled % run
        if self._filled == len(data):
            self._data = data = _with_rows(data, 2 * len(data))
        count = min(_first(beats.last[:room]) + 1, _first(beats.user[1:room]) + 1)
        data[self._filled : self._filled + count] = beats.data[:count]
        ended = beats.last[count - 1]
        self._filled += room if ended else count
        if ended and count < room:
            self.errors.add("short_line")
        if not ended and count == room:
            self.errors.add("long_line")
            self._dropping = True
        return beats[count:]


def _with_rows(data: np.ndarray, rows: int) -> np.ndarray:
    return np.pad(data, [(0, rows - len(data)), (0, 0)])


def _first(flags: np.ndarray) -> int:
    """The index of the first true flag, or their number."""
    return int(flags.argmax()) if flags.any() else len(flags)
