"""Refining another model's output: its evidence, and the image's own colours or a class model's."""

import numpy as np

from latticeseg.classes.labelled import model_of_labels
from latticeseg.evidence.given import Given, units_a_nat
from latticeseg.evidence.guide import Guide
from latticeseg.evidence.network import add_own_colours, hear, sampled_places
from latticeseg.floating.planes import price_colours
from latticeseg.lattice.evidence import BARRED, Evidence
from latticeseg.lattice.model import ClassModel
from latticeseg.params import Spec
from latticeseg.picture.picture import Picture

_MODEL_SAMPLES = 1 << 12


def refined(
    picture: Picture, logits: np.ndarray, spec: Spec, model: ClassModel | None
) -> tuple[ClassModel, Given]:
    """`model`, or else that of the likeliest classes, and the evidence of `(classes, h, w)` logits."""
    guide, unit = Guide.of(picture), units_a_nat(spec)
    heard = hear(logits, picture.shape, unit, every=model is not None)
    if model is None:
        add_own_colours(heard, guide, unit)
        places, likeliest = sampled_places(picture.shape, heard.best, _MODEL_SAMPLES)
        opaque = None if picture.opaque is None else picture.opaque[places]
        sample = Picture(picture.levels[places], picture.bits, picture.variance_floor, opaque)
        model = model_of_labels(sample, heard.classes[likeliest], len(logits), spec.variance)
    else:
        own = price_colours(picture, model.all_colours(), spec, unit)
        heard.costs[:] += np.minimum(own, BARRED - heard.costs)
    return model, Given(Evidence(heard.costs), guide, heard.classes)
