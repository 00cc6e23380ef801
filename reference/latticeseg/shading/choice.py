"""Whether a picture needs a field, and which."""

import dataclasses
import math

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.picture.picture import Picture
from latticeseg.picture.shading import LEAST_CELL, KnownScene, Shading, cell_of
from latticeseg.shading.flat import flat_shading
from latticeseg.shading.survey import FieldFit, Survey

_ROUGH_NODES = 160
_SAMPLES = 8192
_MOST_STEPS = 0.25
_LEAST_REACH = 0.15
_MOST_GLARE = 1.5
_VORONOI_DOUBT = 0.3
"""About the doubt of kinds that only cut a continuum into parts, as in most photos."""


def find_shading(picture: Picture, classes: int, seed: int, *, always: bool) -> Shading | None:
    """The field of a picture, if one plainly explains it better or it is `always` wanted."""
    random, cell = np.random.default_rng(seed), cell_of(picture.shape)
    if not always and not _may_be_shaded(picture, classes, random):
        return None
    small = math.prod(picture.shape) * (4 / cell) ** 2 <= _SAMPLES
    survey = Survey(picture, cell, 4 if small else 2)
    slope = survey.learn("slope", classes, random)
    fields = [slope] if survey.steps(slope) <= _MOST_STEPS else []
    local = survey.learn("local", 2, random)
    # On a dark ground, or under a bright object, the local field would mostly follow the objects.
    follows_ground = local.scene.lit and local.grounds.max() <= _MOST_GLARE * np.median(local.grounds)
    if follows_ground and survey.steps(local) <= _MOST_STEPS:
        fields.append(local)
    if fields and not always:
        plain = survey.learn("plain", classes, random)
        fields = [field for field in fields if _is_plainly_better(field, plain, survey.noise)]
    if not fields and not always:
        return None
    # Stains cover few samples, so the field that can follow them wins a near tie.
    best = min(fields or [slope], key=lambda field: field.miss * (0.9 if field is local else 1))
    return refit_shading(picture, best.scene, round(best.level), survey if small else None)


def _may_be_shaded(picture: Picture, classes: int, random: np.random.Generator) -> bool:
    """A quick look at a few samples, which turns down evenly lit scenes and most photos."""
    if min(picture.shape) < 2 * LEAST_CELL or picture.channels > 3:
        return False
    rough = Survey(picture, cell_of(picture.shape, _ROUGH_NODES), 4)
    plain = rough.learn("plain", classes, random)
    if plain.miss <= 1.2 * rough.noise:
        return False
    local = rough.learn("local", 2, random)
    return (local.doubt <= _VORONOI_DOUBT and local.miss <= 1.1 * plain.miss) or rough.is_smooth()


def _is_plainly_better(field: FieldFit, plain: FieldFit, noise: float) -> bool:
    """A field always lowers the miss. It must also leave classes that stand apart, or nothing but noise."""
    left = field.miss / (plain.miss + 1e-6)
    if field.scene.start == "local":
        convincing = field.doubt <= min(0.26, 1.15 * plain.doubt)
    else:
        only_noise = field.miss <= 2 * noise and field.doubt <= _VORONOI_DOUBT
        convincing = (
            field.doubt <= min(0.17, 1.15 * plain.doubt)
            or (left <= 0.55 and field.doubt <= plain.doubt)
            or only_noise
        )
    return convincing and left <= 0.95 and field.reach >= _LEAST_REACH


def carried_over(
    shading: Shading | None, picture: Picture, classes: int, flat: Picture | None
) -> Shading | None:
    """A class model's field for another picture: that of `flat`, or else refitted unless it came from one."""
    if flat is not None:
        return flat_shading(flat, picture, classes, like=shading)
    if shading is not None and shading.scene is not None:
        return refit_shading(picture, shading.scene, shading.level)
    if shading is not None and shading.shape != picture.shape:
        raise LatticesegError(
            f"the model's flat picture was {shading.shape[1]}×{shading.shape[0]} and the image is"
            f" {picture.shape[1]}×{picture.shape[0]}; give a flat picture of that size"
        )
    return shading


def refit_shading(picture: Picture, scene: KnownScene, level: int, survey: Survey | None = None) -> Shading:
    """The field that brings the ground of this picture of a known scene to `level`."""
    field = (survey or Survey(picture, cell_of(picture.shape), 4)).refit(scene, level)
    shading = Shading.rounded(picture.shape, field.grounds, 1 / field.lights, level, 2**picture.bits - 1)
    return dataclasses.replace(shading, scene=scene)
