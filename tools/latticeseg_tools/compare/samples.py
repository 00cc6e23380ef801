"""The images of a comparison, with their ground truth."""

import dataclasses
from pathlib import Path

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg._support.files import resolved
from latticeseg.images import LABEL_SUFFIXES, is_video, read_image, read_labels
from latticeseg.lattice.model import ClassModel
from latticeseg.params import Params
from latticeseg.segmentation import Plan, plan
from latticeseg_tools.batch.sources import find_sources


@dataclasses.dataclass(frozen=True)
class Sample:
    path: Path
    truth_path: Path | None = None

    def plan(self, params: Params, model: ClassModel | None) -> Plan:
        """The plan that both engines follow."""
        if params.method == "regions":
            raise LatticesegError(
                "method regions has no classes to compare; choose a lattice method, such as mrf"
            )
        if params.edge_detector == "auto" and params.method == "boundary":
            # Left on auto, each engine would take a detector of its own.
            params = params.replace(edge_detector="sobel")
        image = read_image(self.path)
        try:
            return plan(image, params, model)
        except LatticesegError as error:
            raise LatticesegError(f"{self.path}: {error}") from None

    def truth(self, shape: tuple[int, int]) -> np.ndarray | None:
        truth = None if self.truth_path is None else read_labels(self.truth_path)
        if truth is not None and truth.shape != shape:
            raise LatticesegError(
                f"{self.truth_path} is {truth.shape[1]}×{truth.shape[0]} and {self.path} is"
                f" {shape[1]}×{shape[0]}; give the truth of that image"
            )
        return truth


def shared_params(plans: list[Plan]) -> Params:
    """The parameters of one core that could take all of these images."""
    sizes = ("classes", "channels", "pixel_bits", "max_width", "max_height")
    return plans[0].asked.replace(
        **{name: max(getattr(each.params, name) for each in plans) for name in sizes}
    )


def find_samples(inputs: list[Path], truth: Path | None = None) -> list[Sample]:
    """`truth` is one image's label map, or a folder of label maps named as the images are."""
    truth_folders = [truth] if truth and truth.is_dir() else []
    if any(resolved(folder) == resolved(given) for folder in truth_folders for given in inputs):
        raise LatticesegError(f"{truth} holds the images too; keep the label maps in a folder of their own")
    found = find_sources(inputs, truth_folders)
    images = [path for path in found if path in inputs or not is_video(path)]
    if not images:
        raise LatticesegError(f"no images in {', '.join(map(str, inputs))}; check the folder")
    if truth is None:
        return [Sample(image) for image in images]
    if not truth.is_dir():
        if len(images) > 1:
            raise LatticesegError(f"{truth} is not a folder; for several images, give a folder of label maps")
        return [Sample(images[0], truth)]
    return [Sample(image, _label_map(truth, found[image], image)) for image in images]


def _label_map(folder: Path, name: str, image: Path) -> Path:
    """Named as `segment` would name the image's labels in that folder."""
    for path in (folder / f"{name}{suffix}" for suffix in LABEL_SUFFIXES):
        if path.is_file():
            return path
    raise LatticesegError(f"{folder} has no label map for {image}; add {name}.png")
