"""The headline designs, routed: each core alone on its chip. The large ones take many minutes each.

For chosen rows and several placements of one netlist:
python -m latticeseg_tools.bench.routing 2160p60 --seeds 0 1 2 --keep logs
"""

import argparse
import dataclasses
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from latticeseg._support import progress
from latticeseg_hdl.design import Design
from latticeseg_tools.bench import Setup
from latticeseg_tools.fpga.chips import TOP
from latticeseg_tools.fpga.routing import choose_placer, route
from latticeseg_tools.fpga.synthesis import synthesize
from latticeseg_tools.fpga.target import Target
from latticeseg_tools.output.outcome import to_json
from latticeseg_tools.search.nearest import fitted


class RoutedRow(NamedTuple):
    board: str
    mhz: float
    options: dict[str, Any]


ROWS = {
    "2160p60": RoutedRow("ecpix5", 148.5, {"max_width": 3840, "lanes": 4, "stages": 16}),
    "2160p120": RoutedRow("ecpix5", 148.5, {"max_width": 3840, "lanes": 8, "stages": 8}),
    "2160p120-16": RoutedRow("ecpix5", 148.5, {"max_width": 3840, "lanes": 8, "stages": 16}),
    "1080p60": RoutedRow("ulx3s", 100, {"max_width": 1920, "lanes": 2, "stages": 16}),
    "1080p60-adapt": RoutedRow(
        "ulx3s", 74.25, {"max_width": 1920, "lanes": 2, "stages": 8, "adapt": True, "regularize": 2}
    ),
    "1080p60-objects": RoutedRow("ulx3s", 74.25, {"max_width": 1920, "lanes": 2, "objects": True}),
    "2160p60-objects": RoutedRow("ecpix5", 148.5, {"max_width": 3840, "lanes": 4, "objects": True}),
    "frame": RoutedRow("ulx3s", 75, {"core": "frame", "max_width": 256, "max_height": 256}),
    "multiscan": RoutedRow("ulx3s", 75, {"method": "multiscan", "max_width": 256, "max_height": 256}),
    "pyramid": RoutedRow("ulx3s", 75, {"method": "pyramid", "max_width": 256, "max_height": 256}),
    "vga": RoutedRow("icebreaker", 25.2, {"max_width": 640, "lanes": 1, "stages": 2}),
    "default-4-lanes": RoutedRow("ecpix5", 148.5, {"lanes": 4}),
}


def run(setup: Setup) -> dict[str, Any]:
    return {name: route_row(name, [setup.seed]) for name in (["vga"] if setup.quick else ROWS)}


def route_row(name: str, seeds: Sequence[int], keep: Path | None = None) -> dict[str, Any]:
    """Synthesise once and route for each seed. `keep` gets the logs, in a folder named as the row."""
    row = ROWS[name]
    target = Target.of(row.board, "core", row.mhz)
    chip, design = target.chip, Design.of(fitted(target.params(None, row.options), target))
    with tempfile.TemporaryDirectory() as scratch:
        folder = (keep or Path(scratch)) / name
        folder.mkdir(parents=True, exist_ok=True)
        used = synthesize(target.top(design), target.board.platform(), chip.family, folder)
        placer, clocks = choose_placer(chip, used, row.mhz), {}
        for seed in seeds:
            (clocks[seed],) = route(chip, folder, mhz=row.mhz, seed=seed, placer=placer)
            (folder / f"{TOP}.nextpnr.log").replace(folder / f"seed-{seed}.log")
            progress.note(
                f"{name}, seed {seed}: {clocks[seed].fmax_mhz} MHz; {used}\n{clocks[seed].critical_path}"
            )
    return {
        "chip": chip.name,
        "design": row.options | {name: getattr(design.params, name) for name in ("cost_unit", "compact")},
        **dataclasses.asdict(used),
        "placer": placer,
        "target_mhz": row.mhz,
        "fmax_mhz_by_seed": {seed: clock.fmax_mhz for seed, clock in clocks.items()},
        "met": all(clock.met for clock in clocks.values()),
    }


def _main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="+", choices=ROWS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the logs and netlists here")
    args = parser.parse_args()
    print(to_json({name: route_row(name, args.seeds, args.keep) for name in args.rows}, indent=1))


if __name__ == "__main__":
    _main()
