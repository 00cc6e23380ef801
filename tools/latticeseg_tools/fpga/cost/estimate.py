"""A design's LUTs, flip-flops, block RAMs and DSPs."""

import functools
import importlib.resources
import json
from collections.abc import Mapping

from latticeseg.params import Spec
from latticeseg_tools.fpga.chips import Family
from latticeseg_tools.fpga.cost import logic, structure
from latticeseg_tools.fpga.cost.logic import Part
from latticeseg_tools.fpga.cost.packing import multipliers, pack
from latticeseg_tools.fpga.resources import Resources
from latticeseg_tools.fpga.target import Target

FACTORS = importlib.resources.files(__package__) / "factors.json"
"""By family, resource and part. `python -m latticeseg_tools.fpga.cost.calibration` writes it."""

_TOP_LOGIC = {"board": (600, 450), "demo": (1600, 670)}
"""About the LUTs and flip-flops of the link, and of the demo's scene and video output."""

Factors = Mapping[str, Mapping[str, float]]


def estimate(params: Spec, target: Target) -> Resources:
    """Of the core and what `target` puts around it. `params` are a `Design`'s."""
    family = target.chip.family
    factors = _factors()[family.name]
    found = parts(params, family, target.kind)
    luts, ffs = (
        round(sum(getattr(part, kind) * factors[kind].get(key(part), 1) for part in found))
        for kind in ("luts", "ffs")
    )
    brams = sum(memory.count * pack(memory, family).brams for memory in structure.memories(params))
    dsps = sum(count * multipliers(a, b, family) for count, a, b in structure.products(params))
    return Resources(luts, ffs, brams, dsps) + target.extras


def key(part: Part) -> str:
    return f"{part.block}.{part.name}"


def parts(params: Spec, family: Family, kind: str) -> list[Part]:
    """The core's own logic, that which joins its RAMs' banks, and the top level's."""
    # The demo never writes a register, so synthesis drops the control port.
    found = list(logic.parts(params.replace(control=False) if kind == "demo" else params))
    for memory in structure.memories(params):
        packed, bits = pack(memory, family), len(memory.read) if memory.read else memory.width
        muxes = (packed.banks - 1) * (0.7 * bits + 1)
        registers = (packed.banks - 1).bit_length() + bits * (memory.block == "frame")
        found.append(Part(memory.block, "banks", memory.count * muxes, memory.count * registers))
        if memory.block == "frame":
            found.append(Part("frame", "choice", 0.7 * bits + 2, 1))
        if packed.luts:
            found.append(Part(memory.block, "lut_ram", packed.luts, 0))
        elif memory.may_collide and not family.rams[0].reads_first:
            found.append(
                Part(memory.block, "bypass", memory.count * (bits + 6), memory.count * (2 * bits + 12))
            )
    if kind != "core":
        found.append(Part("top", kind, *_TOP_LOGIC[kind]))
    return found


@functools.cache
def _factors() -> Mapping[str, Factors]:
    return json.loads(FACTORS.read_text())
