"""Finding a batch's files, and giving each an output name of its own."""

import collections
import os
import re
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path

from latticeseg._support import progress
from latticeseg._support.errors import LatticesegError
from latticeseg._support.files import resolved
from latticeseg.images import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from latticeseg.picture.decoders import unread
from latticeseg_tools.output.ownership import Ownership
from latticeseg_tools.output.wording import count

_SUFFIXES = (*IMAGE_SUFFIXES, *VIDEO_SUFFIXES, *unread.SUFFIXES)
_FRAME_NUMBER = re.compile(r"-\d{6,}$")
_FRAME_FILE = re.compile(r"(.*)-(\d{6,})(?:-level\d+)?")


def frame_name(name: str, index: int) -> str:
    return f"{name}-{index:06d}"


def frame_numbers(folder: Path) -> dict[str, set[int]]:
    """For each name, the frames whose outputs a folder seems to hold."""
    numbers = collections.defaultdict(set)
    for path in folder.glob("*-[0-9]*"):
        if found := _FRAME_FILE.fullmatch(path.stem):
            numbers[found[1]].add(int(found[2]))
    return numbers


def find_sources(inputs: list[Path], output_folders: Collection[Path]) -> dict[Path, str]:
    """Each file that `inputs` name or hold, with its outputs' path in an output folder, less the suffix.

    Of a folder, the files that latticeseg wrote are left out.
    """
    outputs, ownership, ours = set(map(resolved, output_folders)), Ownership(), 0
    wishes: dict[Path, list[str]] = {}
    foreign: list[Path] = []
    for given in {Path(os.path.normpath(path.absolute())): path for path in inputs}.values():
        if not given.is_dir():
            if _is_plain(given):
                wishes.setdefault(given, _wishes(Path(given.name), given.absolute().parent))
            continue
        if resolved(given) in outputs:
            raise LatticesegError(f"{given} is both an input and an output folder; choose another output")
        for file in filter(_is_plain, _images_in(given, outputs)):
            if file.name.lower().endswith(unread.SUFFIXES):
                foreign.append(file)
            elif ownership.wrote(file):
                ours += 1
            else:
                wishes.setdefault(file, _wishes(file.relative_to(given), given))
    notes = [f"{count(ours, 'file')} that latticeseg wrote; name such files to read them"] if ours else []
    if foreign:
        notes.append(
            f"{count(len(foreign), 'file')} whose format is not read, such as {foreign[0]};"
            f" convert to {unread.READ}"
        )
    if not wishes:
        remedy = f"passed over {notes[-1]}" if notes else "check the folder"
        raise LatticesegError(f"no images or videos in {', '.join(map(str, inputs))}; {remedy}")
    for note in notes:
        progress.note(f"latticeseg: passed over {note}")
    return _distinct_names(wishes)


def _is_plain(path: Path) -> bool:
    """Opening a pipe or a device could wait for ever. What is missing is reported when it is read."""
    if special := path.exists() and not path.is_file():
        progress.note(f"latticeseg: passed over {path}, which is a pipe or a device")
    return not special


def _images_in(root: Path, outputs: set[Path]) -> Iterator[Path]:
    """Linked folders come last, so that a folder which is reached twice is read under its own name."""

    def refuse(error: OSError) -> None:
        raise error

    tops, seen = [root], set()
    for top in tops:
        real = resolved(top)
        if real in seen or any(
            real in resolved(inner).parents for inner in (root, top.parent) if top != root
        ):
            progress.note(f"latticeseg: passed over {top}, which leads back to a folder that is read already")
            continue
        for parent, folders, names in os.walk(top, onerror=refuse):
            seen.add(resolved(parent))
            shown = [Path(parent, name) for name in sorted(folders) if not name.startswith(".")]
            wanted = [folder for folder in shown if resolved(folder) not in outputs]
            tops += filter(Path.is_symlink, wanted)
            folders[:] = [folder.name for folder in wanted if resolved(folder) not in seen]
            for name in sorted(names):
                if not name.startswith(".") and name.lower().endswith(_SUFFIXES):
                    yield Path(parent, name)


def _wishes(relative: Path, root: Path) -> list[str]:
    """Names from the plainest to the most specific: the stem, with its suffix, then with its folder."""
    return [str(relative.with_suffix("")), str(relative), f"{resolved(root).name}_{relative}"]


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
