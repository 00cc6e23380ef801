"""Yosys's `mutate`: one netlist that holds many faults, and an input that switches one of them on."""

import dataclasses
import re
from pathlib import Path

from latticeseg._support.cache import cached_build
from latticeseg._support.programs import run_yosys, yosys_version
from latticeseg_hdl.verilog.emission import TOP

SELECT, SELECT_BITS = "mutant", 8
"""The input that names the active mutant, from 1. With 0 the gateware is as it was."""

# Logic that drives nothing, and constant bits, go first: a fault in them would be none.
_PREPARE = f"""
    read_verilog design.v
    hierarchy -top {TOP}
    proc; flatten; memory_collect
    opt -purge -noff; wreduce; opt -purge -fine -noff
    write_rtlil design.il
"""


@dataclasses.dataclass(frozen=True)
class Mutants:
    verilog: str
    descriptions: list[str]
    """Of mutant 1, 2 and so on."""


def make_mutants(verilog: str, count: int, seed: int) -> Mutants:
    """Yosys draws them: a bit of a cell's port is inverted, stuck, or crossed with another."""
    listing = f"{_PREPARE} mutate -list {2 * count} -seed {seed} -o candidates.txt"

    def build(folder: Path) -> None:
        (folder / "design.v").write_text(verilog)
        run_yosys(listing, folder)
        # A cycle-based simulator cannot have a faulty clock.
        drawn = [line for line in (folder / "candidates.txt").read_text().splitlines() if "CLK " not in line][
            :count
        ]
        commands = (
            line.replace("mutate ", f"mutate -ctrl {SELECT} {SELECT_BITS} {number} ", 1)
            for number, line in enumerate(drawn, 1)
        )
        run_yosys(
            "\n".join(
                ["read_rtlil design.il", *commands, "opt_clean -purge; write_verilog -noattr mutants.v"]
            ),
            folder,
        )
        (folder / "drawn.txt").write_text("\n".join(drawn))

    folder = cached_build("mutants", [verilog.encode(), listing, yosys_version()], build)
    drawn = (folder / "drawn.txt").read_text().splitlines()
    return Mutants((folder / "mutants.v").read_text(), [_described(line) for line in drawn])


def _described(command: str) -> str:
    given = dict(re.findall(r" -(\w+) (\S+)", command))
    cell = re.sub(r"\$design\.v:\d+|\$flatten|\\", "", given["cell"])
    wire = f" ({given['wire']}[{given['wirebit']}])" if "wire" in given else ""
    return f"{given['mode']} on {cell}.{given['port']}[{given['portbit']}]{wire}"
