"""Check the emitted Verilog against the fixed engine, bit for bit.

  latticeseg cosim photo.png --lanes 4
  latticeseg cosim photo.png --regression --simulator icarus
  latticeseg cosim photo.png --timing 1080p60 --stall 10% --timeline flow.svg

The classes are fitted to the first image. The exit status is 1 on any mismatch; the first stage, pixel
and class that differ are then named, and cosim-mismatch.vcd shows the clocks around them.
"""

import argparse
import dataclasses
import itertools
import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from latticeseg import images
from latticeseg._support import files, progress
from latticeseg._support.errors import LatticesegError
from latticeseg.classes.anchored import prepare_for
from latticeseg.params import Params
from latticeseg.picture.picture import check_size
from latticeseg_hdl.datapaths.kinds import kind_type
from latticeseg_hdl.design import Design
from latticeseg_hdl.video.rasters import VideoTiming
from latticeseg_sim.backends.cocotb_runner import WAVEFORM_SUFFIXES
from latticeseg_sim.cosimulation import Recording
from latticeseg_sim.dataflow.traffic import parse_pauses
from latticeseg_sim.jobs.engine import regularizer_job
from latticeseg_sim.jobs.job import Job, Report
from latticeseg_tools.arguments import shared
from latticeseg_tools.arguments.designs import recipe_of
from latticeseg_tools.arguments.hardware import VIDEO_HELP, megahertz
from latticeseg_tools.arguments.needs import Need
from latticeseg_tools.output.outcome import Outcome

_EVIDENCE = Path("cosim-mismatch.vcd")
_MAX_PIXELS = 2**27
_REGRESSION_SHAPE = (9, 12)
OUTPUTS = ("timeline", "waveform")
NEEDS = [
    Need(
        ["window"], "without a --waveform from cxxrtl", lambda run: run.waveform and run.simulator == "cxxrtl"
    ),
    Need(["from_reset"], "with --regression", lambda run: not run.regression),
    Need(["frames"], "without an image", lambda run: run.images),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "images", type=Path, nargs="*", metavar="IMAGE", help="images or videos; label maps for a regularizer"
    )
    add(
        "--simulator",
        choices=("cxxrtl", "icarus", "verilator"),
        default="cxxrtl",
        help="cxxrtl is fastest and needs only a C++ compiler; the others run under cocotb [default cxxrtl]",
    )
    add("--regression", action="store_true", help="also test registers, odd sizes, broken frames and resets")
    add(
        "--from-reset",
        action="store_true",
        help="build the model in, as `verilog --fit` does, and load nothing",
    )
    add("--frames", type=shared.positive, metavar="N", help="send N frames, repeating or cutting the input")
    shared.add_model(parser)
    shared.add_flat(parser)
    add = parser.add_argument_group("dataflow").add_argument
    add("--timing", metavar="MODE", help=f"a camera, {VIDEO_HELP}")
    add("--clock", type=megahertz, metavar="MHZ", help="the core's clock [default: pixel clock / lanes]")
    add(
        "--stall",
        metavar="PATTERN",
        help="the sink's stalls: 25%% at random, or clocks ready:stalled, as 90:10",
    )
    add("--gaps", metavar="PATTERN", help="the source's gaps, likewise")
    add("--timeline", type=Path, metavar="FILE.svg", help="plot each stage's activity over time")
    add("--waveform", type=Path, metavar="FILE.vcd", help="record every signal (icarus writes .fst)")
    add(
        "--window",
        type=_window,
        default="0:20000",
        metavar="FROM:TO",
        help="cxxrtl's recorded clocks [0:20000]",
    )


def _window(text: str) -> range:
    found = re.fullmatch(r"(\d{1,12}):(\d{1,12})", text)
    if found is None or int(found[1]) >= int(found[2]):
        raise argparse.ArgumentTypeError(f"must be a first clock and a later one, as 0:20000, not {text!r}")
    return range(int(found[1]), int(found[2]))


def run(args: argparse.Namespace, params: Params) -> Outcome:
    _check(args)
    rng = np.random.default_rng(params.seed)
    patterns = {"input": args.gaps, "output": args.stall}
    pauses = {port: parse_pauses(text, rng) for port, text in patterns.items() if text is not None}
    design, frames, timing = _load(args, params)
    with progress.bar("simulating", unit="beat") as moved:
        job = Job(
            design=design,
            frames=frames,
            simulator=args.simulator,
            pauses=pauses,
            timing=timing,
            clock_mhz=args.clock,
            by_stage=bool(timing or pauses or args.timeline),
            from_reset=args.from_reset,
            recording=args.waveform and Recording(args.waveform, args.window),
            evidence=_EVIDENCE,
            progress=moved,
        )
        found = job.run_regression(params.seed) if args.regression else job.run()
    if args.timeline and found.timeline:
        files.write_text(args.timeline, found.timeline)
    verdict = found.verdict
    report = {"passed": verdict.passed, "simulator": args.simulator, **dataclasses.asdict(verdict)}
    report |= {"dataflow": found.dataflow, "camera": found.camera}
    return Outcome(report, "\n".join(_lines(found, args.simulator, job.by_stage)), int(not verdict.passed))


