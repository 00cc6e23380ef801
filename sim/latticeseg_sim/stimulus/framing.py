"""The stream policy: which frames a core makes of any sequence of beats, broken or not."""

import numpy as np

from latticeseg_hdl.video.formats import BeatFormat
from latticeseg_sim.stimulus.vectors import Beats, line_beats, unpack


class Framing:
    """Fills frames run by run. A run is what `tlast` should end: a line or, with `packet`, the frame."""

    def __init__(self, form: BeatFormat, packet: bool) -> None:
        self.form = form
        self.packet = packet
        self.errors: set[str] = set()
        self._data: np.ndarray | None = None
        self._shape = (0, 0)
        self._filled = 0
        self._dropping = False

    @property
    def open(self) -> bool:
        """Whether a frame has begun and not ended."""
        return self._data is not None

    def feed(self, beats: Beats, shape: tuple[int, int]) -> tuple[Beats, np.ndarray | None]:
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
                if self._filled == len(self._data):
                    return beats, self.finish()
        return beats, None

    def finish(self) -> np.ndarray:
        """The open frame, with zeros for what has not come."""
        assert self._data is not None
        data, self._data = self._data, None
        return unpack(data, self.form, self._shape)

    def _begin(self, beats: Beats, shape: tuple[int, int]) -> Beats:
        if not (self.packet or beats.user[0]):
            self.errors.add("missing_start")
            return beats[_first(beats.user) :]
        self._shape, self._filled = shape, 0
        self._data = np.zeros((shape[0] * line_beats(shape[1], self.form), self.form.bits // 8), np.uint8)
        return beats

    def _skip(self, beats: Beats) -> Beats:
        """Drop the rest of a long run: up to its `tlast`, or a start of frame."""
        stop = min(_first(beats.last) + 1, _first(beats.user))
        self._dropping = stop == len(beats) and not beats.last[-1]
        return beats[stop:]

    def _fill(self, beats: Beats, data: np.ndarray) -> Beats:
        run = len(data) if self.packet else len(data) // self._shape[0]
        room = run - self._filled % run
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


def _first(flags: np.ndarray) -> int:
    """The index of the first true flag, or their number."""
    return int(flags.argmax()) if flags.any() else len(flags)
