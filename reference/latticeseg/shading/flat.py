"""The field of a picture of the empty scene."""

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.floating.shading import correct
from latticeseg.picture.picture import Picture
from latticeseg.picture.shading import Shading, cell_of
from latticeseg.shading.survey import Survey


def flat_shading(flat: Picture, picture: Picture, classes: int, like: Shading | None = None) -> Shading:
    """Divides by `flat` if it shows the light, or subtracts it if it is a glow.

    Which, and the level that results, are those of `like`, or else what suits `picture` better.
    """
    if flat.shape != picture.shape:
        raise LatticesegError(
            f"flat is {flat.shape[1]}×{flat.shape[0]} and the image {picture.shape[1]}×{picture.shape[0]};"
            " give a picture of the empty scene from the same camera"
        )
    survey = Survey(flat, cell_of(flat.shape), 4)
    grounds = survey.ground()
    level = float(grounds.mean()) if like is None else like.level
    lights = np.maximum(grounds - survey.black, 1) / (level - survey.black)
    divided, subtracted = (
        Shading.rounded(flat.shape, grounds, gains, level, 2**flat.bits - 1)
        for gains in (1 / lights, np.ones_like(lights))
    )
    if like is not None:
        return subtracted if (like.gains == 1).all() else divided

    def doubt(shading: Shading) -> float:
        even = Survey(correct(picture, shading), shading.cell, 2)
        return even.learn("plain", classes, np.random.default_rng(0)).doubt

    # Dividing by a dark ground would mostly amplify its noise.
    return (
        subtracted
        if doubt(subtracted) < 0.9 * doubt(divided) or grounds.min() < survey.black + 8
        else divided
    )
