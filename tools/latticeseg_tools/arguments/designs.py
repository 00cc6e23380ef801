"""From a command's arguments to the core that it writes, simulates, estimates, builds or drives."""

import argparse

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.classes.anchored import AnchoredModel, anchor, starting_model
from latticeseg.params import MAX_CLASSES, Params
from latticeseg.segmentation import plan
from latticeseg_hdl.boards.demo.show import demo_design
from latticeseg_hdl.datapaths.kinds import kind_type
from latticeseg_hdl.design import Design, check_buildable, core_params
from latticeseg_tools.arguments import shared
from latticeseg_tools.export.recipe import Recipe, parse_size
from latticeseg_tools.fpga.target import Target

Shape = tuple[int, int]


def recipe_of(
    args: argparse.Namespace, params: Params, sample: np.ndarray | None = None, shape: Shape | None = None
) -> Recipe:
    """The core for frames like `sample`: an image, or a label map for a regularizer.

    The sample gives the `(height, width)` unless `shape` does, and the classes unless --model does.
    With neither, a core's config gives them.
    """
    model = shared.model_of(args)
    if shape is None and sample is not None:
        shape = sample.shape[0], sample.shape[1]
    elif shape is None and "size" in args.saved and not {"--max-width", "--max-height"} & set(args.typed):
        shape = parse_size(args.saved["size"])
    if shape is not None:
        params = params.for_frame(shape[1], shape[0])
    if kind_type(params).takes_labels:
        if model is not None:
            raise LatticesegError("the regularizer core has no class model; leave the model out")
        return Recipe(params if sample is None else _for_labels(params, sample), shape=shape)
    if sample is not None:
        check_buildable(params.replace(classes=2))
        planned = plan(sample, params, model, flat=shared.flat_of(args))
        assert planned.model is not None
        return Recipe(planned.asked, shape=shape, model=anchor(planned.model, planned.picture), plan=planned)
    return Recipe(params, shape=shape) if model is None else _with_model(params, shape, model)


def board_params(args: argparse.Namespace, target: Target) -> Params:
    """The target's default design under the user's options. A model brings its own channels."""
    return target.params(args.preset, ({"channels": "auto"} if args.model else {}) | args.options)


def design_for(args: argparse.Namespace, target: Target, shape: Shape | None = None) -> tuple[Params, Design]:
    """The target's default design under the user's options. `shape` sets the limits that those leave open."""
    params = board_params(args, target)
    if target.kind == "demo":
        if args.model or shape:
            raise LatticesegError(
                "the demo brings its own class model and video;"
                " leave --model and --video out, and add --no-model to a core's config"
            )
        return params, demo_design(params)
    if shape is not None:
        limits = {"max_width": shape[1]} | ({"max_height": shape[0]} if kind_type(params).keeps_frame else {})
        params = params.replace(**(limits | args.options))
    recipe = recipe_of(args, params, shape=shape)
    return recipe.params, recipe.design()


def _with_model(params: Params, shape: Shape | None, model: AnchoredModel) -> Recipe:
    """At the model's own depth, unless the options set one."""
    if params.channels not in ("auto", model.channels):
        params.replace(channels=model.channels)  # A pixel format that needs the channels says so itself.
        raise LatticesegError(
            f"channels is {params.channels}, but the model has {model.channels}; leave channels out"
        )
    model = starting_model(model, params)
    params = core_params(model, params.replace(pixel_bits=model.scale.bits)).replace(shading=params.shading)
    return Recipe(params, shape=shape, model=model)


def _for_labels(params: Params, labels: np.ndarray) -> Params:
    """Classes on auto become as many as the labels need."""
    most, low, high = MAX_CLASSES if params.classes == "auto" else params.classes, labels.min(), labels.max()
    if low < 0 or high >= most:
        raise LatticesegError(
            f"the core takes labels 0 to {most - 1}, and the map has {low} to {high};"
            " number them from 0, or build with more classes"
        )
    return params.replace(classes=max(int(high) + 1, 2)) if params.classes == "auto" else params
