"""Segment an image on a board, and check its labels against the fixed engine.

  latticeseg run photo.jpg --port /dev/ttyUSB1 -o labels.png

The board holds a bitstream from `latticeseg build`, and reports the options that it was built with.
Those that are registers, such as --smoothness and --delta, are set now. A regularizer core takes a label
map for IMAGE. Any label or object that differs, or error that the core flags, gives exit status 1.
"""

import argparse
import dataclasses
import time
from pathlib import Path
from typing import Any

import numpy as np

from latticeseg import images, segmentation
from latticeseg._support import progress
from latticeseg._support.errors import LatticesegError
from latticeseg.fixed import hopfield
from latticeseg.fixed.objects import frame_records, objects_of
from latticeseg.params import PRESETS, Params
from latticeseg_hdl.datapaths.kinds import kind_type
from latticeseg_hdl.design import Design
from latticeseg_hdl.link.protocol import BAUD
from latticeseg_tools.arguments import shared
from latticeseg_tools.arguments.designs import recipe_of
from latticeseg_tools.batch.tables import TABLE_SUFFIXES, ObjectTable
from latticeseg_tools.link.channel import PATIENCE, Channel
from latticeseg_tools.link.remote import RemoteCore
from latticeseg_tools.link.serial_port import serial_port
from latticeseg_tools.output.outcome import Outcome

OUTPUTS = ("output", "object_table")
HELP_GROUPS = ("segmentation", "objects", "class model", "lattice", "boundary", "shapes")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("image", type=Path, metavar="IMAGE", help="a still image")
    add("--port", required=True, help="the board's serial port, such as /dev/ttyUSB1")
    add("-o", "--output", type=Path, metavar="OUT", help=".png, .tif or .npy [default: ./NAME.labels.png]")
    add(
        "--object-table", type=Path, metavar="FILE", help="write the objects that a core with --objects finds"
    )
    add("--baud", type=shared.positive, metavar="N", help="[default: the boards' 2000000]")
    add("--timeout", type=shared.positive, metavar="SECONDS", help="wait for the board [default 5]")
    shared.add_model(parser)
    shared.add_flat(parser)


def run(args: argparse.Namespace, params: Params) -> Outcome:
    output = args.output or Path(f"{args.image.stem}.labels.png")
    images.checked_suffix(output, images.LABEL_SUFFIXES)
    if args.object_table:
        images.checked_suffix(args.object_table, TABLE_SUFFIXES)
    shared.check_outputs(args, [output, args.object_table], [args.image])
    if images.has_frames(args.image):
        raise LatticesegError(f"{args.image} holds several frames; save one to a file of its own")

    patience = args.timeout or PATIENCE
    with serial_port(args.port, args.baud or BAUD, patience) as port:
        channel = Channel(port, patience)
        core = RemoteCore(channel)
        options = PRESETS[args.preset or "default"] | args.options
        params = core.params(options)
        if args.object_table and not params.objects:
            raise LatticesegError("the board's core finds no objects; build again with --objects")
        if core.built["shading"] == "off" and options.get("shading") != "off":
            _mind_the_light(args, params)
        job = _job(args, params)
        started = time.perf_counter()
        core.configure(job.design)
        with progress.bar("on the board", unit="B") as show:
            labels = core.process(job.pixels, show)
        seconds, errors = time.perf_counter() - started, core.errors()
    images.write_labels(output, labels, job.palette)
    if args.object_table:
        table = ObjectTable(args.object_table, names=job.design.model.names_by_label)
        with table.writing() as add:
            add(table.rows_of(objects_of(core.records), args.image, 0))

    (height, width), mismatches = labels.shape, int(np.count_nonzero(labels != job.expected))
    report = {
        "input": args.image,
        "output": output,
        "width": width,
        "height": height,
        "pixels": labels.size,
        "mismatches": mismatches,
        **(_objects(core.records, job) if params.objects else {}),
        "errors": errors,
        "seconds": seconds,
        "traffic": channel.traffic,
        "design": core.built,
    }
    failed = mismatches or errors or report.get("object_mismatches")
    return Outcome(report, _text(report, params), int(bool(failed)), job.design.params)


@dataclasses.dataclass(frozen=True)
class _Job:
    design: Design
    pixels: np.ndarray
    expected: np.ndarray
    palette: np.ndarray | None = None


def _mind_the_light(args: argparse.Namespace, params: Params) -> None:
    """For a core with no shading. A model or a flat picture means nothing without its field."""
    if kind_type(params).takes_labels:
        return
    model = recipe_of(args, params.replace(shading="auto"), images.read_image(args.image)).model
    if model is None or model.shading is None:
        return
    lack = "the board's core cannot even the light; build again with --shading fit"
    if args.model or args.flat:
        raise LatticesegError(f"{'--flat' if args.flat else 'the model'} has a field, and {lack}")
    progress.note(f"{args.image} is unevenly lit, and {lack}")


def _job(args: argparse.Namespace, params: Params) -> _Job:
    if kind_type(params).takes_labels:
        labels, palette = images.read_label_map(args.image)
        design, spec = recipe_of(args, params, labels).design(), params.resolve()
        return _Job(design, labels, hopfield.regularize(labels, spec, spec.regularize), palette)
    recipe = recipe_of(args, params, images.read_image(args.image))
    design, plan = recipe.design(), recipe.plan
    if (count := design.params.classes) != params.classes:
        raise LatticesegError(
            f"the model has {count} classes and the board's core {params.classes}; build again"
        )
    if design.model.colours is not None and params.pricing == "gaussians" and "pricing" not in args.options:
        raise LatticesegError(
            "the model's classes have many colours, and the board's core has no colour table;"
            " build again with --model"
        )
    assert plan is not None
    # A core knows of no hidden pixels: when it re-estimates, it counts them all.
    whole = dataclasses.replace(plan, picture=dataclasses.replace(plan.picture, opaque=None))
    return _Job(design, plan.picture.sent(), segmentation.run(whole, "fixed").labels)


def _objects(records: np.ndarray, job: _Job) -> dict[str, int]:
    """How many there are, and the records that are wrong, missing or too many."""
    design = job.design
    expected = frame_records(job.expected, design.kind.objects.form, min_area=design.params.min_area)
    both = min(len(records), len(expected))
    same = int(np.count_nonzero(records[:both] == expected[:both]))
    return {"objects": len(records) - 1, "object_mismatches": max(len(records), len(expected)) - same}


def _text(report: dict[str, Any], params: Params) -> str:
    lines = [
        "{output}: {width}×{height} in {seconds:.1f} s, with {traffic.retries} retries".format(**report),
        "{mismatches} of {pixels} labels differ from the fixed engine's".format(**report),
    ]
    if "objects" in report:
        lines.append(
            "{objects} objects; {object_mismatches} records differ from the fixed engine's".format(**report)
        )
    if report["mismatches"] and params.regularize:
        lines.append("a core does not report --size-weight or --boundary-weight; give those of its build")
    if report["errors"]:
        lines.append(f"the core flagged {', '.join(report['errors'])}")
    return "\n".join(lines)
