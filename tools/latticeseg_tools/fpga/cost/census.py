"""What synthesis really makes of each block of a design."""

import collections
import json
from pathlib import Path
from typing import Any

from latticeseg._support.cache import cached_build
from latticeseg._support.programs import yosys_version
from latticeseg_hdl.design import Design
from latticeseg_tools.fpga.chips import TOP, Family
from latticeseg_tools.fpga.resources import Resources
from latticeseg_tools.fpga.synthesis import NETLIST, prepare_sources, run_synthesis
from latticeseg_tools.fpga.target import Target

_MODULES = {
    "top": [""],
    "ports": [".core"],
    "control": [".control"],
    "hopfield": [".hopfield"],
    "frame": [".engine"],
    "costs": [".engine.start"],
    "terms": [".class_costs.terms"],
    "edges": [".start.edges"],
    "windows": [".engine.array"],
    "neurons": [".engine.array*.lane_"],
    "sums": [".engine.sums", ".engine.energy"],
    "estimator": [".engine.estimator"],
}
"""Each block's modules, by a piece of their names. A later block takes modules from an earlier one."""
_MARK = "block:"


def census(target: Target, design: Design) -> tuple[Resources, dict[str, Resources]]:
    """The counts that a build would report, and their split by block. Synthesis runs once, then is cached."""
    family = target.chip.family
    # Cells keep their `src` through synthesis, and it has no say in the result.
    marks = [
        f'setattr -set src "{_MARK}{block}" {TOP}*{name}*/*'
        for block, names in _MODULES.items()
        for name in names
    ]
    top = target.top(design)
    sources = prepare_sources(top, target.board.platform(), family, marks)

    def synthesize(folder: Path) -> None:
        total = run_synthesis(sources, family, folder)
        modules = json.loads((folder / NETLIST).read_text())["modules"]
        blocks = _split(modules[sources.counted]["cells"], family)
        (folder / NETLIST).unlink()
        (folder / "census.json").write_text(json.dumps([total, blocks], default=vars))

    folder = cached_build("census", [sources, family, yosys_version()], synthesize)
    total, blocks = json.loads((folder / "census.json").read_text())
    return Resources(**total), {block: Resources(**used) for block, used in blocks.items()}


def _split(cells: dict[str, Any], family: Family) -> dict[str, Resources]:
    """A LUT has lost its mark, so it goes with the nearest marked cell that it feeds."""
    blocks: dict[str, str] = {}
    drivers: dict[int, str] = {}
    for name, cell in cells.items():
        marks = [word for word in cell["attributes"].get("src", "").split("|") if word.startswith(_MARK)]
        if marks and not cell["type"].startswith(("LUT", "SB_LUT")):
            blocks[name] = marks[0].removeprefix(_MARK)
        drivers |= dict.fromkeys(_bits(cell, "output"), name)

    queue = collections.deque(blocks)
    while queue:
        name = queue.popleft()
        for driver in (drivers.get(bit) for bit in _bits(cells[name], "input")):
            if driver is not None and driver not in blocks:
                blocks[driver] = blocks[name]
                queue.append(driver)

    kinds: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for name, cell in cells.items():
        kinds[blocks.get(name, "ports")][cell["type"]] += 1
    return {block: family.count(counts) for block, counts in kinds.items()}


def _bits(cell: dict[str, Any], direction: str) -> list[int]:
    ports = (port for port, way in cell.get("port_directions", {}).items() if way == direction)
    return [bit for port in ports for bit in cell["connections"].get(port, [])]
