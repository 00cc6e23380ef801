"""The core under test: one made from the options, an IP folder's, or the user's own Verilog."""

import argparse
import dataclasses

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.classes.anchored import AnchoredModel
from latticeseg.images import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from latticeseg.params import OPTIONS, Params
from latticeseg_hdl.datapaths.kinds import kind_type
from latticeseg_hdl.design import Design
from latticeseg_sim.backends.ports import read_core
from latticeseg_sim.compiled import Sources
from latticeseg_sim.ip_folder import IpFolder, codes_for
from latticeseg_sim.jobs.engine import regularizer_job
from latticeseg_tools.arguments import shared
from latticeseg_tools.arguments.designs import recipe_of
from latticeseg_tools.cosim.inputs import Inventory

_REGRESSION_SHAPE = (9, 12)


@dataclasses.dataclass(frozen=True, eq=False)
class Subject:
    design: Design
    model: AnchoredModel | None
    given: Sources | None

    def codes(self, image: np.ndarray) -> np.ndarray:
        if self.design.kind.takes_labels and not self.given:
            return regularizer_job(image, self.design.params)[2]
        return codes_for(self.design, self.model, image)


def open_folder(args: argparse.Namespace) -> IpFolder:
    """That of --ip. Flags may repeat what its config says, but not contradict it."""
    folder = IpFolder.open(args.ip, args.prefix)
    others = [name for name in ("config", "preset", "model", "no_model", "flat") if getattr(args, name)]
    others += [
        name
        for name, value in args.options.items()
        if name in OPTIONS and name != "seed" and value not in ("auto", getattr(folder.design.params, name))
    ]
    if others:
        raise LatticesegError(
            f"{folder.config} says what the core is; drop {shared.flag(others[0])}, or --ip"
        )
    return folder


def subject_of(
    args: argparse.Namespace, params: Params, folder: IpFolder | None, survey: Inventory
) -> Subject:
    for path in args.verilog or ():
        if path.suffix.lower() in (*IMAGE_SUFFIXES, *VIDEO_SUFFIXES):
            raise LatticesegError(f"{path} is not Verilog; put the images before --verilog")
    if folder is not None:
        return Subject(folder.design, folder.model, read_core(args.verilog or [folder.verilog], folder.name))
    if args.verilog:
        # The core that `verilog` would write: from a core's config, or else with --fit.
        recipe = recipe_of(args, params, None if args.saved else survey.first)
        return Subject(recipe.design(), recipe.model, read_core(args.verilog, recipe.name))
    sample = survey.first
    if sample is not None:
        params = params.for_frame(*(max(shape[axis] for shape in survey.shapes) for axis in (1, 0)))
    if sample is not None and kind_type(params).takes_labels:
        design, _, sample = regularizer_job(sample, params)
        params = params.replace(converge=False, classes=max(design.params.classes, survey.most_labels))
    recipe = recipe_of(args, params, sample)
    design = recipe.design()
    if sample is None and not params.control:
        height, width = map(min, _REGRESSION_SHAPE, (design.params.max_height, design.params.max_width))
        design = dataclasses.replace(design, width=width, height=height)
    return Subject(design, recipe.model, None)
