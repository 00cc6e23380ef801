"""The registers of each block that has settings or results."""

from collections.abc import Iterator, Sequence

from amaranth.lib import data

from latticeseg.fixed.adaptation import SHIFT_BITS, Adaptation
from latticeseg.fixed.coarse import sure_cost
from latticeseg.fixed.formats import GAIN_BITS, GAIN_FRACTION, NAT_FRACTION, PASS_BITS, REJECT_BITS, Formats
from latticeseg.fixed.model import FixedModel
from latticeseg.fixed.shading import Grid
from latticeseg.lattice.model import ClassModel
from latticeseg.lattice.stopping import StopRule
from latticeseg.methods.levels import SURE_NATS
from latticeseg.picture import shading as nodes
from latticeseg_hdl.control.registers import Access, Bank, Ram, Register, wide
from latticeseg_hdl.lattice import layouts
from latticeseg_hdl.lattice.adaptation import adaptation
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lattice.grid import LEAST_CELL_BITS, GridLimits, grid_content, grid_settings
from latticeseg_hdl.lattice.statistics import areas
from latticeseg_hdl.lattice.table import table_content


def _setting(name: str, address: int, bits: int, help: str, value: int) -> Register:
    return Register(name, address, Access.SETTING, bits, help, value, path=(name,))


def _bounded(
    name: str, address: int, help: str, value: int, most: int, *path: str, least: int = 1
) -> Register:
    # A whole word, so that a value out of range is refused and does not wrap into range.
    help, legal = f"{help}, {least} to {most}", range(least, most + 1)
    return Register(name, address, Access.SETTING, 32, help, value, path=path, legal=legal)


def size(geometry: Geometry, width: int, height: int) -> Bank:
    registers = [
        _bounded("width", 0x40, "pixels in a line", width, geometry.max_width, "width"),
        _bounded("height", 0x44, "lines in a frame", height, geometry.max_height, "height"),
    ]
    return Bank(layouts.size(geometry), registers)


def delta(formats: Formats) -> Bank:
    register = _bounded("delta", 0x48, f"δ × {formats.one}", formats.delta, formats.one)
    return Bank(formats.activation_bits, [register])


def gain(formats: Formats) -> Bank:
    unit = 2 ** (GAIN_FRACTION - NAT_FRACTION) * formats.smoothness / formats.full_scale_nats
    help = f"sets the smoothness: {unit:.6g} / smoothness"
    return Bank.of(Register("gain", 0x4C, Access.SETTING, GAIN_BITS, help, formats.gain))


def edge_threshold(formats: Formats) -> Bank:
    help, value = "least |gx| + |gy| of an edge, over the summed channels", formats.edge_threshold
    return Bank.of(Register("edge_threshold", 0x50, Access.SETTING, formats.gradient_bits, help, value))


def adaptation_rule(formats: Formats, rule: Adaptation) -> Bank:
    rows = (
        ("adapt_shift", "shift", SHIFT_BITS, "a frame moves a mean 2^-shift of the way"),
        (
            "adapt_limit",
            "limit",
            formats.mean_bits,
            f"a mean's farthest drift × {2**formats.mean_fraction_bits}",
        ),
        ("adapt_frozen", "frozen", formats.model_classes, "a bit for each class that does not adapt"),
    )
    registers = [
        Register(name, 0x54 + 4 * n, Access.SETTING, bits, help, getattr(rule, field), path=(field,))
        for n, (name, field, bits, help) in enumerate(rows)
    ]
    return Bank(adaptation(formats), registers)


def reject(formats: Formats) -> Bank:
    help, value = f"nats of misfit that reject a pixel × {2**NAT_FRACTION}", formats.reject * 2**NAT_FRACTION
    return Bank.of(Register("reject", 0x70, Access.SETTING, REJECT_BITS, help, round(value)))


def sure(formats: Formats) -> Bank:
    help = f"the cost of {SURE_NATS} nats, from which a pixel does not start as its coarse cell"
    return Bank.of(
        Register("sure", 0x74, Access.SETTING, formats.cost_bits, help, sure_cost(SURE_NATS, formats))
    )


def labels(pixels: Sequence[int], bits: int) -> Bank:
    help = "the class's label" if bits == 8 else "the class's colour: G, B and R from the lowest byte"
    registers = [
        Register(f"label_{k}", 0xC0 + 4 * k, Access.SETTING, bits, help, pixel, path=(k,))
        for k, pixel in enumerate(pixels)
    ]
    return Bank(data.ArrayLayout(bits, len(pixels)), registers)


def colour_table(formats: Formats, model: ClassModel) -> Ram:
    return Ram.of("table", 0xB8, table_content(formats, model), "a word of the colour table")


