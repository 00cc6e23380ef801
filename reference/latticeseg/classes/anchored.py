"""Class models that carry over from one image to another."""

import dataclasses
import zlib
from typing import Any, Self

import numpy as np

from latticeseg.lattice.model import ClassModel
from latticeseg.params import Params
from latticeseg.picture.masks import UNMASKED, Masking
from latticeseg.picture.picture import Picture, prepare
from latticeseg.picture.scale import Scale, kind_of

_SIGMAS_OF_RANGE = 8


@dataclasses.dataclass(frozen=True, eq=False)
class Origin:
    """The classes that a run of `converge` began with, and the `seal` of those that it ended with."""

    means: np.ndarray
    variances: np.ndarray
    seal: int


@dataclasses.dataclass(frozen=True, eq=False)
class AnchoredModel(ClassModel):
    """A class model that knows which values its levels stand for, and so can serve other images."""

    scale: Scale = dataclasses.field(default_factory=Scale)
    origin: Origin | None = dataclasses.field(default=None, kw_only=True)

    @property
    def seal(self) -> int:
        """Changes with any edit to the classes, which then no longer come from their `origin`."""
        return zlib.crc32(np.array([self.means, self.variances], "<f8").tobytes())

    def reached_from(self, start: ClassModel) -> Self:
        return dataclasses.replace(self, origin=Origin(start.means, start.variances, self.seal))

    def in_scale(self, scale: Scale) -> Self:
        """The same classes in the levels of `scale`, which is for the same type of data."""
        if scale == self.scale:
            return self
        gain, shift = self.scale.step / scale.step, (self.scale.offset - scale.offset) / scale.step
        return dataclasses.replace(
            self,
            means=self.means * gain + shift,
            variances=self.variances * gain**2,
            shading=self.shading and self.shading.rescaled(gain, shift, scale.top),
            colours=self.colours and self.colours.rescaled(gain, shift),
            scale=scale,
            origin=None,
        )


def anchor(model: ClassModel, picture: Picture) -> AnchoredModel:
    """A model in a picture's levels, made fit to save or to use on other images."""
    return _in(picture.scale, model)


def _in(scale: Scale, model: ClassModel) -> AnchoredModel:
    own = {field.name: getattr(model, field.name) for field in dataclasses.fields(ClassModel)}
    return AnchoredModel(**own, scale=scale)


def anchored(model: ClassModel, bits: int | None = None, dtype: np.dtype | None = None) -> AnchoredModel:
    """`model` at a depth of `bits`, or at its own.

    One with no anchor is in levels of `bits`. Without those it is in bytes or, if it is past them and the
    image's `dtype` is too, in plain values.
    """
    if isinstance(model, AnchoredModel):
        return model.in_scale(model.scale.at_depth(bits))
    low, high = float(model.means.min()), float(model.means.max())
    if bits == 8 and dtype is not None and kind_of(dtype) == "integer":
        return _in(Scale(kind="integer"), model)
    if bits or dtype == np.uint8 or (low > -64 and high < 320):
        return _in(Scale().with_bits(bits or 8), model)
    plain = Scale(bits=12, kind="integer", white=4095.0 if high < 4096 else 65535.0)
    if plain.holds(low, high):
        return _in(plain, model)
    reach = _SIGMAS_OF_RANGE * float(model.variances.max()) ** 0.5
    return _in(plain, model).in_scale(plain.stretched(low - reach, high + reach, plain.bits))


def starting_model(model: ClassModel, params: Params, dtype: np.dtype | None = None) -> AnchoredModel:
    """The classes that a run or a core begins with, at its depth. Under `converge`, a run is repeated."""
    if isinstance(model, AnchoredModel) and (origin := model.origin) is not None:
        repeats = params.settles and origin.seal == model.seal
        start = origin if repeats else model
        model = dataclasses.replace(model, means=start.means, variances=start.variances, origin=None)
    return anchored(model, params.given().get("pixel_bits"), dtype)


def headroom_for(model: ClassModel, picture: Picture, bits: int | None, method: str) -> Scale:
    """The scale for a new model. One that refits its field will meet other light, which must not saturate."""
    refits = model.shading is not None and model.shading.scene is not None
    # An edge's threshold is a share of the scale.
    return picture.scale.with_headroom(bits) if refits and method != "boundary" else picture.scale


def prepare_for(
    model: AnchoredModel | None,
    image: Any,
    bits: int | None = None,
    channels: int | None = None,
    masking: Masking = UNMASKED,
) -> Picture:
    """The picture of `image`, in the channels and the levels of `model` if there is one."""
    if model is None:
        return prepare(image, bits, channels, masking=masking)
    return prepare(image, bits, channels, model.channels, model.scale, masking)
