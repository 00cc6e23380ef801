"""Write a core as an IP folder: Verilog, drivers, a test bench and a datasheet.

The folder also holds a config: `--config DIR/latticeseg_core.toml` alone makes the same files again.
"""

import argparse
import dataclasses
from pathlib import Path

from latticeseg._support import files
from latticeseg.images import read_image, read_labels
from latticeseg.params import Params
from latticeseg.storage import load_model, model_text
from latticeseg_hdl import timing
from latticeseg_hdl.datapaths.kinds import kind_type
from latticeseg_tools.arguments import shared
from latticeseg_tools.arguments.designs import recipe_of
from latticeseg_tools.export.folder import write_folder
from latticeseg_tools.export.recipe import Recipe, parse_size
from latticeseg_tools.output.outcome import Outcome

_CHANGE_NOTHING = {"--config", "--output", "--json", "--overwrite"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write")
    parser.add_argument(
        "--fit", type=Path, metavar="IMAGE", help="make this image's size and class model the reset values"
    )
    shared.add_model(parser)
    shared.add_flat(parser)
    parser.add_argument("--size", metavar="WxH", help="the frame size from reset [default: the widest 16:9]")
    parser.add_argument(
        "--prefix", metavar="NAME", help="begin every module and file with NAME_core [default: latticeseg]"
    )


def run(args: argparse.Namespace, params: Params) -> Outcome:
    recipe = _recipe(args, params)
    design = recipe.design()
    ends = ".v", ".toml", "_model.json", "_table.inc", "_records.hex", ".xdc", ".sdc", ".h", ".py"
    may_have = [recipe.name + end for end in ends]
    with files.atomic_folder(args.output, [args.fit], recipe.name, may_have, _kept(args, recipe)) as scratch:
        names = write_folder(recipe, scratch)

    params, size = design.params, (design.width, design.height)
    report = {
        "top": recipe.name,
        "verilog": args.output / f"{recipe.name}.v",
        "files": [args.output / name for name in names],
        "width": design.width,
        "height": design.height,
        **{name: getattr(params, name) for name in ("core", "classes", "channels", "lanes", "stages")},
        "pricing": params.pricing,
        "shading": design.kind.shaded,
        "latency": timing.latency(params, *size),
        "frame_period": timing.frame_period(params, *size),
    }
    takes = f"{params.pixel_bits}-bit {'grey' if params.channels == 1 else 'colour'}"
    takes = "class costs" if params.pricing == "input" else takes
    takes += f" in {params.pixel_format}" * (params.pixel_format != "native")
    frame = f"endless {design.width}-wide" if params.line_scan else f"{design.width}×{design.height}"
    lines = [
        f"{report['verilog']}: {params.core} core, {params.classes} classes, {params.lanes} lane(s),"
        f" {frame} {'labels' if design.kind.takes_labels else takes} from reset",
        f"{args.output / recipe.name}.md is the datasheet, and says how to run the bench",
    ]
    if recipe.model is None and not design.kind.takes_labels and params.pricing != "input":
        lines.append("its classes are evenly spaced greys; --fit IMAGE takes them from an image")
    if design.model.shading is not None and recipe.model and recipe.model.shading:
        height, width = recipe.model.shading.shape
        stretch = f", stretched from {width}×{height}" * ((width, height) != size)
        lines.append(f"it evens the light by a fitted field{stretch}; --shading off leaves this out")
    return Outcome(report, "\n".join(lines))


def _recipe(args: argparse.Namespace, params: Params) -> Recipe:
    """Flags win over --fit, and --fit over what the config saved."""
    size = args.size if args.size is not None or args.fit else args.saved.get("size")
    prefix = args.saved.get("prefix") if args.prefix is None else args.prefix
    sample = None
    if args.fit and kind_type(params).takes_labels:
        sample, params = read_labels(args.fit), params.replace(classes=args.options.get("classes", "auto"))
    elif args.fit:
        sample = read_image(args.fit)
    recipe = recipe_of(args, params, sample, None if size is None else parse_size(size))
    if prefix is not None:
        recipe = dataclasses.replace(recipe, prefix=prefix.removesuffix("_"))
    return recipe


def _kept(args: argparse.Namespace, recipe: Recipe) -> list[str]:
    """The folder's own config and model, where the user has edited them and they say what is built."""
    sources = {
        f"{recipe.name}.toml": set(args.typed) <= _CHANGE_NOTHING and args.config,
        f"{recipe.name}_model.json": recipe.model
        and args.model
        and model_text(load_model(args.model)) == model_text(recipe.model)
        and args.model,
    }
    return [
        name
        for name, source in sources.items()
        if source
        and files.resolved(source) == files.resolved(args.output / name)
        and not args.ownership.wrote(source)
    ]
