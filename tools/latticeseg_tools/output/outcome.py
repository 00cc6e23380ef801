"""What a command hands back."""

import dataclasses
import json
import math
import os
from typing import Any

from latticeseg.params import Params


@dataclasses.dataclass(frozen=True)
class Outcome:
    """`report` is printed with --json and `text` without; `status` is the exit status."""

    report: dict[str, Any]
    text: str
    status: int = 0
    params: Params | None = None
    """The options that ran, if they are not just the user's."""


def to_json(report: Any, indent: int | None = None) -> str:
    """Strict JSON of a report that may hold NumPy values, paths and dataclasses. NaN becomes null."""
    return json.dumps(_plain(report), indent=indent, allow_nan=False)


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return os.fspath(value) if isinstance(value, os.PathLike) else value