def _check(args: argparse.Namespace) -> None:
    suffix = WAVEFORM_SUFFIXES.get(args.simulator, ".vcd")
    refusals = {
        "give an image to send, or --regression": not (args.images or args.regression),
        "--regression has its own traffic; drop --timing and --timeline": args.regression
        and (args.timing or args.timeline),
        "--clock is set against a camera's; give --timing too": args.clock and not args.timing,
        "a camera leaves no gaps but its blanking; drop --gaps": args.gaps and args.timing,
        "the timeline is SVG; end its name in .svg": args.timeline and args.timeline.suffix.lower() != ".svg",
        f"{args.simulator} records {suffix} files; end --waveform in {suffix}": args.waveform
        and args.waveform.suffix.lower() != suffix,
    }
    for message, refused in refusals.items():
        if refused:
            raise LatticesegError(message)
    shared.check_outputs(args, [args.timeline, args.waveform], args.images)
    for evidence in {_EVIDENCE, _EVIDENCE.with_suffix(suffix)}:
        args.ownership.check(evidence)


def _load(args: argparse.Namespace, params: Params) -> tuple[Design, list[np.ndarray], VideoTiming | None]:
    """The core, and the codes of each frame."""
    images = _within_limit(itertools.islice(_read(args.images, params), args.frames))
    if not images:
        design = recipe_of(args, params).design()
        height, width = map(min, _REGRESSION_SHAPE, (design.params.max_height, design.params.max_width))
        return design if params.control else dataclasses.replace(design, width=width, height=height), [], None
    timing = VideoTiming.parse(args.timing, images[0].shape[:2]) if args.timing else None
    if timing is not None:
        check_size(timing.height, timing.width)
        images = _within_limit(map(timing.fit, images))
    params = params.for_frame(*(max(image.shape[axis] for image in images) for axis in (1, 0)))
    if kind_type(params).takes_labels:
        designs, _, frames = zip(*(regularizer_job(labels, params) for labels in images), strict=True)
        params = params.replace(converge=False, classes=max(each.params.classes for each in designs))
        design = recipe_of(args, params, frames[0]).design()
    else:
        recipe = recipe_of(args, params, images[0])
        design, spec = recipe.design(), recipe.params.resolve()
        frames = tuple(
            prepare_for(recipe.model, image, spec.pixel_bits, spec.channels).codes() for image in images
        )
    sent = itertools.islice(itertools.cycle(frames), args.frames or len(frames))
    return design, _within_limit(sent), timing


def _read(paths: list[Path], params: Params) -> Iterator[np.ndarray]:
    for path in paths:
        if kind_type(params).takes_labels:
            yield images.read_labels(path)
        else:
            yield from (decode() for decode in images.read_frames(path))


def _within_limit(frames: Iterator[np.ndarray]) -> list[np.ndarray]:
    kept, pixels = [], 0
    for frame in frames:
        kept.append(frame)
        # However small a frame is, its bookkeeping costs about as much as this many pixels.
        pixels += max(math.prod(frame.shape[:2]), 10_000)
        if pixels > _MAX_PIXELS:
            raise LatticesegError(f"one run takes at most {_MAX_PIXELS:,} pixels; send fewer with --frames")
    return kept


def _lines(found: Report, simulator: str, by_stage: bool) -> Iterator[str]:
    verdict, flow, camera = found.verdict, found.dataflow, found.camera
    yield (
        f"{'PASS' if verdict.passed else 'FAIL'}: {verdict.mismatches:,} mismatches in"
        f" {verdict.pixels:,} pixels ({verdict.frames} frame{'s' * (verdict.frames != 1)},"
        f" {verdict.cycles:,} clocks, {simulator})"
    )
    yield from verdict.complaints()[:12]
    if flow is not None:
        yield f"latency {flow.latency:,} clocks (closed form, no pauses: {flow.predicted_latency:,})"
        yield f"throughput {flow.pixels_per_cycle:.3f} pixels a clock, latency and pauses included"
    if flow is not None and by_stage:
        yield f"{'':10}{'beats':>12}{'first at':>12}{'idle':>12}{'held':>12}"
        for name, *counts in map(dataclasses.astuple, flow.stations):
            yield f"{name:10}" + "".join(f"{count:12,}" for count in counts)
    if camera is not None:
        yield (
            f"{'keeps up' if camera.keeps_up else 'does NOT keep up'} at {camera.clock_mhz:g} MHz:"
            f" up to {camera.fifo_depth:,} beats wait in the input FIFO, and labels follow"
            f" {camera.latency_us:,.1f} µs after their pixels"
        )
