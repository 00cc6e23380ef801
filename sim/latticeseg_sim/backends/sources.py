"""A design's Verilog, cached, and the design that serves every image of a kind."""

import functools
import importlib.metadata
from pathlib import Path

import latticeseg
import latticeseg_hdl
from latticeseg._support.cache import cached_build, digest
from latticeseg.params import OPTIONS, Params
from latticeseg_hdl.design import Design
from latticeseg_hdl.verilog import emission

# These only set registers, or steer the fit.
_LOADABLE = (
    "smoothness",
    "edge_threshold",
    "max_iterations",
    "tolerance",
    "patience",
    "seed",
    "start",
    "min_area",
)


def verilog_of(design: Design, taps: bool = False) -> str:
    """`emit(design)`, which takes seconds, from the cache if it can."""

    def build(folder: Path) -> None:
        (folder / "core.v").write_text(emission.emit(design, taps=taps))

    key = [design.params, design.banks.staged(), taps, _generator_version()]
    return (cached_build("verilog", key, build) / "core.v").read_text()


def generic_design(params: Params) -> Design:
    """The core for `params` with nothing of an image in it, so that one compiled simulator serves all."""
    kept = {name: getattr(params, name) for name in OPTIONS if name not in _LOADABLE}
    return Design.of(Params(**kept))


@functools.cache
def _generator_version() -> str:
    folders = (Path(str(package.__file__)).parent for package in (latticeseg, latticeseg_hdl))
    files = sorted(file for folder in folders for file in folder.rglob("*") if file.suffix in (".py", ".txt"))
    versions = map(importlib.metadata.version, ("amaranth", "latticeseg"))
    return digest([*(file.read_bytes() for file in files), *versions])
