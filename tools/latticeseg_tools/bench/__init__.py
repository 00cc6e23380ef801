"""One module a benchmark: a docstring, and `run(setup)`, which returns its figures.

A module without `run` is a helper.
"""

import dataclasses
from pathlib import Path


@dataclasses.dataclass(frozen=True)
class Setup:
    """What `latticeseg bench` passes to each benchmark."""

    quick: bool = False
    """Run a small version, as a check that the benchmark works."""
    data: Path | None = None
    """The folder of the benchmark's data set."""
    plots: Path | None = None
    """An existing folder to draw plots in, or None for no plots."""
    scheduler: str | None = None
    jobs: int | None = None
    seed: int = 0
