"""A batch: this process reads and writes every file, and workers turn bytes into bytes."""

import contextlib
import dataclasses
import functools
import hashlib
import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from latticeseg import images
from latticeseg._support import files, progress
from latticeseg._support.cache import digest
from latticeseg._support.errors import LatticesegError
from latticeseg._support.executors import parallel_map
from latticeseg.lattice.model import ClassModel
from latticeseg.params import Params
from latticeseg_tools.batch.journal import Journal, code_digest
from latticeseg_tools.batch.segmenter import Segmenter, Targets
from latticeseg_tools.batch.shared_model import fit_shared_model
from latticeseg_tools.batch.sources import frame_name, frame_numbers
from latticeseg_tools.batch.tables import ObjectTable
from latticeseg_tools.output.limits import reached_limit


@dataclasses.dataclass(frozen=True)
class Folders:
    """Where a batch's outputs go, and the suffix of its label maps."""

    labels: Path
    suffix: str
    overlay: Path | None = None
    table: Path | None = None
    levels: Path | None = None

    def all(self) -> list[Path]:
        return list(filter(None, (self.labels, self.overlay, self.table, self.levels)))

    def targets(self, name: str) -> Targets:
        def inside(folder: Path | None, suffix: str) -> Path | None:
            return folder and folder / (name + suffix)

        return Targets(
            self.labels / (name + self.suffix),
            inside(self.overlay, ".png"),
            inside(self.table, ".csv"),
            inside(self.levels, self.suffix),
        )


@dataclasses.dataclass(frozen=True, eq=False)
class Task:
    """One still file's bytes, or one decoded frame."""

    source: Path
    image: bytes | np.ndarray
    segmenter: Segmenter
    targets: Targets
    key: str
    frame: int = 0
    objects: ObjectTable | None = None
    labels: bytes | None = None
    """The label file, if the image is done already and only its objects are wanted."""


@dataclasses.dataclass
class Summary:
    written: int = 0
    skipped: int = 0
    failed: int = 0
    errors: list[dict[str, Any]] = dataclasses.field(default_factory=list)


def _work(job: Task) -> tuple[Task, dict[Path, bytes] | str, bytes]:
    """The job, less its pixels; its files' contents or else what went wrong; and its objects' rows."""
    bare = Segmenter(job.segmenter.params, job.segmenter.engine)
    receipt = dataclasses.replace(job, image=b"", segmenter=bare, labels=None)
    try:
        image = images.read_image(job.source, job.image) if isinstance(job.image, bytes) else job.image
        if job.labels is None:
            result, contents = job.segmenter.apply(image, job.targets)
            labels = result.labels
        else:
            labels, contents = images.read_labels(job.targets.labels, job.labels), {}
            if (hidden := job.segmenter.hidden_in(image)) is not None:
                labels = np.ma.masked_array(labels, hidden)
        return receipt, contents, job.objects.rows(labels, job.source, job.frame) if job.objects else b""
    except LatticesegError as error:
        return receipt, str(error), b""
    except Exception as error:  # Whatever one image does, the rest must go on.
        return receipt, reached_limit(error) or f"failed with {error!r}; segment it alone to learn more", b""


def with_shared_model(segmenter: Segmenter, model: ClassModel) -> Segmenter:
    """A colour frame in a set that looked grey is read as grey, not refused."""
    return dataclasses.replace(
        segmenter, model=model, params=segmenter.params.replace(channels=model.channels)
    )


