"""A belt of apples, some of them mouldy, as a camera above it sees them: python belt.py FOLDER

It writes five pictures, strokes on each, the empty belt, one picture with a foreign thing, and a video.
"""

import dataclasses
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

HEIGHT, WIDTH = 120, 160
SPEED = 12
"""The rows that the belt moves in a frame."""
PITCH = 60
"""The rows from one apple to the next."""
BELT, APPLE, MOULD = 1, 2, 3
BRUSHES = {BELT: (255, 0, 0), APPLE: (0, 255, 0), MOULD: (0, 0, 255)}

_RUBBER, _RED, _YELLOW, _FUZZ = np.array([(46, 58, 84), (168, 38, 34), (196, 170, 62), (118, 126, 104)])
_DRIFT = 0.1
_Y, _X = np.indices((HEIGHT, WIDTH))
_LAMP = 1 - 0.45 * ((_X / WIDTH - 0.4) ** 2 + (_Y / HEIGHT - 0.5) ** 2) / 0.6


@dataclasses.dataclass(frozen=True)
class Apple:
    """`row` is its middle's in the first frame, and `turn` the side that is red."""

    row: float
    column: float
    radius: float
    turn: float
    mouldy: bool


def apples(count: int, seed: int) -> list[Apple]:
    """The first is just coming into view."""
    random = np.random.default_rng(seed)
    mouldy = random.permutation(count) % 2 == 0
    return [
        Apple(-k * PITCH - 10, random.uniform(30, 130), random.uniform(18, 24), random.uniform(0, 6.3), bad)
        for k, bad in enumerate(mouldy.tolist())
    ]


def light(number: int) -> float:
    """The lamp's strength in a frame."""
    return 1 + _DRIFT * np.sin(number / 5)


def frame(load: list[Apple], number: int) -> tuple[np.ndarray, np.ndarray]:
    """The picture, and its true labels."""
    colours = _RUBBER * (1 + 0.12 * np.sin((_Y - number * SPEED) / 1.5))[..., None]
    truth = np.full((HEIGHT, WIDTH), BELT, np.uint8)
    for apple in load:
        if not -apple.radius < (row := apple.row + number * SPEED) < HEIGHT + apple.radius:
            continue
        place = (_X - apple.column + 1j * (_Y - row)) / apple.radius
        along = place * np.exp(-1j * apple.turn)
        skin = _YELLOW + (_RED - _YELLOW) / (1 + np.exp(-5 * along.real[..., None] - 1))
        skin *= 1 - 0.3 * np.minimum(abs(place), 1)[..., None] ** 2
        skin += (235 - skin) * np.exp(-((abs(place + 0.3 + 0.3j) / 0.16) ** 2))[..., None]
        inside, spot = abs(place) < 1, (abs(place - 0.3 - 0.25j) < 0.42) & apple.mouldy
        colours[inside], colours[spot] = skin[inside], _FUZZ
        truth[inside], truth[spot] = APPLE, MOULD
    return _photographed(colours, number), truth


def _photographed(colours: np.ndarray, number: int) -> np.ndarray:
    lit = ndimage.gaussian_filter(colours * (_LAMP * light(number))[..., None], 0.6, axes=(0, 1))
    return np.random.default_rng(number).normal(lit, 5).round().clip(0, 255).astype(np.uint8)


def empty_belt() -> np.ndarray:
    """Many frames' mean, as one takes for a flat picture."""
    return (_RUBBER * _LAMP[..., None]).round().astype(np.uint8)


def strokes(truth: np.ndarray) -> np.ndarray:
    """Wavy lines that keep clear of the edges, in colours on a transparent layer."""
    lines = (_Y + 4 * np.sin(_X / 7)) % 14 < 3
    layer = np.zeros((HEIGHT, WIDTH, 4), np.uint8)
    for label, brush in BRUSHES.items():
        clear = ndimage.binary_erosion(truth == label, iterations=8 if label == BELT else 2)
        layer[clear & lines & ((_Y // 14 % 3 == 1) | (label != BELT))] = *brush, 255
    return layer


def stroked_pictures() -> list[tuple[np.ndarray, np.ndarray]]:
    """Five pictures under different light, and their strokes."""
    frames = (frame(apples(8, seed=1), number) for number in (8, 15, 22, 29, 36))
    return [(picture, strokes(truth)) for picture, truth in frames]


def foreign_thing() -> np.ndarray:
    """A picture with a scrap of bright blue plastic in a corner."""
    picture = frame(apples(4, seed=2), 12)[0]
    picture[96:112, 8:22] = 30, 140, 220
    return picture


def write(folder: Path) -> None:
    files = {"empty.png": empty_belt(), "foreign.png": foreign_thing()}
    for k, (picture, layer) in enumerate(stroked_pictures()):
        files |= {f"pictures/{k}.png": picture, f"strokes/{k}.png": layer}
    for name, pixels in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / name)
    first, *rest = (Image.fromarray(frame(apples(4, seed=2), number)[0]) for number in range(25))
    first.save(folder / "video.tif", save_all=True, append_images=rest)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
