"""Fits the estimate's factors to small designs, synthesised by Yosys.

Run it after a change to Yosys or to how it is called: python -m latticeseg_tools.fpga.cost.calibration
"""

import json
from pathlib import Path
from typing import Any

import numpy as np

from latticeseg._support.cache import cached_build
from latticeseg._support.files import write_text
from latticeseg._support.programs import yosys_version
from latticeseg.params import Params
from latticeseg_hdl.design import Design
from latticeseg_tools.fpga.cost.estimate import FACTORS, counts
from latticeseg_tools.fpga.resources import Resources
from latticeseg_tools.fpga.synthesis import NETLIST, prepare_sources, run_synthesis
from latticeseg_tools.fpga.target import Target

_GREY = {"channels": 1, "cost_unit": "multipliers"}
_TABLES = {"cost_unit": "tables"}

DESIGNS: list[tuple[str, dict[str, Any]]] = [
    ("core", _TABLES | {"stages": 3, "lanes": 2, "max_width": 3000, "compact": False}),
    ("core", _GREY | {"stages": 2, "classes": 6, "cost_bits": 4, "max_width": 500, "palette": True}),
    ("core", _GREY | {"stages": 2, "classes": 3, "method": "boundary", "lanes": 2, "statistics": True}),
    (
        "core",
        _GREY | {"stages": 2, "classes": 3, "weights": "paper", "update": "normalize", "activation_bits": 5},
    ),
    ("core", _TABLES | {"core": "frame", "classes": 2, "max_width": 128, "max_height": 160, "compact": True}),
    ("core", {"core": "regularizer", "regularize": 1, "lanes": 2, "classes": 3, "max_width": 800}),
    ("board", _GREY | {"stages": 2, "classes": 2, "method": "csnn", "delta": 0.125, "max_width": 256}),
    (
        "core",
        _GREY | {"stages": 4, "classes": 2, "lanes": 4, "control": False, "camera": True, "cost_bits": 8},
    ),
    ("core", _GREY | {"stages": 1, "adapt": True, "regularize": 1, "size_weight": 0, "pixel_bits": 10}),
    ("core", _GREY | {"stages": 1, "classes": 9, "cost_bits": 9, "delta": 0.25, "max_width": 1024}),
    ("core", _TABLES | {"stages": 5, "classes": 2, "method": "boundary", "delta": 0.1, "max_width": 100}),
]
"""What surrounds the core, and its options."""

_BOARDS = ("ulx3s", "icebreaker", "arty", "tangnano9k")
_PRIORS = {
    "luts": {
        "luts": 1,
        "sums": 1,
        "steps": 1,
        "compares": 1,
        "chains": 0,
        "inverted": 0,
        "gated": 0,
        "fed": 0,
    },
    "ffs": {"ffs": 1, "product_ffs": 1},
}
"""About what one of each of `tally`'s counts takes."""
_PULL = 0.2
"""How hard a factor is drawn to its prior, against a design's relative error.

With less, one odd design bends the iCE40's factors, as leaving each design out in turn shows.
"""


def synthesized(design: Design, target: Target) -> Resources:
    """The counts that a build would report. Synthesis runs once, then is cached."""
    family = target.chip.family
    sources = prepare_sources(target.top(design), target.board.platform(), family)

    def synthesize(folder: Path) -> None:
        (folder / "used.json").write_text(json.dumps(vars(run_synthesis(sources, family, folder))))
        (folder / NETLIST).unlink()

    folder = cached_build("synthesis", [sources, family, yosys_version()], synthesize)
    return Resources(**json.loads((folder / "used.json").read_text()))


def calibrate(board: str) -> dict[str, dict[str, float]]:
    """The factors of its chip's family, by least squares."""
    observed = []
    for kind, options in DESIGNS:
        target = Target.of(board, kind)
        design = Design.of(Params(**{**target.chip.options, **options}))
        observed.append((counts(design, target), vars(synthesized(design, target))))
    factors = {}
    for resource, priors in _PRIORS.items():
        rows = [[found[name] / used[resource] for name in priors] for found, used in observed]
        wanted = [1] * len(rows) + [_PULL * prior for prior in priors.values()]
        fitted = np.linalg.lstsq(np.vstack([rows, _PULL * np.eye(len(priors))]), wanted)[0]
        factors[resource] = dict(zip(priors, fitted.round(3).tolist(), strict=True))
    return factors


if __name__ == "__main__":
    by_family = {Target.of(board).chip.family.name: calibrate(board) for board in _BOARDS}
    write_text(str(FACTORS), json.dumps(by_family, indent=1) + "\n")
