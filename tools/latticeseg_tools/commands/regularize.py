"""Smooth the shapes of a label map.

  latticeseg regularize mask.png -o smooth.png --regularize 10

Labels keep their values, and an indexed or colour mask its colours. --regularize sets the iterations,
and --network chooses between the Hopfield network and competitive learning.
"""

import argparse
from pathlib import Path

import numpy as np

from latticeseg import images
from latticeseg._support import progress
from latticeseg._support.errors import LatticesegError
from latticeseg.params import Params
from latticeseg.picture.masks import fill_hidden, own_masks
from latticeseg.picture.picture import prepare
from latticeseg.shapes import regularize_labels, shape_iterations
from latticeseg_tools.arguments import shared
from latticeseg_tools.arguments.needs import Need
from latticeseg_tools.output.outcome import Outcome

HELP_GROUPS = ("shapes",)
IMPLIED = {"core": "regularizer"}
NEEDS = [Need(["image"], "without --gradient-weight", lambda run: run.gradient_weight)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "labels", type=Path, metavar="LABELS", help="an indexed, grey or colour mask, or .npy"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help=".png, .tif or .npy")
    parser.add_argument("--image", type=Path, metavar="FILE", help="the picture, for --gradient-weight")
    shared.add_engine(parser)


def run(args: argparse.Namespace, params: Params) -> Outcome:
    images.checked_suffix(args.output, images.LABEL_SUFFIXES)
    shared.check_outputs(args, [args.output], [args.labels, args.image])
    if images.has_frames(args.labels):
        raise LatticesegError(f"{args.labels} holds several label maps; save each to a file of its own")
    given, palette = images.read_label_map(args.labels, masked=True)
    void = own_masks(given)[1]
    labels = given if void is None else fill_hidden(np.asarray(given), void)
    picture = prepare(images.read_image(args.image)) if args.image else None
    if args.engine == "rtl" and shape_iterations(params):
        from latticeseg_sim import regularize_rtl

        with progress.bar("simulating") as show:
            smooth = regularize_rtl(labels, params, show)
    else:
        smooth = regularize_labels(labels, params, args.engine.replace("rtl", "fixed"), picture)
    if void is not None:
        blank, labels = np.ma.asarray(given).fill_value, np.asarray(given)
        smooth = np.ma.masked_array(np.where(void, labels, smooth), void, fill_value=blank)
    images.write_labels(args.output, smooth, palette)

    height, width = labels.shape
    changed, iterations = np.count_nonzero(np.asarray(smooth) != labels), shape_iterations(params)
    report = {
        "input": args.labels,
        "output": args.output,
        "width": width,
        "height": height,
        "network": params.network,
        "engine": args.engine,
        "iterations": iterations,
        "changed": changed,
    }
    return Outcome(
        report, f"{args.output}: {changed} of {labels.size} pixels changed in {iterations} iterations"
    )