def stop_rule(formats: Formats, geometry: Geometry, rule: StopRule) -> Bank:
    bits = layouts.energy_bits(formats, geometry)
    energy = min(int(rule.threshold * formats.one**2), 2**bits - 1)
    registers = [
        *wide("stop_energy", 0x60, Access.SETTING, bits, "energy that stops", energy, ("energy",)),
        _setting("patience", 0x68, PASS_BITS, "passes with no new lowest energy that stop", rule.patience),
        _setting("max_passes", 0x6C, PASS_BITS, "most passes over a frame", rule.max_passes),
    ]
    return Bank(layouts.stop_rule(formats, geometry), registers)


def shading(formats: Formats, geometry: Geometry, grid: Grid) -> Bank:
    limits, (rows, columns) = GridLimits.of(geometry), grid.gains.shape
    cell, level = "log2 of the pixels from node to node", "what the ground becomes"
    registers = [
        _bounded("shading_columns", 0xA0, "nodes in a row of the grid", columns, limits.columns, "columns"),
        _bounded("shading_rows", 0xA4, "rows of the grid", rows, limits.rows, "rows"),
        _bounded(
            "shading_cell", 0xA8, cell, grid.cell_bits, limits.cell_bits, "cell_bits", least=LEAST_CELL_BITS
        ),
        Register(
            "shading_level", 0xAC, Access.SETTING, formats.pixel_bits, level, grid.level, path=("level",)
        ),
    ]
    return Bank(grid_settings(formats, limits), registers)


def shading_nodes(formats: Formats, geometry: Geometry, grid: Grid) -> Ram:
    help = (
        f"a node: ground × {2**nodes.GROUND_FRACTION} from bit {nodes.GAIN_BITS},"
        f" and below it gain × {2**nodes.GAIN_FRACTION}"
    )
    return Ram.of("shading", 0xB0, grid_content(formats, GridLimits.of(geometry), grid), help)


def class_model(formats: Formats, model: FixedModel) -> Bank:
    formats = formats.modelled
    return Bank(layouts.class_model(formats), list(_classes("", 0x100, Access.SETTING, formats, model)))


def live_model(formats: Formats) -> Bank:
    formats = formats.modelled
    return Bank(layouts.class_model(formats), list(_classes("live_", 0x400, Access.STATUS, formats, None)))


def _classes(
    prefix: str, base: int, access: Access, formats: Formats, model: FixedModel | None
) -> Iterator[Register]:
    rows = (
        ("mean", 0, formats.mean_bits, f"mean × {2**formats.mean_fraction_bits}"),
        ("scale", 12, formats.scale_bits, f"{2**formats.scale_bits} / (σ√2)"),
    )
    for k in range(formats.classes):
        for word, offset, bits, help in rows:
            for c in range(formats.channels):
                value = int(getattr(model, f"{word}s")[k, c]) if model else 0
                name, address = f"{prefix}{word}_{k}_{c}", base + 0x20 * k + offset + 4 * c
                yield Register(name, address, access, bits, help, value, path=(k, f"{word}s", c))
        help, value = f"{2**NAT_FRACTION} × the sum of ln σ", int(model.offsets[k]) if model else 0
        name, address = f"{prefix}offset_{k}", base + 0x20 * k + 24
        yield Register(name, address, access, formats.offset_bits, help, value, path=(k, "offset"))


def energy(formats: Formats, geometry: Geometry) -> Bank:
    bits, help = (
        layouts.energy_bits(formats, geometry),
        f"the last iteration's energy (Eq. 1) × {formats.one**2}",
    )
    return Bank(bits, list(wide("energy", 0x80, Access.STATUS, bits, help)))


def passes() -> Bank:
    return Bank.of(Register("passes", 0x88, Access.STATUS, PASS_BITS, "passes that the last frame took"))


def counts(formats: Formats, geometry: Geometry) -> Bank:
    bits, help = geometry.count_bits, "the class's pixels in the output"
    registers = [
        Register(f"count_{k}", 0x800 + 0x40 * k, Access.STATUS, bits, help, path=(k,))
        for k in range(formats.classes)
    ]
    return Bank(areas(formats, geometry), registers)


def statistics(formats: Formats, geometry: Geometry) -> Bank:
    formats, registers, status, bits = formats.modelled, [], Access.STATUS, geometry.count_bits
    rows = (("fit_sum", "sums", 8, 1, "their sum of levels"), ("fit_squares", "squares", 32, 2, "of squares"))
    for k in range(formats.classes):
        base, help = 0x800 + 0x40 * k, "the pixels that the class is fitted to"
        registers.append(Register(f"fit_count_{k}", base + 4, status, bits, help, path=(k, "count")))
        for word, field, offset, power, help in rows:
            for c in range(formats.channels):
                name, width = f"{word}_{k}_{c}", bits + power * formats.pixel_bits
                registers += wide(name, base + offset + 8 * c, status, width, help, path=(k, field, c))
    return Bank(layouts.statistics(formats, geometry), registers)
