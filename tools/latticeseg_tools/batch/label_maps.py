"""Finding the label map of each image, and numbering the colours of a set of them alike."""

import collections
import functools
import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg._support.files import resolved
from latticeseg.images import IMAGE_SUFFIXES, LABEL_SUFFIXES, read_label_map

_WORDS = ("mask", "gt", "truth", "label", "labels", "seg", "marks", "strokes", "scribbles")
_ENDINGS = tuple(joint + word for word, joint in itertools.product(_WORDS, "_-."))
_SUFFIXES = tuple(dict.fromkeys(LABEL_SUFFIXES + IMAGE_SUFFIXES))
"""Of files that differ only in their suffix, the first of these is the label map."""


def find_label_maps(folder: Path, names: Mapping[Path, str]) -> tuple[dict[Path, Path], list[Path]]:
    """For each image, by its name in a batch, a file in `folder` of that name or with an ending like `_mask`.

    The folder may be the images' own. Also returns the images that have no label map, and are not one.
    """
    listing = functools.cache(_by_stem)

    def candidates(image: Path) -> list[Path]:
        wanted = folder / names[image]
        files, stem = listing(wanted.parent), wanted.name.casefold()
        same = [path for path in files.get(stem, []) if resolved(path) != resolved(image)]
        return same[:1] or [files[stem + ending][0] for ending in _ENDINGS if stem + ending in files]

    found = {image: candidates(image) for image in names}
    taken = {resolved(path) for paths in found.values() for path in paths}
    maps = {}
    for image, paths in found.items():
        if len(paths) > 1:
            raise LatticesegError(
                f"both {paths[0]} and {paths[1]} could be the truth of {image}; move one away"
            )
        if paths:
            maps[image] = paths[0]
    return maps, [image for image in names if image not in maps and resolved(image) not in taken]


def _by_stem(folder: Path) -> dict[str, list[Path]]:
    paths = [path for path in folder.glob("*") if path.suffix.lower() in _SUFFIXES and path.is_file()]
    stems = collections.defaultdict(list)
    for path in sorted(paths, key=lambda path: (_SUFFIXES.index(path.suffix.lower()), path)):
        stems[path.stem.casefold()].append(path)
    return stems


def shared_numbers(paths: Sequence[Path]) -> list[np.ndarray | None]:
    """For each map, a table from its own labels to the set's, or None where they are the same.

    A colour mask numbers only the colours that it has. If a number stands for two colours in the set, all
    the set's colours are numbered anew, in the order of red, green, blue.
    """
    colours = [_colours(path) for path in paths]
    meanings = {item for each in colours for item in each.items()}
    if len(meanings) == len(dict(meanings)) or not all(colours):
        return [None] * len(paths)
    numbers = {colour: n for n, colour in enumerate(sorted({colour for _, colour in meanings}))}
    tables = [np.zeros(max(each) + 1, np.int32) for each in colours]
    for table, each in zip(tables, colours, strict=True):
        table[list(each)] = [numbers[colour] for colour in each.values()]
    return [*tables]


def _colours(path: Path) -> dict[int, tuple[int, ...]]:
    labels, palette = read_label_map(path)
    return {} if palette is None else {k: tuple(palette[k].tolist()) for k in np.unique(labels).tolist()}
