"""The register table, from which the gateware, the drivers and the datasheet are all made."""

import dataclasses
import enum
from collections.abc import Iterator

from latticeseg.fixed.formats import GAIN_BITS, GAIN_FRACTION, NAT_FRACTION, PASS_BITS, Formats
from latticeseg.fixed.model import FixedModel
from latticeseg.lattice.model import ClassModel
from latticeseg.lattice.stopping import StopRule
from latticeseg.params import Params
from latticeseg_hdl.design import Design, reestimates

IDENTITY = int.from_bytes(b"LSEG")
VERSION = 1
SIZE_BITS = 16


class Access(enum.Enum):
    CONSTANT = "read only, fixed at build"
    STATUS = "read only"
    CONTROL = "read and write, acts at once"
    SETTING = "read and write, acts after a commit"
    FLAGS = "read, write 1 to clear"
    COMMAND = "write only, reads as 0"


@dataclasses.dataclass(frozen=True)
class Field:
    name: str
    bits: int
    help: str


@dataclasses.dataclass(frozen=True)
class Register:
    """`fields` lie side by side from bit 0. A register without them is one number."""

    name: str
    address: int
    access: Access
    bits: int
    help: str
    reset: int = 0
    fields: tuple[Field, ...] = ()

    def offset(self, field: str) -> int:
        index = [each.name for each in self.fields].index(field)
        return sum(each.bits for each in self.fields[:index])

    def pack(self, **values: int) -> int:
        return sum(value << self.offset(field) for field, value in values.items())

    def unpack(self, word: int) -> dict[str, int]:
        return {field.name: word >> self.offset(field.name) & (2**field.bits - 1) for field in self.fields}


STREAM_ERRORS = (
    Field("short_line", 1, "tlast came early; the rest of the line was filled with zeros"),
    Field("long_line", 1, "tlast came late; the extra beats were dropped"),
    Field("early_start", 1, "a start of frame came early; the old frame was finished with zeros"),
    Field("missing_start", 1, "beats came outside a frame and were dropped"),
)
ERRORS = (
    *STREAM_ERRORS,
    Field("bad_settings", 1, "a commit was refused: the size or delta was out of range"),
    Field("overflow", 1, "the camera's FIFO was full and lost pixels"),
)
_INTERRUPTS = (Field("frame_done", 1, "a frame was finished"), Field("error", 1, "an error was flagged"))
_CONTROL = (
    Field("enable", 1, "take frames; when cleared, the present frame is finished first"),
    Field("freeze", 1, "hold the class model of a core that adapts"),
)
_COMMIT = (
    Field("apply", 1, "use all settings from the next start of frame; writing a setting withdraws it"),
    Field("keep_model", 1, "leave an adapted class model in place"),
)
_STATUS = (Field("busy", 1, "a frame is in flight"), Field("pending", 1, "a commit waits for its frame"))

_BUILD = {"classes": 5, "lanes": 4, "stages": 9, "channels": 2, "regularize": 6}
_WIDTHS = {"pixel_bits": 4, "activation_bits": 4, "cost_bits": 4, "mean_fraction_bits": 4}
_LIMITS = {"max_width": SIZE_BITS, "max_height": SIZE_BITS}
FEATURES = {
    "frame_core": ("core", "frame"),
    "regularizer_core": ("core", "regularizer"),
    "mrf": ("method", "mrf"),
    "boundary": ("method", "boundary"),
    "paper_weights": ("weights", "paper"),
    "normalize": ("update", "normalize"),
    "spherical": ("variance", "spherical"),
    "frame_tlast": ("tlast", "frame"),
    "packet_tlast": ("tlast", "packet"),
    **{name: (name, True) for name in ("statistics", "adapt", "palette", "camera")},
}
"""The option and value that each bit of `features` stands for."""


def settings(params: Params, width: int, height: int, model: ClassModel) -> dict[str, int]:
    """The value of every setting register, for frames of this size and this class model."""
    return {register.name: register.reset for register in _settings(params, width, height, model)}


def register_table(design: Design) -> list[Register]:
    """The registers that this design has, by address. Other addresses read as 0 and ignore writes."""
    params = design.params
    registers = [
        *_identity(params),
        *_housekeeping(),
        *_settings(params, design.width, design.height, design.model),
        *_results(design.formats),
    ]
    return sorted(registers, key=lambda register: register.address)


def _flags(
    name: str, address: int, access: Access, help: str, fields: tuple[Field, ...], **reset: int
) -> Register:
    register = Register(name, address, access, sum(field.bits for field in fields), help, fields=fields)
    return dataclasses.replace(register, reset=register.pack(**reset))


def _wide(
    name: str, address: int, access: Access, bits: int, help: str, reset: int = 0
) -> Iterator[Register]:
    yield Register(f"{name}_lo", address, access, min(bits, 32), f"{help}: low word", reset % 2**32)
    yield Register(f"{name}_hi", address + 4, access, max(bits - 32, 1), f"{help}: high word", reset >> 32)


