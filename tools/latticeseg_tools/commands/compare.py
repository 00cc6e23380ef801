"""Show what fixed point loses against float, and how few bits will do.

-o writes one self-contained page, and beside it the same figures as JSON. The exit status is 1 if the
design misses --min-agreement or --max-iou-loss or, with --sweep, if no bit widths meet them.
"""

import argparse
import contextlib
from pathlib import Path

from latticeseg._support import files
from latticeseg._support.errors import LatticesegError
from latticeseg.params import Params
from latticeseg_tools.arguments import shared
from latticeseg_tools.arguments.hardware import BOARD_HELP, DEFAULT_AGREEMENT, VIDEO_MHZ, agreement, megahertz
from latticeseg_tools.arguments.needs import Need
from latticeseg_tools.compare.goal import Goal
from latticeseg_tools.compare.notes import notes
from latticeseg_tools.compare.page import render
from latticeseg_tools.compare.report import Totals, compare_all, paired_alike
from latticeseg_tools.compare.samples import find_samples
from latticeseg_tools.compare.summary import summary
from latticeseg_tools.compare.throughput import throughput
from latticeseg_tools.fpga.target import Target
from latticeseg_tools.output.outcome import Outcome, to_json
from latticeseg_tools.search.sweep import sweep

HELP_GROUPS = (
    "bit widths",
    "segmentation",
    "lattice",
    "class model",
    "boundary",
    "multiscan",
    "pyramid",
    "shapes",
)
NEEDS = [
    Need(["board"], "without --sweep", lambda run: run.sweep),
    Need(["ignore_label"], "without --truth", lambda run: run.truth),
]


def _iou_loss(text: str) -> float:
    with contextlib.suppress(ValueError):
        loss = round(float(text[:-1]) / 100, 12) if text.endswith("%") else float(text)
        if 0 <= loss < 1:
            return loss
    raise argparse.ArgumentTypeError(f"must be from 0 to below 1, such as 0.01 or 1%, not {text!r}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("images", nargs="+", type=Path, metavar="IMAGE", help="images, or folders of them")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="REPORT.html", help="the page; REPORT.json goes beside it"
    )
    parser.add_argument(
        "--truth",
        type=Path,
        metavar="PATH",
        help="a label map, or a folder with a.png or a_mask.png for a.jpg",
    )
    parser.add_argument(
        "--ignore-label", type=int, action="append", metavar="N", help="a true label that is not scored"
    )
    parser.add_argument(
        "--sweep", action="store_true", help="try each bit width, and find the cheapest design"
    )
    parser.add_argument(
        "--min-agreement",
        type=agreement,
        metavar="SHARE",
        help="such as 0.995 or 99.5%% [default with --sweep: 99.5%%]",
    )
    parser.add_argument(
        "--max-iou-loss",
        type=_iou_loss,
        metavar="LOSS",
        help="with --truth: the most IoU that any class may lose against float, such as 0.01",
    )
    parser.add_argument(
        "--board", default="ecpix5", metavar="NAME", help=f"whose chip prices a sweep: {BOARD_HELP}"
    )
    parser.add_argument(
        "--mhz", type=megahertz, default=VIDEO_MHZ, help="the hardware's assumed clock [default 148.5]"
    )
    shared.add_model(parser)
    shared.add_executor(parser)


def run(args: argparse.Namespace, params: Params) -> Outcome:
    if args.output and args.output.suffix.lower() not in (".html", ".htm"):
        raise LatticesegError(f"cannot write {args.output}: the page's name must end in .html")
    if args.max_iou_loss is not None and not args.truth:
        raise LatticesegError("--max-iou-loss needs the true labels; give --truth")
    samples = find_samples(args.images, args.truth, args.ignore_label or ())
    figures = args.output and args.output.with_suffix(".json")
    read = [path for sample in samples for path in (sample.path, sample.truth_path)]
    shared.check_outputs(args, [args.output, figures], read)
    model, target = shared.model_of(args), args.sweep and Target.of(args.board)
    if model and args.truth:
        samples = paired_alike(samples, params, model, args.scheduler, args.jobs)

    asked = Goal(args.min_agreement, args.max_iou_loss)
    goal = asked or Goal(DEFAULT_AGREEMENT if args.sweep else None)
    images, views = compare_all(samples, params, model, args.scheduler, args.jobs)
    totals, first = Totals.of(images), samples[0].plan(params, model)
    if totals.truth and not totals.truth.pixels:
        raise LatticesegError(f"every pixel of {args.truth} is ignored; check --ignore-label")
    swept = sweep(samples, params, model, target, goal) if args.sweep else None
    overall, rates = totals.agreement.overall, throughput(first, args.mhz)
    refusal = next((rate.method for rate in rates if rate.basis == "none"), None)
    met = goal.met(overall.agreement or 0, totals.truth.iou_loss if totals.truth else None)
    report = {
        "agreement": overall.agreement,
        "pixels": overall.pixels,
        "differing": overall.differing,
        **vars(asked),
        "met": met if asked else None,
        "truth": totals.truth,
        "design": first.params.given(),
        "hardware": refusal is None,
        "notes": list(notes(first.params, refusal, totals)),
        "totals": totals,
        "images": images,
        "throughput": rates,
        "sweep": swept,
    }
    lines = list(summary(report, first.params, goal))
    if args.output:
        files.write_text(args.output, render(report, first.params, goal, views, own_models=model is None))
        files.write_text(figures, to_json(report, indent=1) + "\n")
        lines.append(f"wrote {args.output} and {figures}")
    return Outcome(report, "\n".join(lines), int(swept.cheapest is None if swept else not met))
