"""Fits the estimate's factors to small designs, synthesised by Yosys.

Run it after a change to the gateware or to Yosys: python -m latticeseg_tools.fpga.cost.calibration
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.optimize import nnls

from latticeseg._support.files import write_text
from latticeseg.params import Params
from latticeseg_hdl.design import Design
from latticeseg_tools.fpga.cost.census import census
from latticeseg_tools.fpga.cost.estimate import FACTORS, Factors, key, parts
from latticeseg_tools.fpga.cost.logic import Part
from latticeseg_tools.fpga.resources import Resources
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
]
"""What surrounds the core, and its options. Between them they have every part."""

_FEW = (0, 1, 4, 5, 6)
_OTHER_BOARDS = {"ice40": "icebreaker", "xilinx": "arty"}

_PULL = 0.1
"""How hard a factor is drawn to its prior, against a block's relative error."""
_SMALL_BLOCK = 100

Observation = tuple[list[Part], Mapping[str, Resources]]


def observe(board: str, designs: Sequence[tuple[str, dict[str, Any]]]) -> list[Observation]:
    observations: list[Observation] = []
    for kind, options in designs:
        target = Target.of(board, kind)
        design = Design.of(Params(**{**target.chip.options, **options}))
        observations.append((parts(design.params, target.chip.family, kind), census(target, design)[1]))
    return observations


def fit(observations: Sequence[Observation], resource: str, prior: Mapping[str, float]) -> dict[str, float]:
    """Least squares on each block's relative error, with no factor below zero.

    What the designs leave open stays near `prior`, scaled to their overall size.
    """
    seen = {key(part) for found, _ in observations for part in found if getattr(part, resource)}
    names = sorted(seen | prior.keys())
    rows, used = [], []
    for found, blocks in observations:
        for block in sorted({part.block for part in found}):
            mine = [part for part in found if part.block == block]
            rows.append(
                [sum(getattr(part, resource) for part in mine if key(part) == name) for name in names]
            )
            used.append(getattr(blocks.get(block, Resources()), resource))
    counts, wanted = np.array(rows), np.array(used)
    start = np.array([prior.get(name, 1.0) for name in names])
    start *= wanted.sum() / (counts @ start).sum()
    weights = 1 / (wanted + _SMALL_BLOCK)
    factors, _ = nnls(
        np.vstack([counts * weights[:, None], _PULL * np.eye(len(names))]),
        np.concatenate([wanted * weights, _PULL * start]),
    )
    return {name: round(float(factor), 3) for name, factor in zip(names, factors, strict=True)}


def calibrate() -> dict[str, Factors]:
    """The ECP5 gets every design. The other families start from its factors, and get a few."""
    observations = observe("ulx3s", DESIGNS)
    ecp5 = {resource: fit(observations, resource, {}) for resource in ("luts", "ffs")}
    # Gowin's LUT4s and carry cells are mapped as the ECP5's are.
    factors: dict[str, Factors] = {"ecp5": ecp5, "gowin": ecp5}
    for family, board in _OTHER_BOARDS.items():
        observations = observe(board, [DESIGNS[n] for n in _FEW])
        factors[family] = {resource: fit(observations, resource, prior) for resource, prior in ecp5.items()}
    return factors


if __name__ == "__main__":
    write_text(str(FACTORS), json.dumps(calibrate(), indent=1) + "\n")
