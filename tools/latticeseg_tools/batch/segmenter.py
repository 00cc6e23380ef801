"""From one image to the bytes of its output files. Nothing here touches a disk, so it runs on any worker."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

import numpy as np

from latticeseg import images, segmentation
from latticeseg.lattice.model import ClassModel
from latticeseg.methods.result import Result
from latticeseg.palette import overlay
from latticeseg.params import Params
from latticeseg.picture.masks import UNMASKED, Masking
from latticeseg.picture.picture import Picture, visible_values
from latticeseg.planning.making import masking_of
from latticeseg_tools.batch.tables import label_table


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
    masking: Masking = UNMASKED
    guidance: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)
    """One image's `marks` or `logits`."""

    def apply(
        self, image: np.ndarray, targets: Targets, progress: Callable[[int, int], None] | None = None
    ) -> tuple[Result, dict[Path, bytes]]:
        """The result, and the content of each output file."""
        mask, no_data = self.masking.mask, self.masking.no_data
        plan = segmentation.plan(
            image, self.params, self.model, self.initial, self.flat, mask, no_data, **self.guidance
        )
        if self.engine == "rtl":
            from latticeseg_sim import segment_rtl

            result = segment_rtl(plan, initial=self.initial, edges=self.edges, progress=progress)
            result = dataclasses.replace(result, model=result.model and plan.final_model(result.model))
        else:
            result = segmentation.run(
                plan, self.engine, initial=self.initial, edges=self.edges, progress=progress
            )
        result = plan.masked(result)
        return result, _render(result, plan.picture, targets)

    def hidden_in(self, image: np.ndarray) -> np.ndarray | None:
        """The pixels that `apply` would mask."""
        masking = masking_of(image, self.initial, self.masking.mask, self.masking.no_data)
        channels = self.params.given().get("channels"), self.model.channels if self.model else None
        return visible_values(image, channels[0], masking, channels[1])[1]


def _render(result: Result, picture: Picture, targets: Targets) -> dict[Path, bytes]:
    levels, names = result.levels or [], result.model.names_by_label if result.model else None
    maps = {targets.labels: result.labels} | dict(zip(targets.level_paths(len(levels)), levels, strict=False))
    contents = {path: images.encode_labels(path, labels, names=names) for path, labels in maps.items()}
    if targets.overlay:
        tinted = overlay(picture.rgb(), np.asarray(result.labels))
        if picture.hidden is not None:
            tinted[picture.hidden] = 0
        contents[targets.overlay] = images.encode_image(targets.overlay, tinted)
    if targets.table:
        contents[targets.table] = label_table(result.labels, picture, names, targets.table)
    return contents
