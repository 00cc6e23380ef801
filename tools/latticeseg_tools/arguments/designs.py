"""From a command's arguments to the design that it builds or estimates."""

import argparse
from typing import cast

from latticeseg._support.errors import LatticesegError
from latticeseg.classes.anchored import AnchoredModel
from latticeseg.params import Params
from latticeseg_hdl.boards.demo.show import demo_design
from latticeseg_hdl.datapaths.kinds import kind_type
from latticeseg_hdl.design import Design
from latticeseg_tools.arguments import shared
from latticeseg_tools.export.recipe import Recipe
from latticeseg_tools.fpga.target import Target


def design_of(
    args: argparse.Namespace, target: Target, shape: tuple[int, int] | None = None
) -> tuple[Params, Design]:
    """`shape` is the frame's `(height, width)`, which sets the size limits that the user left open."""
    params = target.params(args.preset, args.options)
    if shape is not None:
        limits = {"max_width": shape[1]} | ({"max_height": shape[0]} if kind_type(params).keeps_frame else {})
        params = params.replace(**(limits | args.options))
    model = cast(AnchoredModel | None, shared.model_of(args))
    if target.kind == "demo":
        if model is not None or shape is not None:
            raise LatticesegError(
                "the demo brings its own class model and video; leave --model and --video out"
            )
        return params, demo_design(params)
    if model is None:
        return params, Design.of(params, shape)

    recipe = Recipe(params, shape=shape).with_model(model)
    return recipe.params, recipe.design()
