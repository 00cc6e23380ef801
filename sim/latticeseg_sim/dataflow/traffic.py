"""When a source or a sink pauses."""

import re

import numpy as np

from latticeseg._support.errors import LatticesegError

_RANDOM_PATTERN_CYCLES = 9973
_MAX_PATTERN_CYCLES = 10_000_000


def parse_pauses(text: str, rng: np.random.Generator) -> np.ndarray:
    """The repeating clocks in which a port moves: "25%" rests at random, and "90:10" after each 90."""
    if (found := re.fullmatch(r"(\d{1,2}(?:\.\d+)?)%", text)) and float(found[1]) <= 99:
        return rng.permutation(_RANDOM_PATTERN_CYCLES) >= _RANDOM_PATTERN_CYCLES * float(found[1]) / 100
    if found := re.fullmatch(r"(\d{1,8}):(\d{1,8})", text):
        moving, resting = int(found[1]), int(found[2])
        if moving and resting <= 1000 * moving and moving + resting <= _MAX_PATTERN_CYCLES:
            return np.arange(moving + resting) < moving
    raise LatticesegError(
        "a pause pattern must be a share of clocks up to 99%, or the clocks moving and resting as 90:10"
        f" (at most 1:1000, and {_MAX_PATTERN_CYCLES:,} together), not {text!r}"
    )
