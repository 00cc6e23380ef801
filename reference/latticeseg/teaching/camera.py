"""Several images as pictures in one scale, and under even light."""

import dataclasses
from typing import Any

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.classes.finding import evened
from latticeseg.floating.shading import correct
from latticeseg.methods.inputs import check_flat
from latticeseg.params import Params
from latticeseg.picture.masks import Masking
from latticeseg.picture.picture import Picture, finite_range, prepare, prepare_flat
from latticeseg.picture.scale import Scale
from latticeseg.picture.shading import Shading
from latticeseg.shading.choice import carried_over


@dataclasses.dataclass(eq=False)
class Exposure:
    """The first image sets the scale, which widens for a later one that it does not hold."""

    params: Params
    flat: np.ndarray | None
    masking: Masking
    scale: Scale | None = None
    channels: int | None = None
    shading: Shading | None = None

    def picture(self, image: Any, classes: int) -> tuple[Picture, float, float]:
        """The picture, and the gain and shift that bring earlier pictures' levels to its scale."""
        given, gain, shift = self.params.given(), 1.0, 0.0
        # A grey picture among colour ones is a colour picture.
        settled = self.channels if self.channels != 1 or self.shading else None
        picture = prepare(
            image, given.get("pixel_bits"), given.get("channels"), settled, self.scale, self.masking
        )
        if self.channels == 1 and picture.channels not in (1, 3):
            raise LatticesegError(f"an image has {picture.channels} channels, and an earlier one has 1")
        if self.scale is None:
            picture = self._first(picture, max(classes, 2))
        else:
            before = picture.scale
            if before.kind != "byte":
                picture = picture.in_scale(before.holding(*finite_range(picture.tame_values())))
            gain, shift = (
                before.step / picture.scale.step,
                (before.offset - picture.scale.offset) / picture.scale.step,
            )
            if self.shading is not None:
                self.shading = self.shading.rescaled(gain, shift, picture.scale.top)
        self.scale, self.channels = picture.scale, picture.channels
        picture = picture.through(self.params.replace(channels=picture.channels).pixel_format)
        shading = carried_over(self.shading, picture, classes, None)
        return picture if shading is None else correct(picture, shading), gain, shift

    def _first(self, picture: Picture, classes: int) -> Picture:
        check_flat(self.flat, self.params)
        if self.flat is not None:
            empty, picture = prepare_flat(self.flat, picture, self.masking)
            self.shading = evened(picture, self.params, classes, empty)[0]
        elif self.params.shading == "fit":
            picture = picture.in_scale(picture.scale.with_headroom(self.params.given().get("pixel_bits")))
            self.shading = evened(picture, self.params, classes, None)[0]
        return picture
