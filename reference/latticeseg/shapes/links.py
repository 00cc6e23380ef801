"""Link weights that make a boundary cheap where the image has an edge (§2.3.1.1 of the second paper)."""

import numpy as np

from latticeseg.fixed.hopfield import LINK, NEIGHBOURS
from latticeseg.jit.compiler import kernel
from latticeseg.picture.picture import Picture

_SAMPLED_PIXELS = 1 << 13


def link_weights(picture: Picture, gradient_weight: float) -> np.ndarray:
    """`(H, W, 8)` weights from 1 to `LINK`: 1 - g s / (s + mean s), where s is the squared colour step."""
    levels = picture.levels
    height, width = picture.shape
    stride = max(1, round((height * width / _SAMPLED_PIXELS) ** 0.5))
    lines = levels[::stride].astype(np.float32), levels[:, ::stride].swapaxes(0, 1).astype(np.float32)
    steps = [np.diff(line, axis=1) for line in lines]
    total = sum(float(np.square(step).sum(dtype=np.float64)) for step in steps)
    pairs = sum(step.size for step in steps) // picture.channels
    links = np.zeros((height, width, 8), np.uint8)
    _fill(links, levels, max(total / max(pairs, 1), 1e-6), gradient_weight)
    return links


@kernel(allocates=True)
def _fill(links: np.ndarray, levels: np.ndarray, typical: float, gradient_weight: float) -> None:
    height, width, channels = levels.shape
    squares = np.empty(width * channels, np.float32)
    for y in range(height):
        for k in range(4, 8):
            dy, dx = NEIGHBOURS[k]
            if y + dy == height:
                continue
            first, stop = max(0, -dx), width - max(0, dx)
            here = levels[y].reshape(-1)[first * channels : stop * channels]
            there = levels[y + dy].reshape(-1)[(first + dx) * channels : (stop + dx) * channels]
            for i in range(len(here)):
                squares[i] = (np.float32(here[i]) - np.float32(there[i])) ** 2
            for x in range(first, stop):
                step = 0.0
                for channel in range(channels):
                    step += squares[np.uint64((x - first) * channels + channel)]
                weight = max(1, int(LINK * (1 - gradient_weight * step / (step + typical)) + 0.5))
                links[y, x, k] = links[y + dy, x + dx, 7 - k] = weight
