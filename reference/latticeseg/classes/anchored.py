"""Class models that carry over from one image to another."""

import dataclasses
from typing import Any

from latticeseg.lattice.model import ClassModel
from latticeseg.picture.picture import Picture, prepare
from latticeseg.picture.scale import Scale


@dataclasses.dataclass(frozen=True, eq=False)
class AnchoredModel(ClassModel):
    """A class model that knows which values its levels stand for, and so can serve other images."""

    scale: Scale = dataclasses.field(default_factory=Scale)

    def in_scale(self, scale: Scale) -> ClassModel:
        """The same classes in the levels of `scale`."""
        own = self.scale.in_units_of(scale)
        gain, shift = own.step / scale.step, (own.offset - scale.offset) / scale.step
        shading = self.shading and self.shading.rescaled(gain, shift, scale.top)
        return ClassModel(self.means * gain + shift, self.variances * gain**2, shading=shading)


def anchor(model: ClassModel, picture: Picture) -> AnchoredModel:
    """A model in a picture's levels, made fit to save or to use on other images."""
    return AnchoredModel(model.means, model.variances, picture.scale, shading=model.shading)


def adopt(model: ClassModel, picture: Picture) -> ClassModel:
    """`model` in a picture's levels. One with no anchor is taken to be in them already."""
    return model.in_scale(picture.scale) if isinstance(model, AnchoredModel) else model


def prepare_for(
    model: ClassModel | None, image: Any, bits: int | None = None, channels: int | None = None
) -> Picture:
    """The picture of `image`, in the channels and the scale of `model` if there is one."""
    scale = model.scale if isinstance(model, AnchoredModel) else None
    return prepare(image, bits, channels, model.channels if model else None, scale)
