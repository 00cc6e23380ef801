"""The options that commands share."""

import argparse
import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from latticeseg import images, storage
from latticeseg._support import files
from latticeseg.classes.anchored import AnchoredModel
from latticeseg.methods.inputs import check_classes
from latticeseg.params import OPTIONS, PRESETS, Params

ENGINES = ("float", "fixed", "rtl")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_shared(parser: argparse.ArgumentParser, explained: Sequence[str]) -> None:
    """The general flags, and one for each option of `Params`; only some groups are `explained`."""
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    parser.add_argument(
        "--preset", choices=tuple(PRESETS), metavar="NAME", help="paper: each paper's own settings"
    )
    parser.add_argument("--config", type=Path, metavar="FILE.toml", help="options from a file; flags win")
    parser.add_argument(
        "--overwrite", action="store_true", help="also replace files that are not latticeseg's"
    )
    groups = {title: parser.add_argument_group(title) for title in explained}
    for name, (kind, option) in OPTIONS.items():
        how: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
        if kind is not bool:
            choices = "{" + ",".join(map(str, option.choices)) + "}"
            metavar = choices if option.choices else "N" if kind is int else "X"
            how = {"type": str if kind is str else _number, "metavar": metavar}
        facts = ["{} to {}".format(*option.bounds) + ", or auto" * option.auto] if option.bounds else []
        default = getattr(Params, name)
        facts.append(f"default {('on' if default else 'off') if kind is bool else default}")
        text = f"{option.help} [{'; '.join(facts)}]".replace("%", "%%")
        # A command may have the flag for itself, as `segment` has --overlay.
        with contextlib.suppress(argparse.ArgumentError):
            groups.get(option.group, parser).add_argument(
                flag(name),
                default=argparse.SUPPRESS,
                help=text if option.group in groups else argparse.SUPPRESS,
                **how,
            )


def _number(text: str) -> int | float | str:
    """What is no number stays text, for `Params` to accept as "auto" or to refuse in its own words."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def resolve_params(args: argparse.Namespace, implied: dict[str, Any]) -> Params:
    """What the command has `implied` over flags, over the config file, over the preset.

    Leaves the options so set in `args.options`, a core's table in `args.saved` and its model in `args.model`.
    """
    options = {name: getattr(args, name) for name in OPTIONS if hasattr(args, name)} | implied
    args.options = storage.load_config(args.config, options) if args.config else options
    args.saved = storage.load_core_table(args.config) if args.config else {}
    preset = args.options.pop("preset", None)
    args.preset = args.preset or preset
    params = Params.create(args.preset, **args.options)
    fits_anew = any(getattr(args, name, None) for name in ("fit", "shared_model", "no_model"))
    if hasattr(args, "model") and params.has_lattice and not fits_anew:
        args.model = args.model or args.saved.get("model")
    return params


def positive(text: str) -> int:
    """An argparse type: a whole number from 1."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number from 1, not {text!r}")
    return int(text)


def add_engine(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--engine",
        choices=ENGINES,
        default="float",
        help="float: fastest; fixed: the hardware's arithmetic; rtl: the simulated Verilog [default float]",
    )


def add_model(parser: argparse.ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--model", type=Path, metavar="FILE.json", help="use a saved class model, not a fit")
    add("--no-model", action="store_true", help="leave out the model that a core's config names")


def model_of(args: argparse.Namespace) -> AnchoredModel | None:
    """The class model that --model or the config names, if any."""
    if not args.model:
        return None
    model = storage.load_model(args.model)
    check_classes(args.options.get("classes"), model.classes, args.model)
    return model


def add_flat(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--flat", type=Path, metavar="FILE", help="a picture of the empty scene, to even the light"
    )


def flat_of(args: argparse.Namespace) -> np.ndarray | None:
    return images.read_image(args.flat) if getattr(args, "flat", None) else None


def add_no_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-data", type=_value, metavar="VALUE", help="leave out pixels of this value, such as -9999 or nan"
    )


def _value(text: str) -> float:
    """An argparse type: any number. A whole one keeps all of its digits."""
    try:
        return int(text) if text.lstrip("-").isdecimal() else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be a number, such as -9999 or nan, not {text!r}") from None


def add_executor(parser: argparse.ArgumentParser) -> None:
    """--scheduler and --jobs, for `latticeseg.executors.parallel_map`."""
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")
    parser.add_argument("--jobs", type=positive, metavar="N", help="local processes [default: one a core]")


def shared_inputs(args: argparse.Namespace) -> list[Path | None]:
    """The files that the shared options read."""
    return [getattr(args, "flat", None), args.config, getattr(args, "model", None)]


def check_outputs(args: argparse.Namespace, outputs: list[Any], inputs: list[Any]) -> None:
    """Refuse an output file that is unwritable, or is one of `inputs`, --config or --model."""
    files.check_outputs(outputs, [*inputs, *shared_inputs(args)])
