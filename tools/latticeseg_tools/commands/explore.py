"""Find the cheapest design that segments a video mode well on a board.

Searches lanes, stages and bit widths; any of them that you give stays as given. Accuracy is the fixed
engine's agreement, on your images, with the float engine run for max_iterations, at most 256. The chosen
design is written as a config file, and beside it a plot of accuracy against cost.
"""

import argparse
import contextlib
from pathlib import Path

from latticeseg import storage
from latticeseg._support import files
from latticeseg._support.errors import LatticesegError
from latticeseg._support.progress import track
from latticeseg.params import Params
from latticeseg_hdl.boards.link_top import check_linkable
from latticeseg_hdl.design import Design
from latticeseg_hdl.video.rasters import VideoTiming
from latticeseg_tools.arguments import shared
from latticeseg_tools.arguments.designs import board_params
from latticeseg_tools.arguments.hardware import (
    DEFAULT_AGREEMENT,
    VIDEO_HELP,
    add_board,
    agreement,
    megahertz,
)
from latticeseg_tools.compare.samples import find_samples, shared_params
from latticeseg_tools.fpga.target import Target
from latticeseg_tools.output.charts import Axis, Series, chart
from latticeseg_tools.output.outcome import Outcome
from latticeseg_tools.output.wording import flags, percent
from latticeseg_tools.search import exploration
from latticeseg_tools.search.exploration import Point
from latticeseg_tools.search.space import Space


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "images", nargs="+", type=Path, metavar="IMAGE", help="typical frames, or folders of them"
    )
    add_board(parser)
    parser.add_argument("--video", required=True, metavar="MODE", help=VIDEO_HELP)
    parser.add_argument("-o", "--output", type=Path, metavar="FILE.toml", help="[default: BOARD-MODE.toml]")
    parser.add_argument(
        "--min-agreement",
        type=agreement,
        metavar="SHARE",
        help="fail if no design reaches it [default: 99.5%%, or else the best that fits]",
    )
    parser.add_argument("--mhz", type=megahertz, help="the highest clock to plan for [default: by the chip]")
    shared.add_model(parser)


def run(args: argparse.Namespace, params: Params) -> Outcome:
    target, video = Target.of(args.board, part=args.chip), VideoTiming.parse(args.video)
    params = board_params(args, target)
    if params.chosen_core != "stream":
        raise LatticesegError(
            "explore sizes the stream core, which live video needs;"
            " leave converge and core out, and choose method mrf, csnn or boundary"
        )
    samples = find_samples(args.images)
    config, plot = _outputs(args, target, [sample.path for sample in samples])
    model, mhz = shared.model_of(args), args.mhz or target.chip.planning_mhz
    plans = [
        exploration.sampled(sample.plan(params, model), len(samples)) for sample in track(samples, "fitting")
    ]
    pinned = [name for name, value in args.options.items() if value != "auto"]
    base = shared_params(plans).replace(max_width=params.max_width if "max_width" in pinned else video.width)
    Design.of(base, (video.height, video.width))  # Refuses what hardware cannot do.
    with contextlib.suppress(LatticesegError):  # A core that the link cannot serve is priced alone.
        check_linkable(base)
        target = Target.of(args.board, "board", part=args.chip)
    space = Space(base, target)
    wanted = DEFAULT_AGREEMENT if args.min_agreement is None else args.min_agreement
    points = exploration.search(
        space, plans, exploration.candidates(space, pinned, video, mhz), video, wanted
    )

    best = exploration.frontier(points)
    fallback = best[-1] if args.min_agreement is None else None
    chosen = next((point for point in best if point.agreement >= wanted), fallback)
    lines = [
        f"Designs that take {video} on the {target.chip.name} at up to {mhz:g} MHz.",
        "The most accurate at each depth, and (*) the chosen one; costs are estimates:",
    ]
    lines += _table(best, chosen)
    if best[-1].agreement < wanted:
        lines.append(
            f"none reaches {percent(wanted)}; the best that fits agrees on {percent(best[-1].agreement)}"
        )
    if chosen:
        files.write_text(plot, _plot(points, best, chosen))
        storage.save_config(config, base.replace(**chosen.options))
        lines += [
            f"chose {flags(chosen.options)}; it needs {chosen.mhz:.5g} MHz",
            f"wrote {config} and {plot}",
        ]
    report = {
        "chip": target.chip.name,
        "video": video,
        "most_mhz": mhz,
        "pixels": sum(plan.picture.shape[0] * plan.picture.shape[1] for plan in plans),
        "min_agreement": wanted,
        "met": best[-1].agreement >= wanted,
        "chosen": chosen,
        "config": chosen and config,
        "plot": chosen and plot,
        "designs": points,
    }
    return Outcome(report, "\n".join(lines), int(chosen is None))


def _outputs(args: argparse.Namespace, target: Target, images: list[Path]) -> tuple[Path, Path]:
    config = args.output or Path(f"{target.board.name}-{args.video}.toml")
    if config.suffix.lower() != ".toml":
        raise LatticesegError(f"cannot write {config}: the config's name must end in .toml")
    outputs = [config, config.with_suffix(".svg")]
    shared.check_outputs(args, outputs, [*images, target.file])
    return outputs[0], outputs[1]


def _table(best: list[Point], chosen: Point | None) -> list[str]:
    last = "table" if "table_bits" in best[0].options else "mean"
    lines = [f"  lanes stages  bits: activation cost {last:5} agreement     LUTs      FFs RAMs DSPs"]
    by_stages = {point.options["stages"]: point for point in best}
    for point in (point for point in best if point is chosen or point in by_stages.values()):
        lanes, stages, activation, cost, bits, _ = point.options.values()
        used = point.cost
        lines.append(
            f"{'*' if point is chosen else ' '} {lanes:5} {stages:6} {activation:17} {cost:4} {bits:4}"
            f" {percent(point.agreement):>10} {used.luts:8,} {used.ffs:8,} {used.brams:4} {used.dsps:4}"
        )
    return lines


def _plot(points: list[Point], best: list[Point], chosen: Point) -> str:
    def series(name: str, shown: list[Point], radius: float, colour: str) -> Series:
        places = [(100 * point.price, 100 * (1 - point.agreement)) for point in shown]
        notes = [f"{flags(point.options)}: {percent(point.agreement)}; {point.cost}" for point in shown]
        return Series(name, places, line=shown is best, radius=radius, notes=notes, colour=colour)

    return chart(
        [
            series("fits and keeps up", points, 2, "#b4bac7"),
            series("best for its cost", best, 3, "#2f7fc1"),
            series("chosen", [chosen], 6, "#d9730d"),
        ],
        Axis("estimated cost: mean share of the chip's resources", unit="%"),
        Axis("labels that differ from settled float", log=True, unit="%"),
        (720, 420),
    )
