"""The settings of the fit's own steps."""

import functools
from typing import Any

from latticeseg.params import Params, Spec


@functools.lru_cache(maxsize=256)
def plain_spec(classes: int, **options: Any) -> Spec:
    """The defaults but for these. Resolving them each time would slow a small image."""
    return Params(classes=classes, **options).resolve()
