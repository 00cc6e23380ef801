"""Pictures as CIE 1976 L*u*v*, where equal distances look about equally different."""

import numpy as np

from latticeseg.picture.picture import Picture

_RGB_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]],
    np.float32,
)
_GREY_AND_OPPONENTS = np.array([[1, 1, 1], [1, -1, 0], [1, 1, -2]]) / np.sqrt([[3], [2], [6]])
_AXIS_SAMPLE = 50_000


def visible_levels(picture: Picture) -> np.ndarray:
    """The picture in one or three channels, with transparent pixels painted in the others' mean."""
    levels = picture.levels
    if picture.opaque is not None:
        shown = picture.opaque[..., None]
        mean = levels.sum((0, 1), np.float64, where=shown) / max(np.count_nonzero(shown), 1)
        levels = np.where(shown, levels, mean.astype(levels.dtype))
    return levels if picture.channels in (1, 3) else _false_colour(levels, 2**picture.bits - 1)


def _false_colour(levels: np.ndarray, full_scale: int) -> np.ndarray:
    """Feature vectors as RGB: their first principal axis is lightness, and the next two are hue."""
    vectors = levels.reshape(-1, levels.shape[2])
    sample = vectors[:: len(vectors) // _AXIS_SAMPLE + 1]
    axes = np.linalg.eigh(np.cov(sample.T, bias=True))[1][:, :-4:-1]
    axes = axes * np.where(axes.sum(0) < 0, -1, 1)
    mixing = (axes @ _GREY_AND_OPPONENTS[: axes.shape[1]]).astype(np.float32)
    colours = levels @ mixing
    colours -= sample.mean(0, np.float32) @ mixing
    colours *= min(1, full_scale / 2 / max(colours.max(), -colours.min(), 1))
    return colours + np.float32(full_scale / 2)


def to_luv(levels: np.ndarray, full_scale: int) -> np.ndarray:
    """`(3, H, W)` float32 planes of sRGB or grey `levels`, under D65."""
    encoded = np.moveaxis(levels, 2, 0).astype(np.float32, order="C") / full_scale
    linear = np.where(encoded > 0.04045, ((np.abs(encoded) + 0.055) / 1.055) ** 2.4, encoded / 12.92)
    x, y, z = np.einsum("ij,jyx->iyx", _RGB_TO_XYZ, np.broadcast_to(linear, (3, *linear.shape[1:])))
    lightness = np.where(y > 0.008856, 116 * np.cbrt(y) - 16, 903.3 * y)
    if len(linear) == 1:
        return np.stack([lightness, np.zeros_like(y), np.zeros_like(y)])
    white_x, white_y, white_z = _RGB_TO_XYZ.sum(1)
    white = white_x + 15 * white_y + 3 * white_z
    total = np.maximum(x + 15 * y + 3 * z, 1e-12)
    u = 13 * lightness * (4 * x / total - 4 * white_x / white)
    v = 13 * lightness * (9 * y / total - 9 * white_y / white)
    return np.stack([lightness, u, v])
