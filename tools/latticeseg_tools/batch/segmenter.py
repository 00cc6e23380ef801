"""From one image to the bytes of its output files. Nothing here touches a disk, so it runs on any worker."""

import csv
import dataclasses
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from latticeseg import images, segmentation
from latticeseg.lattice.model import ClassModel
from latticeseg.methods.result import Result
from latticeseg.palette import overlay
from latticeseg.params import Params
from latticeseg.picture.picture import Picture
from latticeseg_tools.output.outcome import to_json

TABLE_SUFFIXES = (".csv", ".json")


@dataclasses.dataclass(frozen=True)
class Targets:
    """Where one image's outputs go. `levels` is a name to which each pyramid level adds its number."""

    labels: Path
    overlay: Path | None = None
    table: Path | None = None
    levels: Path | None = None

    def level_paths(self, count: int) -> list[Path]:
        if self.levels is None:
            return []
        return [self.levels.with_stem(f"{self.levels.stem}-level{level}") for level in range(count)]

    def paths(self, params: Params) -> list[Path]:
        return [*filter(None, (self.labels, self.overlay, self.table)), *self.level_paths(params.levels)]


@dataclasses.dataclass(frozen=True, eq=False)
class Segmenter:
    """All that decides an image's labels, but for the image."""

    params: Params
    engine: str
    model: ClassModel | None = None
    initial: np.ndarray | None = None
    edges: np.ndarray | None = None
    flat: np.ndarray | None = None

    def apply(
        self, image: np.ndarray, targets: Targets, progress: Callable[[int, int], None] | None = None
    ) -> tuple[Result, dict[Path, bytes]]:
        """The result, and the content of each output file."""
        plan = segmentation.plan(image, self.params, self.model, self.initial, self.flat)
        if self.engine == "rtl":
            from latticeseg_sim import segment_rtl

            result = segment_rtl(plan, initial=self.initial, edges=self.edges, progress=progress)
        else:
            result = segmentation.run(
                plan, self.engine, initial=self.initial, edges=self.edges, progress=progress
            )
        return result, _render(result, plan.picture, targets)


def _render(result: Result, picture: Picture, targets: Targets) -> dict[Path, bytes]:
    levels = result.levels or []
    maps = {targets.labels: result.labels} | dict(zip(targets.level_paths(len(levels)), levels, strict=False))
    contents = {path: images.encode_labels(path, labels) for path, labels in maps.items()}
    if targets.overlay:
        tinted = overlay(picture.rgb(), result.labels)
        contents[targets.overlay] = images.encode_image(targets.overlay, tinted)
    if targets.table:
        contents[targets.table] = _table(result, picture, targets.table).encode()
    return contents


def _table(result: Result, picture: Picture, path: Path) -> str:
    """The region table, with colours in the image's own units."""
    from latticeseg.regions import region_table

    rows: list[dict[str, Any]] = [
        dataclasses.asdict(region) | {"mean_colour": picture.scale.values(region.mean_colour).tolist()}
        for region in result.regions or region_table(result.labels, picture)
    ]
    if images.checked_suffix(path, TABLE_SUFFIXES) == ".json":
        return "[\n" + ",\n".join(map(to_json, rows)) + "\n]\n"
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    means = [f"mean_{channel}" for channel in range(picture.channels)]
    writer.writerow(["label", "area", "top", "left", "bottom", "right", *means, "neighbours"])
    for row in rows:
        colour = [f"{mean:.7g}" for mean in row["mean_colour"]]
        writer.writerow(
            [row["label"], row["area"], *row["box"], *colour, " ".join(map(str, row["neighbours"]))]
        )
    return text.getvalue()
