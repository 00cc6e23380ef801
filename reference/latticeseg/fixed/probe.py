"""A hook that sees the fixed engine's signals, for range and saturation reports."""

from collections.abc import Callable

import numpy as np

Probe = Callable[[str, np.ndarray, int], None]
"""Called with a signal's name, some of its values before saturation, and the largest that it holds."""


def ignore(name: str, values: np.ndarray, limit: int) -> None:
    """The probe that records nothing."""


def saturate(name: str, values: np.ndarray, limit: int, probe: Probe) -> np.ndarray:
    probe(name, values, limit)
    return values.clip(0, limit)
