"""The register table: what every core has, and then its datapath's banks."""

import dataclasses
import math
from collections.abc import Iterator

from latticeseg.fixed.formats import NAT_FRACTION, REJECT_BITS
from latticeseg.params import Spec
from latticeseg.picture.pixel_formats import WORD_BYTES
from latticeseg_hdl.control.registers import SIZE_BITS, STREAM_ERRORS, Access, Field, Register, RegisterMap

IDENTITY = int.from_bytes(b"LSEG")
VERSION = 2
ERRORS = (
    *STREAM_ERRORS,
    Field("bad_settings", 1, "a commit was refused: a setting was out of range"),
    Field("overflow", 1, "the camera's FIFO was full and lost pixels"),
)
_INTERRUPTS = (Field("frame_done", 1, "a frame was finished"), Field("error", 1, "an error was flagged"))
_CONTROL = (
    Field("enable", 1, "take frames; when cleared, the present frame is finished first"),
    Field("freeze", 1, "hold the class model of a core that adapts"),
)
_COMMIT = (
    Field("apply", 1, "use all settings from the next start of frame; writing a setting withdraws it"),
    Field("keep_model", 1, "leave the adapted means in place"),
)
_STATUS = (Field("busy", 1, "a frame is in flight"), Field("pending", 1, "a commit waits for its frame"))
_BUILD = {"classes": 5, "lanes": 4, "stages": 9, "channels": 5, "regularize": 6}
_WIDTHS = {"pixel_bits": 4, "activation_bits": 4, "cost_bits": 4, "mean_fraction_bits": 4}
_LIMITS = {"max_width": SIZE_BITS, "max_height": SIZE_BITS}
_COSTS = {"table_bits": 4, "coarse": 4, "reject": REJECT_BITS}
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
    **{name: (name, True) for name in ("statistics", "adapt", "palette", "camera", "robust")},
    "shading": ("shading", "fit"),
    "colour_table": ("pricing", "colours"),
    "cost_input": ("pricing", "input"),
    **{name: (name, True) for name in ("objects", "overlay", "line_scan")},
    "four_connected": ("connectivity", 4),
    "dvp": ("camera_bus", "dvp"),
    **{name: ("pixel_format", name) for name in WORD_BYTES},
    **{name: ("method", name) for name in ("multiscan", "pyramid")},
}
"""The option and value that each bit of `features` stands for."""


def register_table(spec: Spec, banks: RegisterMap) -> list[Register]:
    """By address. Other addresses read as 0 and ignore writes."""
    return sorted([*_identity(spec), *_housekeeping(), *banks], key=lambda register: register.address)


def _flags(
    name: str, address: int, access: Access, help: str, fields: tuple[Field, ...], **reset: int
) -> Register:
    register = Register(name, address, access, sum(field.bits for field in fields), help, fields=fields)
    return dataclasses.replace(register, reset=register.pack(**reset))


def _identity(spec: Spec) -> Iterator[Register]:
    yield Register("identity", 0x00, Access.CONSTANT, 32, "LSEG in ASCII", IDENTITY)
    yield Register("version", 0x04, Access.CONSTANT, 8, "version of this register map", VERSION)
    built = vars(spec) | {"reject": math.ceil(spec.reject * 2**NAT_FRACTION)}
    for name, address, sizes in (
        ("build", 0x08, _BUILD),
        ("widths", 0x0C, _WIDTHS),
        ("limits", 0x10, _LIMITS),
        ("costs", 0x18, _COSTS),
    ):
        fields = tuple(Field(option, bits, f"the option {option}") for option, bits in sizes.items())
        values = {option: built[option] for option in sizes}
        yield _flags(name, address, Access.CONSTANT, "build parameters", fields, **values)
    fields = tuple(
        Field(name, 1, f"built with {option} = {value}") for name, (option, value) in FEATURES.items()
    )
    present = {name: int(getattr(spec, option) == value) for name, (option, value) in FEATURES.items()}
    yield _flags("features", 0x14, Access.CONSTANT, "build options", fields, **present)


def _housekeeping() -> Iterator[Register]:
    yield _flags("control", 0x20, Access.CONTROL, "run control", _CONTROL, enable=1)
    yield _flags("commit", 0x24, Access.COMMAND, "makes the settings take effect together", _COMMIT)
    yield _flags("status", 0x28, Access.STATUS, "what the core is doing", _STATUS)
    yield _flags("errors", 0x2C, Access.FLAGS, "what went wrong", ERRORS)
    yield _flags("interrupts", 0x30, Access.FLAGS, "events", _INTERRUPTS)
    yield _flags("interrupt_enable", 0x34, Access.CONTROL, "the events that raise irq", _INTERRUPTS)
    yield Register("frame_count", 0x38, Access.STATUS, 32, "frames finished since reset")
    yield Register("abort", 0x3C, Access.COMMAND, 1, "1 gives up the frame whose input is under way")
