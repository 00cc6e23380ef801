"""What the engines and the hardware share of one image."""

import dataclasses
import functools
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from latticeseg.classes.anchored import AnchoredModel, anchor
from latticeseg.fixed import shading as fixed_shading
from latticeseg.lattice.model import ClassModel
from latticeseg.methods.result import Result
from latticeseg.params import Params, Spec
from latticeseg.picture.masks import masked_labels
from latticeseg.picture.picture import Picture

if TYPE_CHECKING:
    from latticeseg.evidence.given import Given


@dataclasses.dataclass(frozen=True, eq=False)
class Plan:
    """All that the engines and the hardware share. Only `regions` has no model."""

    picture: Picture
    asked: Params
    """The options, with what the image settled and the rest still on auto."""
    model: ClassModel | None
    given: "Given | None" = None
    """The evidence of strokes or of another model, which the lattice then hears in place of `model`."""

    @functools.cached_property
    def params(self) -> Spec:
        spec = self.asked.resolve()
        return spec if self.given is None or self.model is None else spec.for_evidence(self.model.classes)

    def even_picture(self, engine: str) -> Picture:
        """The picture under even light, as an engine works it out."""
        if self.model is None or self.model.shading is None:
            return self.picture
        return fixed_shading.correct(self.picture, self.model.shading) if engine == "fixed" else self._even

    @functools.cached_property
    def _even(self) -> Picture:
        from latticeseg.floating.shading import correct

        assert self.model is not None and self.model.shading is not None
        return correct(self.picture, self.model.shading)

    def replace(self, **options: Any) -> Self:
        """The same picture and classes under changed options."""
        return dataclasses.replace(self, asked=self.asked.replace(**options))

    def label_numbers(self) -> np.ndarray | None:
        """The user's label for each of the lattice's classes, or None where those are the same."""
        assert self.model is not None
        numbers = np.array(self.model.label_numbers(bool(self.params.reject)))
        numbers = numbers if self.given is None else numbers[self.given.classes]
        return (
            None
            if (numbers == np.arange(len(numbers))).all()
            else numbers.astype(np.min_scalar_type(numbers.max()))
        )

    def final_model(self, reached: ClassModel | None) -> AnchoredModel:
        """The classes that a run ended with, and all else that it takes to repeat the run."""
        assert self.model is not None
        whole = dataclasses.replace(
            reached or self.model,
            shading=self.model.shading,
            names=self.model.names,
            labels=self.model.labels,
        )
        model = anchor(whole, self.picture)
        return model.reached_from(self.model) if self.params.converge else model

    def masked(self, result: Result) -> Result:
        """`result` with the picture's hidden pixels masked in its label maps."""
        hidden, void = self.picture.hidden, self.picture.void
        if hidden is None:
            return result

        top = max(self.model.label_numbers(bool(self.params.reject))) if self.model else 0

        def covered(labels: np.ndarray, level: int = 0) -> np.ndarray:
            sites = np.s_[:: 2**level, :: 2**level]
            return masked_labels(labels, hidden[sites].copy(), None if void is None else void[sites], top)

        levels = result.levels and [covered(labels, level) for level, labels in enumerate(result.levels)]
        return dataclasses.replace(result, labels=covered(result.labels), mask=~hidden, levels=levels)