class Batch:
    """Segments `sources`, a name for each file, but for those whose outputs are already right."""

    def __init__(
        self,
        sources: dict[Path, str],
        folders: Folders,
        guard: files.Guard,
        objects: ObjectTable | None = None,
    ) -> None:
        self._sources = sources
        self._folders = folders
        self._guard = guard
        self._objects = objects
        self._journal = Journal(folders.labels)
        self._tally = Summary()
        self._has_frames = functools.cache(images.has_frames)

    def foreseen_outputs(self, params: Params) -> Iterator[Path]:
        """Each still image's outputs, and those of frames as far as files of such names are there already."""
        stills = {source: self._folders.targets(name).paths(params) for source, name in self._sources.items()}
        folders = {path.parent for paths in stills.values() for path in paths}
        numbers = {folder: frame_numbers(folder) for folder in folders}
        for source, name in self._sources.items():
            found = {index for path in stills[source] for index in numbers[path.parent][Path(name).name]}
            with contextlib.suppress(LatticesegError):  # A bad file is reported in its turn.
                for each in (
                    [frame_name(name, n) for n in sorted(found)] if self._has_frames(source) else [name]
                ):
                    yield from self._folders.targets(each).paths(params)

    def run(self, segmenter: Segmenter, scheduler: str | None, jobs: int | None) -> Summary:
        total = None if any(map(images.is_video, self._sources)) else len(self._sources)
        results = parallel_map(_work, self._jobs(segmenter), scheduler, jobs)
        table = self._objects.writing() if self._objects else contextlib.nullcontext(lambda rows: None)
        with table as add_rows, progress.bar("segmenting", "image") as show:
            for job, contents, rows in results:
                try:
                    self._store(job, contents)
                except (LatticesegError, OSError) as error:
                    self._fail(job.source, error)
                else:
                    add_rows(rows)
                done = self._tally.written + self._tally.skipped + self._tally.failed
                show(done, total if total and done <= total else 0)
        return self._tally

    def _jobs(self, segmenter: Segmenter) -> Iterator[Task]:
        arrays = (segmenter.model, segmenter.initial, segmenter.edges, segmenter.flat, segmenter.masking)
        setup = digest([code_digest(), segmenter.params.given(), segmenter.engine, pickle.dumps(arrays)])
        for source, name in self._sources.items():
            try:
                yield from (self._frame_jobs if self._has_frames(source) else self._still_job)(
                    source, name, segmenter, setup
                )
            except (LatticesegError, OSError) as error:
                self._fail(source, error)

    def _still_job(self, source: Path, name: str, segmenter: Segmenter, setup: str) -> Iterator[Task]:
        content = source.read_bytes()
        job = Task(source, content, segmenter, self._folders.targets(name), digest([setup, content]))
        if self._is_needed(job.key, job.targets.paths(segmenter.params)):
            yield dataclasses.replace(job, objects=self._objects)
        elif self._objects:
            yield dataclasses.replace(job, objects=self._objects, labels=job.targets.labels.read_bytes())

    def _frame_jobs(self, source: Path, name: str, segmenter: Segmenter, setup: str) -> Iterator[Task]:
        with source.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").digest()
        for index, decode in enumerate(images.read_frames(source)):
            targets, key = (
                self._folders.targets(frame_name(name, index)),
                digest([setup, content, index]),
            )
            is_needed = self._is_needed(key, targets.paths(segmenter.params))
            if not (is_needed or self._objects):
                continue
            has_classes = segmenter.model is not None or segmenter.initial is not None
            if is_needed and not has_classes and segmenter.params.method != "regions":
                segmenter = with_shared_model(
                    segmenter, fit_shared_model([source], segmenter.params, segmenter.flat, segmenter.masking)
                )
            try:
                labels = None if is_needed else targets.labels.read_bytes()
                yield Task(source, decode(), segmenter, targets, key, index, self._objects, labels)
            except LatticesegError as error:
                self._fail(source, error)

    def _is_needed(self, key: str, paths: list[Path]) -> bool:
        if self._journal.is_done(key, paths):
            self._tally.skipped += 1
            return False
        self._guard.check(paths)
        return True

    def _store(self, job: Task, contents: dict[Path, bytes] | str) -> None:
        if isinstance(contents, str):
            raise LatticesegError(contents)
        if not contents:
            return
        self._journal.record(
            job.key, [contents.get(path) for path in job.targets.paths(job.segmenter.params)]
        )
        files.write_files(contents)
        self._tally.written += 1

    def _fail(self, source: Path, error: Exception) -> None:
        message = " ".join(str(error).splitlines())
        entry = {"input": source, "error": message if str(source) in message else f"{source}: {message}"}
        self._tally.failed += 1
        # A fault that spoils every frame of a video is told once.
        if entry not in self._tally.errors[-1:]:
            self._tally.errors.append(entry)
            progress.note(f"latticeseg: {entry['error']}")
