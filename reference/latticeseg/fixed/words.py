"""Whole numbers in the narrowest type that holds them, since NumPy's time goes by the byte.

For the same reason the engine multiplies by a mask where it could select, and by `2**n` where it could shift
a byte: NumPy does the others an element at a time.
"""

import numpy as np


def word_for(largest: int) -> np.dtype:
    """The narrowest signed type that holds `largest`."""
    return np.min_scalar_type(-largest - 1)


def as_word(values: np.ndarray, word: np.dtype) -> np.ndarray:
    """Whole numbers or flags that `word` holds, without a copy if they are as wide already."""
    return values.view(word) if values.itemsize == word.itemsize else values.astype(word)


def masked(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """`values` where `mask` holds, and zero elsewhere."""
    return values * as_word(mask, values.dtype)


def first_class(mask: np.ndarray) -> np.ndarray:
    """The lowest class at which a `(classes, ...)` mask holds, as uint8. It must hold at one."""
    last = len(mask) - 1
    countdown = np.arange(last, -1, -1, dtype=np.uint8).reshape(-1, *[1] * (mask.ndim - 1))
    return last - masked(countdown, mask).max(axis=0)
