"""`estimate` beside synthesis, on designs that it was not calibrated on."""

from typing import Any

from latticeseg_hdl.design import Design
from latticeseg_tools.bench import Setup
from latticeseg_tools.fpga.cost.calibration import synthesized
from latticeseg_tools.fpga.fitting import fit
from latticeseg_tools.fpga.target import Target
from latticeseg_tools.output.wording import flags

DESIGNS: list[tuple[str, str, dict[str, Any]]] = [
    ("icebreaker", "core", {"max_width": 640, "stages": 2}),
    ("icebreaker", "core", {"method": "csnn", "classes": 5, "channels": 1, "stages": 3, "max_width": 320}),
    ("tangnano9k", "core", {"channels": 1, "classes": 3, "stages": 4, "delta": 0.25, "statistics": True}),
    ("ulx3s", "board", {}),
    ("ecpix5", "core", {"method": "boundary", "classes": 8, "stages": 2, "pixel_bits": 12, "channels": 1}),
    ("arty", "board", {"stages": 4}),
    ("ulx3s", "core", {"stages": 2, "classes": 3, "adapt": True, "regularize": 1, "max_width": 1280}),
    ("ecpix5", "core", {"lanes": 4, "stages": 3, "classes": 3, "max_width": 4096, "cost_bits": 7}),
    ("icebreaker", "core", {"classes": 7, "channels": 1, "stages": 1, "cost_bits": 5, "max_width": 800}),
    (
        "ulx3s",
        "core",
        {"method": "csnn", "classes": 3, "lanes": 2, "stages": 3, "camera": True, "camera_fifo": 32},
    ),
    ("iCE40HX8K", "core", {"channels": 1, "stages": 2, "max_width": 640}),
]
"""The board or chip, what surrounds the core, and the options."""


def run(setup: Setup) -> dict[str, Any]:
    rows = [_row(*design) for design in DESIGNS[: 1 if setup.quick else None]]
    return {
        "designs": rows,
        "exact_brams_and_dsps": sum(row["exact"] for row in rows),
        "worst_lut_error": max(abs(row["lut_error"]) for row in rows),
        "worst_ff_error": max(abs(row["ff_error"]) for row in rows),
    }


def _row(board: str, kind: str, options: dict[str, Any]) -> dict[str, Any]:
    target = Target.of(board, kind)
    estimated = fit(target.params(None, options), target)
    guess, real = estimated.used, synthesized(Design.of(estimated.params), target)
    return {
        "design": f"{target} {flags(options)}".strip(),
        "synthesised": str(real),
        "estimated": str(guess),
        "exact": (guess.brams, guess.dsps) == (real.brams, real.dsps),
        "lut_error": guess.luts / real.luts - 1,
        "ff_error": guess.ffs / real.ffs - 1,
    }
