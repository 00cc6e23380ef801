"""Writing the folder's files."""

import importlib.metadata
from pathlib import Path
from typing import Any

import jinja2
from amaranth.lib.wiring import In

from latticeseg.fixed.formats import NAT_FRACTION
from latticeseg.fixed.model import FixedModel
from latticeseg.fixed.objects import RECORD, RecordFlag
from latticeseg.picture import shading
from latticeseg_hdl import timing
from latticeseg_hdl.design import Design
from latticeseg_hdl.lattice.table import entry_words
from latticeseg_hdl.lib.axi_lite import ADDRESS_BITS
from latticeseg_hdl.ports import input_format, output_format
from latticeseg_hdl.verilog import emission
from latticeseg_hdl.verilog.modules import to_ascii
from latticeseg_tools.export.datasheet import port_groups, register_rows, small_frames
from latticeseg_tools.export.quoting import c_string, markdown
from latticeseg_tools.export.recipe import Recipe
from latticeseg_tools.export.vectors import Step, Vectors

_TEMPLATES = {".core": "fusesoc.core", ".md": "datasheet.md", "_tb.v": "bench.v", "_litex.py": "litex.py"}
_CONSTRAINTS = {".xdc": "camera.xdc", ".sdc": "camera.sdc"}
_DRIVERS = {".h": "header.h", ".py": "driver.py"}


def write_folder(recipe: Recipe, folder: Path) -> list[str]:
    """Fill an empty folder, the same on every run, and return the names of its files."""
    design, name = recipe.design(), recipe.name
    vectors = Vectors(design)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"ascii": to_ascii, "c_string": c_string, "markdown": markdown, "python": ascii}
    top = emission.Top(design)
    facts = _facts(design, recipe, top) | {"vectors": vectors}
    templates = _TEMPLATES | (_DRIVERS if design.params.control else {})
    templates |= _CONSTRAINTS if design.params.camera else {}
    texts = {
        ".v": emission.emit_top(top, name),
        "_stimulus.hex": "".join(f"{line}\n" for line in vectors.stimulus),
        "_expected.hex": "".join(f"{line}\n" for line in vectors.expected),
        **{end: environment.get_template(f"{file}.jinja").render(facts) for end, file in templates.items()},
    }
    if design.params.objects:
        texts["_records.hex"] = "".join(f"{line}\n" for line in vectors.records)
    if design.params.control and (table := design.banks.rams.get("table")):
        texts["_table.inc"] = "".join(f"{word:#x},\n" for word in table.content.words)
    for end, text in texts.items():
        (folder / f"{name}{end}").write_bytes(text.encode())
    recipe.save(folder)
    return sorted(path.name for path in folder.iterdir())


def _facts(design: Design, recipe: Recipe, top: emission.Top) -> dict[str, Any]:
    """What the templates can name."""
    params = design.params
    registers = design.registers if params.control else []
    members = top.signature.members
    ports = {name: (member.flow is In, member.shape) for name, member in members.items()}
    return {
        "name": recipe.name,
        "version": importlib.metadata.version("latticeseg"),
        "design": design,
        "params": params,
        "formats": design.formats,
        "model": FixedModel.quantize(design.model, design.formats).to_float(design.formats),
        "labels": design.model.label_numbers(bool(params.reject)),
        "names": (design.model.names or ("",) * params.classes) + ("rejected",) * bool(params.reject),
        "entry_words": entry_words(design.formats),
        "scale": recipe.model and recipe.model.scale,
        "nat": 2**NAT_FRACTION,
        "field": shading,
        "rams": design.banks.rams,
        "timing": timing,
        "ports": ports,
        "port_groups": port_groups(ports),
        "input": input_format(params),
        "output": output_format(params),
        "address_bits": ADDRESS_BITS,
        "registers": registers,
        "register_rows": register_rows(registers),
        "by_name": {register.name: register for register in registers},
        "Step": Step,
        "record": RECORD,
        "RecordFlag": RecordFlag,
        "small_frames": small_frames(design),
    }
