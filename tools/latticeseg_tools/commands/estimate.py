"""Predict a design's size, latency and frame rate, with no synthesis.

It describes what `latticeseg build` would make of the same options; with no --board or --chip, the core
alone on the ECPIX-5's chip. The exit status is 1 if the design does not fit.
"""

import argparse
import dataclasses

from latticeseg.params import Params
from latticeseg_hdl import timing
from latticeseg_hdl.video.rasters import VideoTiming
from latticeseg_tools.arguments import shared
from latticeseg_tools.arguments.designs import design_for
from latticeseg_tools.arguments.hardware import VIDEO_HELP, add_target
from latticeseg_tools.arguments.needs import Need
from latticeseg_tools.fpga.fitting import fit
from latticeseg_tools.fpga.target import Target
from latticeseg_tools.fpga.video import needed_mhz
from latticeseg_tools.output.outcome import Outcome
from latticeseg_tools.search.nearest import nearest, shortfall

NEEDS = [Need(["passes"], "without --converge", lambda run: run.settles)]
_BLOCKS = {"objects": "the object finder", "overlay": "the overlay, which delays {} lines"}
"""The options whose share of the cost is shown."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_target(parser)
    parser.add_argument(
        "--video", metavar="MODE", help=f"the frames to time, {VIDEO_HELP} [default: the widest]"
    )
    parser.add_argument(
        "--passes",
        type=shared.positive,
        metavar="N",
        help="the frame core's passes [default: the most it may take]",
    )
    shared.add_model(parser)


def run(args: argparse.Namespace, params: Params) -> Outcome:
    if args.board is None and args.chip is None:
        target = Target.of("ecpix5", "demo" if args.kind == "demo" else "core", args.mhz)
    else:
        target = Target.of(args.board, args.kind, args.mhz, args.chip)
    video = None if args.video is None else VideoTiming.parse(args.video)
    asked, design = design_for(args, target, (video.height, video.width) if video else None)
    found = fit(asked, target, design)
    spec, size = found.params, (design.width, design.height)
    passes = (spec.converge and args.passes) or design.kind.most_passes(*size)
    latency, period = timing.latency(spec, *size, passes), timing.frame_period(spec, *size, passes)
    changes = None if found.fits else nearest(asked, target, design)
    blocks = {
        name: found.used + fit(spec.replace(**{name: False}), target, design).used * -1
        for name in _BLOCKS
        if getattr(spec, name)
    }
    report = {
        "board": None if target.bare else target.board.name,
        "chip": target.chip.name,
        "top": target.kind,
        **dataclasses.asdict(found.used),
        "blocks": blocks,
        "capacity": target.chip.capacity,
        "fits": found.fits,
        "nearest": changes,
        "width": design.width,
        "height": design.height,
        "passes": passes,
        "mhz": target.mhz,
        "latency_cycles": latency,
        "latency_us": latency / target.mhz,
        "frame_cycles": period,
        "frames_per_second": target.mhz * 1e6 / period,
        "video_mhz": video and needed_mhz(video, spec, passes),
        "design": spec.given(),
    }

    frames = f"{design.width}×{design.height}" + f" in {passes} passes" * (design.kind.keeps_frame)
    lines = [
        f"{target}, estimated:",
        found.used.table(target.chip.capacity),
        *(
            f"  of these, {_BLOCKS[name].format(timing.pad_rows(spec))}: {used}"
            for name, used in blocks.items()
        ),
        f"{frames} at an assumed {target.mhz:g} MHz, derived from the core's cycle counts:",
        f"  latency     {latency:,} cycles, {report['latency_us']:,.1f} µs",
        f"  frame rate  {period:,} cycles, {report['frames_per_second']:,.1f} frames/s",
    ]
    if video:
        lines.append(f"{video} needs {report['video_mhz']:.5g} MHz")
    if not found.fits:
        lines.append(shortfall(found, target, changes))
    return Outcome(report, "\n".join(lines), int(not found.fits))
