"""Check a core's Verilog against the fixed engine, bit for bit.

  latticeseg cosim photos/ --ip ip --junit results.xml
  latticeseg cosim photo.png --regression --simulator icarus
  latticeseg cosim photo.png --timing 1080p60 --stall 10% --timeline flow.svg

Without --ip, the core is made from the options and fitted to the first image. On any mismatch the exit
status is 1, the first pixel that differs is named, and cosim-mismatch.vcd shows the clocks around it.
"""

import argparse
import dataclasses
import functools
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from latticeseg._support import files, progress
from latticeseg._support.errors import LatticesegError
from latticeseg.params import Params
from latticeseg_hdl.datapaths.kinds import kind_type
from latticeseg_sim.backends.cocotb_runner import WAVEFORM_SUFFIXES
from latticeseg_sim.checking.coverage import Coverage, goals_of
from latticeseg_sim.checking.parts import parts_of
from latticeseg_sim.cosimulation import LONG_RUN_CYCLES, SIMULATORS, Recording
from latticeseg_sim.dataflow.traffic import parse_pauses
from latticeseg_sim.jobs.cases import Case, CaseResult, regression_cases, run_cases
from latticeseg_sim.jobs.job import Job
from latticeseg_sim.stimulus.pictures import bursts
from latticeseg_tools.arguments import shared
from latticeseg_tools.arguments.hardware import VIDEO_HELP, megahertz
from latticeseg_tools.arguments.needs import Need
from latticeseg_tools.cosim.inputs import Codes, Inputs
from latticeseg_tools.cosim.junit import junit_of, junit_of_error
from latticeseg_tools.cosim.repeat import repeat_line
from latticeseg_tools.cosim.results import Results
from latticeseg_tools.cosim.subject import open_folder, subject_of
from latticeseg_tools.output.outcome import Outcome