def _identity(params: Params) -> Iterator[Register]:
    yield Register("identity", 0x00, Access.CONSTANT, 32, "LSEG in ASCII", IDENTITY)
    yield Register("version", 0x04, Access.CONSTANT, 8, "version of this register map", VERSION)
    for name, address, sizes in (
        ("build", 0x08, _BUILD),
        ("widths", 0x0C, _WIDTHS),
        ("limits", 0x10, _LIMITS),
    ):
        fields = tuple(Field(option, bits, f"the option {option}") for option, bits in sizes.items())
        values = {option: getattr(params, option) for option in sizes}
        yield _flags(name, address, Access.CONSTANT, "build parameters", fields, **values)
    fields = tuple(
        Field(name, 1, f"built with {option} = {value}") for name, (option, value) in FEATURES.items()
    )
    present = {name: int(getattr(params, option) == value) for name, (option, value) in FEATURES.items()}
    yield _flags("features", 0x14, Access.CONSTANT, "build options", fields, **present)


def _housekeeping() -> Iterator[Register]:
    yield _flags("control", 0x20, Access.CONTROL, "run control", _CONTROL, enable=1)
    yield _flags("commit", 0x24, Access.COMMAND, "makes the settings take effect together", _COMMIT)
    yield _flags("status", 0x28, Access.STATUS, "what the core is doing", _STATUS)
    yield _flags("errors", 0x2C, Access.FLAGS, "what went wrong", ERRORS)
    yield _flags("interrupts", 0x30, Access.FLAGS, "events", _INTERRUPTS)
    yield _flags("interrupt_enable", 0x34, Access.CONTROL, "the events that raise irq", _INTERRUPTS)
    yield Register("frame_count", 0x38, Access.STATUS, 32, "frames finished since reset")


def _settings(params: Params, width: int, height: int, model: ClassModel) -> Iterator[Register]:
    formats = Formats(params)

    def setting(name: str, address: int, bits: int, help: str, value: int) -> Register:
        return Register(name, address, Access.SETTING, bits, help, value)

    # Whole words, so that a value out of range is refused and does not wrap into range.
    yield setting("width", 0x40, 32, f"pixels in a line, 1 to {params.max_width}", width)
    yield setting("height", 0x44, 32, f"lines in a frame, 1 to {params.max_height}", height)
    if params.core == "regularizer":
        return
    yield setting("delta", 0x48, 32, f"δ × {formats.one}, 1 to {formats.one}", formats.delta)
    if params.data_term:
        unit = 2 ** (GAIN_FRACTION - NAT_FRACTION) * params.smoothness / formats.full_scale_nats
        yield setting("gain", 0x4C, GAIN_BITS, f"sets the smoothness: {unit:.6g} / smoothness", formats.gain)
    if params.method == "boundary":
        help = "least |gx| + |gy| of an edge, over the summed channels"
        yield setting("edge_threshold", 0x50, formats.gradient_bits, help, formats.edge_threshold)
    if params.core == "frame":
        rule = StopRule.of(params, width * height)
        threshold = min(int(rule.threshold * formats.one**2), 2**formats.energy_bits - 1)
        yield from _wide(
            "stop_energy", 0x60, Access.SETTING, formats.energy_bits, "energy that stops", threshold
        )
        yield setting(
            "patience", 0x68, PASS_BITS, "passes with no new lowest energy that stop", rule.patience
        )
        yield setting("max_passes", 0x6C, PASS_BITS, "most passes over a frame", rule.max_passes)
    yield from _class_model("", 0x100, Access.SETTING, formats, FixedModel.quantize(model, formats))


def _class_model(
    prefix: str, base: int, access: Access, formats: Formats, model: FixedModel | None = None
) -> Iterator[Register]:
    params = formats.params
    for k in range(params.classes):
        address = base + 0x20 * k
        for c in range(params.channels):
            mean, scale = (int(model.means[k, c]), int(model.scales[k, c])) if model else (0, 0)
            help = f"mean × {2**params.mean_fraction_bits}"
            yield Register(f"{prefix}mean_{k}_{c}", address + 4 * c, access, formats.mean_bits, help, mean)
            help = f"{2**formats.scale_bits} / (σ√2)"
            yield Register(
                f"{prefix}scale_{k}_{c}", address + 12 + 4 * c, access, formats.scale_bits, help, scale
            )
        help, offset = f"{2**NAT_FRACTION} × the sum of ln σ", int(model.offsets[k]) if model else 0
        yield Register(f"{prefix}offset_{k}", address + 24, access, formats.offset_bits, help, offset)


def _results(formats: Formats) -> Iterator[Register]:
    params = formats.params
    if params.statistics or params.core == "frame":
        help = f"the last iteration's energy (Eq. 1) × {formats.one**2}"
        yield from _wide("energy", 0x80, Access.STATUS, formats.energy_bits, help)
    if params.core == "frame":
        yield Register("passes", 0x88, Access.STATUS, PASS_BITS, "passes that the last frame took")
    if reestimates(params):
        yield from _class_model("live_", 0x400, Access.STATUS, formats)
    if not params.statistics:
        return
    for k in range(params.classes):
        address = 0x800 + 0x40 * k
        yield Register(f"count_{k}", address, Access.STATUS, formats.count_bits, "the class's pixels")
        for c in range(params.channels):
            bits = formats.count_bits + params.pixel_bits
            yield from _wide(f"sum_{k}_{c}", address + 8 + 8 * c, Access.STATUS, bits, "sum of levels")
            bits += params.pixel_bits
            yield from _wide(f"squares_{k}_{c}", address + 32 + 8 * c, Access.STATUS, bits, "sum of squares")
