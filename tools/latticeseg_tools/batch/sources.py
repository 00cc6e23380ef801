"""Finding a batch's files, and giving each an output name of its own."""

import collections
import os
import re
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path

from latticeseg._support.errors import LatticesegError
from latticeseg.images import IMAGE_SUFFIXES, VIDEO_SUFFIXES

_FRAME_NUMBER = re.compile(r"-\d{6,}$")


def frame_name(name: str, index: int) -> str:
    return f"{name}-{index:06d}"


def find_sources(inputs: list[Path], output_folders: Collection[Path]) -> dict[Path, str]:
    """Each file that `inputs` name or hold, with its outputs' path in an output folder, less the suffix."""
    outputs = {folder.resolve() for folder in output_folders}
    wishes: dict[Path, list[str]] = {}
    for given in {Path(os.path.normpath(path.absolute())): path for path in inputs}.values():
        if not given.is_dir():
            wishes.setdefault(given, _wishes(Path(given.name), given.absolute().parent))
            continue
        if given.resolve() in outputs:
            raise LatticesegError(f"{given} is both an input and an output folder; choose another output")
        for file in _images_in(given, outputs):
            wishes.setdefault(file, _wishes(file.relative_to(given), given))
    if not wishes:
        raise LatticesegError(f"no images or videos in {', '.join(map(str, inputs))}; check the folder")
    return _distinct_names(wishes)


def _images_in(folder: Path, outputs: set[Path]) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=refuse):
        shown = (name for name in folders if not name.startswith("."))
        folders[:] = sorted(name for name in shown if Path(parent, name).resolve() not in outputs)
        for name in sorted(names):
            if not name.startswith(".") and name.lower().endswith(IMAGE_SUFFIXES + VIDEO_SUFFIXES):
                yield Path(parent, name)


def _wishes(relative: Path, root: Path) -> list[str]:
    """Names from the plainest to the most specific: the stem, with its suffix, then with its folder."""
    return [str(relative.with_suffix("")), str(relative), f"{root.resolve().name}_{relative}"]


def _distinct_names(wishes: dict[Path, list[str]]) -> dict[Path, str]:
    ranks = dict.fromkeys(wishes, 0)
    while True:
        names = {
            source: options[rank] if (rank := ranks[source]) < len(options) else f"{options[-1]}_{at}_{rank}"
            for at, (source, options) in enumerate(wishes.items(), 1)
        }
        # Many file systems ignore case and accents' encoding, and any file may turn out to have frames.
        keys = {source: unicodedata.normalize("NFC", name).casefold() for source, name in names.items()}
        counts = collections.Counter(keys.values())
        counts.update(_FRAME_NUMBER.sub("", key) for key in keys.values() if _FRAME_NUMBER.search(key))
        clashing = [source for source, key in keys.items() if counts[key] > 1]
        if not clashing:
            return names
        for source in clashing:
            ranks[source] += 1