_EVIDENCE = Path("cosim-mismatch.vcd")
_SEQUENCE = "images"
_POOL_PIXELS = 1_000_000
"""Fewer than this take CXXRTL less time than it takes to start a process."""
OUTPUTS = ("timeline", "waveform", "junit")
NEEDS = [
    Need(
        ["window"], "without a --waveform from cxxrtl", lambda run: run.waveform and run.simulator == "cxxrtl"
    ),
    Need(["frames"], "without an image", lambda run: run.images),
    Need(["prefix"], "without --ip", lambda run: run.ip),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("images", type=Path, nargs="*", metavar="IMAGE", help="images, videos or folders; or label maps")
    add("--ip", type=Path, metavar="DIR", help="check this folder's Verilog as it is, with the regression")
    add("--prefix", metavar="NAME", help="which core, if the folder holds several")
    add("--verilog", type=Path, nargs="+", metavar="FILE", help="check these in its place, such as a netlist")
    add(
        "--simulator",
        choices=SIMULATORS,
        default="cxxrtl",
        metavar="NAME",
        help="cxxrtl, which is fastest; or icarus or verilator, under cocotb [default cxxrtl]",
    )
    add("--regression", action="store_true", help="also test registers, odd sizes, broken frames and resets")
    add("--only", metavar="CASE", help="run one part of the regression, or one image")
    add("--junit", type=Path, metavar="FILE.xml", help="write each case's result, for CI")
    add("--from-reset", action="store_true", help="build the model in, as `verilog --fit` does")
    add("--frames", type=shared.positive, metavar="N", help="send N frames in one run, repeating or cutting")
    shared.add_executor(parser)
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
    try:
        results, ran = _simulate(args, params)
    except (LatticesegError, OSError) as error:
        if args.junit:
            files.write_text(args.junit, junit_of_error(args.simulator, str(error)))
        raise
    if args.junit:
        files.write_text(args.junit, junit_of(results))
    for timeline in filter(None, (case.report.timeline for case in results.cases)):
        files.write_text(args.timeline, timeline)
    text = "\n".join(results.lines(_by_stage(args)))
    return Outcome(results.report(), text, int(not results.verdict.passed), ran)


def _simulate(args: argparse.Namespace, params: Params) -> tuple[Results, Params]:
    folder = open_folder(args) if args.ip else None
    core = folder.design.params if folder else params
    inputs = Inputs(args.images, kind_type(core).takes_labels, args.frames, args.timing)
    survey = inputs.survey()
    subject = subject_of(args, params, folder, survey)
    design, rng = subject.design, np.random.default_rng(params.seed)
    patterns = {"input": args.gaps, "output": args.stall}
    job = Job(
        design=design,
        given=subject.given,
        seed=params.seed,
        simulator=args.simulator,
        pauses={port: parse_pauses(text, rng) for port, text in patterns.items() if text is not None},
        timing=inputs.timing,
        clock_mhz=args.clock,
        by_stage=_by_stage(args),
        from_reset=args.from_reset,
        long_run=survey.pixels // design.params.lanes > LONG_RUN_CYCLES,
        timeline=bool(args.timeline),
    )
    for shape, file in survey.shapes.items():
        try:
            job.check_size(*shape)
        except LatticesegError as error:
            raise LatticesegError(f"{file}: {error}") from None

    parts = regression_cases(job) if args.regression or subject.given else []
    if args.regression and not (args.timing or design.params.camera):
        job = dataclasses.replace(job, pauses={port: bursts(0.8, rng) for port in patterns} | job.pauses)
    cases = _cases(args, parts, job, inputs, subject.codes)
    pixels = survey.pixels + bool(parts) * design.width * design.height
    is_light = args.simulator == "cxxrtl" and pixels < _POOL_PIXELS
    is_one_run = not parts and (survey.frames == 1 or _is_sequence(args))
    if args.waveform or is_one_run:
        found = _run_here(args, list(cases))
    else:
        running = run_cases(cases, _EVIDENCE, args.scheduler, args.jobs or (1 if is_light else None))
        total = None if args.only or survey.frames > len(inputs.files) else len(parts) + survey.frames
        found = list(progress.track(running, "simulating", total, "case"))
    if not found:
        names = ", ".join(parts_of(design))
        raise LatticesegError(
            f"no case is named {args.only!r}; give an image's path or, of the regression, {names}"
        )
    if all(case.report.skipped for case in found):
        raise LatticesegError(f"nothing was checked: {found[0].report.skipped}")
    reached = {each for case in found for each in case.report.reached}
    coverage = Coverage.of(goals_of(design), reached) if parts and not args.only else None
    return Results(found, args.simulator, coverage, functools.partial(repeat_line, args)), core


def _by_stage(args: argparse.Namespace) -> bool:
    return bool(args.timing or args.gaps or args.stall or args.timeline)


def _is_sequence(args: argparse.Namespace) -> bool:
    """Whether the frames are sent in one run, not each file in its own."""
    return bool(args.timing or args.timeline or args.waveform or args.frames)


def _cases(
    args: argparse.Namespace, parts: list[Case], job: Job, inputs: Inputs, codes: Codes
) -> Iterator[Case]:
    yield from (part for part in parts if args.only in (None, part.name))
    if _is_sequence(args):
        if inputs.files and args.only in (None, _SEQUENCE, *map(str, inputs.files)):
            yield Case(_SEQUENCE, dataclasses.replace(job, frames=inputs.sequence(codes)))
        return
    for file in inputs.files:
        is_whole = args.only is None or Path(args.only) == file
        for name, frames in inputs.pieces(file, codes) if is_whole or args.only.startswith(str(file)) else ():
            if is_whole or name == args.only:
                yield Case(name, dataclasses.replace(job, frames=frames), file=file)


def _run_here(args: argparse.Namespace, cases: list[Case]) -> list[CaseResult]:
    """A waveform is of the images, or else of the first part."""
    with progress.bar("simulating", unit="beat") as moved:
        if cases:
            index = 0 if cases[-1].is_part else -1
            recording = args.waveform and Recording(args.waveform, args.window)
            job = dataclasses.replace(cases[index].job, recording=recording, progress=moved)
            cases[index] = dataclasses.replace(cases[index], job=job)
        return list(run_cases(cases, _EVIDENCE, jobs=1))


def _check(args: argparse.Namespace) -> None:
    suffix = WAVEFORM_SUFFIXES.get(args.simulator, ".vcd")
    refusals = {
        "give an image to send, or --ip, --verilog or --regression": not (
            args.images or args.regression or args.ip or args.verilog
        ),
        "--timing and --timeline follow images; give one": (args.timing or args.timeline) and not args.images,
        "the results are XML; end --junit in .xml": args.junit and args.junit.suffix.lower() != ".xml",
        "--clock is set against a camera's; give --timing too": args.clock and not args.timing,
        "a camera leaves no gaps but its blanking; drop --gaps": args.gaps and args.timing,
        "the timeline is SVG; end its name in .svg": args.timeline and args.timeline.suffix.lower() != ".svg",
        f"{args.simulator} records {suffix} files; end --waveform in {suffix}": args.waveform
        and args.waveform.suffix.lower() != suffix,
    }
    for message, refused in refusals.items():
        if refused:
            raise LatticesegError(message)
    shared.check_outputs(
        args, [args.timeline, args.waveform, args.junit], [*args.images, *(args.verilog or ())]
    )
    for evidence in {_EVIDENCE, _EVIDENCE.with_suffix(suffix)}:
        args.ownership.check(evidence)
