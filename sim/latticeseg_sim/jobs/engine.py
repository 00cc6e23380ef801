"""The rtl engine: labels from the simulated Verilog."""

import dataclasses

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.classes.anchored import anchor
from latticeseg.fixed.model import FixedModel
from latticeseg.methods.boundary import find_edges
from latticeseg.methods.result import Result
from latticeseg.methods.schedule import Progress
from latticeseg.params import MAX_CLASSES, Params
from latticeseg.segmentation import Plan
from latticeseg_hdl.datapaths.kinds import kind_type
from latticeseg_hdl.design import Design
from latticeseg_hdl.ports import output_format
from latticeseg_sim.cosimulation import cosimulate, scenario_for
from latticeseg_sim.oracle import Frame
from latticeseg_sim.stimulus.vectors import unpack

_PLAIN_PORTS = dict.fromkeys(("palette", "overlay", "objects", "camera", "line_scan"), False)
"""These change no label."""


def design_of(plan: Plan) -> Design:
    """The core for a plan's image and class model."""
    return Design.of(plan.params, plan.picture.shape, plan.model)


def segment_rtl(
    plan: Plan,
    *,
    initial: np.ndarray | None = None,
    edges: np.ndarray | None = None,
    progress: Progress | None = None,
) -> Result:
    """Carry out a plan on the Verilog. The labels are the Verilog's own.

    No core puts out every iteration's energy, so those and the final model come from the fixed engine,
    which runs alongside; labels that differ from its own are an error.
    """
    for name, value in (("initial", initial), ("edges", edges)):
        if value is not None:
            raise LatticesegError(f"the hardware takes no {name}; leave it out, or choose engine fixed")
    if plan.given is not None:
        raise LatticesegError(
            "the hardware takes no marks or logits; train a model for it, or choose engine fixed"
        )
    picture, params = plan.picture, plan.params
    if kind_type(params).takes_labels:
        raise LatticesegError("the regularizer core takes labels, not images; choose core stream or frame")
    if params.converge and params.data_term and picture.opaque is not None:
        raise LatticesegError(
            "the frame core would count transparent, hot or dead pixels; remove them, or drop converge"
        )
    design = design_of(plan.replace(**_PLAIN_PORTS))
    labels, frame = _run(design, picture.sent(), progress)
    model = design.model
    if isinstance(frame.last_model, FixedModel):
        reached = frame.last_model.to_float(design.formats)
        model = dataclasses.replace(model, means=reached.means, variances=reached.variances, colours=None)
    return Result(
        labels=labels,
        params=params,
        model=anchor(model, picture),
        energies=frame.energies,
        edges=find_edges(plan.even_picture("fixed"), params) if params.method == "boundary" else None,
    )


def regularize_rtl(labels: np.ndarray, params: Params, progress: Progress | None = None) -> np.ndarray:
    """A label map after the regularizer core, with the same dtype and values."""
    design, values, numbered = regularizer_job(labels, params.replace(**_PLAIN_PORTS))
    return values[_run(design, numbered, progress)[0]]


def regularizer_job(labels: np.ndarray, params: Params) -> tuple[Design, np.ndarray, np.ndarray]:
    """The regularizer core for a label map, the map's values, and the map as indices into them."""
    values, numbered = np.unique(labels, return_inverse=True)
    if len(values) > MAX_CLASSES:
        raise LatticesegError(
            f"the regularizer core takes at most {MAX_CLASSES} labels, not {len(values)}; choose engine fixed"
        )
    classes = max(2, len(values), 0 if params.classes == "auto" else params.classes)
    params = params.replace(core="regularizer", converge=False, classes=classes)
    design = Design.of(params, (labels.shape[0], labels.shape[1]))
    return design, values, numbered.reshape(labels.shape).astype(np.uint8)


def _run(design: Design, pixels: np.ndarray, progress: Progress | None) -> tuple[np.ndarray, Frame]:
    scenario = scenario_for(design)
    scenario.send_frame(pixels)
    run = cosimulate(scenario, on_progress=progress)
    if not run.verdict.passed:
        raise LatticesegError(
            f"the Verilog differs from the fixed engine ({run.verdict.complaints()[0]}); cosim tells more"
        )
    labels = unpack(run.seen.outputs[0].data, output_format(design.params), (design.height, design.width))
    return labels[:, :, 0], scenario.oracle.frames[0]
