"""The frames to send, which are read again and again rather than kept."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from latticeseg import images
from latticeseg._support.errors import LatticesegError
from latticeseg.picture.picture import check_size
from latticeseg_hdl.video.rasters import VideoTiming
from latticeseg_tools.batch.sources import find_sources

Codes = Callable[[np.ndarray], np.ndarray]
_MAX_PIXELS = 2**27
_CASE_PIXELS = 2**21


@dataclasses.dataclass
class Inventory:
    """`shapes` names a file for each `(height, width)`."""

    first: np.ndarray | None = None
    shapes: dict[tuple[int, int], Path] = dataclasses.field(default_factory=dict)
    frames: int = 0
    pixels: int = 0
    most_labels: int = 0


class Inputs:
    """Files and folders of images and videos, or of label maps. With a `timing`, all get its size."""

    def __init__(self, paths: list[Path], labels: bool, frames: int | None, timing: str | None) -> None:
        self.files = [
            file for path in paths for file in (find_sources([path], []) if path.is_dir() else [path])
        ]
        self._labels, self._frames = labels, frames
        self.timing: VideoTiming | None = None
        if timing:
            self.timing = VideoTiming.parse(timing, next(self._read(self.files[0])).shape[:2])
            check_size(self.timing.height, self.timing.width)

    def survey(self) -> Inventory:
        """Reads them all, so that a bad file is refused before any long work."""
        found = Inventory()
        for file, image in self._each():
            found.first = image if found.first is None else found.first
            found.shapes.setdefault((image.shape[0], image.shape[1]), file)
            found.frames += 1
            found.pixels += math.prod(image.shape[:2])
            if self._labels:
                found.most_labels = max(found.most_labels, len(np.unique(image)))
        return found

    def sequence(self, codes: Codes) -> list[np.ndarray]:
        """All of them for one run, repeated or cut to the number of frames."""
        frames = _within_limit(_coded(codes, file, image) for file, image in self._each())
        return _within_limit(itertools.islice(itertools.cycle(frames), self._frames or len(frames)))

    def pieces(self, file: Path, codes: Codes) -> Iterator[tuple[str, list[np.ndarray]]]:
        """A name and the frames for each run: a still image, or a few frames of a video."""
        frames: list[np.ndarray] = []
        first = 0
        for index, image in enumerate(self._read(file)):
            if sum(map(_weight, frames)) >= _CASE_PIXELS:
                yield f"{file} from frame {first}", frames
                frames, first = [], index
            frames.append(_coded(codes, file, image))
        yield f"{file} from frame {first}" if first else str(file), frames

    def _each(self) -> Iterator[tuple[Path, np.ndarray]]:
        each = ((file, image) for file in self.files for image in self._read(file))
        return itertools.islice(each, self._frames)

    def _read(self, file: Path) -> Iterator[np.ndarray]:
        found = [images.read_labels(file)] if self._labels else (each() for each in images.read_frames(file))
        return map(self.timing.fit, found) if self.timing else iter(found)


def _coded(codes: Codes, file: Path, image: np.ndarray) -> np.ndarray:
    try:
        return codes(image)
    except LatticesegError as error:
        raise LatticesegError(f"{file}: {error}") from None


def _weight(frame: np.ndarray) -> int:
    """However small a frame is, its bookkeeping costs about as much as 10,000 pixels."""
    return max(math.prod(frame.shape[:2]), 10_000)


def _within_limit(frames: Iterable[np.ndarray]) -> list[np.ndarray]:
    kept, pixels = [], 0
    for frame in frames:
        kept.append(frame)
        if (pixels := pixels + _weight(frame)) > _MAX_PIXELS:
            raise LatticesegError(f"one run takes at most {_MAX_PIXELS:,} pixels; send fewer with --frames")
    return kept
