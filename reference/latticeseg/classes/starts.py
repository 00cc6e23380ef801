"""Where the class model, and so the lattice's first state, comes from."""

from latticeseg._support.options import AUTO
from latticeseg.classes.clustering import cluster
from latticeseg.classes.counting import count_classes
from latticeseg.classes.fit import fit_model
from latticeseg.lattice.model import ClassModel
from latticeseg.params import Params
from latticeseg.picture.picture import Picture


def find_model(picture: Picture, params: Params) -> ClassModel:
    """The classes of a picture, darkest first, by the start that `params` names."""
    if params.classes == AUTO:
        params = params.replace(classes=count_classes(picture, params.seed))
    return (fit_model if params.start == "fit" else cluster)(picture, params.resolve())
