"""A test as a list of plain actions, which every simulator can carry out, and what one then saw."""

import dataclasses

import numpy as np

from latticeseg_sim.stimulus.vectors import Beats


@dataclasses.dataclass(frozen=True, eq=False)
class Send:
    """Queue input beats. Only CXXRTL heeds `not_before`, which counts clocks from now."""

    beats: Beats
    not_before: np.ndarray | int = 0


@dataclasses.dataclass(frozen=True)
class Await:
    """Wait until every queued beat is taken, and so many beats and records are out since the last reset."""

    outputs: int
    records: int = 0


@dataclasses.dataclass(frozen=True)
class Idle:
    cycles: int


@dataclasses.dataclass(frozen=True)
class Write:
    address: int
    value: int
    strobes: int = 0b1111


@dataclasses.dataclass(frozen=True)
class Read:
    """Read a register that must hold `value`. With `poll`, read until it does."""

    name: str
    address: int
    value: int
    poll: bool = False
    mask: int = 2**32 - 1


@dataclasses.dataclass(frozen=True)
class Interrupt:
    """Look at `irq`, which must be `value`."""

    value: int
    name: str = "irq"


@dataclasses.dataclass(frozen=True)
class Reset:
    pass


Action = Send | Await | Idle | Write | Read | Interrupt | Reset


@dataclasses.dataclass(frozen=True, eq=False)
class Script:
    """`pauses` has a repeating pattern of the clocks in which a channel moves, for any of `channels`."""

    actions: list[Action]
    pauses: dict[str, np.ndarray]
    patience: int
    """The clocks without progress that count as a hang."""
    camera_period: int | None = None
    """Picoseconds. With it, the input is a camera's pins: `user` is vsync, and `last` is DE."""


CHANNELS = ("input", "output", "aw", "w", "b", "ar", "r")


def channels(objects: bool) -> tuple[str, ...]:
    return CHANNELS + ("objects",) * objects


@dataclasses.dataclass(eq=False)
class Observation:
    """`outputs` and `records` have the beats of each stretch between resets.

    `values` has each look's clock and result.
    """

    outputs: list[Beats] = dataclasses.field(default_factory=list)
    records: list[Beats] = dataclasses.field(default_factory=list)
    values: list[tuple[int, int]] = dataclasses.field(default_factory=list)
    faults: list[str] = dataclasses.field(default_factory=list)
    """Broken rules of the ports, and unknown values."""
    hang: str | None = None
    input_cycles: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(0, int))
    output_cycles: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(0, int))
    input_waits: int = 0
    """Clocks with tvalid high and tready low."""
    output_waits: int = 0
    send_cycles: list[int] = dataclasses.field(default_factory=list)
    """Under CXXRTL, the clock of each `Send`."""
