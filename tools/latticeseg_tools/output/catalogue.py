"""What a package offers, read from its sources: importing every command or benchmark would be slow."""

import ast
from pathlib import Path
from types import ModuleType


def runnable_modules(package: ModuleType) -> dict[str, str]:
    """The first line of the docstring of each module that has a function `run`."""
    summaries = {}
    for path in sorted(Path(package.__path__[0]).glob("*.py")):
        source = path.read_text(encoding="utf-8")
        if "\ndef run(" in source:
            summaries[path.stem] = (ast.get_docstring(ast.parse(source)) or "").partition("\n")[0]
    return summaries
