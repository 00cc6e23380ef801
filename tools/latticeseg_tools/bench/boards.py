"""Each board's default bitstream and the demo, built as `latticeseg build` does. Takes many minutes."""

import dataclasses
import tempfile
from pathlib import Path
from typing import Any

from latticeseg_hdl.boards import BOARDS
from latticeseg_hdl.design import Design
from latticeseg_tools.bench import Setup
from latticeseg_tools.fpga.flow import build
from latticeseg_tools.fpga.target import Target
from latticeseg_tools.search.nearest import fitted


def run(setup: Setup) -> dict[str, Any]:
    tops = {name: (name, "board") for name in BOARDS}
    tops |= {f"{name}-demo": (name, "demo") for name, board in BOARDS.items() if board.has_demo}
    names = ["icebreaker"] if setup.quick else tops
    return {name: _build(*tops[name], setup.seed) for name in names}


def _build(board: str, kind: str, seed: int) -> dict[str, Any]:
    target = Target.of(board, kind)
    design = Design.of(fitted(target.params(None, {"seed": seed}), target))
    with tempfile.TemporaryDirectory() as folder:
        built = build(target, design, Path(folder))
    return {
        "chip": target.chip.name,
        "design": dict(target.options),
        **dataclasses.asdict(built.used),
        "clocks": [{"target_mhz": clock.target_mhz, "fmax_mhz": clock.fmax_mhz} for clock in built.clocks],
        "bitstream": built.bitstream is not None,
    }
