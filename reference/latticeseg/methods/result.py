"""What a segmentation returns."""

import dataclasses
import io
from typing import TYPE_CHECKING

import numpy as np

from latticeseg.lattice.model import ClassModel
from latticeseg.palette import colourize
from latticeseg.params import Spec
from latticeseg.picture.shading import Shading

if TYPE_CHECKING:
    from latticeseg.regions import Region

_PREVIEW_SIDE = 1024


@dataclasses.dataclass(frozen=True, eq=False)
class State:
    """The lattice at one moment: `(H, W)` labels and `(classes, H, W)` activations from 0 to 1."""

    labels: np.ndarray
    activations: np.ndarray


@dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """A label map, with how it was reached."""

    labels: np.ndarray
    """`(H, W)` integers from 0. From `segment`, a masked array if there is a `mask`."""
    mask: np.ndarray | None = None
    """`(H, W)`: false where the image is transparent, masked or has no data. None if it nowhere is."""
    params: Spec
    """The settings that ran, with a value for each "auto"."""
    model: ClassModel | None = None
    """The class model of the last iteration. `regions` has none."""
    energies: list[float] = dataclasses.field(default_factory=list)
    """Eq. 1 for each iteration."""
    start: State | None = None
    """With `history=True`, the state before the first iteration."""
    history: list[State] | None = None
    """With `history=True`, the state after each iteration."""
    edges: np.ndarray | None = None
    """The edge mask that `boundary` used."""
    levels: list[np.ndarray] | None = None
    """The labels of each level of `pyramid`, the base first."""
    regions: "list[Region] | None" = None
    """The region table of `regions`."""

    @property
    def shading(self) -> Shading | None:
        """The field that was taken out of the picture, if any."""
        return None if self.model is None else self.model.shading

    @property
    def iterations(self) -> int:
        return len(self.energies)

    def __repr__(self) -> str:
        height, width = self.labels.shape
        if self.params.method == "regions":
            found = f"{len(self.regions or ())} regions"
        else:
            found = f"{self.params.classes} classes, {self.iterations} iterations"
        return f"<Result of {self.params.method}: {width}×{height}, {found}>"

    def _repr_png_(self) -> bytes:
        from PIL import Image

        step = -(-max(self.labels.shape) // _PREVIEW_SIDE)
        png = io.BytesIO()
        Image.fromarray(colourize(np.asarray(self.labels)[::step, ::step])).save(png, "PNG")
        return png.getvalue()
