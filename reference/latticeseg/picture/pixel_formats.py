"""The pixel formats of cameras and DMA engines: an image as their words, and what a core makes of those."""

import numpy as np

WORD_BYTES = {"rgbx": 4, "bgrx": 4, "rgb565": 2, "yuv422": 2}
BYTE_ORDERS = {"rgbx": (0, 1, 2), "bgrx": (2, 1, 0)}
"""The bytes that hold red, green and blue."""
RGB565_FIELDS = ((11, 5), (5, 6), (0, 5))
"""The lowest bit and the width of red, green and blue."""

NO_CHROMA = 128
CHROMA_FRACTION = 6
CHROMA_WEIGHTS = ((0, 90), (-22, -46), (113, 0))
"""What U and V add to red, green and blue: BT.601 at full range, as in JPEG, in 64ths."""
_TO_YUV = np.array([(19595, 38470, 7471), (-11059, -21709, 32768), (32768, -27439, -5329)], np.int32)
"""The other way, in 65,536ths."""


def encode(pixels: np.ndarray, name: str) -> np.ndarray:
    """The `(H, W, bytes)` words, the least significant byte first, of `(H, W, channels)` 8-bit pixels."""
    height, width, _ = pixels.shape
    rgb = np.broadcast_to(pixels, (height, width, 3))
    words = np.full((height, width, WORD_BYTES[name]), 255, np.uint8)
    if name in BYTE_ORDERS:
        words[:, :, list(BYTE_ORDERS[name])] = rgb
    elif name == "rgb565":
        fields = (
            rgb[:, :, c].astype("<u2") >> 8 - bits << low for c, (low, bits) in enumerate(RGB565_FIELDS)
        )
        words.view("<u2")[:, :, 0] = sum(fields)
    else:
        y, u, v = (sum(weight * rgb[:, :, c] for c, weight in enumerate(row)) for row in _TO_YUV)
        words[:, :, 0] = y + 2**15 >> 16
        for column, chroma in enumerate((u, v)):
            pairs = np.pad(chroma, [(0, 0), (0, width % 2)], mode="edge")
            mean = (pairs[:, ::2] + pairs[:, 1::2] + 2**16 >> 17) + NO_CHROMA
            words[:, column::2, 1] = mean[:, : (width + 1 - column) // 2].clip(0, 255)
    return words


def decode(words: np.ndarray, name: str, channels: int) -> np.ndarray:
    """The `(H, W, channels)` pixels that a core takes `(H, W, bytes)` words for. Grey is YUV's Y."""
    if name in BYTE_ORDERS:
        return np.ascontiguousarray(words[:, :, list(BYTE_ORDERS[name])])
    if name == "rgb565":
        word = np.ascontiguousarray(words).view("<u2")
        fields = ((word >> low & 2**bits - 1, bits) for low, bits in RGB565_FIELDS)
        # The top bits repeat below, so that white stays white.
        return np.dstack([field << 8 - bits | field >> 2 * bits - 8 for field, bits in fields]).astype(
            np.uint8
        )
    luma = words[:, :, :1]
    if channels == 1:
        return np.ascontiguousarray(luma)
    u, v = _chroma_of_pairs(words[:, :, 1])
    half = 2 ** (CHROMA_FRACTION - 1)
    shifts = np.dstack([of_u * u + of_v * v + half >> CHROMA_FRACTION for of_u, of_v in CHROMA_WEIGHTS])
    return (luma + shifts.repeat(2, axis=1)[:, : words.shape[1]]).clip(0, 255).astype(np.uint8)


def _chroma_of_pairs(chroma: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A line's odd last pixel has no V of its own. It takes that of the pair before, if there is one."""
    signed = chroma.astype(np.int16) - NO_CHROMA
    u, v = signed[:, ::2], signed[:, 1::2]
    return u, np.pad(v, [(0, 0), (0, u.shape[1] - v.shape[1])], mode="edge" if v.size else "constant")
