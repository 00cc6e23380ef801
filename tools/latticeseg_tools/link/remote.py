"""A core at the far end of a link."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg._support.options import AUTO
from latticeseg.fixed.formats import NAT_FRACTION
from latticeseg.fixed.objects import RECORD
from latticeseg.params import Params
from latticeseg_hdl.control.registers import Register
from latticeseg_hdl.control.table import FEATURES, IDENTITY, VERSION
from latticeseg_hdl.design import Design
from latticeseg_hdl.link.protocol import COMMAND, COMMAND_BYTES, WORD_BYTES, Operation, packed_label_bits
from latticeseg_hdl.ports import input_format
from latticeseg_hdl.timing import line_beats
from latticeseg_sim.stimulus.vectors import pack
from latticeseg_tools.link.channel import Channel
from latticeseg_tools.link.records import separated

_FEATURES_OFF = {
    "core": "stream",
    "method": "csnn",
    "weights": "potts",
    "update": "clamp",
    "variance": "diagonal",
    "tlast": "line",
    "shading": "off",
    "pricing": "gaussians",
    "connectivity": 8,
    "camera_bus": "pixel",
    "pixel_format": "native",
}
"""What an option is when none of its feature bits is set; a switch is then off."""


class RemoteCore:
    """`built` holds the options that the core was built with, and `registers` its register table.

    After `process`, `records` has the frame's, if the core has objects.
    """

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.registers = _by_name(Design.of(Params()))
        self.built = self._read_build()
        design = Design.of(Params(**self.built))
        self.registers, self._labels = _by_name(design), np.arange(design.formats.classes, dtype=np.uint8)
        self.records = np.zeros(0, RECORD)

    def read(self, *names: str) -> list[int]:
        commands = b"".join(_command(Operation.READ, self.registers[name].address) for name in names)
        return np.frombuffer(self._channel.exchange(commands, WORD_BYTES * len(names)), "<u4").tolist()

    def write(self, values: Mapping[str, int] | Iterable[tuple[str, int]]) -> None:
        """Write registers, in the order given."""
        commands = (
            _command(Operation.WRITE, self.registers[name].address) + value.to_bytes(WORD_BYTES, "little")
            for name, value in (values.items() if isinstance(values, Mapping) else values)
        )
        self._channel.exchange(b"".join(commands), 0)

    def params(self, options: Mapping[str, Any]) -> Params:
        """The core's options with `options`, which may not contradict them.

        A core with shading can also do without, so there that option stays as it is given. One with
        `reject` takes any level of it.
        """
        fixed = {name: value for name, value in self.built.items() if (name, value) != ("shading", "fit")}
        if fixed["reject"] and options.get("reject"):
            del fixed["reject"]
        for name, built in fixed.items():
            wanted = options.get(name, built)
            if wanted not in (built, AUTO):
                raise LatticesegError(
                    f"the board's core has {name} {built}, not {wanted}; leave it out, or build again"
                )
        return Params(**{**options, **fixed})

    def configure(self, design: Design) -> None:
        """Commit the design's size, classes, field and other settings. Errors then light the fault LED."""
        if design.kind.shaded and self.built["shading"] == "off":
            raise LatticesegError("the board's core cannot even the light; build again with --shading fit")
        self.params({name: getattr(design.params, name) for name in ("classes", "pricing", "reject")})
        design = dataclasses.replace(design, params=design.params.replace(shading=self.built["shading"]))
        # The wire has only enough bits for the classes' indices, so they are numbered at this end.
        self._labels = np.array(design.model.label_numbers(bool(design.params.reject)), np.uint8)
        indices = {f"label_{k}": k for k in range(len(self._labels))}
        settings = [(name, indices.get(name, value)) for name, value in design.banks.writes()]
        interrupts, commit = self.registers["interrupt_enable"], self.registers["commit"]
        last = [(interrupts.name, interrupts.pack(error=1)), (commit.name, commit.pack(apply=1))]
        self.write([*settings, *last])

    def process(self, pixels: np.ndarray, progress: Callable[[int, int], None] | None = None) -> np.ndarray:
        """The labels of a frame of the committed size."""
        params, (height, width) = Params(**self.built), pixels.shape[:2]
        across, bits = line_beats(params, width), packed_label_bits(params)
        beats = pack(pixels, input_format(params), params.tlast == "packet")
        commands = b"".join(
            _command(Operation.BEATS, across - 1, user=line.user[0], last=line.last[-1]) + line.data.tobytes()
            for line in (beats[start : start + across] for start in range(0, len(beats), across))
        )
        # The board fills up a byte at each tlast.
        runs = height if params.tlast == "line" else 1
        run_labels = len(beats) * params.lanes // runs
        size = runs * -(-run_labels * bits // 8)
        packed = self._channel.exchange(commands, size, progress)
        if params.objects:
            packed, self.records = separated(packed, size, functools.partial(self._channel.exchange, b""))
            self.records["label"][:-1] = self._labels.take(self.records["label"][:-1], mode="clip")
        slots = (
            np.frombuffer(packed, np.uint8)[:, None] >> np.arange(0, 8, bits, dtype=np.uint8) & 2**bits - 1
        )
        classes = slots.reshape(runs, -1)[:, :run_labels].reshape(height, -1)[:, :width]
        return self._labels.take(classes, mode="clip")

    def errors(self) -> list[str]:
        """The error flags that are set."""
        return [name for name, raised in self._read_fields("errors").items() if raised]

    def _read_fields(self, *names: str) -> dict[str, int]:
        words = zip(names, self.read(*names), strict=True)
        return {
            field: value for name, word in words for field, value in self.registers[name].unpack(word).items()
        }

    def _read_build(self) -> dict[str, Any]:
        identity, version = self.read("identity", "version")
        if (identity, version) != (IDENTITY, VERSION):
            raise LatticesegError(
                f"the board's core is {identity:#010x} version {version}, and this program knows"
                f" {IDENTITY:#010x} version {VERSION}; build and load its bitstream again"
            )
        built: dict[str, Any] = self._read_fields("build", "widths", "limits", "costs", "features")
        built["reject"] /= 2**NAT_FRACTION
        present = [FEATURES[name] for name in FEATURES if built.pop(name)]
        absent = {option: _FEATURES_OFF.get(option, False) for option, _ in FEATURES.values()}
        return built | absent | dict(present) | {"control": True}


def _by_name(design: Design) -> dict[str, Register]:
    return {register.name: register for register in design.registers}


def _command(operation: Operation, argument: int, **flags: bool) -> bytes:
    fields = {"operation": operation, "argument": argument} | {name: int(on) for name, on in flags.items()}
    return COMMAND.const(fields).as_bits().to_bytes(COMMAND_BYTES, "little")
