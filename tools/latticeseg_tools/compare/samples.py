"""The images of a comparison, with their ground truth."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg._support.files import resolved
from latticeseg.images import is_video, read_image, read_labels
from latticeseg.lattice.model import REJECTED, ClassModel
from latticeseg.params import Params
from latticeseg.segmentation import Plan, plan
from latticeseg_tools.batch.label_maps import find_label_maps, shared_numbers
from latticeseg_tools.batch.sources import find_sources
from latticeseg_tools.compare.truth import Pairs, Truth


@dataclasses.dataclass(frozen=True, eq=False)
class Sample:
    path: Path
    truth_path: Path | None = None
    ignored: Sequence[int] = ()
    """The true labels that are not scored."""
    numbers: np.ndarray | None = None
    """The set's number for each label in the truth's file, if they differ."""
    pairs: Pairs | None = None
    """What each label stands for, where that is the same in the whole set."""

    def plan(self, params: Params, model: ClassModel | None) -> Plan:
        """The plan that both engines follow."""
        if params.method == "regions":
            raise LatticesegError(
                "method regions has no classes to compare; choose a lattice method, such as mrf"
            )
        image = read_image(self.path)
        try:
            return plan(image, params, model)
        except LatticesegError as error:
            raise LatticesegError(f"{self.path}: {error}") from None

    def truth(self, plan: Plan) -> Truth | None:
        if self.truth_path is None:
            return None
        labels, shape = read_labels(self.truth_path), plan.picture.shape
        if labels.shape != shape:
            raise LatticesegError(
                f"{self.truth_path} is {labels.shape[1]}×{labels.shape[0]} and {self.path} is"
                f" {shape[1]}×{shape[0]}; give the truth of that image"
            )
        labels = labels if self.numbers is None else self.numbers[labels]
        return Truth(labels, self.ignored, self.pairs, bool(plan.params.reject))


def class_names(plan: Plan) -> dict[int, str]:
    """The label of each of the lattice's classes, in their order, with the user's name for it or none."""
    assert plan.model is not None
    names = {REJECTED: "rejected"} if plan.params.reject else {}
    names |= plan.model.names_by_label
    return {label: names.get(label, "") for label in plan.model.label_numbers(bool(plan.params.reject))}


def evened(plan: Plan, engine: str) -> Plan:
    """The plan with its shading field taken out of the picture, as `engine` does it, and out of the model."""
    model = plan.model and dataclasses.replace(plan.model, shading=None)
    return dataclasses.replace(plan, picture=plan.even_picture(engine), model=model)


def shared_params(plans: list[Plan]) -> Params:
    """The parameters of one core that could take all of these images."""
    sizes = ("classes", "channels", "pixel_bits", "max_width", "max_height")
    shaded = next((each for each in plans if each.params.shading == "fit"), plans[0])
    return shaded.asked.replace(**{name: max(getattr(each.params, name) for each in plans) for name in sizes})


def find_samples(inputs: list[Path], truth: Path | None = None, ignored: Sequence[int] = ()) -> list[Sample]:
    """`truth` is one image's label map, or a folder of label maps named after the images."""
    apart = truth and truth.is_dir() and resolved(truth) not in map(resolved, inputs)
    found = find_sources(inputs, [truth] if truth and apart else [])
    images = {path: name for path, name in found.items() if path in inputs or not is_video(path)}
    if not images:
        raise LatticesegError(f"no images in {', '.join(map(str, inputs))}; check the folder")
    if truth is None:
        return [Sample(image) for image in images]
    if not truth.is_dir():
        if len(images) > 1:
            raise LatticesegError(f"{truth} is not a folder; for several images, give a folder of label maps")
        return [Sample(image, truth, ignored) for image in images]
    maps, lacking = find_label_maps(truth, images)
    if lacking:
        raise LatticesegError(f"{truth} has no label map for {lacking[0]}; add {images[lacking[0]]}_mask.png")
    numbers = shared_numbers(list(maps.values()))
    return [Sample(*files, ignored, table) for files, table in zip(maps.items(), numbers, strict=True)]
