"""A picture's classes and its shading field, each of which the other depends on."""

import dataclasses

from latticeseg._support.options import AUTO
from latticeseg.classes.clustering import cluster
from latticeseg.classes.counting import count_classes
from latticeseg.classes.fit import fit_model
from latticeseg.classes.specs import plain_spec
from latticeseg.floating.shading import correct
from latticeseg.lattice.model import ClassModel
from latticeseg.params import Params
from latticeseg.picture.picture import Picture
from latticeseg.picture.shading import Shading
from latticeseg.shading.choice import find_shading
from latticeseg.shading.flat import flat_shading


def find_model(picture: Picture, params: Params, flat: Picture | None = None) -> tuple[ClassModel, Picture]:
    """The classes, darkest first, by the start that `params` names, and the picture under even light."""
    classes = count_classes(picture, params.seed) if params.classes == AUTO else params.classes
    shading, even = evened(picture, params, classes, flat)
    if shading is not None and params.classes == AUTO:
        classes = count_classes(even, params.seed)
    spec = plain_spec(classes, start=params.start, seed=params.seed, variance=params.variance)
    model = (fit_model if params.start == "fit" else cluster)(even, spec)
    return dataclasses.replace(model, shading=shading), even


def evened(
    picture: Picture, params: Params, classes: int, flat: Picture | None
) -> tuple[Shading | None, Picture]:
    """The field that `params` or `flat` call for, if any, and the picture without it."""
    shading = None
    if flat is not None:
        shading = flat_shading(flat, picture, classes)
    elif params.shading != "off":
        shading = find_shading(picture, classes, params.seed, always=params.shading == "fit")
    return shading, picture if shading is None else correct(picture, shading)
