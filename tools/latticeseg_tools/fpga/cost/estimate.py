# amaranth: UnusedElaboratable=no
"""A design's LUTs, flip-flops, block RAMs and DSPs."""

import gc
import importlib.resources
import json

from latticeseg_hdl.design import Design
from latticeseg_hdl.verilog.emission import Top
from latticeseg_tools.fpga.cost.tally import tally
from latticeseg_tools.fpga.resources import Resources
from latticeseg_tools.fpga.target import Target

FACTORS = importlib.resources.files(__package__) / "factors.json"
"""What one of each count takes, by family and resource. `calibration` writes it."""


def estimate(design: Design, target: Target) -> Resources:
    """Of the core and what `target` puts around it. It refuses what the target refuses."""
    found = counts(design, target)
    logic = {
        resource: round(sum(factor * found[name] for name, factor in factors.items()))
        for resource, factors in json.loads(FACTORS.read_text())[target.chip.family.name].items()
    }
    return Resources(**logic, brams=round(found["brams"]), dsps=round(found["dsps"]))


def counts(design: Design, target: Target) -> dict[str, float]:
    gc.disable()  # It would walk the growing circuit again and again.
    try:
        return tally(Top(design) if target.kind == "core" else target.top(design), target.chip.family)
    finally:
        gc.enable()
