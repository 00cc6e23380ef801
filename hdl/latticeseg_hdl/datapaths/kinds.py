"""The kinds of core, by the options `core` and `method`."""

from latticeseg.params import Params
from latticeseg_hdl.datapaths.frame import FrameKind
from latticeseg_hdl.datapaths.kind import CoreKind
from latticeseg_hdl.datapaths.multiscale import MultiscaleKind
from latticeseg_hdl.datapaths.regularizer import RegularizerKind
from latticeseg_hdl.datapaths.stream import StreamKind

_KINDS: dict[str, type[CoreKind]] = {"stream": StreamKind, "frame": FrameKind, "regularizer": RegularizerKind}


def kind_type(params: Params) -> type[CoreKind]:
    """Known before an image has settled the other options."""
    if params.has_lattice and params.method in MultiscaleKind.methods:
        return MultiscaleKind
    return _KINDS[params.chosen_core]


def kind_of(params: Params) -> CoreKind:
    kind, spec = kind_type(params), params.resolve()
    if kind.takes_labels and (spec.reject or spec.pricing != "gaussians"):
        spec = spec.replace(reject=0, pricing="gaussians")  # It prices nothing.
    elif spec.pricing == "input":
        spec = spec.replace(channels=spec.classes, pixel_bits=8, shading="off")  # A byte for each class.
    return kind(spec)
