"""Dataclass fields that carry their own help text and legal values."""

import dataclasses
import numbers
from typing import Any, Literal

import numpy as np

from latticeseg._support.errors import LatticesegError

Auto = Literal["auto"]
AUTO: Auto = "auto"
"""The value of an option that is left for latticeseg to choose."""


@dataclasses.dataclass(frozen=True)
class Option:
    """What the command line, config files and validation know about one parameter."""

    group: str
    help: str
    choices: tuple[Any, ...] = ()
    bounds: tuple[float, float] | None = None
    auto: bool = False

    def checked(self, name: str, kind: Any, value: Any) -> Any:
        """Return `value` as a plain `kind`, or raise an error that states the legal values."""
        if self.auto and isinstance(value, str) and value == AUTO:
            return AUTO
        accepted: Any = {int: numbers.Integral, float: numbers.Real, bool: bool | np.bool_}.get(kind, kind)
        if (
            isinstance(value, accepted)
            and isinstance(value, bool | np.bool_) == (kind is bool)
            and (not self.choices or value in self.choices)
            and (not self.bounds or self.bounds[0] <= value <= self.bounds[1])
        ):
            return kind(value)
        raise LatticesegError(f"{name} must be {self.legal(kind)}, not {value!r}")

    def legal(self, kind: Any) -> str:
        """The legal values, in words."""
        if self.choices:
            text = "one of " + ", ".join(map(str, self.choices))
        elif self.bounds:
            noun = "a whole number" if kind is int else "a number"
            text = f"{noun} from {self.bounds[0]} to {self.bounds[1]}"
        else:
            text = "true or false"
        return f"{text}, or auto" if self.auto else text


def option(default: Any, group: str, help: str, **legal: Any) -> Any:
    """A dataclass field described by an `Option`."""
    return dataclasses.field(default=default, metadata={"option": Option(group, help, **legal)})
