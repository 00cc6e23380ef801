"""From a top level to a netlist, and what it uses."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from latticeseg._support import progress
from latticeseg._support.programs import run_tool
from latticeseg_tools.fpga.chips import LEAST_ENABLED, LEAST_RESET, TOP, Family
from latticeseg_tools.fpga.harness import CORE, Harness
from latticeseg_tools.fpga.resources import Resources

NETLIST = f"{TOP}.netlist.json"
_LOG = f"{TOP}.yosys.log"
_SYNCHRONOUS = ("$_DFF_?_", "$_DFFE_??_", "$_SDFF_???_", "$_SDFFE_????_", "$_SDFFCE_????_")
_SHARE_CONTROLS = " ".join(
    [
        f"dfflegalize -mince {LEAST_ENABLED} -minsrst {LEAST_RESET}",
        *(f"-cell {kind} 01" for kind in _SYNCHRONOUS),
        *(f"t:{kind}" for kind in _SYNCHRONOUS),
    ]
)


@dataclasses.dataclass(frozen=True)
class BuildSources:
    """The text of each file that Yosys and nextpnr read, and the module whose cells count."""

    files: dict[str, str]
    counted: str


def source_name(name: str) -> str:
    """All of a build's files share one stem, so it replaces nothing of an IP folder that it is put in."""
    return f"{TOP}.{name.removeprefix('latticeseg_')}"


def synthesize(top: Any, platform: Any, family: Family, folder: Path) -> Resources:
    """Leave the sources, netlist and log in `folder`. Of a `Harness`, count the core alone."""
    return run_synthesis(prepare_sources(top, platform, family), family, folder)


def prepare_sources(
    top: Any, platform: Any, family: Family, after_reading: Sequence[str] = ()
) -> BuildSources:
    files = platform.prepare(top, TOP, emit_src=False).files
    source = f"{TOP}.il" if family.place else f"{TOP}.v"
    extras = {source_name(name): files[name] for name in platform.extra_files}
    harnessed = isinstance(top, Harness)
    script = [
        f"read_rtlil {source}" if family.place else f"read_verilog -sv {source}",
        # Yosys heeds no_rw_check only in Verilog. Without this, the link's RAM gets logic for reads of
        # the word being written.
        "proc; memory_collect; setparam -set RD_COLLISION_X_MASK 1'b1 a:no_rw_check" * source.endswith(".il"),
        *(f"read_verilog {name}" for name in extras),
        # Read from Verilog, a RAM's data is X between writes, which would hide the bits that are constant.
        f"hierarchy -top {TOP}; proc; opt_expr -mux_undef; memory_collect",
        f"setattr -mod -set unique 1 {TOP}*; uniquify; hierarchy",  # A module for each instance, by its path.
        *after_reading,
        *[f"setattr -mod -set keep_hierarchy 1 {TOP}.{CORE}"] * harnessed,
        f"{family.synthesize} -top {TOP} -run :map_ffs",
        *[_SHARE_CONTROLS] * bool(family.place),
        f"{family.synthesize} -top {TOP} -run map_ffs:map_luts",
        # ABC names bit 1 of a wire x "x[1]", and fails if an array's element has that name already.
        "opt_clean -purge; splitnets",
        # The last step would rename every net, slowly and past recognition.
        f"{family.synthesize} -top {TOP} -run map_luts:check",
        f"tee -q -o {TOP}.cells.json stat -json",
        "rename -wire -suffix .ff t:*DFF* t:TRELLIS_FF",  # So that a critical path names its ends.
        "blackbox =A:whitebox",
        f"write_json {NETLIST}",
    ]
    kept = {name: files[name] for name in (source, family.constraints)} | extras
    return BuildSources(kept | {f"{TOP}.ys": "\n".join(script) + "\n"}, f"{TOP}.{CORE}" if harnessed else TOP)


def run_synthesis(sources: BuildSources, family: Family, folder: Path) -> Resources:
    for name, text in sources.files.items():
        (folder / name).write_text(text, encoding="utf-8")
    progress.note("synthesising")
    # Once it has called ABC, Yosys writes to its own log alone.
    run_tool(["yosys", "-q", "-l", _LOG, f"{TOP}.ys"], folder, _LOG)
    modules = json.loads((folder / f"{TOP}.cells.json").read_text())["modules"]
    return family.count(modules[f"\\{sources.counted}"]["num_cells_by_type"])
