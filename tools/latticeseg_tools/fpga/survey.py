"""Asks nextpnr which iCE40 and ECP5 devices it knows, what each holds and which packages it comes in.

`estimate` needs no tools, so the answers are kept. After a change of nextpnr, run:
python -m latticeseg_tools.fpga.survey
"""

import contextlib
import importlib.resources
import json
import re
import tempfile
from pathlib import Path
from typing import Any

from latticeseg._support.files import write_text
from latticeseg._support.programs import ToolFailed, run_tool
from latticeseg_tools.fpga.chips import DEVICES
from latticeseg_tools.fpga.routing import pack_ports

_CELLS = {
    "ice40": {"luts": "ICESTORM_LC", "ffs": "ICESTORM_LC", "brams": "ICESTORM_RAM", "dsps": "ICESTORM_DSP"},
    "ecp5": {"luts": "TRELLIS_COMB", "ffs": "TRELLIS_FF", "brams": "DP16KD", "dsps": "MULT18X18D"},
}


def flags(family: str, folder: Path) -> dict[str, str]:
    """What names each device to nextpnr."""
    usage = run_tool([f"nextpnr-{family}", "--help"], folder)
    return {device: flag for flag, device in re.findall(r"(--\S+) +set device type to (\S+)", usage)}


def capacity(family: str, flag: str, folder: Path) -> dict[str, int]:
    cells = pack_ports(f"nextpnr-{family} {flag}", [], folder)["utilization"]
    return {name: cells.get(cell, {}).get("available", 0) for name, cell in _CELLS[family].items()}


def _packages(family: str, device: str, flag: str, folder: Path) -> list[str]:
    """nextpnr lists none, so it is asked for each name in its databases."""
    share = importlib.resources.files(f"yowasp_nextpnr_{family}") / "share"
    if family == "ecp5":
        names = set(json.loads((share / f"trellis/database/ECP5/{device}/iodb.json").read_text())["packages"])
    else:
        texts = (database.read_bytes() for database in (share / "ice40").iterdir())
        package = rb"\0([a-z]{2,3}\d{2,3}(?:tr)?)(?::4k)?(?=\0)"
        names = {name.decode() for text in texts for name in re.findall(package, text)}
    taken = []
    for name in sorted(names):
        with contextlib.suppress(ToolFailed):
            run_tool([f"nextpnr-{family}", flag, "--package", name], folder)
            taken.append(name)
    return taken


def survey(folder: Path) -> dict[str, dict[str, Any]]:
    return {
        device: {
            "family": family,
            "flag": flag,
            "capacity": capacity(family, flag, folder),
            "packages": _packages(family, device, flag, folder),
        }
        for family in _CELLS
        for device, flag in flags(family, folder).items()
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rows = [f" {json.dumps(name)}: {json.dumps(facts)}" for name, facts in survey(Path(scratch)).items()]
    write_text(str(DEVICES), "{\n" + ",\n".join(rows) + "\n}\n")
