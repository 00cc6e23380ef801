"""What a file says about its values. It travels in the array's dtype, so the array stays a plain one."""

from typing import Any

import numpy as np


def declaring(values: np.ndarray, *, features: bool = False, bits: int | None = None) -> np.ndarray:
    """`values`, marked where the array alone would be misread: by its `features`, or by a depth of `bits`."""
    facts: dict[str, Any] = {}
    if features and values.ndim == 3 and (values.shape[2] in (2, 4) or values.shape[2] > 16):
        facts["features"] = True
    if bits and values.dtype.kind == "u" and 8 < bits < 8 * values.itemsize:
        facts["bits"] = int(bits)
    return values.view(np.dtype(values.dtype, metadata=facts)) if facts else values


def has_features(dtype: np.dtype) -> bool:
    """Whether the last axis is known to hold channels, none of which is alpha."""
    return "features" in (dtype.metadata or {})


def declared_bits(dtype: np.dtype) -> int | None:
    """The depth of a file whose values do not fill their type."""
    return dict(dtype.metadata or {}).get("bits")
