"""The order of passes, stop tests and re-estimation that every method and the hardware follow."""

from collections.abc import Callable

import numpy as np

from latticeseg.lattice.operations import Lattice, Links
from latticeseg.lattice.stopping import StopRule
from latticeseg.methods.result import State

Progress = Callable[[int, int], None]
"""Called with the iterations done so far, and the most that there can be."""
Watch = Callable[[np.ndarray], None]
"""Called with the labels at the start and after each iteration."""


class Schedule:
    """Drives a lattice, and keeps its energies and, on request, its states."""

    def __init__(
        self,
        lattice: Lattice,
        history: bool = False,
        progress: Progress | None = None,
        watch: Watch | None = None,
    ) -> None:
        self.lattice = lattice
        self.energies: list[float] = []
        self.states: list[State] = []
        """With `history`, the start and then the state after each iteration."""
        self._history, self._progress, self._watch = history, progress, watch
        self._show()

    def relax(self, links: Links) -> list[float]:
        """One pass of `stages` iterations, and their energies."""
        stages = self.lattice.spec.stages
        if not self._history and self._watch is None:
            return self.lattice.relax(stages, links)
        energies = []
        for _ in range(stages):
            energies += self.lattice.relax(1, links)
            self._show()
        return energies

    def settle(self, run_pass: Callable[[], list[float]], pixels: int | None = None, rounds: int = 1) -> None:
        """Run one pass or, with `converge`, passes until the stop rule is met.

        `pixels` is how many pixels a pass updates, if not the image's, and `rounds` is how often the
        method settles in all.
        """
        spec, (height, width) = self.lattice.spec, self.lattice.picture.shape
        rule = StopRule.of(spec, pixels or height * width)
        most = rounds * spec.stages * (rule.max_passes if spec.converge else 1)
        pass_energies = []
        while True:
            self.energies += run_pass()
            pass_energies.append(self.energies[-1])
            if self._progress is not None:
                self._progress(len(self.energies), most)
            if not spec.converge or rule.met(pass_energies):
                return
            self.lattice.reestimate()

    def _show(self) -> None:
        if self._history:
            self.states.append(State(self.lattice.labels.copy(), self.lattice.activations()))
        if self._watch is not None:
            self._watch(self.lattice.labels)
