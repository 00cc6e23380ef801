"""Frames as the beats of a video stream, and back."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from latticeseg.picture.pixel_formats import decode, encode
from latticeseg_hdl.video.formats import BeatFormat


@dataclasses.dataclass(frozen=True, eq=False)
class Beats:
    """`data` is `(n, bytes)` uint8, the least significant byte first; `user` and `last` are `(n,)` bool."""

    data: np.ndarray
    user: np.ndarray
    last: np.ndarray

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, index: slice | np.ndarray) -> Self:
        return type(self)(self.data[index], self.user[index], self.last[index])

    def numbers(self) -> list[int]:
        """Each beat's `tdata`."""
        return [int.from_bytes(row.tobytes(), "little") for row in self.data]

    @classmethod
    def none(cls, form: BeatFormat) -> Self:
        return cls(np.zeros((0, form.bits // 8), np.uint8), np.zeros(0, bool), np.zeros(0, bool))

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        columns = zip(*((part.data, part.user, part.last) for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))


def line_beats(width: int, form: BeatFormat) -> int:
    return -(-width // form.lanes)


def pack(pixels: np.ndarray, form: BeatFormat, packet: bool = False, padding: int = 0) -> Beats:
    """The beats of an `(H, W)` or `(H, W, channels)` frame.

    `last` ends each line or, with `packet`, the frame. Lanes past a line's end hold `padding`.
    """
    if form.coding == "native":
        components = np.atleast_3d(pixels)[:, :, list(form.order)]
    else:
        components = encode(np.atleast_3d(pixels).astype(np.uint8, copy=False), form.coding)
    height, width, channels = components.shape
    across = line_beats(width, form)
    padded = np.full(
        (height, across * form.lanes, channels), padding, "u1" if form.component_bits == 8 else "<u2"
    )
    padded[:, :width] = components
    data = padded.reshape(height * across, form.lanes * channels)
    if form.component_bits != 8:
        bits = np.unpackbits(
            data[:, :, None].view(np.uint8), axis=2, count=form.component_bits, bitorder="little"
        )
        data = np.packbits(bits.reshape(len(data), -1), axis=1, bitorder="little")
    position = np.arange(1, len(data) + 1)
    return Beats(data, position == 1, position % (len(data) if packet else across) == 0)


def camera_pins(pixels: np.ndarray, form: BeatFormat, bus_bytes: Sequence[int] = ()) -> Beats:
    """A frame on a camera's pins, with `user` as vsync and `last` as DE.

    Two clocks pulse vsync. Each line then has one more clock, in which DE falls. With `bus_bytes`,
    each of those bytes of a pixel takes a clock.
    """
    lines = pack(pixels, dataclasses.replace(form, lanes=1)).data.reshape(*pixels.shape[:2], -1)
    if bus_bytes:
        lines = lines[:, :, list(bus_bytes)].reshape(len(lines), -1, 1)
    de = np.tile(np.arange(lines.shape[1] + 1) < lines.shape[1], len(lines))
    data = np.pad(np.pad(lines, [(0, 0), (0, 1), (0, 0)]).reshape(len(de), -1), [(2, 0), (0, 0)])
    return Beats(data, np.arange(len(data)) == 0, np.pad(de, (2, 0)))


def unpack(data: np.ndarray, form: BeatFormat, shape: tuple[int, int]) -> np.ndarray:
    """The `(H, W, channels)` frame in the `data` of its beats."""
    if form.component_bits != 8:
        bits = np.unpackbits(data, axis=1, count=form.lanes * form.pixel_bits, bitorder="little")
        data = np.packbits(bits.reshape(-1, form.component_bits), axis=1, bitorder="little").view("<u2")
    height, width = shape
    if form.coding != "native":
        return decode(data.reshape(height, -1, form.pixel_bits // 8)[:, :width], form.coding, len(form.order))
    return np.ascontiguousarray(data.reshape(height, -1, len(form.order))[:, :width, np.argsort(form.order)])
