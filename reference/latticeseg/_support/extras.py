"""Optional packages."""

import importlib
from types import ModuleType

from latticeseg._support.errors import LatticesegError


def require(module: str, extra: str) -> ModuleType:
    """Import a module that comes with one of the package's extras, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise LatticesegError(
            f"{error.name or module} is not installed; run: pip install 'latticeseg[{extra}]'"
        ) from None
