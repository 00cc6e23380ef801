"""Show what fixed point loses against float, and how few bits will do.

-o writes one self-contained page, and beside it the same figures as JSON. The exit status is 1 if the
design misses --min-agreement or, with --sweep, if no bit widths meet it.
"""

import argparse
from pathlib import Path
from typing import Any

from latticeseg._support import files
from latticeseg._support.errors import LatticesegError
from latticeseg.params import Params, Spec
from latticeseg_tools.arguments import shared
from latticeseg_tools.arguments.hardware import BOARD_HELP, DEFAULT_AGREEMENT, VIDEO_MHZ, agreement, megahertz
from latticeseg_tools.arguments.needs import Need
from latticeseg_tools.compare.page import render
from latticeseg_tools.compare.report import Totals, compare_all
from latticeseg_tools.compare.samples import find_samples
from latticeseg_tools.compare.throughput import throughput
from latticeseg_tools.fpga.target import Target
from latticeseg_tools.output import wording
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
NEEDS = [Need(["board"], "without --sweep", lambda run: run.sweep)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("images", nargs="+", type=Path, metavar="IMAGE", help="images, or folders of them")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="REPORT.html", help="the page; REPORT.json goes beside it"
    )
    parser.add_argument(
        "--truth", type=Path, metavar="PATH", help="a label map, or a folder of them named as the images"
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
    samples = find_samples(args.images, args.truth)
    figures = args.output and args.output.with_suffix(".json")
    read = [path for sample in samples for path in (sample.path, sample.truth_path)]
    shared.check_outputs(args, [args.output, figures], read)
    model = shared.model_of(args)

    swept = None
    if args.sweep:
        wanted = DEFAULT_AGREEMENT if args.min_agreement is None else args.min_agreement
        swept = sweep(samples, params, model, Target.of(args.board), wanted)
    images, views = compare_all(samples, params, model, args.scheduler, args.jobs)
    totals, first = Totals.of(images), samples[0].plan(params, model)
    overall = totals.agreement.overall
    errors = {"float_error": totals.causes["fixed stages"], "fixed_error": totals.causes["quantisation"]}
    report = {
        "agreement": overall.agreement,
        "pixels": overall.pixels,
        "differing": overall.differing,
        "min_agreement": args.min_agreement,
        "met": None if args.min_agreement is None else overall.agreement >= args.min_agreement,
        "truth": args.truth and {name: (rung.wrong or 0) / rung.pixels for name, rung in errors.items()},
        "design": first.params.given(),
        "totals": totals,
        "images": images,
        "throughput": throughput(first, args.mhz),
        "sweep": swept,
    }
    lines = _summary(report, first.params)
    if args.output:
        files.write_text(args.output, render(report, first.params, views))
        files.write_text(figures, to_json(report, indent=1) + "\n")
        lines.append(f"wrote {args.output} and {figures}")
    failed = swept.cheapest is None if swept else report["met"] is False
    return Outcome(report, "\n".join(lines), int(failed))


def _summary(report: dict[str, Any], params: Spec) -> list[str]:
    percent, totals, swept = wording.percent, report["totals"], report["sweep"]
    steps = (
        f"{name} {percent(rung.changed / rung.pixels)}" for name, rung in list(totals.causes.items())[1:]
    )
    lines = [
        wording.design(params),
        f"fixed agrees with float on {percent(report['agreement'])}"
        f" of {wording.count(report['pixels'], 'pixel')}"
        f" ({percent(totals.agreement.boundary.agreement)} at boundaries,"
        f" {percent(totals.agreement.interior.agreement)} inside)",
        "labels changed by: " + ", ".join(steps),
    ]
    if truth := report["truth"]:
        lines.append("wrong against the truth: float {}, fixed {}".format(*map(percent, truth.values())))
    if report["met"] is not None:
        lines.append(
            f"this design {'meets' if report['met'] else 'misses'} {percent(report['min_agreement'])}"
        )
    if swept and swept.cheapest:
        best = swept.cheapest
        lines.append(f"cheapest for {percent(swept.min_agreement)}: {best.flags} ({percent(best.agreement)})")
        lines += [f"  estimated on the {swept.chip}: {best.cost}"] if best.cost else []
    elif swept:
        lines.append(f"no bit widths agree on {percent(swept.min_agreement)}; ask for less")
    return lines
